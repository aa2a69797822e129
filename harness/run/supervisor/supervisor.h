#ifndef NH_RUN_SUPERVISOR_SUPERVISOR_H
#define NH_RUN_SUPERVISOR_SUPERVISOR_H

#include "run/job.h"

/* Takes this rank through the job, and returns the exit code that all ranks share.
 * With a `refusal`, an exit code, it only has rank 0 print the reason, once. */
int nh_supervise(const nh_job *job, int refusal, const char *reason);

#endif
