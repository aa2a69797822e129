#ifndef NH_RUN_CONTEXT_PROBE_H
#define NH_RUN_CONTEXT_PROBE_H

#include "run/options.h"
#include "run/protocol.h"

/* Checks the loaded libraries and finds the rank's GPU, without making a CUDA context.
 * Leaves the host and CPU fields to the caller. */
void nh_probe_run(const nh_run_options *options, int local_rank, nh_probe *probe);

#endif
