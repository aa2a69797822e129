#include "diagnose/finding_report.h"

#include "base/memory.h"
#include "diagnose/rank_groups.h"

#include <inttypes.h>
#include <stdlib.h>

static void name_ranks(nh_finding_report *report, nh_role role)
{
    NH_AUTO(nh_rank_set) ranks = {0};
    nh_rank_groups_gather(report, role, &ranks);
    nh_text_add_ranks(&report->text, &ranks);
}

static void name_slot(nh_finding_report *report, const nh_call *call)
{
    report->has_sequence = true;
    if (!nh_call_is_transfer(call)) {
        nh_text_printf(&report->text, "collective %" PRIu64, report->sequence);
        return;
    }
    bool sending = call->function == NH_FN_SEND;
    nh_text_printf(&report->text, "message %" PRIu64 " from rank %d to rank %d", report->sequence,
                   sending ? call->comm_rank : call->root, sending ? call->root : call->comm_rank);
}

static void tell_mismatch(nh_finding_report *report, const nh_journal_finding *finding)
{
    if (finding->field)
        nh_text_printf(&report->text, "the %s differs at ", finding->field);
    else
        nh_text_add(&report->text, "the calls differed before ");
    name_slot(report, finding->slot->records->call);
    if (finding->field) {
        nh_rank_groups_place_callers(report, finding->slot);
        return;
    }
    nh_text_add(
        &report->text,
        ", but the journals have overwritten those calls; the ranks within each group agree");
    for (size_t i = 0; i < finding->slot->count; i++) {
        const nh_call_record *r = &finding->slot->records[i];
        const nh_comm_rank *comm_rank = nh_comm_rank_at(report->comm, r->call->comm_rank);
        size_t rank_group = 0;
        while (rank_group < report->rank_group_count &&
               report->rank_groups[rank_group].call->digest != r->call->digest)
            rank_group++;
        if (comm_rank && rank_group == report->rank_group_count && rank_group < NH_MAX_RANK_GROUPS)
            nh_rank_groups_add(report, NH_ROLE_CALLED, comm_rank, r->call);
        if (comm_rank)
            nh_rank_groups_join(&report->rank_groups[NH_MIN(rank_group, NH_MAX_RANK_GROUPS - 1)],
                                comm_rank);
    }
}

static void tell_absence(nh_finding_report *report, const nh_journal_finding *finding)
{
    const nh_communicator *comm = finding->comm;
    const nh_call *call = finding->slot->records->call;
    NH_AUTO(nh_rank_set) callers = {0};
    if (call->sequence == finding->sequence)
        nh_rank_groups_place_callers(report, finding->slot);
    nh_rank_groups_gather(report, NH_ROLE_CALLED, &callers);
    const nh_thread *caller = NULL;
    bool one_thread = false;
    if (report->rank_group_count && nh_call_is_unreturned(report->rank_groups->file, call) &&
        !call->group)
        caller = nh_thread_of(report->rank_groups->file, call);
    for (const nh_comm_rank *p = comm->comm_ranks; p < comm->comm_ranks + comm->comm_rank_count;
         p++) {
        if (p->facts->collectives <= finding->sequence) {
            nh_rank_groups_place_by_thread(report, NH_ROLE_ABSENT, p);
            one_thread |= caller && caller == nh_comm_rank_thread(p);
        } else if (!nh_rank_set_has(&callers, p->rank)) {
            nh_rank_groups_place(report, NH_ROLE_AHEAD, NH_STATE_NONE, p, p->latest);
        }
    }
    name_ranks(report, NH_ROLE_ABSENT);
    nh_text_add(&report->text, " never arrived at ");
    name_slot(report, call);
    if (call->sequence != finding->sequence)
        nh_text_add(&report->text, "; the journals that are ahead have overwritten their oldest "
                                   "calls, so an earlier call may differ");
    if (one_thread)
        nh_text_add(&report->text, "; a thread that drives several ranks must group their calls");
}

static void tell_unmatched(nh_finding_report *report, const nh_journal_finding *finding)
{
    const nh_call *call = finding->slot->records->call;
    const nh_comm_rank *caller =
        nh_comm_rank_at(finding->comm, finding->slot->records->call->comm_rank);
    if (caller)
        nh_rank_groups_place(report,
                             call->sequence == finding->sequence ? NH_ROLE_CALLED : NH_ROLE_AHEAD,
                             NH_STATE_NONE, caller, call);
    nh_rank_groups_place_by_thread(report, NH_ROLE_ABSENT, finding->comm_rank);
    report->field = call->function == NH_FN_SEND ? "send" : "receive";
    nh_text_printf(&report->text, "unmatched %s: rank %d never %s ", report->field,
                   finding->comm_rank->rank, call->function == NH_FN_SEND ? "received" : "sent");
    name_slot(report, call);
    if (finding->comm_rank->waiting_routes > 1)
        nh_text_printf(&report->text, "; in all, %zu sends and receives wait for that rank",
                       finding->comm_rank->waiting_routes);
}

static void name_missing(nh_finding_report *report, const nh_communicator *comm)
{
    for (const nh_comm_rank *p = comm->comm_ranks; p < comm->comm_ranks + comm->comm_rank_count;
         p++)
        nh_rank_groups_place(report, NH_ROLE_CALLED, NH_STATE_NONE, p,
                             comm->ready && p->latest ? p->latest : &p->facts->made);
    NH_AUTO(nh_rank_set) joined = {0};
    nh_rank_groups_gather(report, NH_ROLE_CALLED, &joined);
    nh_rank_group *missing = NH_APPEND(report->rank_groups, report->rank_group_count);
    *missing = (nh_rank_group){.role = NH_ROLE_ABSENT, .comm = comm->identity};
    nh_rank_set_add_missing(&missing->ranks, &joined, comm->size);
    name_ranks(report, NH_ROLE_ABSENT);
}

static void tell_no_journal(nh_finding_report *report, const nh_journal_finding *finding)
{
    name_missing(report, finding->comm);
    nh_text_add(&report->text, " left no journal, and the other ranks agree: suspect it, once "
                               "every host's journals are gathered");
}

static void tell_never_joined(nh_finding_report *report, const nh_journal_finding *finding)
{
    const nh_communicator *comm = finding->comm;
    name_missing(report, comm);
    nh_text_add(&report->text, " never joined: no journal has an init with this id and rank");
    const nh_comm_rank *first = comm->comm_ranks;
    if (first->facts->made.state == NH_CALL_ENTERED && comm->comm_rank_count == 1)
        nh_text_add(&report->text, "; do the ranks share one id, and does each have a thread?");
}

static void tell_bad_init(nh_finding_report *report, const nh_journal_finding *finding)
{
    const nh_communicator *comm = finding->comm;
    const nh_comm_rank *end = comm->comm_ranks + comm->comm_rank_count;
    bool by_size = strcmp(finding->field, "size") == 0;
    nh_text_add(&report->text,
                by_size ? "the size differs at the init" : "a rank is claimed twice at the init");
    for (const nh_comm_rank *p = comm->comm_ranks; p < end; p++) {
        if (!by_size && !(p > comm->comm_ranks && p[-1].rank == p->rank) &&
            !(p + 1 < end && p[1].rank == p->rank))
            continue;
        size_t rank_group = by_size ? 0 : report->rank_group_count;
        while (rank_group < report->rank_group_count &&
               report->rank_groups[rank_group].call->comm_size != p->facts->size)
            rank_group++;
        if (rank_group == report->rank_group_count && rank_group < NH_MAX_RANK_GROUPS)
            nh_rank_groups_add(report, NH_ROLE_CALLED, p, &p->facts->made);
        nh_rank_groups_join(&report->rank_groups[NH_MIN(rank_group, NH_MAX_RANK_GROUPS - 1)], p);
    }
}

static void tell_open_group(nh_finding_report *report, const nh_journal_finding *finding)
{
    const nh_communicator *comm = finding->comm;
    for (const nh_comm_rank *p = comm->comm_ranks; p < comm->comm_ranks + comm->comm_rank_count;
         p++)
        if (nh_comm_rank_left_group_open(p))
            nh_rank_groups_place(report, NH_ROLE_CALLED, NH_STATE_NONE, p, p->latest);
    name_ranks(report, NH_ROLE_CALLED);
    nh_text_add(&report->text, " never closed a group, so its calls were not launched");
}

static void tell_teardown(nh_finding_report *report, const nh_journal_finding *finding)
{
    const nh_communicator *comm = finding->comm;
    for (const nh_comm_rank *p = comm->comm_ranks; p < comm->comm_ranks + comm->comm_rank_count;
         p++) {
        if (nh_call_is_unreturned(p->file, &p->facts->teardown))
            nh_rank_groups_place(report, NH_ROLE_CALLED, NH_STATE_NONE, p, &p->facts->teardown);
        else if (nh_comm_rank_delays_teardown(p))
            nh_rank_groups_place_by_thread(report, NH_ROLE_ABSENT, p);
    }
    name_ranks(report, NH_ROLE_ABSENT);
    nh_text_add(&report->text, " never arrived at the teardown");
}

static int by_lowest_rank(const void *a, const void *b)
{
    return NH_COMPARE(nh_rank_set_next(&((const nh_rank_group *)a)->ranks, 0),
                      nh_rank_set_next(&((const nh_rank_group *)b)->ranks, 0));
}

void nh_report_finding(const nh_journal_set *journals, const nh_journal_finding *finding,
                       nh_finding_report *report)
{
    static const struct {
        const char *kind;
        void (*tell)(nh_finding_report *, const nh_journal_finding *);
    } kinds[] = {
        [NH_FINDING_BAD_INIT] = {"mismatch", tell_bad_init},
        [NH_FINDING_MISMATCH] = {"mismatch", tell_mismatch},
        [NH_FINDING_LOST_MISMATCH] = {"mismatch", tell_mismatch},
        [NH_FINDING_OPEN_GROUP] = {"open-group", tell_open_group},
        [NH_FINDING_CYCLE] = {"cycle", NULL},
        [NH_FINDING_NEVER_JOINED] = {"never-joined", tell_never_joined},
        [NH_FINDING_ABSENT] = {"never-arrived", tell_absence},
        [NH_FINDING_UNMATCHED] = {"unmatched", tell_unmatched},
        [NH_FINDING_NO_JOURNAL] = {"no-journal", tell_no_journal},
        [NH_FINDING_TEARDOWN] = {"never-arrived", tell_teardown},
    };
    *report = (nh_finding_report){.kind = kinds[finding->kind].kind,
                                  .field = finding->field,
                                  .comm = finding->comm,
                                  .sequence = finding->sequence,
                                  .secondary = finding->secondary};
    if (finding->kind == NH_FINDING_CYCLE)
        nh_report_cycle(report, journals, finding);
    else
        kinds[finding->kind].tell(report, finding);
    if (kinds[finding->kind].tell == tell_mismatch) /* which goes by the names of the files */
        nh_sort(report->rank_groups, report->rank_group_count, sizeof(nh_rank_group),
                by_lowest_rank);
}

void nh_report_positions(const nh_communicator *comm, nh_finding_report *report)
{
    *report = (nh_finding_report){.kind = "positions", .comm = comm};
    nh_text_add(&report->text, "where the ranks are");
    for (size_t i = 0; i < comm->comm_rank_count; i++)
        nh_rank_groups_place_by_thread(report, NH_ROLE_STANDING, &comm->comm_ranks[i]);
}

void nh_finding_report_free(nh_finding_report *report)
{
    for (size_t i = 0; i < report->rank_group_count; i++) {
        nh_rank_set_free(&report->rank_groups[i].ranks);
        nh_rank_set_free(&report->rank_groups[i].job_ranks);
    }
    free(report->rank_groups);
    nh_text_free(&report->text);
}
