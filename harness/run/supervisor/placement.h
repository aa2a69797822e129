/* Where this rank runs, and the settings that follow from that. */
#ifndef NH_RUN_SUPERVISOR_PLACEMENT_H
#define NH_RUN_SUPERVISOR_PLACEMENT_H

#include "mpi/link.h"
#include "run/options.h"
#include "run/protocol.h"

typedef struct {
    nh_link_info link; /* with the local rank of a simulated host, if there are several */
    char host[72];
    char cpus[96];
    int cpu_count;
} nh_placement;

/* Also sets what the simulator and --share-gpu need in the environment, so call it before any
 * executor starts. Returns 0, or the exit code for what `error` says. */
int nh_placement_settle(const nh_link_info *link, const nh_run_options *options,
                        nh_placement *placement, nh_error *error);

#endif
