/* What the manifest says of a run. */
#ifndef NH_RUN_SUPERVISOR_DESCRIBE_H
#define NH_RUN_SUPERVISOR_DESCRIBE_H

#include "run/job.h"
#include "run/supervisor/preflight.h"
#include "table/manifest.h"

/* `order` is from nh_job_order. `variant_probes` are rank 0's, one for each of --variant. */
void nh_describe_run(const nh_job *job, const size_t *order, const nh_roster *roster,
                     const nh_probe *variant_probes, const char *mpi_library,
                     nh_manifest *manifest);

#endif
