/* The simulator's reductions. They share nothing with the verifier, which works from a formula.
 * As in NCCL, every step rounds to the type. */
#include "base/memory.h"
#include "sim/nccl/comm.h"

#include <math.h>
#include <string.h>

#define FIRST_FP8_TYPE 10

typedef struct {
    int fraction_bits;
    int least_exponent; /* of a normal number */
    double largest;
    unsigned sign;
    unsigned largest_code;
    bool saturates;
} small_float;

static const small_float float16 = {10, -14, 65504, 0x8000, 0x7bff, false};
static const small_float bfloat16 = {7, -126, 0x1.fep127, 0x8000, 0x7f7f, false};
static const small_float float8_e4m3 = {3, -6, 448, 0x80, 0x7e, true};
static const small_float float8_e5m2 = {2, -14, 57344, 0x80, 0x7b, true};

static double widen(const small_float *format, unsigned code)
{
    unsigned magnitude = code & (format->sign - 1);
    if (magnitude > format->largest_code)
        return NAN; /* infinities too: only garbage holds either */
    int binade = NH_MAX((int)(magnitude >> format->fraction_bits) - 1, 0);
    int steps = (int)magnitude - (binade << format->fraction_bits);
    return ldexp(code & format->sign ? -(double)steps : steps,
                 format->least_exponent + binade - format->fraction_bits);
}

static unsigned narrow(const small_float *format, double value)
{
    unsigned sign = signbit(value) ? format->sign : 0;
    if (isnan(value))
        return format->sign - 1;
    if (fabs(value) > format->largest)
        return sign | (format->largest_code + !format->saturates);
    int exponent =
        value == 0 ? format->least_exponent : NH_MAX(ilogb(value), format->least_exponent);
    unsigned steps = (unsigned)nearbyint(ldexp(fabs(value), format->fraction_bits - exponent));
    return sign |
           (((unsigned)(exponent - format->least_exponent) << format->fraction_bits) + steps);
}

/* Beside NCCL's operators. */
enum { MULTIPLY_BY_SCALAR = -1, DIVIDE = -2, RECIPROCAL = -3 };

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define EACH(statement)                                                                            \
    for (size_t i = 0; i < count; i++)                                                             \
        statement;                                                                                 \
    break

/* Applies `op` to `into`, with the array or the one scalar at `operand`, or with `divisor`.
 * Sums and products are done in `wrapping`, where integer overflow is defined. */
#define APPLY(name, type, wrapping, load, store)                                                   \
    static void name(int op, void *result, const void *operand, int divisor, size_t count)         \
    {                                                                                              \
        type *restrict into = result;                                                              \
        const type *restrict from = operand;                                                       \
        switch (op) {                                                                              \
        case ncclSum:                                                                              \
            EACH(into[i] = (type)store((wrapping)load(into[i]) + (wrapping)load(from[i])));        \
        case ncclProd:                                                                             \
            EACH(into[i] = (type)store((wrapping)load(into[i]) * (wrapping)load(from[i])));        \
        case ncclMax:                                                                              \
            EACH(into[i] = load(into[i]) > load(from[i]) ? into[i] : from[i]);                     \
        case ncclMin:                                                                              \
            EACH(into[i] = load(into[i]) < load(from[i]) ? into[i] : from[i]);                     \
        case MULTIPLY_BY_SCALAR:                                                                   \
            EACH(into[i] = (type)store((wrapping)load(into[i]) * (wrapping)load(from[0])));        \
        case DIVIDE:                                                                               \
            EACH(into[i] = (type)store(load(into[i]) / (__typeof__(load(into[i]) + 0))divisor));   \
        default:                                                                                   \
            EACH(into[i] = (type)store(1.0 / divisor));                                            \
        }                                                                                          \
    }
#define NATIVE(name, type, wrapping) APPLY(name, type, wrapping, , )
#define SMALL(format, type)                                                                        \
    static double load_##format(type code)                                                         \
    {                                                                                              \
        return widen(&format, code);                                                               \
    }                                                                                              \
    static unsigned store_##format(double value)                                                   \
    {                                                                                              \
        return narrow(&format, value);                                                             \
    }                                                                                              \
    APPLY(apply_##format, type, double, load_##format, store_##format)
/* NOLINTEND(bugprone-macro-parentheses) */

/* NOLINTBEGIN(bugprone-signed-char-misuse,bugprone-integer-division,bugprone-narrowing-conversions)
 */
NATIVE(apply_int8, int8_t, uint8_t)
NATIVE(apply_uint8, uint8_t, uint8_t)
NATIVE(apply_int32, int32_t, uint32_t)
NATIVE(apply_uint32, uint32_t, uint32_t)
NATIVE(apply_int64, int64_t, uint64_t)
NATIVE(apply_uint64, uint64_t, uint64_t)
NATIVE(apply_float32, float, float)
NATIVE(apply_float64, double, double)
SMALL(float16, uint16_t)
SMALL(bfloat16, uint16_t)
SMALL(float8_e4m3, uint8_t)
SMALL(float8_e5m2, uint8_t)
/* NOLINTEND(bugprone-signed-char-misuse,bugprone-integer-division,bugprone-narrowing-conversions)
 */

static const struct {
    void (*apply)(int op, void *result, const void *operand, int divisor, size_t count);
    size_t size;
} types[] = {
    {apply_int8, 1},    {apply_uint8, 1},    {apply_int32, 4},       {apply_uint32, 4},
    {apply_int64, 8},   {apply_uint64, 8},   {apply_float16, 2},     {apply_float32, 4},
    {apply_float64, 8}, {apply_bfloat16, 2}, {apply_float8_e4m3, 1}, {apply_float8_e5m2, 1},
};

size_t nh_type_size(int type)
{
    size_t known = nh_sim_version() >= NH_SIM_FP8 ? NH_COUNT(types) : FIRST_FP8_TYPE;
    return (size_t)type < known ? types[type].size : 0;
}

bool nh_is_fp8(int type)
{
    return type >= FIRST_FP8_TYPE;
}

void nh_reduce_prepare(const nh_shape *shape, uint64_t scalar, int rank_count, char *data,
                       size_t count)
{
    bool scaled_average = shape->op == ncclAvg && shape->type >= ncclFloat16;
    _Alignas(8) char factor[8];
    memcpy(factor, &scalar, sizeof(factor));
    if (scaled_average)
        types[shape->type].apply(RECIPROCAL, factor, NULL, rank_count, 1);
    if (scaled_average || shape->op == NH_PREMULTIPLIED_SUM)
        types[shape->type].apply(MULTIPLY_BY_SCALAR, data, factor, 0, count);
}

void nh_reduce(const nh_shape *shape, char *result, const char *first, size_t stride, int sources,
               size_t count)
{
    int op = shape->op < ncclAvg ? shape->op : ncclSum;
    memcpy(result, first, count * types[shape->type].size);
    for (int source = 1; source < sources; source++)
        types[shape->type].apply(op, result, first + (size_t)source * stride, 0, count);
    if (shape->op == ncclAvg && shape->type < ncclFloat16)
        types[shape->type].apply(DIVIDE, result, NULL, sources, count);
}
