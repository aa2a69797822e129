/* Reads the results that nccl-tests, rccl-tests and our own sweeps write, as JSON or as text. The
 * file is one run, and each of its tables a launch. */
#ifndef NH_FORMATS_NCCL_TESTS_H
#define NH_FORMATS_NCCL_TESTS_H

#include "results/run.h"

#define NH_TESTS_MAX_NESTING 64
#define NH_TESTS_MAX_VALUE_BYTES ((size_t)1 << 20)

/* Sees each series, the run's last, while it has its iterations. They are not kept, so that a large
 * file takes little memory. Its key's texts, its cycle and its samples come later. */
typedef struct {
    void (*see)(void *context, const nh_series *series);
    void *context;
} nh_series_watcher;

/* Reads `path`, or standard input for "-". Fails if it is unreadable or holds no table; a table may
 * have no rows. `watcher` may be NULL. Free the run after a failure too. */
bool nh_tests_read(const char *path, const nh_series_watcher *watcher, nh_run *run,
                   nh_error *error);

#endif
