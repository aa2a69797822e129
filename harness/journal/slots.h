/* Lines up the calls that must match, and tells how they differ. A slot holds the ranks' calls of
 * one collective, or a send and its receive. The supervisor and `diagnose` both stand on this. */
#ifndef NH_JOURNAL_SLOTS_H
#define NH_JOURNAL_SLOTS_H

#include "journal/call.h"

typedef struct {
    const nh_call *calls; /* oldest first */
    size_t count;
    bool wrapped; /* earlier calls are lost */
} nh_history;

typedef struct {
    const nh_call *call;
    int64_t route;     /* -1 for a collective; else the sender and the receiver */
    int owner;         /* the index of its history */
    uint32_t position; /* in that history */
} nh_call_record;

typedef struct {
    const nh_call_record *records;
    size_t count;
} nh_slot;

#define NH_MAX_RANK_GROUPS 8

/* The distinct calls of a slot, in the order of their first records. */
typedef struct {
    const nh_call *examples[NH_MAX_RANK_GROUPS];
    int count;
    bool overflow; /* the last rank group takes yet other calls */
} nh_slot_rank_groups;

/* The `wanted` calls, by communicator, route, sequence number and owner. For the caller to free. */
nh_call_record *nh_slots_line_up(const nh_history *histories, int history_count,
                                 bool (*wanted)(const nh_call *), size_t *count);
/* The slot that starts at `first`. */
nh_slot nh_slot_at(const nh_call_record *first, const nh_call_record *end);
/* "function", "count", "type", "operator", "root", "order" or "communicator"; NULL if they agree.
 */
const char *nh_slot_difference(nh_slot slot, const nh_history *histories);
/* The rank group that a call is on, which is added if it is new. */
int nh_slot_rank_group_of(nh_slot_rank_groups *rank_groups, const nh_call *call);

#endif
