/* `run -g`: starts the ranks on this host, and stands for them towards the user. */
#ifndef NH_RUN_ENTRY_LOCAL_RANKS_H
#define NH_RUN_ENTRY_LOCAL_RANKS_H

#include "run/options.h"

/* Returns false, having started nothing, if this process is itself a rank. */
bool nh_run_local_ranks(const nh_run_options *options, int *exit_code);

#endif
