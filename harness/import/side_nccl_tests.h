/* The output of nccl-tests as samples for a comparison. */
#ifndef NH_IMPORT_SIDE_NCCL_TESTS_H
#define NH_IMPORT_SIDE_NCCL_TESTS_H

#include "compare/samples.h"

/* The file is one run, and each of its tables a launch. */
bool nh_side_add_nccl_tests(nh_side *side, const char *path, nh_error *error);

#endif
