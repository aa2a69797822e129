/* --help and --list of a user's own program. Neither needs MPI or a GPU. */
#ifndef NH_RUN_ENTRY_DESCRIBE_H
#define NH_RUN_ENTRY_DESCRIBE_H

#include <nccl_harness/case.h>

/* Answers if the arguments ask for either, and says whether they did. */
bool nh_describe(int argc, char **argv, const nh_suite_def *const *suites, size_t suite_count,
                 int *exit_code);

#endif
