/* The data that ranks contribute, as a formula on (seed, rank, index). Compiles as C and CUDA.
 *
 * Rank r holds  M + noise(r + 1, i) - noise(r, i)  at index i, with noise in [0, M). Over a run of
 * ranks the noise telescopes, so a sum costs two hashes for any rank count. Every term is a
 * positive integer and M keeps the total within the type's exact range, so any order of
 * reduction gives the same bits, and dropping or doubling a rank changes every element. */
#ifndef NH_KERNELS_PATTERN_H
#define NH_KERNELS_PATTERN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define NH_INLINE static __host__ __device__ __forceinline__
#else
#define NH_INLINE static inline __attribute__((always_inline))
#endif

typedef enum { NH_ELEMENT_I32, NH_ELEMENT_F32, NH_ELEMENT_I64, NH_ELEMENT_F64 } nh_element;

typedef enum {
    NH_FORMULA_SUM, /* over the ranks; one rank's sum is its input */
    NH_FORMULA_MAX,
    NH_FORMULA_POISON, /* all bits set, which no sum or input is */
} nh_formula_kind;

typedef struct {
    uint64_t seed;
    uint64_t first_index; /* of the buffer's first element */
    uint64_t low_key;     /* of first_rank */
    uint64_t high_key;    /* of first_rank + rank_count */
    uint32_t first_rank;
    uint32_t rank_count;
    uint32_t noise_bits; /* M is 2 to this power */
    nh_formula_kind kind;
    nh_element element;
} nh_formula;

NH_INLINE unsigned nh_element_size(nh_element element)
{
    return element <= NH_ELEMENT_F32 ? 4 : 8;
}

NH_INLINE uint64_t nh_mix64(uint64_t x)
{
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93ULL;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93ULL;
    return x ^ x >> 32;
}

NH_INLINE uint64_t nh_rank_key(uint64_t seed, uint32_t rank)
{
    return nh_mix64(seed + 0x9e3779b97f4a7c15ULL * (rank + 1ULL));
}

/* `job_ranks` sets the scale, so that the same inputs serve every subset of the job. */
NH_INLINE nh_formula nh_formula_make(nh_formula_kind kind, nh_element element, uint64_t seed,
                                     uint32_t first_rank, uint32_t rank_count, uint32_t job_ranks)
{
    uint32_t exact_bits = element == NH_ELEMENT_F32 ? 24 : element == NH_ELEMENT_I32 ? 31 : 53;
    for (; job_ranks; job_ranks >>= 1)
        exact_bits--;
    nh_formula formula;
    formula.seed = seed;
    formula.first_index = 0;
    formula.low_key = nh_rank_key(seed, first_rank);
    formula.high_key = nh_rank_key(seed, first_rank + rank_count);
    formula.first_rank = first_rank;
    formula.rank_count = rank_count;
    formula.noise_bits = exact_bits < 32 ? exact_bits : 32;
    formula.kind = kind;
    formula.element = element;
    return formula;
}

/* Counts up with the index, except where the index crosses a multiple of 2^32. */
NH_INLINE uint32_t nh_fold_index(uint64_t index)
{
    return (uint32_t)index + (uint32_t)(index >> 32) * 0x9e3779b1U;
}

NH_INLINE uint32_t nh_noise(uint64_t key, uint32_t folded, uint32_t bits)
{
    uint32_t x = folded * 0x9e3779b1U + (uint32_t)key;
    x = (x ^ x >> 15) * 0x85ebca6bU + (uint32_t)(key >> 32);
    x = (x ^ x >> 13) * 0xc2b2ae35U;
    return x >> (32 - bits);
}

/* The bits of a sum in a 4-byte type. All in 32-bit arithmetic, so that it vectorises. */
NH_INLINE uint32_t nh_sum_bits32(const nh_formula *f, bool is_float, uint32_t folded)
{
    uint32_t bits = (f->rank_count << f->noise_bits) +
                    nh_noise(f->high_key, folded, f->noise_bits) -
                    nh_noise(f->low_key, folded, f->noise_bits);
    float real = (float)(int32_t)bits;
    if (is_float)
        memcpy(&bits, &real, sizeof(bits));
    return bits;
}

NH_INLINE uint64_t nh_sum_bits64(const nh_formula *f, bool is_float, uint32_t folded)
{
    uint64_t bits = ((uint64_t)f->rank_count << f->noise_bits) +
                    nh_noise(f->high_key, folded, f->noise_bits) -
                    nh_noise(f->low_key, folded, f->noise_bits);
    double real = (double)(int64_t)bits;
    if (is_float)
        memcpy(&bits, &real, sizeof(bits));
    return bits;
}

NH_INLINE uint64_t nh_sum_bits(const nh_formula *f, uint32_t folded)
{
    return nh_element_size(f->element) == 4
               ? nh_sum_bits32(f, f->element == NH_ELEMENT_F32, folded)
               : nh_sum_bits64(f, f->element == NH_ELEMENT_F64, folded);
}

/* The bits of the buffer's element at `offset`. */
NH_INLINE uint64_t nh_formula_bits(const nh_formula *f, uint64_t offset)
{
    uint32_t folded = nh_fold_index(f->first_index + offset);
    if (f->kind == NH_FORMULA_POISON)
        return nh_element_size(f->element) == 4 ? UINT32_MAX : UINT64_MAX;
    if (f->kind == NH_FORMULA_SUM)
        return nh_sum_bits(f, folded);
    /* Positive floats order as their bits do. */
    uint64_t largest = 0;
    nh_formula one = *f;
    one.rank_count = 1;
    for (uint32_t rank = f->first_rank; rank < f->first_rank + f->rank_count; rank++) {
        one.high_key = nh_rank_key(f->seed, rank + 1);
        uint64_t bits = nh_sum_bits(&one, folded);
        largest = bits > largest ? bits : largest;
        one.low_key = one.high_key;
    }
    return largest;
}

#endif
