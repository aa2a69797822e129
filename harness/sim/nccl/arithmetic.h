#ifndef NH_SIM_NCCL_ARITHMETIC_H
#define NH_SIM_NCCL_ARITHMETIC_H

#include "sim/nccl/segment.h"

/* In a shape, for any user-defined operator. */
#define NH_PREMULTIPLIED_SUM (ncclAvg + 1)

/* 0 for a type that the release lacks. */
size_t nh_type_size(int type);
bool nh_is_fp8(int type);
/* What a rank does to its own input first: the scaling of an average or a pre-multiplied sum. */
void nh_reduce_prepare(const nh_shape *shape, uint64_t scalar, int rank_count, char *data,
                       size_t count);
/* Reduces `sources` prepared arrays of `count` elements that lie `stride` bytes apart. */
void nh_reduce(const nh_shape *shape, char *result, const char *first, size_t stride, int sources,
               size_t count);

#endif
