/* Writes a thread's calls to the ring, and holds them for the guard. Used by the wrappers. */
#ifndef NH_JOURNAL_RECORDER_H
#define NH_JOURNAL_RECORDER_H

#include "journal/call.h"

#include <nccl.h>

/* A collective, send or receive: all that is needed to make the call later. */
typedef struct nh_operation {
    ncclResult_t (*forward)(const struct nh_operation *operation);
    const void *send;
    void *recv;
    ncclRedOp_t op;
    ncclComm_t comm;
    cudaStream_t stream;
    nh_call call;
    uint64_t position; /* in the ring */
} nh_operation;

/* NCCL calls its own entry points; only the outermost call is the program's. */
bool nh_recorder_is_nested(void);
/* Brackets any other call. */
uint64_t nh_recorder_enter(nh_call *call);
ncclResult_t nh_recorder_leave(uint64_t position, ncclResult_t result);

ncclResult_t nh_recorder_submit(nh_operation *operation);
ncclResult_t nh_recorder_group_start(nh_call *call);
ncclResult_t nh_recorder_group_end(nh_call *call);

#endif
