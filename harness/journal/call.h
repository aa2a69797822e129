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
    NH_FN_COUNT,
} nh_function;

typedef enum {
    NH_CALL_ENTERED,
    NH_CALL_RETURNED,
    NH_CALL_REJECTED, /* by the guard: NCCL never saw it */
} nh_call_state;

#define NH_CALL_NONE (-1)    /* in type, op and root, for a function without that argument */
#define NH_CALL_USER_OP (-2) /* handles of user-defined operators differ between healthy ranks */

typedef struct {
    uint64_t comm;     /* the same on every member; 0 for none or an unknown handle */
    uint64_t sequence; /* per communicator from 0 at init; for Send and Recv, per peer */
    uint64_t count;
    uint64_t site;  /* the caller's return address */
    uint32_t group; /* the thread's outermost groups count from 1; 0 outside one */
    int32_t comm_rank;
    int32_t comm_size;
    int32_t type;
    int32_t op;
    int32_t root; /* or the peer */
    int32_t result;
    uint16_t function;
    uint16_t state;
} nh_call;

_Static_assert(sizeof(nh_call) == 64, "the journal's entries are 64 bytes");

static inline bool nh_call_is_transfer(const nh_call *call)
{
    return call->function == NH_FN_SEND || call->function == NH_FN_RECV;
}

const char *nh_function_name(unsigned function);
void nh_text_add_type(nh_text *text, int type);
void nh_text_add_op(nh_text *text, int op);
/* "ncclAllReduce(count 4, float32, sum)". */
void nh_text_add_call(nh_text *text, const nh_call *call);

#endif
