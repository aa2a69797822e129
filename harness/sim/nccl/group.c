/* The calling thread's group. An ungrouped call is a group of one. */
#include "base/memory.h"
#include "sim/nccl/comm.h"

#include <stdlib.h>

static _Thread_local struct {
    int depth;
    ncclResult_t error;
    nh_task *tasks;
    size_t count;
    nh_errand *errands;
    size_t errand_count;
} group;

void nh_group_open(void)
{
    group.depth++;
}

void nh_group_add(const nh_task *task)
{
    *NH_APPEND(group.tasks, group.count) = *task;
}

void nh_group_fail(ncclResult_t error)
{
    if (group.depth)
        group.error = error;
}

ncclResult_t nh_group_submit(nh_errand errand)
{
    if (!group.depth)
        return nh_errands_run(&errand, 1);
    bool mixed = false;
    for (size_t i = 0; errand.is_init && i < group.errand_count; i++)
        mixed |=
            group.errands[i].is_init && group.errands[i].comm->blocking != errand.comm->blocking;
    if (mixed) {
        nh_errands_cancel(&errand, 1, ncclInvalidArgument);
        return group.error = nh_sim_refuse(ncclInvalidArgument,
                                           "a group cannot mix blocking and nonblocking inits");
    }
    if (errand.is_init)
        errand.comm->async = ncclInProgress;
    *NH_APPEND(group.errands, group.errand_count) = errand;
    return ncclSuccess;
}

static ncclResult_t flush_tasks(void)
{
    nh_task *tasks = group.tasks;
    size_t count = group.count;
    ncclResult_t error = group.error;
    group.tasks = NULL;
    group.count = 0;
    group.error = ncclSuccess;
    if (error == ncclSuccess && count)
        return nh_launch_tasks(tasks, count);
    for (size_t i = 0; i < count; i++)
        nh_comm_ruin(tasks[i].comm, error);
    free(tasks);
    return error;
}

static ncclResult_t flush(void)
{
    ncclResult_t result = flush_tasks();
    NH_AUTO_FREE nh_errand *errands = group.errands;
    size_t count = group.errand_count;
    group.errands = NULL;
    group.errand_count = 0;
    if (result != ncclSuccess && result != ncclInProgress) {
        nh_errands_cancel(errands, count, result);
    } else if (count) {
        ncclResult_t errands_result = nh_errands_run(errands, count);
        result = errands_result == ncclSuccess ? result : errands_result;
    }
    return result;
}

ncclResult_t nh_group_close(void)
{
    if (group.depth == 0)
        return nh_sim_refuse(ncclInvalidUsage, "no group is open");
    return --group.depth ? ncclSuccess : flush();
}

ncclResult_t ncclGroupStart(void)
{
    ncclResult_t result = (ncclResult_t)nh_sim_enter(__func__);
    if (result == ncclSuccess)
        nh_group_open();
    return nh_sim_leave(__func__, result);
}

ncclResult_t ncclGroupEnd(void)
{
    ncclResult_t injected = (ncclResult_t)nh_sim_enter(__func__);
    if (injected != ncclSuccess)
        nh_group_fail(injected);
    if (group.depth > 1 && group.error == ncclSuccess &&
        nh_sim_fault(NH_INJECT_EARLY_LAUNCH, __func__))
        flush();
    ncclResult_t result = nh_group_close();
    return nh_sim_leave(__func__, injected == ncclSuccess ? result : injected);
}
