#include "journal/slots.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/rank_set.h"

static int64_t route_of(const nh_call *call)
{
    if (!nh_call_is_transfer(call))
        return -1;
    int64_t sender = call->function == NH_FN_SEND ? call->comm_rank : call->root;
    int64_t receiver = call->function == NH_FN_SEND ? call->root : call->comm_rank;
    return sender * NH_MAX_RANKS + receiver;
}

static int compare_slots(const nh_call_record *a, const nh_call_record *b)
{
    return a->call->comm != b->call->comm ? NH_COMPARE(a->call->comm, b->call->comm)
           : a->route != b->route         ? NH_COMPARE(a->route, b->route)
                                          : NH_COMPARE(a->call->sequence, b->call->sequence);
}

static int compare_records(const void *first, const void *second)
{
    const nh_call_record *a = first;
    const nh_call_record *b = second;
    int order = compare_slots(a, b);
    return order                  ? order
           : a->owner != b->owner ? NH_COMPARE(a->owner, b->owner)
                                  : NH_COMPARE(a->position, b->position);
}

nh_call_record *nh_slots_line_up(const nh_history *histories, int history_count,
                                 bool (*wanted)(const nh_call *), size_t *count)
{
    size_t most = 0;
    for (int owner = 0; owner < history_count; owner++)
        most += histories[owner].count;
    nh_call_record *records = nh_calloc(most, sizeof(nh_call_record));
    *count = 0;
    for (int owner = 0; owner < history_count; owner++) {
        for (uint32_t i = 0; i < histories[owner].count; i++) {
            const nh_call *call = &histories[owner].calls[i];
            if (wanted(call))
                records[(*count)++] = (nh_call_record){
                    .call = call, .route = route_of(call), .owner = owner, .position = i};
        }
    }
    nh_sort(records, *count, sizeof(nh_call_record), compare_records);
    return records;
}

nh_slot nh_slot_at(const nh_call_record *first, const nh_call_record *end)
{
    nh_slot slot = {.records = first};
    while (first + slot.count < end && compare_slots(first, first + slot.count) == 0)
        slot.count++;
    return slot;
}

static const char *differing_field(const nh_call *a, const nh_call *b)
{
    if (nh_call_is_transfer(a))
        return a->count != b->count ? "count" : a->type != b->type ? "type" : NULL;
    return a->comm != b->comm           ? "communicator"
           : a->function != b->function ? "function"
           : a->count != b->count       ? "count"
           : a->type != b->type         ? "type"
           : a->op != b->op             ? "operator"
           : a->root != b->root         ? "root"
                                        : NULL;
}

/* The same for two groups that hold the same collectives in any order. A thread's group may hold
 * the calls of several ranks, so only those of the member's own rank count. */
static uint64_t group_digest(const nh_history *histories, const nh_call_record *member)
{
    const nh_history *history = &histories[member->owner];
    const nh_call *own = member->call;
    uint64_t digest = 0;
    for (const nh_call *call = history->calls; call < history->calls + history->count; call++) {
        if (call->group != own->group || call->thread != own->thread ||
            !nh_call_is_operation(call) || !nh_call_stands(call) || nh_call_is_transfer(call) ||
            (call->comm == own->comm && call->comm_rank != own->comm_rank))
            continue;
        uint64_t fields[] = {call->comm,           call->function,     call->count,
                             (uint64_t)call->type, (uint64_t)call->op, (uint64_t)call->root};
        digest += nh_hash(NH_HASH_START, fields, sizeof(fields));
    }
    return digest;
}

const char *nh_slot_difference(nh_slot slot, const nh_history *histories)
{
    const nh_call_record *first = slot.records;
    for (const nh_call_record *other = first + 1; other < first + slot.count; other++) {
        const char *field = differing_field(first->call, other->call);
        if (!field)
            continue;
        bool grouped =
            !nh_call_is_transfer(first->call) && first->call->group && other->call->group;
        return grouped && group_digest(histories, first) == group_digest(histories, other) ? "order"
                                                                                           : field;
    }
    return NULL;
}

int nh_slot_rank_group_of(nh_slot_rank_groups *rank_groups, const nh_call *call)
{
    for (int rank_group = 0; rank_group < rank_groups->count; rank_group++)
        if (!differing_field(rank_groups->examples[rank_group], call))
            return rank_group;
    if (rank_groups->count == NH_MAX_RANK_GROUPS)
        rank_groups->overflow = true;
    else
        rank_groups->examples[rank_groups->count++] = call;
    return rank_groups->count - 1;
}
