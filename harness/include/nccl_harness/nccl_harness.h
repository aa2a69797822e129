/* The public API. A case calls NCCL and CUDA directly, and these for everything around them. */
#ifndef NCCL_HARNESS_H
#define NCCL_HARNESS_H

#include <nccl_harness/case.h>
#include <nccl_harness/data.h>
#include <nccl_harness/measure.h>
#include <nccl_harness/order.h>
#include <nccl_harness/path.h>
#include <nccl_harness/resources.h>

/* For a program that initialises MPI itself: call this first thing in main, and nh_main with the
 * same arguments later. It does what cannot be done once MPI is up: it restarts the program on the
 * libraries of --sim or --nccl, and in a worker, as after --help and --list, it does not return. */
NH_API void nh_prepare(int argc, char **argv, const nh_suite_def *const *suites,
                       size_t suite_count);

/* The whole `main` of a program with one suite. */
#define NH_MAIN(name_, cases_)                                                                     \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        static const nh_suite_def nh_suite_ = NH_SUITE(name_, cases_);                             \
        const nh_suite_def *nh_suites_ = &nh_suite_;                                               \
        return nh_main(argc, argv, &nh_suites_, 1);                                                \
    }

#endif
