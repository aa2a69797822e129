/* The executor: takes a member's orders and runs cases, as a thread or as a worker process. */
#ifndef NH_RUN_CONTEXT_SERVE_H
#define NH_RUN_CONTEXT_SERVE_H

#include "run/job.h"

/* Set, to the supervisor's process id, in a worker, whose socket is NH_WORKER_FD. */
#define NH_ENV_WORKER "NH_WORKER_OF"
#define NH_WORKER_FD 3
/* Set, to the index of a case, in a worker that has yet to take on that case's settings. */
#define NH_ENV_WORKER_CASE "NH_WORKER_FOR"

/* Returns when the member closes the socket. */
void nh_serve(const nh_job *job, int fd, bool in_worker);
/* In a worker this serves, and ends the process. */
void nh_serve_if_worker(const nh_job *job);

#endif
