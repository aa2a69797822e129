#include "tables.h"

const nh_table_def *const *const nh_suite_tables[] = {
    nh_group_tables,  nh_ordering_tables, nh_decomposition_tables,
    nh_memory_tables, nh_sweep_tables,    nh_offload_tables,
    nh_pairs_tables,  nh_check_tables,    NULL};

const char nh_incidental_case[] = "offload/path";
const char nh_timing_case[] = "decomposition/timing";
const char nh_sweep_prefix[] = "sweep/";
const char nh_check_case[] = "check/cluster";
