#include "diagnose/findings.h"

#include "base/memory.h"
#include "diagnose/waits.h"

#include <stdlib.h>

typedef struct {
    nh_scene *scene;
    nh_clues *clues;
    nh_communicator *comm;
    bool stopped; /* in a running job a call that is missing may just be late */
} search;

static const nh_call *call_of(const nh_slot *slot)
{
    return slot->records->call;
}

static nh_clue *add(search *s, nh_clue_kind kind, const nh_slot *slot)
{
    const nh_call *call = slot ? call_of(slot) : &s->comm->parties->facts->made;
    nh_clue *clue = NH_APPEND(s->clues->items, s->clues->count);
    *clue = (nh_clue){.kind = kind,
                      .comm = s->comm,
                      .slot = slot,
                      .sequence = slot ? call->sequence : 0,
                      .time_ns = call->time_ns};
    return clue;
}

static void mark_broken(search *s, const nh_slot *slot)
{
    s->clues->broken[slot - s->scene->slots] = true;
}

static void add_absence(search *s, const nh_slot *slot, nh_party *party)
{
    *NH_APPEND(s->clues->absences, s->clues->absence_count) = (nh_absence){slot, party};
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
        const char *field = nh_slot_difference(*slot, s->scene->histories);
        bool lost = !have_one_past(slot);
        if (field || lost) {
            add(s, lost ? NH_CLUE_LOST_MISMATCH : NH_CLUE_MISMATCH, slot)->field =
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
    for (nh_party *party = comm->parties; party < comm->parties + comm->party_count; party++) {
        const nh_slot *next = slot_from(slots, count, party->facts->collectives);
        if (next) {
            add_absence(s, next, party);
            fewest = NH_MIN(fewest, party->facts->collectives);
        }
    }
    if (fewest != UINT64_MAX)
        add(s, NH_CLUE_ABSENT, slot_from(slots, count, fewest))->sequence = fewest;
}

static bool counts_every_route(const nh_party *party)
{
    return !party->file->history.wrapped ||
           (!(party->facts->flags & NH_COMM_UNCOUNTED) &&
            party->file->route_head - party->facts->first_route <= NH_RING_ROUTES);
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
    nh_party *peer = nh_party_at(s->comm, call_of(last)->root);
    if (!peer || (!matched && !counts_every_route(peer)))
        return;
    const nh_slot *first = slot_from(slots, count, matched);
    add_absence(s, first, peer);
    if (peer->waiting_routes++)
        return;
    nh_clue *clue = add(s, NH_CLUE_UNMATCHED, first);
    clue->sequence = matched;
    clue->party = peer;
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

bool nh_party_left_group_open(const nh_party *party)
{
    const nh_thread *thread = party->latest ? nh_party_thread(party) : NULL;
    /* A call from before the ring says nothing of what its thread did next. */
    return thread && thread->last->depth && thread->last->state == NH_CALL_RETURNED &&
           thread->last->stamp + NH_RING_CAPACITY > party->file->head &&
           in_one_group(thread->last, party->latest);
}

bool nh_party_delays_teardown(const nh_party *party)
{
    return !party->facts->teardown.stamp && party->file->fate != NH_FATE_EXITED;
}

static void check_open_groups(search *s)
{
    for (size_t i = 0; i < s->comm->party_count; i++) {
        if (nh_party_left_group_open(&s->comm->parties[i])) {
            add(s, NH_CLUE_OPEN_GROUP, NULL)->party = &s->comm->parties[i];
            return;
        }
    }
}

/* Ranks need not end a communicator alike, or at all. It matters only while one waits for it. */
static void check_teardown(search *s)
{
    bool waited_for = false;
    bool delayed = false;
    for (size_t i = 0; i < s->comm->party_count; i++) {
        const nh_party *party = &s->comm->parties[i];
        waited_for |= nh_call_is_unreturned(party->file, &party->facts->teardown);
        delayed |= nh_party_delays_teardown(party);
    }
    if (waited_for && delayed)
        add(s, NH_CLUE_TEARDOWN, NULL);
}

static void check_init(search *s)
{
    const nh_communicator *comm = s->comm;
    bool sizes_differ = false;
    for (size_t i = 0; i < comm->party_count; i++)
        sizes_differ |= comm->parties[i].facts->size != comm->size;
    if (!comm->sound)
        add(s, NH_CLUE_BAD_INIT, NULL)->field = sizes_differ ? "size" : "rank";
    else if (s->stopped && comm->party_count < (size_t)comm->size)
        add(s, NH_CLUE_NEVER_JOINED, NULL);
}

static void check_communicator(search *s)
{
    const nh_communicator *comm = s->comm;
    size_t before = s->clues->count;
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
    if (s->stopped && s->clues->count == before)
        check_teardown(s);
}

static bool is_held_up(const nh_party *party)
{
    const nh_thread *thread = nh_party_thread(party);
    return thread && thread->held_up;
}

static bool is_secondary(const nh_clue *clue)
{
    if (clue->kind == NH_CLUE_UNMATCHED)
        return is_held_up(clue->party);
    if (clue->kind != NH_CLUE_ABSENT)
        return clue->kind == NH_CLUE_TEARDOWN;
    for (size_t i = 0; i < clue->comm->party_count; i++) {
        const nh_party *party = &clue->comm->parties[i];
        if (party->facts->collectives == clue->sequence && !is_held_up(party))
            return false;
    }
    return true;
}

static int by_importance(const void *first, const void *second)
{
    const nh_clue *a = first;
    const nh_clue *b = second;
    return a->secondary != b->secondary ? NH_COMPARE(a->secondary, b->secondary)
           : a->kind != b->kind         ? NH_COMPARE(a->kind, b->kind)
           : a->time_ns != b->time_ns   ? NH_COMPARE(a->time_ns, b->time_ns)
           : a->comm != b->comm         ? NH_COMPARE(a->comm, b->comm)
                                        : NH_COMPARE(a->slot, b->slot);
}

/* A cycle accounts for the absences that it is made of. */
static void drop_explained(const nh_scene *scene, nh_clues *clues)
{
    bool *in_cycle = nh_calloc(scene->slot_count, sizeof(bool));
    for (const nh_clue *clue = clues->items; clue < clues->items + clues->count; clue++)
        for (size_t i = 0; i < clue->step_count; i++)
            in_cycle[clue->steps[i].slot - scene->slots] = true;
    size_t kept = 0;
    for (const nh_clue *clue = clues->items; clue < clues->items + clues->count; clue++)
        if (!clue->secondary || !clue->slot || !in_cycle[clue->slot - scene->slots])
            clues->items[kept++] = *clue;
    clues->count = kept;
    free(in_cycle);
}

void nh_clues_find(nh_scene *scene, nh_clues *clues)
{
    *clues = (nh_clues){.broken = nh_calloc(scene->slot_count, sizeof(bool))};
    for (nh_communicator *comm = scene->comms; comm < scene->comms + scene->comm_count; comm++) {
        search s = {scene, clues, comm, .stopped = !scene->jobs[comm->job].running};
        if (!comm->excused)
            check_communicator(&s);
    }
    nh_waits_trace(scene, clues);
    for (size_t i = 0; i < clues->count; i++)
        clues->items[i].secondary = is_secondary(&clues->items[i]);
    drop_explained(scene, clues);
    nh_sort(clues->items, clues->count, sizeof(nh_clue), by_importance);
    if (clues->count && clues->items[0].secondary) /* no other clue is their cause */
        for (size_t i = 0; i < clues->count; i++)
            clues->items[i].secondary = false;
}

void nh_clues_free(nh_clues *clues)
{
    for (size_t i = 0; i < clues->count; i++)
        free(clues->items[i].steps);
    free(clues->items);
    free(clues->absences);
    free(clues->broken);
    *clues = (nh_clues){0};
}
