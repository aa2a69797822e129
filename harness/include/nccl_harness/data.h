/* Test data. Expected values come from a formula on (seed, round, rank, index), never from a
 * second collective. The types are ncclInt32, ncclUint32, ncclInt64, ncclUint64, ncclFloat32 and
 * ncclFloat64. */
#ifndef NCCL_HARNESS_DATA_H
#define NCCL_HARNESS_DATA_H

#include <nccl_harness/resources.h>

typedef struct {
    uint64_t opaque[8];
} nh_pattern;

/* Each round has different data, so that the output of an earlier one cannot pass. */
NH_API nh_pattern nh_input_of(unsigned round, int rank);
/* ncclSum or ncclMax over the inputs of ranks 0 to rank_count - 1. Over no ranks, zeros. */
NH_API nh_pattern nh_reduction_of(unsigned round, ncclRedOp_t op, int rank_count);
/* What no input or result holds. */
NH_API nh_pattern nh_poison(void);
/* The part of a pattern from element `first` on, as in a shard. */
NH_API nh_pattern nh_pattern_from(nh_pattern pattern, size_t first);

/* Asynchronous. */
NH_API nh_status nh_fill(nh_case *c, nh_array array, nh_pattern pattern, cudaStream_t stream);
/* Waits for the stream, and fails unless every element matches. `what` names the array. */
NH_API nh_status nh_verify(nh_case *c, const char *what, nh_array array, nh_pattern pattern,
                           cudaStream_t stream);
/* The same comparison, for a case that expects a difference. */
NH_API nh_status nh_count_wrong(nh_case *c, nh_array array, nh_pattern pattern, cudaStream_t stream,
                                size_t *wrong);

/* AllReduce as ReduceScatter into `shard`, then AllGather, on a blocking communicator. Returns
 * ncclInvalidArgument, having called neither, unless `in` and `out` are exactly one `shard` for
 * each rank: NCCL takes only the shard's count, and would drop a remainder silently. */
NH_API ncclResult_t nh_decomposed_all_reduce(nh_array in, nh_array shard, nh_array out,
                                             ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream);

#endif
