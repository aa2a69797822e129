#include "diagnose/rank_groups.h"

#include "base/memory.h"

void nh_sides_join(nh_account_side *side, const nh_party *party)
{
    if (party->rank >= 0)
        nh_rank_set_add(&side->ranks, party->rank);
    if (party->job_rank >= 0)
        nh_rank_set_add(&side->job_ranks, party->job_rank);
    for (size_t i = 0; i < side->process_count; i++)
        if (side->processes[i] == party->file)
            return;
    if (side->process_count < NH_PROCESSES_NAMED)
        side->processes[side->process_count++] = party->file;
    else
        side->more_processes = true;
}

nh_account_side *nh_sides_add(nh_account *account, nh_role role, const nh_party *first,
                              const nh_call *call)
{
    nh_account_side *side = NH_APPEND(account->sides, account->side_count);
    *side = (nh_account_side){.role = role,
                              .comm = first->facts->identity,
                              .file = first->file,
                              .call = call,
                              .call_file = first->file};
    return side;
}

static bool is_like(const nh_call *a, const nh_call *b)
{
    return a && b ? a->function == b->function && a->site == b->site && a->count == b->count &&
                        a->state == b->state
                  : a == b;
}

/* Ranks share a side if they are in one state at one place. */
void nh_sides_place(nh_account *account, nh_role role, nh_state state, const nh_party *party,
                    const nh_call *call)
{
    bool ended = state && party->file->fate == NH_FATE_GONE;
    nh_account_side *last = NULL;
    int count = 0;
    for (nh_account_side *side = account->sides; side < account->sides + account->side_count;
         side++) {
        if (side->role != role)
            continue;
        if (side->state == state && side->ended == ended && is_like(side->call, call) &&
            (state != NH_STATE_EXITED ||
             side->file->writer.exit_status == party->file->writer.exit_status)) {
            nh_sides_join(side, party);
            return;
        }
        last = side;
        count++;
    }
    if (count < NH_MAX_SIDES) {
        last = nh_sides_add(account, role, party, call);
        last->state = state;
        last->ended = ended;
    }
    last->mixed = count == NH_MAX_SIDES;
    nh_sides_join(last, party);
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

void nh_sides_place_by_thread(nh_account *account, nh_role role, const nh_party *party)
{
    const nh_thread *thread = nh_party_thread(party);
    nh_fate fate = party->file->fate;
    nh_state state = fate == NH_FATE_EXITED                             ? NH_STATE_EXITED
                     : fate == NH_FATE_STOPPED                          ? NH_STATE_STOPPED
                     : thread && thread->last->state == NH_CALL_ENTERED ? NH_STATE_INSIDE
                     : thread && thread->held_up                        ? NH_STATE_WAITING
                                                                        : NH_STATE_OUTSIDE;
    nh_sides_place(account, role, state, party,
                   thread ? telling_call(party->file, thread->last) : NULL);
}

void nh_sides_place_callers(nh_account *account, const nh_slot *slot)
{
    nh_slot_sides sides = {0};
    size_t first = account->side_count;
    for (const nh_call_record *r = slot->records; r < slot->records + slot->count; r++) {
        const nh_party *party = nh_party_at(account->comm, r->call->comm_rank);
        if (!party)
            continue;
        size_t index = first + (size_t)nh_slot_side_of(&sides, r->call);
        if (index == account->side_count)
            nh_sides_add(account, NH_ROLE_CALLED, party, r->call);
        account->sides[index].mixed |= sides.overflow && index == first + NH_MAX_SIDES - 1;
        nh_sides_join(&account->sides[index], party);
    }
}

void nh_sides_gather(const nh_account *account, nh_role role, nh_rank_set *ranks)
{
    for (size_t i = 0; i < account->side_count; i++)
        if (account->sides[i].role == role)
            nh_rank_set_add_all(ranks, &account->sides[i].ranks);
}
