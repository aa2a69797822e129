#include "base/clock.h"
#include "base/memory.h"
#include "sim/nccl/comm.h"

#include <stdlib.h>

/* Long enough that a caller who does not poll is caught. */
#define BACKGROUND_DELAY_S 0.002

typedef struct {
    ncclResult_t (*work)(void *);
    void *argument;
    bool blocking;
    size_t count;
    ncclComm_t comms[];
} job;

static ncclResult_t finish(job *j)
{
    ncclResult_t result = j->work(j->argument);
    for (size_t i = 0; i < j->count; i++) {
        ncclComm_t comm = j->comms[i];
        /* Up to 2.26, a call made too early leaves its error in place. */
        bool keep =
            comm->async != ncclInProgress && nh_sim_version() < NH_SIM_EARLY_CALL_ERROR_CLEARS;
        if (j->blocking && result != ncclSuccess)
            nh_comm_ruin(comm, result);
        else if (!j->blocking && !keep)
            comm->async = result;
        comm->host_users--;
    }
    free(j);
    return result;
}

static void *background(void *argument)
{
    nh_sim_use_device(((job *)argument)->comms[0]->device);
    nh_sleep_s(BACKGROUND_DELAY_S);
    finish(argument);
    return NULL;
}

ncclResult_t nh_job_run(const ncclComm_t *comms, size_t count, bool blocking,
                        ncclResult_t (*work)(void *), void *argument)
{
    job *j = nh_calloc(1, sizeof(job) + count * sizeof(ncclComm_t));
    *j = (job){.work = work, .argument = argument, .blocking = blocking, .count = count};
    for (size_t i = 0; i < count; i++) {
        j->comms[i] = comms[i];
        comms[i]->host_users++;
        if (!blocking)
            comms[i]->async = ncclInProgress;
    }
    pthread_t thread;
    if (blocking || pthread_create(&thread, NULL, background, j) != 0)
        return finish(j);
    pthread_detach(thread);
    return ncclInProgress;
}
