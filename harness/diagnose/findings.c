#include "diagnose/findings.h"

#include "base/memory.h"

#include <stdlib.h>

typedef struct {
    nh_journal_set *journals;
    nh_journal_findings *findings;
    nh_communicator *comm;
    bool stopped; /* in a running job a call that is missing may just be late */
} search;

static const nh_call *call_of(const nh_slot *slot)
{
    return slot->records->call;
}

static nh_journal_finding *add(search *s, nh_finding_kind kind, const nh_slot *slot)
{
    const nh_call *call = slot ? call_of(slot) : &s->comm->comm_ranks->facts->made;
    nh_journal_finding *finding = NH_APPEND(s->findings->items, s->findings->count);
    *finding = (nh_journal_finding){.kind = kind,
                                    .comm = s->comm,
                                    .slot = slot,
                                    .sequence = slot ? call->sequence : 0,
                                    .time_ns = call->time_ns};
    return finding;
}

static void mark_broken(search *s, const nh_slot *slot)
{
    s->findings->broken[slot - s->journals->slots] = true;
}

static void add_absence(search *s, const nh_slot *slot, nh_comm_rank *comm_rank)
{
    *NH_APPEND(s->findings->absences, s->findings->absence_count) = (nh_absence){slot, comm_rank};
    mark_broken(s, slot);
}

static bool have_one_past(const nh_slot *slot)
{
    for (size_t i = 1; i < slot->count; i++)
        if (slot->records[i].call->digest != call_of(slot)->digest)
            return false;
    return true;
}

/* After the first difference in a channel, the rest are its echoes. */
static bool find_mismatch(search *s, const nh_slot *slots, size_t count)
{
    for (const nh_slot *slot = slots; slot < slots + count; slot++) {
        const char *field = nh_slot_difference(*slot, s->journals->histories);
        bool lost = !have_one_past(slot);
        if (field || lost) {
            add(s, lost ? NH_FINDING_LOST_MISMATCH : NH_FINDING_MISMATCH, slot)->field =
                lost ? NULL : field;
            mark_broken(s, slot);
            return true;
        }
    }
    return false;
}

/* The first slot from `sequence` on, or NULL. */
static const nh_slot *slot_from(const nh_slot *slots, size_t count, uint64_t sequence)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (call_of(&slots[middle])->sequence < sequence)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? &slots[low] : NULL;
}

/* The ranks' own counts tell who is behind, however far, and whatever the rings have lost. */
static void check_collectives(search *s, const nh_slot *slots, size_t count)
{
    if (find_mismatch(s, slots, count) || !s->stopped)
        return;
    nh_communicator *comm = s->comm;
    uint64_t fewest = UINT64_MAX;
    for (nh_comm_rank *comm_rank = comm->comm_ranks;
         comm_rank < comm->comm_ranks + comm->comm_rank_count; comm_rank++) {
        const nh_slot *next = slot_from(slots, count, comm_rank->facts->collectives);
        if (next) {
            add_absence(s, next, comm_rank);
            fewest = NH_MIN(fewest, comm_rank->facts->collectives);
        }
    }
    if (fewest != UINT64_MAX)
        add(s, NH_FINDING_ABSENT, slot_from(slots, count, fewest))->sequence = fewest;
}

static bool counts_every_route(const nh_comm_rank *comm_rank)
{
    return !comm_rank->file->history.wrapped ||
           (!(comm_rank->facts->flags & NH_COMM_UNCOUNTED) &&
            comm_rank->file->route_head - comm_rank->facts->first_route <= NH_RING_ROUTES);
}

static void check_route(search *s, const nh_slot *slots, size_t count)
{
    const nh_slot *last = &slots[count - 1];
    if (find_mismatch(s, slots, count) || !s->stopped || last->count > 1)
        return;
    uint64_t matched = 0;
    for (const nh_slot *slot = slots; slot < last; slot++)
        if (slot->count > 1 || call_of(slot)->function != call_of(last)->function)
            matched = call_of(slot)->sequence + 1;
    nh_comm_rank *peer = nh_comm_rank_at(s->comm, call_of(last)->root);
    if (!peer || (!matched && !counts_every_route(peer)))
        return;
    const nh_slot *first = slot_from(slots, count, matched);
    add_absence(s, first, peer);
    if (peer->waiting_routes++)
        return;
    nh_journal_finding *finding = add(s, NH_FINDING_UNMATCHED, first);
    finding->sequence = matched;
    finding->comm_rank = peer;
}

static bool in_one_group(const nh_call *a, const nh_call *b)
{
    return a->group && a->group == b->group && a->thread == b->thread;
}

bool nh_call_is_unreturned(const nh_journal_file *file, const nh_call *call)
{
    const nh_thread *thread = call->stamp ? nh_thread_of(file, call) : NULL;
    return thread && thread->last->state == NH_CALL_ENTERED &&
           (thread->last->stamp == call->stamp || in_one_group(thread->last, call));
}

bool nh_comm_rank_left_group_open(const nh_comm_rank *comm_rank)
{
    const nh_thread *thread = comm_rank->latest ? nh_comm_rank_thread(comm_rank) : NULL;
    /* A call from before the ring says nothing of what its thread did next. */
    return thread && thread->last->depth && thread->last->state == NH_CALL_RETURNED &&
           thread->last->stamp + NH_RING_CAPACITY > comm_rank->file->head &&
           in_one_group(thread->last, comm_rank->latest);
}

bool nh_comm_rank_delays_teardown(const nh_comm_rank *comm_rank)
{
    return !comm_rank->facts->teardown.stamp && comm_rank->file->process_state != NH_PROCESS_EXITED;
}

static void check_open_groups(search *s)
{
    for (size_t i = 0; i < s->comm->comm_rank_count; i++) {
        if (nh_comm_rank_left_group_open(&s->comm->comm_ranks[i])) {
            add(s, NH_FINDING_OPEN_GROUP, NULL)->comm_rank = &s->comm->comm_ranks[i];
            return;
        }
    }
}

/* Ranks need not end a communicator alike, or at all. It matters only while one waits for it. */
static void check_teardown(search *s)
{
    bool waited_for = false;
    bool delayed = false;
    for (size_t i = 0; i < s->comm->comm_rank_count; i++) {
        const nh_comm_rank *comm_rank = &s->comm->comm_ranks[i];
        waited_for |= nh_call_is_unreturned(comm_rank->file, &comm_rank->facts->teardown);
        delayed |= nh_comm_rank_delays_teardown(comm_rank);
    }
    if (waited_for && delayed)
        add(s, NH_FINDING_TEARDOWN, NULL);
}

static void check_init(search *s)
{
    const nh_communicator *comm = s->comm;
    bool sizes_differ = false;
    for (size_t i = 0; i < comm->comm_rank_count; i++)
        sizes_differ |= comm->comm_ranks[i].facts->size != comm->size;
    if (!comm->sound)
        add(s, NH_FINDING_BAD_INIT, NULL)->field = sizes_differ ? "size" : "rank";
    else if (s->stopped && comm->comm_rank_count < (size_t)comm->size)
        add(s, NH_FINDING_NEVER_JOINED, NULL);
}

static void check_communicator(search *s)
{
    const nh_communicator *comm = s->comm;
    size_t before = s->findings->count;
    if (!comm->ready)
        check_init(s);
    if (!comm->sound)
        return;
    for (size_t first = 0, end = 0; first < comm->slot_count; first = end) {
        int64_t route = comm->slots[first].records->route;
        while (end < comm->slot_count && comm->slots[end].records->route == route)
            end++;
        (route < 0 ? check_collectives : check_route)(s, comm->slots + first, end - first);
    }
    if (s->stopped)
        check_open_groups(s);
    /* If most are missing, they are more likely on hosts whose journals were not gathered. */
    size_t missing = (size_t)comm->size - comm->comm_rank_count;
    if (s->stopped && s->findings->count == before && !comm->finished && missing &&
        missing <= comm->comm_rank_count)
        add(s, NH_FINDING_NO_JOURNAL, NULL);
    if (s->stopped && s->findings->count == before)
        check_teardown(s);
}

static bool is_held_up(const nh_comm_rank *comm_rank)
{
    const nh_thread *thread = nh_comm_rank_thread(comm_rank);
    return thread && thread->held_up;
}

static bool is_secondary(const nh_journal_finding *finding)
{
    if (finding->kind == NH_FINDING_UNMATCHED)
        return is_held_up(finding->comm_rank);
    if (finding->kind != NH_FINDING_ABSENT)
        return finding->kind == NH_FINDING_TEARDOWN;
    for (size_t i = 0; i < finding->comm->comm_rank_count; i++) {
        const nh_comm_rank *comm_rank = &finding->comm->comm_ranks[i];
        if (comm_rank->facts->collectives == finding->sequence && !is_held_up(comm_rank))
            return false;
    }
    return true;
}

static int by_importance(const void *first, const void *second)
{
    const nh_journal_finding *a = first;
    const nh_journal_finding *b = second;
    return a->secondary != b->secondary ? NH_COMPARE(a->secondary, b->secondary)
           : a->kind != b->kind         ? NH_COMPARE(a->kind, b->kind)
           : a->time_ns != b->time_ns   ? NH_COMPARE(a->time_ns, b->time_ns)
           : a->comm != b->comm         ? NH_COMPARE(a->comm, b->comm)
                                        : NH_COMPARE(a->slot, b->slot);
}

/* A cycle accounts for the absences that it is made of. */
static void drop_explained(const nh_journal_set *journals, nh_journal_findings *findings)
{
    NH_AUTO_FREE bool *in_cycle = nh_calloc(journals->slot_count, sizeof(bool));
    for (const nh_journal_finding *finding = findings->items;
         finding < findings->items + findings->count; finding++)
        for (size_t i = 0; i < finding->step_count; i++)
            in_cycle[finding->steps[i].slot - journals->slots] = true;
    size_t kept = 0;
    for (const nh_journal_finding *finding = findings->items;
         finding < findings->items + findings->count; finding++)
        if (!finding->secondary || !finding->slot || !in_cycle[finding->slot - journals->slots])
            findings->items[kept++] = *finding;
    findings->count = kept;
}

void nh_findings_find(nh_journal_set *journals, nh_journal_findings *findings)
{
    *findings = (nh_journal_findings){.broken = nh_calloc(journals->slot_count, sizeof(bool))};
    for (nh_communicator *comm = journals->comms; comm < journals->comms + journals->comm_count;
         comm++) {
        search s = {journals, findings, comm, .stopped = !journals->jobs[comm->job].running};
        if (!comm->excused)
            check_communicator(&s);
    }
    nh_waits_trace(journals, findings);
    for (size_t i = 0; i < findings->count; i++)
        findings->items[i].secondary = is_secondary(&findings->items[i]);
    drop_explained(journals, findings);
    nh_sort(findings->items, findings->count, sizeof(nh_journal_finding), by_importance);
    if (findings->count && findings->items[0].secondary) /* no other finding is their cause */
        for (size_t i = 0; i < findings->count; i++)
            findings->items[i].secondary = false;
}

void nh_findings_free(nh_journal_findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        free(findings->items[i].steps);
    free(findings->items);
    free(findings->absences);
    free(findings->broken);
    *findings = (nh_journal_findings){0};
}
