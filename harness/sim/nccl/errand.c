#include "base/memory.h"
#include "sim/nccl/comm.h"

#include <stdlib.h>

/* One communicator's errands, which run in order. */
typedef struct {
    nh_errand *errands;
    size_t count;
} batch;

typedef struct {
    ncclComm_t comm;
    batch *batch;
    bool destroys;
    pthread_t thread;
    bool has_thread;
    ncclResult_t result;
} runner;

void nh_errands_cancel(const nh_errand *errands, size_t count, ncclResult_t error)
{
    for (const nh_errand *errand = errands; errand < errands + count; errand++) {
        if (errand->owns_argument)
            free(errand->argument);
        if (errand->is_init)
            errand->comm->async = error;
    }
}

static ncclResult_t run_batch(void *argument)
{
    batch *r = argument;
    ncclResult_t result = ncclSuccess;
    size_t done = 0;
    while (done < r->count && result == ncclSuccess) {
        const nh_errand *errand = &r->errands[done++];
        result = errand->work(errand->argument);
        if (errand->is_init && errand->comm->blocking)
            errand->comm->async = result;
    }
    nh_errands_cancel(r->errands + done, r->count - done, result);
    free(r->errands);
    free(r);
    return result;
}

static void run(runner *r)
{
    r->result = nh_job_run(&r->comm, 1, r->comm->blocking || r->destroys, run_batch, r->batch);
    if (r->destroys)
        nh_comm_destroy(r->comm);
}

static void *run_aside(void *argument)
{
    runner *r = argument;
    nh_sim_use_device(r->comm->device);
    run(r);
    return NULL;
}

static runner *share_out(const nh_errand *errands, size_t count, size_t *runner_count)
{
    runner *runners = nh_calloc(count, sizeof(runner));
    for (const nh_errand *errand = errands; errand < errands + count; errand++) {
        runner *r = runners;
        while (r->comm && r->comm != errand->comm)
            r++;
        if (!r->comm) {
            *r = (runner){.comm = errand->comm, .batch = nh_calloc(1, sizeof(batch))};
            ++*runner_count;
        }
        if (errand->work)
            *NH_APPEND(r->batch->errands, r->batch->count) = *errand;
        r->destroys |= !errand->work;
    }
    return runners;
}

ncclResult_t nh_errands_run(const nh_errand *errands, size_t count)
{
    size_t runner_count = 0;
    NH_AUTO_FREE runner *runners = share_out(errands, count, &runner_count);
    for (runner *r = runners; r < runners + runner_count; r++) {
        r->has_thread = runner_count > 1 && pthread_create(&r->thread, NULL, run_aside, r) == 0;
        if (!r->has_thread)
            run(r);
    }
    ncclResult_t result = ncclSuccess;
    for (runner *r = runners; r < runners + runner_count; r++) {
        if (r->has_thread)
            pthread_join(r->thread, NULL);
        if (r->result != ncclSuccess && (result == ncclSuccess || result == ncclInProgress))
            result = r->result;
    }
    return result;
}
