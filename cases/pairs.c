/* The search for a bad host. The supervisor runs it, so that it outlasts hangs and crashes. */
#include "suites.h"

static const nh_case_def cases[] = {
    {.name = "nodes",
     .flags = NH_CASE_ON_REQUEST | NH_CASE_ISOLATED | NH_CASE_HAS_MARGIN | NH_CASE_SEARCHES_HOSTS,
     .settings = "NCCL_COMM_BLOCKING=1,NCCL_ALGO=Ring",
     .timeout_s = LONG_TIMEOUT_S,
     .checks = "finds the host or link that is slow, hangs or gives wrong data"},
};

const nh_suite_def nh_pairs_suite = NH_SUITE("pairs", cases);
