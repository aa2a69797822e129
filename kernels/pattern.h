/* The data that ranks contribute, as a formula on (seed, rank, index). Compiles as C and CUDA.
 *
 * A formula gives the reduction over a run of ranks, at a cost that does not grow with their
 * number; one rank's input is the run of one. All values are integers, and every partial result
 * stays within the type's exact range, so any order of reduction gives the same bits. */
#ifndef NH_KERNELS_PATTERN_H
#define NH_KERNELS_PATTERN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define NH_INLINE static __host__ __device__ __forceinline__
#define NH_UNROLL _Pragma("unroll")
#define NH_KEEP_LOOP _Pragma("unroll 1")
#else
#define NH_INLINE static inline __attribute__((always_inline))
#define NH_UNROLL _Pragma("GCC unroll 4")
#define NH_KEEP_LOOP
#endif

typedef enum {
    /* Random bits, for collectives that only move data. */
    NH_SCHEME_RAW,
    /* Sums in wide types. Rank r holds M + noise(r + 1) - noise(r), with noise in [0, M): never
     * zero, and over a run of ranks the noise telescopes. */
    NH_SCHEME_DENSE,
    /* Narrow types have no room for that. A few neighbouring ranks contribute to each element and
     * the rest hold the identity; which ones rotates with the index, so that every rank has its
     * turn within any three rounds of the ranks. */
    NH_SCHEME_SUM,
    NH_SCHEME_PRODUCT,
    /* One rank in rotation holds the extreme, and every other one something short of it. */
    NH_SCHEME_EXTREME,
    /* All bits set. */
    NH_SCHEME_POISON,
    /* For a caller whose scheme is not a constant. */
    NH_SCHEME_ANY,
    /* And for one that knows more of an NH_SCHEME_SUM: see nh_plain_sum_scheme. */
    NH_SCHEME_SUM_OF_ALL,
    NH_SCHEME_SUM_OF_ONE,
} nh_scheme;

#define NH_MOST_CONTRIBUTORS 3U

typedef struct {
    /* The index of the element at `offset` is first_index + offset + offset / segment * gap. */
    uint64_t first_index;
    uint64_t segment; /* 0 for none */
    uint64_t gap;
    double scale;     /* of a floating-point average; else negative */
    uint32_t divisor; /* of an integer average; else 0 */
    uint32_t tolerance_ulp;

    nh_scheme scheme;
    uint32_t seed;
    uint32_t low_key;  /* of first_rank */
    uint32_t high_key; /* of first_rank + rank_count */
    uint32_t first_rank;
    uint32_t rank_count;
    uint32_t job_ranks;
    uint32_t value_bits;
    uint32_t contributors;
    uint32_t thinned;    /* 1 if half of the elements have one contributor fewer */
    uint32_t doubled;    /* 1 if even ranks count twice, as in a pre-multiplied sum */
    int32_t losing_side; /* -1 for a maximum, 1 for a minimum */

    uint32_t size; /* of an element */
    uint32_t is_signed;
    uint32_t mantissa_bits; /* stored ones; 0 for an integer type */
} nh_formula;

/* Counts up with the index, except where the index crosses a multiple of 2^32. */
NH_INLINE uint32_t nh_fold_index(uint64_t index)
{
    return (uint32_t)index + (uint32_t)(index >> 32) * 0x632be5abU;
}

NH_INLINE uint64_t nh_index_of(const nh_formula *f, uint64_t offset)
{
    return f->first_index + offset + (f->segment ? offset / f->segment * f->gap : 0);
}

/* Steps by the golden ratio, which spreads any run of indices evenly. */
NH_INLINE uint32_t nh_turn(const nh_formula *f, uint32_t folded)
{
    return folded * 0x9e3779b1U + f->seed;
}

NH_INLINE uint32_t nh_scramble(uint32_t x)
{
    x = (x ^ x >> 15) * 0x85ebca6bU;
    return x ^ x >> 13;
}

/* Multiply-shift: odd keys give independent values of one scrambled index. */
NH_INLINE uint32_t nh_noise(uint32_t scrambled, uint32_t key, uint32_t bits)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): bits is 1 to 32 */
    return scrambled * key >> (32 - bits);
}

/* 0, or all ones for an element that is negated. */
NH_INLINE int32_t nh_sign_mask(const nh_formula *f, uint32_t scrambled)
{
    return -(int32_t)(scrambled & f->is_signed);
}

NH_INLINE uint32_t nh_contributor(const nh_formula *f, uint32_t turn, uint32_t slot)
{
    /* turn * job_ranks / 2^32, in halves that fit 32 bits for up to 2^20 ranks. */
    uint32_t rank =
        (((turn >> 20) * f->job_ranks + ((turn >> 8 & 0xfff) * f->job_ranks >> 12)) >> 12) + slot;
    return rank >= f->job_ranks ? rank - f->job_ranks : rank;
}

/* All ones if the rank contributes and is in the run, else 0. By signs, since GCC does not
 * vectorise a mix of fixed and varying comparisons. */
NH_INLINE uint32_t nh_counts(const nh_formula *f, uint32_t rank, uint32_t slot,
                             uint32_t contributors)
{
    uint32_t place = rank - f->first_rank;
    return 0 - (((slot - contributors) & (place - f->rank_count) & ~place) >> 31);
}

NH_INLINE uint32_t nh_slot_key(uint32_t slot)
{
    return 0x2c1b3c6dU + slot * 0x9d2c5682U;
}

NH_INLINE int32_t nh_sparse_sum(const nh_formula *f, uint32_t turn, uint32_t x)
{
    uint32_t contributors = f->contributors - (x >> 1 & f->thinned);
    uint32_t sum = 0;
    NH_UNROLL
    for (uint32_t slot = 0; slot < NH_MOST_CONTRIBUTORS; slot++) {
        uint32_t rank = nh_contributor(f, turn, slot);
        uint32_t term = (1 + nh_noise(x, nh_slot_key(slot), f->value_bits)) << (~rank & f->doubled);
        sum += nh_counts(f, rank, slot, contributors) & term;
    }
    return ((int32_t)sum ^ nh_sign_mask(f, x)) - nh_sign_mask(f, x);
}

/* Only the first factor has a mantissa; the others are 2 or 4. Each has its own sign. */
NH_INLINE int32_t nh_sparse_product(const nh_formula *f, uint32_t turn, uint32_t x)
{
    int32_t product = 1;
    NH_UNROLL
    for (uint32_t slot = 0; slot < NH_MOST_CONTRIBUTORS; slot++) {
        uint32_t noise = nh_noise(x, nh_slot_key(slot), slot ? 1 : f->value_bits);
        int32_t factor = (int32_t)(slot ? 2U << noise : 2 + noise);
        if (nh_counts(f, nh_contributor(f, turn, slot), slot, f->contributors))
            product *= x >> slot & f->is_signed ? -factor : factor;
    }
    return product;
}

/* Values lie on both sides of zero, or of the top bit in an unsigned type, which shows a
 * comparison of the wrong signedness. For the run of one rank, or of all. */
NH_INLINE int64_t nh_extreme(const nh_formula *f, uint32_t turn, uint32_t x)
{
    int64_t value =
        (int32_t)(nh_noise(x, nh_slot_key(0), f->value_bits) & ~1U) - (1 << (f->value_bits - 1));
    if (!nh_counts(f, nh_contributor(f, turn, 0), 0, 1))
        value += f->losing_side * (int32_t)(1 + nh_noise(x, f->low_key, f->value_bits - 1));
    if (f->size == 8 && !f->mantissa_bits)
        value *= 0x100000001LL;
    return f->is_signed ? value : (int64_t)((uint64_t)value + (1ULL << (8 * f->size - 1)));
}

NH_INLINE uint32_t nh_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

NH_INLINE uint64_t nh_double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

NH_INLINE uint32_t nh_exponent_bias(uint32_t size, uint32_t mantissa_bits)
{
    return (1U << (8 * size - 2 - mantissa_bits)) - 1;
}

/* Rounds to the nearest float of 1 or 2 bytes, ties to even. The value must be within range. */
NH_INLINE uint32_t nh_narrow_float_bits(uint32_t size, uint32_t mantissa_bits, float value)
{
    uint32_t dropped = 23 - mantissa_bits;
    uint32_t rebias = (127 - nh_exponent_bias(size, mantissa_bits)) << 23;
    uint32_t magnitude = nh_float_bits(value) & 0x7fffffffU;
    uint32_t normal =
        (magnitude - rebias + (1U << (dropped - 1)) - 1 + (magnitude >> dropped & 1)) >> dropped;
    /* Adding a number whose last place is the smallest subnormal does the rounding there. */
    uint32_t anchor_bits = rebias + ((dropped + 1) << 23);
    float anchor;
    memcpy(&anchor, &anchor_bits, sizeof(anchor));
    uint32_t subnormal = nh_float_bits((value < 0 ? -value : value) + anchor) - anchor_bits;
    return (magnitude < rebias + (1U << 23) ? subnormal : normal) |
           nh_float_bits(value) >> 31 << (8 * size - 1);
}

NH_INLINE uint64_t nh_real_bits(const nh_formula *f, uint32_t size, double value)
{
    return size > 4   ? nh_double_bits(value)
           : size > 2 ? nh_float_bits((float)value)
                      : nh_narrow_float_bits(size, f->mantissa_bits, (float)value);
}

/* For a type of up to 4 bytes. All in 32-bit arithmetic, so that it vectorises. */
NH_INLINE uint32_t nh_small_bits(const nh_formula *f, uint32_t size, int32_t value)
{
    uint32_t real = nh_float_bits((float)value);
    if (size <= 2) { /* a whole number in the exact range needs no rounding, and is not subnormal */
        uint32_t rebias = (127 - nh_exponent_bias(size, f->mantissa_bits)) << 23;
        real = (((real & 0x7fffffffU) - rebias) >> (23 - f->mantissa_bits) |
                real >> 31 << (8 * size - 1)) &
               -(uint32_t)(value != 0);
    }
    uint32_t is_float = -(uint32_t)(f->mantissa_bits != 0);
    return (real & is_float) | ((uint32_t)value & ~is_float);
}

NH_INLINE uint64_t nh_integer_bits(const nh_formula *f, uint32_t size, int64_t value)
{
    if (size < 8)
        return nh_small_bits(f, size, (int32_t)value);
    return f->mantissa_bits ? nh_double_bits((double)value) : (uint64_t)value;
}

NH_INLINE int64_t nh_dense_sum(const nh_formula *f, uint32_t size, uint32_t x)
{
    uint32_t high = nh_noise(x, f->high_key, f->value_bits);
    uint32_t low = nh_noise(x, f->low_key, f->value_bits);
    int32_t sign = nh_sign_mask(f, x);
    if (size < 8)
        return ((int32_t)((f->rank_count << f->value_bits) + high - low) ^ sign) - sign;
    return ((int64_t)(((uint64_t)f->rank_count << f->value_bits) + high - low) ^ sign) - sign;
}

/* The checks of training jobs' 2-byte floats must keep up with a GPU's memory. So one rank's input,
 * and the sum over all ranks, have short ways to the same bits. */
NH_INLINE nh_scheme nh_plain_sum_scheme(const nh_formula *f)
{
    if (f->scheme != NH_SCHEME_SUM || f->size != 2 || f->doubled || f->thinned)
        return f->scheme;
    return f->rank_count == f->job_ranks ? NH_SCHEME_SUM_OF_ALL
           : f->rank_count == 1          ? NH_SCHEME_SUM_OF_ONE
                                         : NH_SCHEME_SUM;
}

/* Every contributor counts, whichever rank it is. */
NH_INLINE uint32_t nh_sum_of_all(const nh_formula *f, uint32_t x)
{
    uint32_t sum = f->contributors;
    NH_UNROLL
    for (uint32_t slot = 0; slot < NH_MOST_CONTRIBUTORS; slot++)
        sum += nh_noise(x, slot < f->contributors ? nh_slot_key(slot) : 0, f->value_bits);
    return sum;
}

/* The rank has one slot at most, which its distance from the first contributor gives. */
NH_INLINE uint32_t nh_slot_of(const nh_formula *f, uint32_t turn)
{
    uint32_t distance = f->first_rank - (uint32_t)((uint64_t)(turn & ~0xffU) * f->job_ranks >> 32);
    return distance + f->job_ranks < distance ? distance + f->job_ranks : distance;
}

/* Of a whole number from 1 up, in the exact range. Scaling by a power of two moves the exponent's
 * bias. */
NH_INLINE uint32_t nh_two_byte_bits(const nh_formula *f, uint32_t magnitude, uint32_t x)
{
    uint32_t scale_bits = nh_exponent_bias(2, f->mantissa_bits) << 23;
    float scale;
    memcpy(&scale, &scale_bits, sizeof(scale));
    return nh_float_bits((float)(int32_t)magnitude * scale) >> (23 - f->mantissa_bits) | x << 15;
}

/* The element's bits, in the low `size` bytes. `size` and `scheme` are f's own, given apart so that
 * a caller can make them constants; with a constant scheme, f must be no average. */
NH_INLINE uint64_t nh_bits_at(const nh_formula *f, uint32_t size, nh_scheme scheme, uint32_t folded)
{
    uint32_t turn = nh_turn(f, folded);
    uint32_t x = nh_scramble(turn);
    int64_t value;
    switch (scheme == NH_SCHEME_ANY ? f->scheme : scheme) {
    case NH_SCHEME_RAW:
        return size == 8 ? (uint64_t)(x * f->high_key) << 32 | x * f->low_key
                         : nh_noise(x, f->low_key, 8 * size);
    case NH_SCHEME_DENSE:
        value = nh_dense_sum(f, size, x);
        break;
    case NH_SCHEME_SUM:
        value = nh_sparse_sum(f, turn, x);
        break;
    case NH_SCHEME_SUM_OF_ALL:
        return nh_two_byte_bits(f, nh_sum_of_all(f, x), x);
    case NH_SCHEME_SUM_OF_ONE: {
        uint32_t slot = nh_slot_of(f, turn);
        uint32_t bits = nh_two_byte_bits(f, 1 + nh_noise(x, nh_slot_key(slot), f->value_bits), x);
        return slot < f->contributors ? bits : 0;
    }
    case NH_SCHEME_PRODUCT:
        value = nh_sparse_product(f, turn, x);
        break;
    case NH_SCHEME_EXTREME:
        value = nh_extreme(f, turn, x);
        break;
    default:
        return UINT64_MAX;
    }
    if (scheme == NH_SCHEME_ANY && f->scale >= 0)
        return nh_real_bits(f, size, (double)value * f->scale);
    if (scheme == NH_SCHEME_ANY && f->divisor)
        value = size == 8 ? value / f->divisor : (int32_t)value / (int32_t)f->divisor;
    return nh_integer_bits(f, size, value);
}

NH_INLINE uint64_t nh_size_mask(uint32_t size)
{
    return UINT64_MAX >> (64 - 8 * size);
}

NH_INLINE uint64_t nh_formula_bits(const nh_formula *f, uint64_t offset)
{
    return nh_bits_at(f, f->size, NH_SCHEME_ANY, nh_fold_index(nh_index_of(f, offset))) &
           nh_size_mask(f->size);
}

/* Floats of one sign order as their bits do, so the difference of the bits counts ulp. */
NH_INLINE bool nh_bits_match(const nh_formula *f, uint32_t size, uint64_t expected, uint64_t actual)
{
    uint64_t magnitude = nh_size_mask(size) >> 1;
    uint64_t a = expected & magnitude;
    uint64_t b = actual & magnitude;
    bool same_sign = !((expected ^ actual) & (magnitude + 1));
    uint64_t distance = !same_sign ? a + b : a > b ? a - b : b - a;
    return distance <= f->tolerance_ulp && (same_sign || f->tolerance_ulp);
}

#endif
