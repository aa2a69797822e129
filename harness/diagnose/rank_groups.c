#include "diagnose/rank_groups.h"

#include "base/memory.h"

void nh_rank_groups_join(nh_rank_group *rank_group, const nh_comm_rank *comm_rank)
{
    if (comm_rank->rank >= 0)
        nh_rank_set_add(&rank_group->ranks, comm_rank->rank);
    if (comm_rank->job_rank >= 0)
        nh_rank_set_add(&rank_group->job_ranks, comm_rank->job_rank);
    for (size_t i = 0; i < rank_group->process_count; i++)
        if (rank_group->processes[i] == comm_rank->file)
            return;
    if (rank_group->process_count < NH_PROCESSES_NAMED)
        rank_group->processes[rank_group->process_count++] = comm_rank->file;
    else
        rank_group->more_processes = true;
}

nh_rank_group *nh_rank_groups_add(nh_finding_report *report, nh_role role,
                                  const nh_comm_rank *first, const nh_call *call)
{
    nh_rank_group *rank_group = NH_APPEND(report->rank_groups, report->rank_group_count);
    *rank_group = (nh_rank_group){.role = role,
                                  .comm = first->facts->identity,
                                  .file = first->file,
                                  .call = call,
                                  .call_file = first->file};
    return rank_group;
}

static bool is_like(const nh_call *a, const nh_call *b)
{
    return a && b ? a->function == b->function && a->site == b->site && a->count == b->count &&
                        a->state == b->state
                  : a == b;
}

/* Ranks share a rank group if they are in one state at one place. */
void nh_rank_groups_place(nh_finding_report *report, nh_role role, nh_state state,
                          const nh_comm_rank *comm_rank, const nh_call *call)
{
    bool ended = state && comm_rank->file->process_state == NH_PROCESS_GONE;
    nh_rank_group *last = NULL;
    int count = 0;
    for (nh_rank_group *rank_group = report->rank_groups;
         rank_group < report->rank_groups + report->rank_group_count; rank_group++) {
        if (rank_group->role != role)
            continue;
        if (rank_group->state == state && rank_group->ended == ended &&
            is_like(rank_group->call, call) &&
            (state != NH_STATE_EXITED ||
             rank_group->file->writer.exit_status == comm_rank->file->writer.exit_status)) {
            nh_rank_groups_join(rank_group, comm_rank);
            return;
        }
        last = rank_group;
        count++;
    }
    if (count < NH_MAX_RANK_GROUPS) {
        last = nh_rank_groups_add(report, role, comm_rank, call);
        last->state = state;
        last->ended = ended;
    }
    last->mixed = count == NH_MAX_RANK_GROUPS;
    nh_rank_groups_join(last, comm_rank);
}

/* The end of a group says less than the call before it. */
static const nh_call *telling_call(const nh_journal_file *file, const nh_call *last)
{
    for (const nh_call *call = last; last->group && call >= file->history.calls; call--) {
        if (call->thread == last->thread && call->group != last->group)
            break;
        if (call->thread == last->thread && call->comm)
            return call;
    }
    return last;
}

void nh_rank_groups_place_by_thread(nh_finding_report *report, nh_role role,
                                    const nh_comm_rank *comm_rank)
{
    const nh_thread *thread = nh_comm_rank_thread(comm_rank);
    nh_process_state process_state = comm_rank->file->process_state;
    nh_state state = process_state == NH_PROCESS_EXITED                 ? NH_STATE_EXITED
                     : process_state == NH_PROCESS_STOPPED              ? NH_STATE_STOPPED
                     : thread && thread->last->state == NH_CALL_ENTERED ? NH_STATE_INSIDE
                     : thread && thread->held_up                        ? NH_STATE_WAITING
                                                                        : NH_STATE_OUTSIDE;
    nh_rank_groups_place(report, role, state, comm_rank,
                         thread ? telling_call(comm_rank->file, thread->last) : NULL);
}

void nh_rank_groups_place_callers(nh_finding_report *report, const nh_slot *slot)
{
    nh_slot_rank_groups rank_groups = {0};
    size_t first = report->rank_group_count;
    for (const nh_call_record *r = slot->records; r < slot->records + slot->count; r++) {
        const nh_comm_rank *comm_rank = nh_comm_rank_at(report->comm, r->call->comm_rank);
        if (!comm_rank)
            continue;
        size_t index = first + (size_t)nh_slot_rank_group_of(&rank_groups, r->call);
        if (index == report->rank_group_count)
            nh_rank_groups_add(report, NH_ROLE_CALLED, comm_rank, r->call);
        report->rank_groups[index].mixed |=
            rank_groups.overflow && index == first + NH_MAX_RANK_GROUPS - 1;
        nh_rank_groups_join(&report->rank_groups[index], comm_rank);
    }
}

void nh_rank_groups_gather(const nh_finding_report *report, nh_role role, nh_rank_set *ranks)
{
    for (size_t i = 0; i < report->rank_group_count; i++)
        if (report->rank_groups[i].role == role)
            nh_rank_set_add_all(ranks, &report->rank_groups[i].ranks);
}
