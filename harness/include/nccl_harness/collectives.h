/* The facts about each collective. This header needs no CUDA and no library, and
 * <nccl_harness/nccl_harness.h> does not include it. */
#ifndef NCCL_HARNESS_COLLECTIVES_H
#define NCCL_HARNESS_COLLECTIVES_H

#include <stdbool.h>

/* Later releases append fields. */
typedef struct {
    const char *name;     /* as in the names of the cases */
    const char *program;  /* of nccl-tests */
    const char *function; /* NCCL's, without "nccl" */
    /* Among n ranks, bus bandwidth is the algorithm's times bus_shares * (n - 1) / n. With 0 the
     * two are equal. */
    int bus_shares;
    bool reduces;
    bool shows_operator; /* nccl-tests prints one although it does not reduce */
    bool rooted;
    bool to_root;        /* only the root has an output */
    bool splits;         /* the input has a count for each rank */
    bool gathers;        /* and so has the output */
    bool in_place;       /* NCCL defines an in-place form */
    bool is_pattern;     /* nccl-tests makes it of sends and receives, and only sweeps run it */
    bool algbw_is_busbw; /* nccl-tests gives the bus bandwidth in both columns */
} nh_collective;

/* clang-format off */
/* Calls X(identifier, name, program, the other fields) for each. Later releases append more. */
#define NH_COLLECTIVES(X) \
    X(ALL_REDUCE, "all-reduce", "all_reduce_perf", .function = "AllReduce", .bus_shares = 2, .reduces = true, .in_place = true) \
    X(REDUCE_SCATTER, "reduce-scatter", "reduce_scatter_perf", .function = "ReduceScatter", .bus_shares = 1, .reduces = true, .splits = true, .in_place = true) \
    X(ALL_GATHER, "all-gather", "all_gather_perf", .function = "AllGather", .bus_shares = 1, .gathers = true, .in_place = true) \
    X(BROADCAST, "broadcast", "broadcast_perf", .function = "Broadcast", .rooted = true, .in_place = true) \
    X(REDUCE, "reduce", "reduce_perf", .function = "Reduce", .reduces = true, .rooted = true, .to_root = true, .in_place = true) \
    X(ALL_TO_ALL, "all-to-all", "alltoall_perf", .function = "AlltoAll", .bus_shares = 1, .splits = true, .gathers = true) \
    X(GATHER, "gather", "gather_perf", .function = "Gather", .bus_shares = 1, .rooted = true, .to_root = true, .gathers = true, .in_place = true) \
    X(SCATTER, "scatter", "scatter_perf", .function = "Scatter", .bus_shares = 1, .rooted = true, .splits = true, .in_place = true) \
    X(SEND_RECV, "send-recv", "sendrecv_perf", .function = "SendRecv", .shows_operator = true)
/* Likewise for those that have `is_pattern`. */
#define NH_SWEEP_PATTERNS(X) \
    X(ALL_TO_ALL_V, "all-to-all-v", "alltoallv_perf", .function = "AlltoAllv", .bus_shares = 1, .splits = true, .gathers = true, .is_pattern = true) \
    X(HYPERCUBE, "hypercube", "hypercube_perf", .function = "HyperCube", .bus_shares = 1, .gathers = true, .in_place = true, .is_pattern = true, .algbw_is_busbw = true)
/* clang-format on */

/* For NH_COLLECTIVES: the elements of an array of nh_collective. */
#define NH_COLLECTIVE(id, name_, program_, ...)                                                    \
    {.name = (name_), .program = (program_), __VA_ARGS__},

#endif
