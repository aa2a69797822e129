/* The check of a cluster. The supervisor runs it, so that it outlasts hangs and crashes. */
#include "suites.h"

/* A tree on two hosts hides a third of the network, and NVLink between hosts all of it. */
static const nh_case_def cases[] = {
    {.name = "cluster",
     .flags = NH_CASE_ON_REQUEST | NH_CASE_ISOLATED | NH_CASE_LOGGED | NH_CASE_SEARCHES_HOSTS |
              NH_CASE_CHECKS_CLUSTER,
     .settings = "NCCL_COMM_BLOCKING=1,NCCL_ALGO=Ring,NCCL_MNNVL_ENABLE=0",
     .timeout_s = LONG_TIMEOUT_S,
     .checks = "compares bandwidth with what the hardware allows, and names the part at fault"},
};

const nh_suite_def nh_check_suite = NH_SUITE("check", cases);
