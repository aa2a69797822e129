/* Turns a closed group into one kernel for each communicator. */
#include "base/memory.h"
#include "base/number.h"
#include "sim/nccl/comm.h"

#include <stdlib.h>

#define CONNECTION_BYTES (288 * NH_MIB)

typedef struct {
    nh_task *tasks;
    size_t count;
    ncclComm_t *comms;
    size_t comm_count;
} batch;

static void batch_free(batch *b)
{
    free(b->tasks);
    free(b->comms);
    free(b);
}

/* Up to 2.29.3, the kernel that scales a lone rank's data rounds each block's share down. */
static uint64_t count_scaled_alone(const nh_shape *shape)
{
    uint64_t size = nh_type_size(shape->type);
    uint64_t blocks = NH_MIN((shape->count * size + 16383) / 16384, 32);
    uint64_t share_bytes = (shape->count / blocks * size + 15) / 16 * 16;
    return NH_MIN(shape->count, blocks * share_bytes / size);
}

ncclResult_t nh_launch_alone(nh_task task)
{
    bool scales = task.shape.op == NH_PREMULTIPLIED_SUM ||
                  (task.shape.op == ncclAvg && task.shape.type >= ncclFloat16);
    if (scales && nh_is_fp8(task.shape.type))
        return ncclInvalidArgument; /* on any GPU, and without a warning */
    if (scales && nh_sim_version() < NH_SIM_LONE_RANK_WRITES_TAIL)
        task.shape.count = count_scaled_alone(&task.shape);
    nh_enqueue_kernel(task.comm, &task, 1);
    return ncclSuccess;
}

/* The counter that this rank raises for its end of a connection, or the one it then waits on. */
static nh_counter *connection(const nh_task *task, bool own_end)
{
    bool sending = task->shape.function == NH_TASK_SEND;
    nh_mailbox *box = nh_mailbox_of(task);
    return sending == own_end ? &box->sender_connected : &box->receiver_connected;
}

static ncclResult_t offer_connection(const nh_task *task)
{
    ncclComm_t comm = task->comm;
    if (nh_task_is_transfer(task)) {
        if (!*connection(task, true))
            nh_counter_raise(connection(task, true), 0);
    } else if (!comm->connected) {
        comm->connected = true;
        nh_counter_raise(&comm->segment.rendezvous->connected, (uint32_t)comm->size);
        return nh_comm_hold(comm, CONNECTION_BYTES);
    }
    return ncclSuccess;
}

static bool await_connection(const nh_task *task)
{
    ncclComm_t comm = task->comm;
    if (nh_task_is_transfer(task))
        return nh_counter_await(connection(task, false), 1, &comm->aborted);
    return nh_counter_await(&comm->segment.rendezvous->connected, (uint32_t)comm->size,
                            &comm->aborted);
}

static ncclResult_t check_self_transfers(const batch *b, ncclComm_t comm)
{
    int unmatched = 0;
    for (const nh_task *task = b->tasks; task < b->tasks + b->count; task++)
        if (task->comm == comm && nh_task_is_transfer(task) && task->shape.root == comm->rank)
            unmatched += task->shape.function == NH_TASK_SEND ? 1 : -1;
    return unmatched ? nh_sim_refuse(ncclInvalidUsage,
                                     "a transfer to self has no counterpart in its group")
                     : ncclSuccess;
}

static ncclResult_t choose_algorithm(const nh_task *task)
{
    const nh_shape *shape = &task->shape;
    if (nh_task_is_transfer(task))
        return ncclSuccess;
    return nh_route_choose(task->comm, shape->function, shape->count * nh_type_size(shape->type),
                           shape->type, shape->op);
}

/* Connections are made on first use, which blocks on the host until the peers get there too. */
static ncclResult_t connect_and_enqueue(void *argument)
{
    batch *b = argument;
    ncclResult_t result = ncclSuccess;
    for (size_t i = 0; result == ncclSuccess && i < b->comm_count; i++)
        result = check_self_transfers(b, b->comms[i]);
    for (size_t i = 0; result == ncclSuccess && i < b->count; i++)
        result = choose_algorithm(&b->tasks[i]);
    for (size_t i = 0; result == ncclSuccess && i < b->count; i++)
        result = offer_connection(&b->tasks[i]);
    for (size_t i = 0; result == ncclSuccess && i < b->count; i++)
        result = await_connection(&b->tasks[i]) ? ncclSuccess : ncclInternalError;
    for (size_t i = 0; result == ncclSuccess && i < b->comm_count; i++)
        nh_enqueue_kernel(b->comms[i], b->tasks, b->count);
    batch_free(b);
    return result;
}

static int by_identity(const void *a, const void *b)
{
    return NH_COMPARE((*(const ncclComm_t *)a)->segment.identity,
                      (*(const ncclComm_t *)b)->segment.identity);
}

ncclResult_t nh_launch_tasks(nh_task *tasks, size_t count)
{
    batch *b = nh_calloc(1, sizeof(*b));
    *b = (batch){.tasks = tasks, .count = count};
    for (size_t i = 0; i < count; i++) {
        size_t known = 0;
        while (known < b->comm_count && b->comms[known] != tasks[i].comm)
            known++;
        if (known == b->comm_count)
            *NH_APPEND(b->comms, b->comm_count) = tasks[i].comm;
    }
    if (nh_sim_version() >= NH_SIM_CONNECTS_IN_FIXED_ORDER)
        nh_sort(b->comms, b->comm_count, sizeof(ncclComm_t), by_identity);
    bool blocking = tasks[count - 1].comm->blocking || nh_sim_version() < NH_SIM_ASYNC_GROUP_END;
    return nh_job_run(b->comms, b->comm_count, blocking, connect_and_enqueue, b);
}
