/* The times of each iteration in nccl-tests' JSON. */
#ifndef NH_FORMATS_NCCL_TESTS_ITERATIONS_H
#define NH_FORMATS_NCCL_TESTS_ITERATIONS_H

#include "formats/nccl_tests.h"
#include "formats/nccl_tests_walk.h"

/* One placement's times of each iteration, the skipped ones too. They may hold NAN. */
typedef struct {
    nh_tests_times largest; /* of the slowest process */
    nh_tests_times by_process;
    size_t process_count;
    size_t iteration_count;
    double *by_iteration; /* scratch */
    bool ragged;          /* processes differ in their counts, so by_process cannot be indexed */
} nh_tests_samples;

/* Checks the stated times against the processes', and shows the series with those that are usable.
 */
void nh_tests_show_iterations(nh_tests_samples *samples, nh_launch_info *table,
                              const nh_series *series, const nh_series_watcher *watcher);

#endif
