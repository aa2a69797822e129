/* The events of version 4 of the profiler interface that NCCL raises without a network: a call when
 * it is enqueued, and a kernel's one channel. */
#include "journal/profiler_abi.h"
#include "sim/nccl/comm.h"

#include <dlfcn.h>
#include <stdlib.h>

#define FIRST_RELEASE_WITH_V4 22703

static int mask;

void nh_profiler_open(ncclComm_t comm)
{
    const char *path = getenv(NH_PROFILER_VARIABLE);
    void *library = path && *path && nh_sim_version() >= FIRST_RELEASE_WITH_V4
                        ? dlopen(path, RTLD_NOW | RTLD_LOCAL)
                        : NULL;
    const nh_profiler *profiler = library ? dlsym(library, "ncclProfiler_v4") : NULL;
    if (profiler && profiler->init(&comm->profiler_context, &mask, NULL, comm->segment.identity, 1,
                                   comm->size, comm->rank, NULL) == 0)
        comm->profiler = profiler;
}

void nh_profiler_close(ncclComm_t comm)
{
    if (comm->profiler)
        comm->profiler->finalize(comm->profiler_context);
}

static void *start(ncclComm_t comm, nh_profiler_event event)
{
    void *handle = NULL;
    if (comm->profiler && comm->size > 1 && mask & event.type)
        comm->profiler->start(comm->profiler_context, &handle, &event);
    return handle;
}

void nh_profiler_stop(ncclComm_t comm, void *handle)
{
    if (handle)
        comm->profiler->stop(handle);
}

void nh_profiler_enqueue(nh_task *task)
{
    nh_profiler_event event = {.type = NH_PROFILE_COLLECTIVE, .rank = task->comm->rank};
    if (nh_task_is_transfer(task)) {
        event.type = NH_PROFILE_TRANSFER;
        event.transfer =
            (nh_profiler_transfer){.count = task->shape.count, .peer = task->shape.root};
    }
    task->profiler_event = start(task->comm, event);
    nh_profiler_stop(task->comm, task->profiler_event);
}

void *nh_profiler_start_kernel(const nh_task *task)
{
    return task->profiler_event
               ? start(task->comm, (nh_profiler_event){.type = NH_PROFILE_KERNEL_CHANNEL,
                                                       .parent = task->profiler_event})
               : NULL;
}
