/* The member's handle on the thread or worker process that runs its cases. */
#ifndef NH_RUN_SUPERVISOR_EXECUTOR_H
#define NH_RUN_SUPERVISOR_EXECUTOR_H

#include "run/channel.h"
#include "run/job.h"

#include <pthread.h>
#include <sys/types.h>

typedef struct {
    bool is_worker;
    bool started;
    bool busy; /* it has an order that it has not answered */
    nh_channel channel;
    pid_t pid;
    pthread_t thread;
    const nh_job *job;
    int far_fd;
    size_t process; /* as in nh_job_case */
} nh_executor;

/* Makes it ready for the case, or for the rank's own settings if that is NULL. A worker that has
 * other settings is replaced. */
bool nh_executor_start(nh_executor *executor, const nh_job *job, const nh_job_case *item,
                       nh_error *error);
/* Ends a worker, by force if it is stuck, and returns its wait status; -1 if it will not die.
 * A thread must be idle. */
int nh_executor_stop(nh_executor *executor);
/* Kills a worker without waiting for it. */
void nh_executor_kill(const nh_executor *executor);
/* A number that changes whenever the thread runs; 0 if that cannot be told. */
uint64_t nh_executor_activity(const nh_executor *executor, int thread_id);

#endif
