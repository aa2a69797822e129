/* The built-in suites. They use the public API alone, as a user's own would. */
#ifndef NH_CASES_SUITES_H
#define NH_CASES_SUITES_H

#include <nccl_harness/nccl_harness.h>

extern const nh_suite_def nh_group_suite;
extern const nh_suite_def nh_ordering_suite;
extern const nh_suite_def nh_decomposition_suite;
extern const nh_suite_def nh_memory_suite;
extern const nh_suite_def nh_collectives_suite;
extern const nh_suite_def nh_sweep_suite;
extern const nh_suite_def nh_offload_suite;
extern const nh_suite_def nh_pairs_suite;
extern const nh_suite_def nh_check_suite;

#define NH_BUILT_IN_SUITES                                                                         \
    {                                                                                              \
        &nh_group_suite, &nh_ordering_suite, &nh_decomposition_suite, &nh_memory_suite,            \
            &nh_collectives_suite, &nh_sweep_suite, &nh_offload_suite, &nh_pairs_suite,            \
            &nh_check_suite                                                                        \
    }

#define MIB ((size_t)1 << 20)
/* For cases that move hundreds of MiB many times, which is slow on a shared or simulated GPU. */
#define LONG_TIMEOUT_S 600

#endif
