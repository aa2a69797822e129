/* One communicator's kernel: its place in the streams, and what it does there. */
#include "base/clock.h"
#include "base/memory.h"
#include "sim/nccl/comm.h"

#include <stdlib.h>

typedef struct {
    nh_task *tasks;
    size_t count;
} kernel;

static void kernel_free(kernel *k)
{
    free(k->tasks);
    free(k);
}

static size_t bytes_of(const nh_task *task, bool output)
{
    size_t bytes = task->shape.count * nh_type_size(task->shape.type);
    bool is_root = task->shape.root == task->comm->rank;
    size_t size = (size_t)task->comm->size;
    switch (task->shape.function) {
    case NH_TASK_REDUCE_SCATTER:
        return output ? bytes : bytes * size;
    case NH_TASK_ALL_GATHER:
        return output ? bytes * size : bytes;
    case NH_TASK_BROADCAST:
        return output || is_root ? bytes : 0;
    case NH_TASK_REDUCE:
        return !output || is_root ? bytes : 0;
    case NH_TASK_SEND:
        return output ? 0 : bytes;
    case NH_TASK_RECV:
        return output ? bytes : 0;
    default:
        return bytes;
    }
}

/* NCCL does not check pointers, so a bad one faults in the kernel. */
static bool translate(nh_task *task)
{
    size_t in = bytes_of(task, false);
    size_t out = bytes_of(task, true);
    task->send = in ? nh_sim_translate(task->send, in) : NULL;
    task->recv = out ? nh_sim_translate(task->recv, out) : NULL;
    bool valid = (!in || task->send) && (!out || task->recv);
    if (!valid)
        nh_sim_break_context(cudaErrorIllegalAddress);
    return valid;
}

static void swap_shards(const nh_task *task)
{
    bool sharded =
        task->shape.function == NH_TASK_ALL_REDUCE || task->shape.function == NH_TASK_ALL_GATHER;
    size_t size = nh_type_size(task->shape.type);
    size_t shards = sharded ? (size_t)NH_MAX(task->comm->size, 2) : 2;
    size_t shard_bytes = bytes_of(task, true) / size / shards * size;
    for (char *byte = task->recv; byte < task->recv + shard_bytes; byte++) {
        char first = *byte;
        *byte = byte[shard_bytes];
        byte[shard_bytes] = first;
    }
}

/* A stale task writes to a buffer that nobody reads. */
static void divert_output(nh_task *task)
{
    if (nh_task_is_struck(task, NH_INJECT_STALE) && task->recv)
        task->recv = nh_calloc(bytes_of(task, true), 1);
}

static void spoil(const nh_task *task, const char *device_output)
{
    size_t size = nh_type_size(task->shape.type);
    size_t output_bytes = bytes_of(task, true);
    if (nh_task_is_struck(task, NH_INJECT_CORRUPT) && task->recv)
        task->recv[output_bytes / size / 2 * size] ^= 8; /* beyond an average's tolerance */
    if (nh_task_is_struck(task, NH_INJECT_SWAP) && task->recv)
        swap_shards(task);
    if (nh_task_is_struck(task, NH_INJECT_CLOBBER) && task->send)
        *(char *)task->send ^= 8;
    if (nh_task_is_struck(task, NH_INJECT_OVERRUN) && task->recv &&
        !nh_task_is_struck(task, NH_INJECT_STALE) &&
        nh_sim_translate(device_output, output_bytes + 1))
        task->recv[output_bytes] ^= 8;
}

/* As in NCCL, the name tells neither the protocol nor the operator. */
static const char *name_of(const kernel *k)
{
    static const char *const names[] = {
        "ncclDevKernel_AllReduce_RING_LL", "ncclDevKernel_ReduceScatter_RING_LL",
        "ncclDevKernel_AllGather_RING_LL", "ncclDevKernel_Broadcast_RING_LL",
        "ncclDevKernel_Reduce_RING_LL",    "ncclDevKernel_SendRecv",
        "ncclDevKernel_SendRecv"};
    return names[k->tasks[0].shape.function];
}

static void run(void *argument)
{
    kernel *k = argument;
    double start_s = nh_now_s();
    const char *last_output = k->tasks[k->count - 1].recv;
    for (size_t i = 0; i < k->count; i++)
        k->tasks[i].kernel_event = nh_profiler_start_kernel(&k->tasks[i]);
    bool going = true;
    for (size_t i = 0; going && i < k->count; i++)
        going = translate(&k->tasks[i]) && (!nh_task_is_struck(&k->tasks[i], NH_INJECT_STALL) ||
                                            nh_wait_for_abort(k->tasks[i].comm));
    size_t diverted = 0;
    for (; going && diverted < k->count; diverted++)
        divert_output(&k->tasks[diverted]);
    /* A group does not order its operations: going backwards exposes code that thinks it does. */
    for (size_t i = k->count; going && i-- > 0;)
        going = nh_task_is_transfer(&k->tasks[i]) || nh_run_collective(&k->tasks[i]);
    going = going && nh_run_transfers(k->tasks, k->count);
    if (going && k->tasks[0].comm->size > 1)
        nh_model_spend(k->tasks, k->count);
    for (size_t i = 0; going && i < k->count; i++)
        spoil(&k->tasks[i], i + 1 == k->count ? last_output : NULL);
    for (size_t i = 0; going && i < k->count; i++)
        nh_profiler_stop(k->tasks[i].comm, k->tasks[i].kernel_event);
    for (size_t i = 0; i < diverted; i++)
        if (nh_task_is_struck(&k->tasks[i], NH_INJECT_STALE))
            free(k->tasks[i].recv);
    if (k->tasks[0].comm->size > 1)
        for (int launches = 1 + nh_task_is_struck(&k->tasks[0], NH_INJECT_EXTRA_KERNEL); launches;
             launches--)
            nh_sim_kernel_ran(name_of(k), start_s);
    kernel_free(k);
}

static kernel *collect(ncclComm_t comm, const nh_task *tasks, size_t count)
{
    kernel *k = nh_calloc(1, sizeof(*k));
    for (size_t i = 0; i < count; i++)
        if (tasks[i].comm == comm)
            *NH_APPEND(k->tasks, k->count) = tasks[i];
    return k;
}

/* A communicator's kernels run one after another, whatever their streams. */
static void launch(ncclComm_t comm, kernel *k, cudaStream_t stream)
{
    for (size_t i = 0; i < k->count; i++)
        nh_profiler_enqueue(&k->tasks[i]);
    nh_sim_stream_follow(stream, comm->last_launch);
    comm->last_launch = nh_sim_enqueue(stream, run, k);
}

static void replay(void *argument, cudaStream_t stream)
{
    const kernel *k = argument;
    launch(k->tasks[0].comm, collect(k->tasks[0].comm, k->tasks, k->count), stream);
}

static void forget(void *argument)
{
    kernel *k = argument;
    k->tasks[0].comm->graph_users--;
    kernel_free(k);
}

/* The kernel runs on the stream named last. The others are joined before and after it. */
void nh_enqueue_kernel(ncclComm_t comm, const nh_task *tasks, size_t count)
{
    kernel *k = collect(comm, tasks, count);
    cudaStream_t stream = NULL;
    bool joins = true;
    for (size_t i = 0; i < k->count; i++) {
        stream = k->tasks[i].stream;
        joins &= !nh_task_is_struck(&k->tasks[i], NH_INJECT_UNORDERED);
    }
    if (nh_sim_is_capturing(stream)) {
        comm->graph_users++;
        nh_sim_capture(stream, (nh_sim_node){.launch = replay, .destroy = forget, .argument = k});
        return;
    }
    for (size_t i = 0; joins && i < k->count; i++)
        if (k->tasks[i].stream != stream)
            nh_sim_stream_follow(stream, nh_sim_stream_end(k->tasks[i].stream));
    launch(comm, k, stream);
    for (size_t i = 0; joins && i < count; i++)
        if (tasks[i].comm == comm)
            nh_sim_stream_follow(tasks[i].stream, comm->last_launch);
}
