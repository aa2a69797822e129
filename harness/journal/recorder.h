/* Writes a thread's calls to the ring, and holds them for the guard. Used by the wrappers. */
#ifndef NH_JOURNAL_RECORDER_H
#define NH_JOURNAL_RECORDER_H

#include "journal/comms.h"
#include "journal/ring.h"

#define NH_EXPORT __attribute__((visibility("default")))

/* A call, and the places that hold it: each may be NULL, or taken by a newer call. */
typedef struct {
    nh_call call;
    nh_call *in_ring;
    nh_call *kept;
} nh_pending;

/* For use in a wrapper itself, whose return address is the call site. */
#define NH_ENTRY(function_, count_, type_, op_, root_)                                             \
    {                                                                                              \
        .call = {                                                                                  \
            .function = (function_),                                                               \
            .count = (count_),                                                                     \
            .type = (int32_t)(type_),                                                              \
            .op = (op_),                                                                           \
            .root = (root_),                                                                       \
            .site = (uintptr_t)__builtin_return_address(0)                                         \
        }                                                                                          \
    }
#define NH_PLAIN_ENTRY(function) NH_ENTRY(function, 0, NH_CALL_NONE, NH_CALL_NONE, NH_CALL_NONE)

/* A collective, send or receive: all that is needed to make the call later. */
typedef struct nh_operation {
    ncclResult_t (*forward)(const struct nh_operation *operation);
    const void *send;
    void *recv;
    ncclRedOp_t op;
    ncclComm_t comm;
    cudaStream_t stream;
    const void *config; /* an ncclCollConfig_t, or NULL */
    nh_pending entry;
} nh_operation;

/* NCCL calls its own entry points; only the outermost call is the program's. */
bool nh_recorder_is_nested(void);
/* NULL if calls go nowhere. */
nh_ring *nh_recorder_ring(void);
/* Brackets a call, which is numbered on `comm` unless that is NULL. */
void nh_recorder_enter(nh_pending *entry, nh_comm *comm);
ncclResult_t nh_recorder_leave(nh_pending *entry, ncclResult_t result);
/* Whether a group is open, whose end must then see to the communicator being made or ended. */
bool nh_recorder_defers(void);

ncclResult_t nh_recorder_collective(nh_operation *operation);
ncclResult_t nh_recorder_transfer(nh_operation *operation);
ncclResult_t nh_recorder_group_start(nh_pending *entry);
/* `end` closes NCCL's group. If it only `pretends`, the group's calls are never launched. */
ncclResult_t nh_recorder_group_end(nh_pending *entry, ncclResult_t (*end)(void *), void *argument,
                                   bool pretends);

/* Asks the loader only for the first call from each module. */
uint64_t nh_sites_encode(nh_ring *ring, uintptr_t address);
/* For when calls start to go to another ring. Also safe in the child of a fork. */
void nh_sites_forget(void);

/* Made at the first call, so that shells and launchers leave none. NULL if the process is not
 * traced, or the file cannot be made. */
nh_ring *nh_trace_ring(void);
/* In the child of a fork, which gets a journal of its own. */
void nh_trace_forget(void);

/* A copy that outlives the call, for free(); NULL for NULL. Extensions stay the caller's. */
void *nh_coll_config_copy(const void *config);

#endif
