/* The group suite's cases of ncclCommSplit. */
#ifndef NH_CASES_SPLIT_H
#define NH_CASES_SPLIT_H

#include <nccl_harness/nccl_harness.h>

/* Leaves out the last rank of each host, so that hosts of one size stay so. */
nh_status split_nocolor(nh_case *c);
/* Leaves out only the last rank of all. For an isolated case. */
nh_status split_uneven(nh_case *c);

#endif
