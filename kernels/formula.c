#include "kernels/formula.h"

#include <math.h>

#define AVERAGE_TOLERANCE_ULP 2

#define INTEGER(size_, signed_)                                                                    \
    {                                                                                              \
        .size = (size_), .is_signed = (signed_)                                                    \
    }
#define FLOAT(size_, mantissa_)                                                                    \
    {                                                                                              \
        .size = (size_), .is_signed = 1, .mantissa_bits = (mantissa_)                              \
    }
static const nh_formula types[NH_TYPE_COUNT] = {
    INTEGER(1, 1), INTEGER(1, 0), INTEGER(4, 1), INTEGER(4, 0), INTEGER(8, 1), INTEGER(8, 0),
    FLOAT(2, 10),  FLOAT(4, 23),  FLOAT(8, 52),  FLOAT(2, 7),   FLOAT(1, 3),   FLOAT(1, 2),
};

uint32_t nh_element_size(int type)
{
    return type >= 0 && type < NH_TYPE_COUNT ? types[type].size : 0;
}

uint64_t nh_mix64(uint64_t x)
{
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93ULL;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93ULL;
    return x ^ x >> 32;
}

static uint32_t key_of(uint64_t seed, uint32_t rank)
{
    return (uint32_t)nh_mix64(seed + 0x9e3779b97f4a7c15ULL * (rank + 1ULL)) | 1;
}

static uint32_t at_most(uint32_t value, uint32_t limit)
{
    return value < limit ? value : limit;
}

nh_formula nh_formula_poison(int type)
{
    nh_formula f = types[type];
    f.scheme = NH_SCHEME_POISON;
    f.scale = -1;
    return f;
}

/* Chooses the scheme, and the largest values with which no partial result passes 2^exact_bits. */
static void choose_scheme(nh_formula *f, nh_reduction reduction)
{
    uint32_t exact_bits = f->mantissa_bits ? f->mantissa_bits + 1 : 8 * f->size - 1;
    uint32_t small_bits = at_most(exact_bits, 30); /* for what is worked out in 32 bits */
    bool rounded = reduction == NH_REDUCE_AVERAGE && f->mantissa_bits;
    f->contributors = at_most(f->job_ranks, NH_MOST_CONTRIBUTORS);
    if (reduction == NH_REDUCE_NOTHING) {
        f->scheme = NH_SCHEME_RAW;
    } else if (reduction == NH_REDUCE_MAX || reduction == NH_REDUCE_MIN) {
        f->scheme = NH_SCHEME_EXTREME;
        f->losing_side = reduction == NH_REDUCE_MAX ? -1 : 1;
        f->value_bits = small_bits;
    } else if (reduction == NH_REDUCE_PRODUCT) {
        f->scheme = NH_SCHEME_PRODUCT; /* the powers of two cost a float no mantissa */
        f->value_bits = at_most(small_bits - (f->mantissa_bits ? 1 : 5), 25);
    } else if (f->size >= 4 && !rounded && reduction != NH_REDUCE_PREMULTIPLIED_SUM) {
        f->scheme = NH_SCHEME_DENSE;
        for (uint32_t ranks = f->job_ranks; ranks; ranks >>= 1)
            exact_bits--;
        f->value_bits = at_most(exact_bits, 32);
    } else {
        /* Two rounded terms add up alike in either order. Where one stands alone, its loss or
         * doubling is beyond the tolerance even in the coarsest type. */
        f->scheme = NH_SCHEME_SUM;
        f->thinned = rounded && f->job_ranks > 1;
        bool pair = rounded || exact_bits <= 3;
        f->contributors = at_most(f->contributors, pair ? 2 : NH_MOST_CONTRIBUTORS);
        f->value_bits = small_bits - (pair ? 1 : 2) - (reduction == NH_REDUCE_PREMULTIPLIED_SUM);
    }
}

static nh_formula over_ranks(const nh_data_set *set, uint32_t first_rank, uint32_t rank_count)
{
    nh_formula f = nh_formula_poison(set->type);
    f.seed = (uint32_t)(nh_mix64(set->seed) >> 32);
    f.low_key = key_of(set->seed, first_rank);
    f.high_key = key_of(set->seed, first_rank + rank_count);
    f.first_rank = first_rank;
    f.rank_count = rank_count;
    f.job_ranks = set->job_ranks;
    choose_scheme(&f, set->reduction);
    return f;
}

nh_formula nh_formula_input(const nh_data_set *set, uint32_t rank)
{
    return over_ranks(set, rank, 1);
}

nh_formula nh_formula_result(const nh_data_set *set, uint32_t rank_count)
{
    nh_formula f = over_ranks(set, 0, rank_count);
    f.doubled = set->reduction == NH_REDUCE_PREMULTIPLIED_SUM;
    if (set->reduction == NH_REDUCE_AVERAGE && f.mantissa_bits) {
        /* NCCL multiplies each input by 1/n, rounded to the type. */
        f.scale = nh_formula_real(&f, nh_real_bits(&f, f.size, 1.0 / rank_count));
        f.tolerance_ulp = AVERAGE_TOLERANCE_ULP;
    } else if (set->reduction == NH_REDUCE_AVERAGE) {
        f.divisor = rank_count;
    }
    return f;
}

uint64_t nh_formula_scalar(int type, uint32_t rank)
{
    return nh_integer_bits(&types[type], types[type].size, rank % 2 ? 1 : 2);
}

double nh_formula_real(const nh_formula *f, uint64_t bits)
{
    uint64_t all = nh_size_mask(f->size) >> 1;
    uint64_t one = (uint64_t)1 << f->mantissa_bits;
    int exponent = (int)((bits & all) >> f->mantissa_bits);
    uint64_t mantissa = bits & (one - 1);
    /* FP8 E4M3 has no infinity, and uses all but one code of the top exponent for numbers. */
    bool special =
        f->mantissa_bits == 3 ? (bits & all) == all : (uint64_t)exponent == all >> f->mantissa_bits;
    int power = (exponent ? exponent : 1) -
                (int)(nh_exponent_bias(f->size, f->mantissa_bits) + f->mantissa_bits);
    double value = special ? (mantissa ? NAN : INFINITY)
                           : ldexp((double)(exponent ? one + mantissa : mantissa), power);
    return bits & (all + 1) ? -value : value;
}
