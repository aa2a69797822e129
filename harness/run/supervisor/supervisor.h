#ifndef NH_RUN_SUPERVISOR_SUPERVISOR_H
#define NH_RUN_SUPERVISOR_SUPERVISOR_H

#include "run/job.h"

/* Takes this rank through the job, and returns the exit code that all ranks share.
 * With a `usage_error` it only has rank 0 print that, once. */
int nh_supervise(const nh_job *job, const char *usage_error);

#endif
