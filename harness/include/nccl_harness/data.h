/* Test data. Expected values come from a formula on (seed, round, rank, index), never from a
 * second collective. */
#ifndef NCCL_HARNESS_DATA_H
#define NCCL_HARNESS_DATA_H

#include <nccl_harness/resources.h>

typedef struct {
    uint64_t opaque[8];
} nh_pattern;

/* For patterns and names only, and never to be given to NCCL. These numbers are the harness's own:
 * they keep their meaning if NCCL gives them to new operators, for which there is no pattern. */
#define NH_OP_PREMULTIPLIED_SUM ((ncclRedOp_t)5)
#define NH_OP_NONE ((ncclRedOp_t)6) /* data that is only moved */

/* A type's name, as nccl-tests spells it. */
NH_API const char *nh_type_name(ncclDataType_t type);
/* An operator's name, as nccl-tests spells it. It takes NH_OP_PREMULTIPLIED_SUM and NH_OP_NONE too.
 */
NH_API const char *nh_op_name(ncclRedOp_t op);

/* What a rank contributes to a reduction by `op`, in any type. Each round has different data, so
 * that the output of an earlier one cannot pass. */
NH_API nh_pattern nh_input_for(unsigned round, ncclRedOp_t op, int rank);
/* The input for ncclSum. */
NH_API nh_pattern nh_input_of(unsigned round, int rank);
/* The reduction of all ranks' inputs; for ncclSum also of ranks 0 to rank_count - 1, or of none.
 * It is exact, but for a floating-point average, which may be off by 2 ulp. */
NH_API nh_pattern nh_reduction_of(unsigned round, ncclRedOp_t op, int rank_count);
/* The rank's scalar for ncclRedOpCreatePreMulSum, in the low bytes. */
NH_API uint64_t nh_scalar_of(ncclDataType_t type, int rank);
/* All bits set: a NaN, or -1. */
NH_API nh_pattern nh_poison(void);
/* The part of a pattern from element `first` on, as in a shard. */
NH_API nh_pattern nh_pattern_from(nh_pattern pattern, size_t first);
/* Runs of `length` elements of a pattern, one every `stride`, laid end to end. */
NH_API nh_pattern nh_pattern_strided(nh_pattern pattern, size_t length, size_t stride);

/* Queues the writing of the pattern on the stream, and does not wait. */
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
