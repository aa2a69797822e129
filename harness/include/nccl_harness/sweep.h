/* The settings of a sweep, under nccl-tests' meanings. This header needs no CUDA. */
#ifndef NCCL_HARNESS_SWEEP_H
#define NCCL_HARNESS_SWEEP_H

#include <stdint.h>

#define NH_SWEEP_ALL (-1) /* for type, op and root */

/* Later releases append fields. */
typedef struct {
    int64_t min_bytes;          /* -b */
    int64_t max_bytes;          /* -e */
    int64_t step_bytes;         /* -i */
    int64_t step_factor;        /* -f */
    int64_t iterations;         /* -n */
    int64_t warmups;            /* -w */
    int64_t aggregated;         /* -m */
    int64_t cycles;             /* -N; 0 for no end */
    int64_t type;               /* -d */
    int64_t op;                 /* -o */
    int64_t root;               /* -r */
    int64_t checks;             /* -c */
    int64_t average;            /* -a */
    int64_t blocking;           /* -z */
    int64_t graph_launches;     /* -G */
    int64_t registration;       /* -R */
    int64_t unalign;            /* -u */
    int64_t per_iteration;      /* -I */
    int64_t skipped_iterations; /* -K */
    int64_t cpu_time;           /* -C */
    int64_t timestamps;         /* -S */
    int64_t memory_report;      /* -M */
    int64_t split_operator;     /* NCCL_TESTS_SPLIT: '&', '|', '%' or '/'; 0 for none */
    int64_t split_value;
    double spread; /* NCCL_TESTS_ALLTOALLV_SPREAD */
} nh_sweep_options;

/* A rank's group under NCCL_TESTS_SPLIT. Each group has a communicator of its own. */
static inline int64_t nh_sweep_group(const nh_sweep_options *options, int64_t rank)
{
    int64_t operation = options->split_operator;
    int64_t value = options->split_value;
    return operation == '&'   ? rank & value
           : operation == '|' ? rank | value
           : operation == '%' ? rank % value
           : operation == '/' ? rank / value
                              : 0;
}

/* The name of the way of timing that -G and -z choose. Times of two ways must not be compared. */
static inline const char *nh_timing_mode(int64_t graph_launches, int64_t blocking)
{
    return graph_launches  ? "graph"
           : blocking == 2 ? "one-at-a-time-unaligned"
           : blocking      ? "one-at-a-time"
                           : "back-to-back";
}

#endif
