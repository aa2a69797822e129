/* The simulator's reductions. They share nothing with the verifier, which works from a formula. */
#include "base/memory.h"
#include "sim/nccl/comm.h"

#include <string.h>

#define FIRST_FP8_TYPE 10

size_t nh_type_size(int type)
{
    static const size_t sizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
    size_t known = nh_sim_version() >= 22400 ? NH_COUNT(sizes) : FIRST_FP8_TYPE;
    return (size_t)type < known ? sizes[type] : 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define EACH(type, expression)                                                                     \
    for (size_t i = 0; i < count; i++)                                                             \
        into[i] = (type)(expression);                                                              \
    break

/* Sums and products are done in `wrapping`, where integer overflow is defined. */
#define COMBINE(name, type, wrapping)                                                              \
    static void name(int op, void *result, const void *source, size_t count)                       \
    {                                                                                              \
        type *restrict into = result;                                                              \
        const type *restrict from = source;                                                        \
        switch (op) {                                                                              \
        case ncclSum:                                                                              \
            EACH(type, (wrapping)into[i] + (wrapping)from[i]);                                     \
        case ncclProd:                                                                             \
            EACH(type, (wrapping)into[i] * (wrapping)from[i]);                                     \
        case ncclMax:                                                                              \
            EACH(type, NH_MAX(into[i], from[i]));                                                  \
        default:                                                                                   \
            EACH(type, NH_MIN(into[i], from[i]));                                                  \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

COMBINE(combine_int8, int8_t, uint8_t)
COMBINE(combine_uint8, uint8_t, uint8_t)
COMBINE(combine_int32, int32_t, uint32_t)
COMBINE(combine_uint32, uint32_t, uint32_t)
COMBINE(combine_int64, int64_t, uint64_t)
COMBINE(combine_uint64, uint64_t, uint64_t)
COMBINE(combine_float32, float, float)
COMBINE(combine_float64, double, double)

static void (*const combiners[])(int, void *, const void *, size_t) = {
    [ncclInt8] = combine_int8,       [ncclUint8] = combine_uint8,     [ncclInt32] = combine_int32,
    [ncclUint32] = combine_uint32,   [ncclInt64] = combine_int64,     [ncclUint64] = combine_uint64,
    [ncclFloat32] = combine_float32, [ncclFloat64] = combine_float64,
};

bool nh_can_reduce(int type, int op)
{
    return (size_t)type < NH_COUNT(combiners) && combiners[type] && op <= ncclMin;
}

void nh_reduce(const nh_shape *shape, char *result, const char *first, size_t stride, int sources,
               size_t count)
{
    memcpy(result, first, count * nh_type_size(shape->type));
    for (int source = 1; source < sources; source++)
        combiners[shape->type](shape->op, result, first + (size_t)source * stride, count);
}
