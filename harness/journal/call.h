/* One NCCL call as the journal stores it. The layout is part of the journal's file format. */
#ifndef NH_JOURNAL_CALL_H
#define NH_JOURNAL_CALL_H

#include "base/text.h"

#include <stdint.h>

/* Stored numbers: only ever append. */
typedef enum {
    NH_FN_GROUP_START,
    NH_FN_GROUP_END,
    NH_FN_INIT,
    NH_FN_SPLIT,
    NH_FN_FINALIZE,
    NH_FN_DESTROY,
    NH_FN_ABORT,
    NH_FN_ALL_REDUCE,
    NH_FN_REDUCE_SCATTER,
    NH_FN_ALL_GATHER,
    NH_FN_BROADCAST,
    NH_FN_REDUCE,
    NH_FN_ALL_TO_ALL,
    NH_FN_GATHER,
    NH_FN_SCATTER,
    NH_FN_SEND,
    NH_FN_RECV,
    NH_FN_GET_UNIQUE_ID,
    NH_FN_INIT_ALL,
    NH_FN_SHRINK,
    NH_FN_COUNT,
} nh_function;

typedef enum {
    NH_CALL_ENTERED,
    NH_CALL_RETURNED,
    NH_CALL_REJECTED, /* by the guard: NCCL never saw it */
    NH_CALL_DROPPED,  /* NCCL refused it, or its group, and launched nothing */
} nh_call_state;

#define NH_CALL_NONE (-1)     /* in type, op and root, for a function without that argument */
#define NH_CALL_USER_OP (-2)  /* handles of user-defined operators differ between healthy ranks */
#define NH_CALL_IN_PROGRESS 7 /* ncclInProgress: a result that is no failure */

/* A channel is a rank's collectives on one communicator, or its sends to or its receives from one
 * peer there. */
typedef struct {
    uint64_t stamp;    /* the position in the ring plus one; 0 while the entry is being written */
    uint64_t comm;     /* the same on every member; 0 for none or an unknown handle */
    uint64_t sequence; /* in its channel, from 0; the init is collective 0 */
    uint64_t count;
    uint64_t site; /* the caller's return address; see NH_SITE_BITS */
    uint64_t stream;
    int64_t time_ns; /* since 1970, to a few milliseconds */
    uint32_t digest; /* of the channel's earlier calls, which the ring may no longer hold */
    uint32_t group;  /* the thread's outermost groups count from 1; 0 outside one */
    int32_t thread;
    int32_t comm_rank;
    int32_t comm_size;
    int32_t type;
    int32_t op;
    int32_t root; /* or the peer */
    int16_t result;
    uint16_t depth; /* of the groups that the call leaves open */
    uint16_t function;
    uint16_t state;
} nh_call;

_Static_assert(sizeof(nh_call) == 96, "the journal's entries are 96 bytes");

/* The low bits of a site are an address in a module, and the rest that module's index plus one. */
#define NH_SITE_BITS 56

static inline bool nh_call_is_transfer(const nh_call *call)
{
    return call->function == NH_FN_SEND || call->function == NH_FN_RECV;
}

/* Whether the peers must make a matching call: a collective, a split, a send or a receive. */
static inline bool nh_call_is_operation(const nh_call *call)
{
    return call->function == NH_FN_SPLIT ||
           (call->function >= NH_FN_ALL_REDUCE && call->function <= NH_FN_RECV);
}

static inline bool nh_call_failed(const nh_call *call)
{
    return call->result && call->result != NH_CALL_IN_PROGRESS;
}

/* Whether NCCL has it, for all that is known. */
static inline bool nh_call_stands(const nh_call *call)
{
    return call->state != NH_CALL_REJECTED && call->state != NH_CALL_DROPPED;
}

const char *nh_function_name(unsigned function);
void nh_text_add_type(nh_text *text, int type);
/* "ncclAllReduce(count 4, float32, sum)". */
void nh_text_add_call(nh_text *text, const nh_call *call);

#endif
