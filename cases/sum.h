/* An out-of-place AllReduce with its buffers: what most cases are built from. */
#ifndef NH_CASES_SUM_H
#define NH_CASES_SUM_H

#include <nccl_harness/nccl_harness.h>

/* Odd, and more than one tile of the verify kernel. */
#define SUM_COUNT 12289

typedef struct {
    nh_array in;
    nh_array out;
    unsigned round;
} sum;

/* On all ranks. The input is filled and the output poisoned by the time these return. */
nh_status sum_prepare_as(nh_case *c, unsigned round, ncclDataType_t type, size_t count, sum *s);
nh_status sum_prepare(nh_case *c, unsigned round, sum *s);
/* For ncclAllReduce, which the case calls itself so that a failure names it. */
#define SUM_ARGUMENTS(s) (s).in.data, (s).out.data, (s).in.count, (s).in.type, ncclSum
/* The output is the sum over all ranks, and the input is unchanged. */
nh_status sum_verify(nh_case *c, const sum *s, cudaStream_t stream);
/* The output has not been written. */
nh_status sum_verify_untouched(nh_case *c, const sum *s);
/* One whole AllReduce, checked: a warm-up, or proof that a communicator works. */
nh_status sum_run(nh_case *c, unsigned round, ncclComm_t comm);

/* The count nearest below `size_bytes` of float32 that the ranks divide; one each at least. */
size_t divisible_count(const nh_case *c, size_t size_bytes);
/* The rank's shard is its part of the reduction. All ranks then meet, so that a rank with a bad
 * shard fails alone, and not together with all who gathered it. */
nh_status verify_shard(nh_case *c, nh_array shard, nh_pattern whole);

#endif
