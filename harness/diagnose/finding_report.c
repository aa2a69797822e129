#include "diagnose/finding_report.h"

#include "base/memory.h"
#include "diagnose/rank_groups.h"

#include <inttypes.h>
#include <stdlib.h>

static void name_ranks(nh_account *account, nh_role role)
{
    nh_rank_set ranks = {0};
    nh_sides_gather(account, role, &ranks);
    nh_text_add_ranks(&account->text, &ranks);
    nh_rank_set_free(&ranks);
}

static void name_slot(nh_account *account, const nh_call *call)
{
    account->has_sequence = true;
    if (!nh_call_is_transfer(call)) {
        nh_text_printf(&account->text, "collective %" PRIu64, account->sequence);
        return;
    }
    bool sending = call->function == NH_FN_SEND;
    nh_text_printf(&account->text, "message %" PRIu64 " from rank %d to rank %d", account->sequence,
                   sending ? call->comm_rank : call->root, sending ? call->root : call->comm_rank);
}

static void tell_mismatch(nh_account *account, const nh_clue *clue)
{
    if (clue->field)
        nh_text_printf(&account->text, "the %s differs at ", clue->field);
    else
        nh_text_add(&account->text, "the calls differed before ");
    name_slot(account, clue->slot->records->call);
    if (clue->field) {
        nh_sides_place_callers(account, clue->slot);
        return;
    }
    nh_text_add(&account->text, ", but the rings have wrapped since; the ranks of one side agree");
    for (size_t i = 0; i < clue->slot->count; i++) {
        const nh_call_record *r = &clue->slot->records[i];
        const nh_party *party = nh_party_at(account->comm, r->call->comm_rank);
        size_t side = 0;
        while (side < account->side_count && account->sides[side].call->digest != r->call->digest)
            side++;
        if (party && side == account->side_count && side < NH_MAX_SIDES)
            nh_sides_add(account, NH_ROLE_CALLED, party, r->call);
        if (party)
            nh_sides_join(&account->sides[NH_MIN(side, NH_MAX_SIDES - 1)], party);
    }
}

static void tell_absence(nh_account *account, const nh_clue *clue)
{
    const nh_communicator *comm = clue->comm;
    const nh_call *call = clue->slot->records->call;
    nh_rank_set callers = {0};
    if (call->sequence == clue->sequence)
        nh_sides_place_callers(account, clue->slot);
    nh_sides_gather(account, NH_ROLE_CALLED, &callers);
    const nh_thread *caller = NULL;
    bool one_thread = false;
    if (account->side_count && nh_call_is_unreturned(account->sides->file, call) && !call->group)
        caller = nh_thread_of(account->sides->file, call);
    for (const nh_party *p = comm->parties; p < comm->parties + comm->party_count; p++) {
        if (p->facts->collectives <= clue->sequence) {
            nh_sides_place_by_thread(account, NH_ROLE_ABSENT, p);
            one_thread |= caller && caller == nh_party_thread(p);
        } else if (!nh_rank_set_has(&callers, p->rank)) {
            nh_sides_place(account, NH_ROLE_AHEAD, NH_STATE_NONE, p, p->latest);
        }
    }
    nh_rank_set_free(&callers);
    name_ranks(account, NH_ROLE_ABSENT);
    nh_text_add(&account->text, " never arrived at ");
    name_slot(account, call);
    if (call->sequence != clue->sequence)
        nh_text_add(&account->text,
                    "; the rings ahead have wrapped, so an earlier call may differ");
    if (one_thread)
        nh_text_add(&account->text, "; a thread that drives several ranks must group their calls");
}

static void tell_unmatched(nh_account *account, const nh_clue *clue)
{
    const nh_call *call = clue->slot->records->call;
    const nh_party *caller = nh_party_at(clue->comm, clue->slot->records->call->comm_rank);
    if (caller)
        nh_sides_place(account, call->sequence == clue->sequence ? NH_ROLE_CALLED : NH_ROLE_AHEAD,
                       NH_STATE_NONE, caller, call);
    nh_sides_place_by_thread(account, NH_ROLE_ABSENT, clue->party);
    account->field = call->function == NH_FN_SEND ? "send" : "receive";
    nh_text_printf(&account->text, "unmatched %s: rank %d never %s ", account->field,
                   clue->party->rank, call->function == NH_FN_SEND ? "received" : "sent");
    name_slot(account, call);
    if (clue->party->waiting_routes > 1)
        nh_text_printf(&account->text, "; in all, %zu sends and receives wait for that rank",
                       clue->party->waiting_routes);
}

static void tell_never_joined(nh_account *account, const nh_clue *clue)
{
    const nh_communicator *comm = clue->comm;
    for (const nh_party *p = comm->parties; p < comm->parties + comm->party_count; p++)
        nh_sides_place(account, NH_ROLE_CALLED, NH_STATE_NONE, p, &p->facts->made);
    nh_rank_set joined = {0};
    nh_sides_gather(account, NH_ROLE_CALLED, &joined);
    nh_account_side *missing = NH_APPEND(account->sides, account->side_count);
    *missing = (nh_account_side){.role = NH_ROLE_ABSENT, .comm = comm->identity};
    nh_rank_set_add_missing(&missing->ranks, &joined, comm->size);
    nh_rank_set_free(&joined);
    name_ranks(account, NH_ROLE_ABSENT);
    nh_text_add(&account->text, " never joined: no journal has an init with this id and rank");
    const nh_party *first = comm->parties;
    if (first->facts->made.state == NH_CALL_ENTERED && comm->party_count == 1)
        nh_text_add(&account->text, "; do the ranks share one id, and does each have a thread?");
}

static void tell_bad_init(nh_account *account, const nh_clue *clue)
{
    const nh_communicator *comm = clue->comm;
    const nh_party *end = comm->parties + comm->party_count;
    bool by_size = strcmp(clue->field, "size") == 0;
    nh_text_add(&account->text,
                by_size ? "the size differs at the init" : "a rank is claimed twice at the init");
    for (const nh_party *p = comm->parties; p < end; p++) {
        if (!by_size && !(p > comm->parties && p[-1].rank == p->rank) &&
            !(p + 1 < end && p[1].rank == p->rank))
            continue;
        size_t side = by_size ? 0 : account->side_count;
        while (side < account->side_count && account->sides[side].call->comm_size != p->facts->size)
            side++;
        if (side == account->side_count && side < NH_MAX_SIDES)
            nh_sides_add(account, NH_ROLE_CALLED, p, &p->facts->made);
        nh_sides_join(&account->sides[NH_MIN(side, NH_MAX_SIDES - 1)], p);
    }
}

static void tell_open_group(nh_account *account, const nh_clue *clue)
{
    const nh_communicator *comm = clue->comm;
    for (const nh_party *p = comm->parties; p < comm->parties + comm->party_count; p++)
        if (nh_party_left_group_open(p))
            nh_sides_place(account, NH_ROLE_CALLED, NH_STATE_NONE, p, p->latest);
    name_ranks(account, NH_ROLE_CALLED);
    nh_text_add(&account->text, " never closed a group, so its calls were not launched");
}

static void tell_teardown(nh_account *account, const nh_clue *clue)
{
    const nh_communicator *comm = clue->comm;
    for (const nh_party *p = comm->parties; p < comm->parties + comm->party_count; p++) {
        if (nh_call_is_unreturned(p->file, &p->facts->teardown))
            nh_sides_place(account, NH_ROLE_CALLED, NH_STATE_NONE, p, &p->facts->teardown);
        else if (nh_party_delays_teardown(p))
            nh_sides_place_by_thread(account, NH_ROLE_ABSENT, p);
    }
    name_ranks(account, NH_ROLE_ABSENT);
    nh_text_add(&account->text, " never arrived at the teardown");
}

static int by_lowest_rank(const void *a, const void *b)
{
    return NH_COMPARE(nh_rank_set_next(&((const nh_account_side *)a)->ranks, 0),
                      nh_rank_set_next(&((const nh_account_side *)b)->ranks, 0));
}

void nh_account_of_clue(const nh_scene *scene, const nh_clue *clue, nh_account *account)
{
    static const struct {
        const char *kind;
        void (*tell)(nh_account *, const nh_clue *);
    } kinds[] = {
        [NH_CLUE_BAD_INIT] = {"mismatch", tell_bad_init},
        [NH_CLUE_MISMATCH] = {"mismatch", tell_mismatch},
        [NH_CLUE_LOST_MISMATCH] = {"mismatch", tell_mismatch},
        [NH_CLUE_OPEN_GROUP] = {"open-group", tell_open_group},
        [NH_CLUE_CYCLE] = {"cycle", NULL},
        [NH_CLUE_NEVER_JOINED] = {"never-joined", tell_never_joined},
        [NH_CLUE_ABSENT] = {"never-arrived", tell_absence},
        [NH_CLUE_UNMATCHED] = {"unmatched", tell_unmatched},
        [NH_CLUE_TEARDOWN] = {"never-arrived", tell_teardown},
    };
    *account = (nh_account){.kind = kinds[clue->kind].kind,
                            .field = clue->field,
                            .comm = clue->comm,
                            .sequence = clue->sequence,
                            .secondary = clue->secondary};
    if (clue->kind == NH_CLUE_CYCLE)
        nh_account_tell_cycle(account, scene, clue);
    else
        kinds[clue->kind].tell(account, clue);
    if (kinds[clue->kind].tell == tell_mismatch) /* which goes by the names of the files */
        nh_sort(account->sides, account->side_count, sizeof(nh_account_side), by_lowest_rank);
}

void nh_account_of_positions(const nh_communicator *comm, nh_account *account)
{
    *account = (nh_account){.kind = "positions", .comm = comm};
    nh_text_add(&account->text, "where the ranks are");
    for (size_t i = 0; i < comm->party_count; i++)
        nh_sides_place_by_thread(account, NH_ROLE_STANDING, &comm->parties[i]);
}

void nh_account_free(nh_account *account)
{
    for (size_t i = 0; i < account->side_count; i++) {
        nh_rank_set_free(&account->sides[i].ranks);
        nh_rank_set_free(&account->sides[i].job_ranks);
    }
    free(account->sides);
    nh_text_free(&account->text);
}
