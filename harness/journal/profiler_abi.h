/* The part of NCCL's profiler interface that we use, in its versions 2 (2.24), 3 (2.26) and 4
 * (2.27). NCCL installs no header for it. */
#ifndef NH_JOURNAL_PROFILER_ABI_H
#define NH_JOURNAL_PROFILER_ABI_H

#include <stddef.h>
#include <stdint.h>

#define NH_PROFILER_VARIABLE "NCCL_PROFILER_PLUGIN"

enum {
    NH_PROFILE_COLLECTIVE = 1 << 1,
    NH_PROFILE_TRANSFER = 1 << 2,
    NH_PROFILE_PROXY_OP = 1 << 3,
    NH_PROFILE_PROXY_STEP = 1 << 4,
    NH_PROFILE_KERNEL_CHANNEL = 1 << 6, /* from version 3 */
};

/* The states of a step. */
enum {
    NH_STEP_SEND_WAITS_FOR_GPU = 8,
    NH_STEP_SEND_IN_FLIGHT = 9,
    NH_STEP_RECEIVE_WAITS_FOR_NETWORK = 10,
    NH_STEP_RECEIVE_FLUSHES = 11,
    NH_STEP_RECEIVE_WAITS_FOR_GPU = 12,
    NH_STEP_SEND_WAITS_FOR_PEER = 20, /* from version 4 */
};

typedef struct {
    const char *function;
    void *buffer;
    const char *type;
    size_t count;
    int peer;
} nh_profiler_transfer;

typedef struct {
    uint8_t type;
    void *parent;
    int rank;
    union {
        nh_profiler_transfer transfer;
        struct {
            const char *name;
            uint64_t comm_hash;
            nh_profiler_transfer transfer;
        } before_v4; /* a collective begins with the same two members */
        struct {
            int pid;
            uint8_t channel;
            int peer;
            int steps;
            int chunk_bytes;
            int is_send;
        } proxy_op;
        int step;
    };
} nh_profiler_event;

typedef struct {
    const char *name;
    union {
        int (*init)(void **context, int *mask, const char *name, uint64_t comm_hash, int nodes,
                    int ranks, int rank, void *logger);
        int (*init_before_v4)(void **context, int *mask);
    };
    int (*start)(void *context, void **handle, nh_profiler_event *event);
    int (*stop)(void *handle);
    int (*record_state)(void *handle, int state, void *arguments);
    int (*finalize)(void *context);
} nh_profiler;

#endif
