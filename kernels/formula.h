/* Chooses the formula for a type and an operator. Host code. */
#ifndef NH_KERNELS_FORMULA_H
#define NH_KERNELS_FORMULA_H

#include "kernels/pattern.h"

/* The first five are NCCL's numbers. */
typedef enum {
    NH_REDUCE_SUM,
    NH_REDUCE_PRODUCT,
    NH_REDUCE_MAX,
    NH_REDUCE_MIN,
    NH_REDUCE_AVERAGE,
    NH_REDUCE_PREMULTIPLIED_SUM,
    NH_REDUCE_NOTHING,
    NH_REDUCE_COUNT,
} nh_reduction;

/* Types are NCCL's numbers, from 0. */
#define NH_TYPE_COUNT 12

typedef struct {
    int type;
    nh_reduction reduction;
    uint64_t seed;
    uint32_t job_ranks;
} nh_data_set;

/* 0 for an unknown type. */
uint32_t nh_element_size(int type);
uint64_t nh_mix64(uint64_t x);

nh_formula nh_formula_poison(int type);
nh_formula nh_formula_input(const nh_data_set *set, uint32_t rank);
/* Over ranks 0 to rank_count - 1. Only a sum or a product can be over fewer than all. */
nh_formula nh_formula_result(const nh_data_set *set, uint32_t rank_count);
/* The bits of the scalar by which a rank multiplies its input in a pre-multiplied sum. */
uint64_t nh_formula_scalar(int type, uint32_t rank);
/* The number that the bits of an element of a floating-point type stand for. */
double nh_formula_real(const nh_formula *f, uint64_t bits);

#endif
