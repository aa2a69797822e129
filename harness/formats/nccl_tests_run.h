/* The output of nccl-tests as samples for a comparison. */
#ifndef NH_FORMATS_NCCL_TESTS_RUN_H
#define NH_FORMATS_NCCL_TESTS_RUN_H

#include "results/run.h"

/* The file is one run, and each of its tables a launch. */
bool nh_run_set_add_nccl_tests(nh_run_set *set, const char *path, nh_error *error);

#endif
