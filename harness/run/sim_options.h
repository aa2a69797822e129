/* The --sim-* options, which `run` and `exec` share. */
#ifndef NH_RUN_SIM_OPTIONS_H
#define NH_RUN_SIM_OPTIONS_H

#include "run/options.h"

/* After parsing: checks them, and resolves the names. */
bool nh_sim_options_settle(nh_run_options *options, nh_error *error);
/* The ranks on each of the hosts of --sim-hosts. */
int nh_sim_ranks_per_host(const nh_run_options *options, int rank_count);
/* Sets what the simulator reads from the environment. `host` comes in as the real name, and is
 * replaced under --sim-hosts. */
void nh_sim_options_export(const nh_run_options *options, int rank, int rank_count, char *host,
                           size_t host_size);

#endif
