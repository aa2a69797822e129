/* What the lead makes of the ranks' probes: whether the job can run, and its manifest. */
#ifndef NH_RUN_SUPERVISOR_ROSTER_H
#define NH_RUN_SUPERVISOR_ROSTER_H

#include "run/job.h"
#include "run/protocol.h"
#include "table/manifest.h"

typedef struct {
    int exit_code; /* 0 if the job can run */
    nh_strings errors;
    bool names_ranks; /* some ranks are at fault and others not, which is worth a report */
} nh_roster_verdict;

void nh_roster_check(const nh_run_options *options, const nh_probe *probes, int rank_count,
                     nh_roster_verdict *verdict);
/* `order` is from nh_job_order. */
void nh_roster_describe(const nh_job *job, const size_t *order, const nh_probe *probes,
                        int rank_count, const char *mpi_library, nh_manifest *manifest);

#endif
