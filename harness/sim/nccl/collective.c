/* Collectives move through the ranks' stages in rounds: all write, all meet, all read. Each rank
 * has two stages and takes them in turn, so one meeting a round keeps writers behind readers. */
#include "base/memory.h"
#include "sim/nccl/comm.h"

#include <string.h>

#define STAGE_STRIDE (2 * NH_STAGE_BYTES)

bool nh_wait_for_abort(ncclComm_t comm)
{
    nh_counter never = 0;
    return nh_counter_await(&never, 1, &comm->aborted);
}

static bool meet(ncclComm_t comm)
{
    uint32_t target = ++comm->device_rounds * (uint32_t)comm->size;
    nh_counter_raise(&comm->segment.rendezvous->device_arrivals, target);
    return nh_counter_await(&comm->segment.rendezvous->device_arrivals, target, &comm->aborted);
}

static char *stage_of(ncclComm_t comm, int rank)
{
    return comm->segment.stages + (size_t)rank * STAGE_STRIDE +
           comm->stage_turn % 2 * NH_STAGE_BYTES;
}

static bool peers_agree(const nh_task *task)
{
    ncclComm_t comm = task->comm;
    for (int rank = 0; rank < comm->size; rank++)
        if (memcmp(&comm->segment.participants[rank].shapes[comm->stage_turn % 2], &task->shape,
                   sizeof(nh_shape)) != 0)
            return false;
    return true;
}

/* Nothing in NCCL compares the ranks' calls. A mismatch hangs, unless a fault picks one of the
 * other things that can come of it. */
static bool mismatch(const nh_task *task, size_t bytes)
{
    if (nh_sim_fault(NH_INJECT_MISMATCH_GARBAGE, "collective")) {
        if (task->recv)
            memset(task->recv, 0x5a, bytes);
        return false;
    }
    if (nh_sim_fault(NH_INJECT_MISMATCH_ERROR, "collective"))
        task->comm->async = ncclInternalError;
    return nh_wait_for_abort(task->comm);
}

/* A round covers `length` bytes from `offset`, of the `total` that the task's count makes. */
typedef struct {
    size_t total;
    size_t offset;
    size_t length;
} span;

static void write_stage(const nh_task *task, span r)
{
    ncclComm_t comm = task->comm;
    char *stage = stage_of(comm, comm->rank);
    size_t pieces = task->shape.function == NH_TASK_REDUCE_SCATTER ? (size_t)comm->size : 1;
    if (!task->send)
        return;
    for (size_t piece = 0; piece < pieces; piece++)
        memcpy(stage + piece * r.length, task->send + piece * r.total + r.offset, r.length);
    if (nh_task_is_struck(task, NH_INJECT_DROP))
        memset(stage, 0, pieces * r.length);
    nh_reduce_prepare(&task->shape, task->scalar, comm->size, stage,
                      pieces * r.length / nh_type_size(task->shape.type));
}

/* Each rank reduces its share of the round into the common result. */
static bool reduce_together(const nh_task *task, span r)
{
    ncclComm_t comm = task->comm;
    size_t size = nh_type_size(task->shape.type);
    size_t first = r.length / size * (size_t)comm->rank / (size_t)comm->size;
    size_t end = r.length / size * (size_t)(comm->rank + 1) / (size_t)comm->size;
    char *result = comm->segment.stages + (size_t)comm->size * STAGE_STRIDE;
    nh_reduce(&task->shape, result + first * size, stage_of(comm, 0) + first * size, STAGE_STRIDE,
              comm->size, end - first);
    if (!meet(comm))
        return false;
    if (task->recv)
        memcpy(task->recv + r.offset, result, r.length);
    return true;
}

static bool read_stages(const nh_task *task, span r)
{
    ncclComm_t comm = task->comm;
    switch (task->shape.function) {
    case NH_TASK_REDUCE_SCATTER:
        nh_reduce(&task->shape, task->recv + r.offset,
                  stage_of(comm, 0) + (size_t)comm->rank * r.length, STAGE_STRIDE, comm->size,
                  r.length / nh_type_size(task->shape.type));
        return true;
    case NH_TASK_ALL_GATHER:
        for (int rank = 0; rank < comm->size; rank++)
            memcpy(task->recv + (size_t)rank * r.total + r.offset, stage_of(comm, rank), r.length);
        return true;
    case NH_TASK_BROADCAST:
        memcpy(task->recv + r.offset, stage_of(comm, task->shape.root), r.length);
        return true;
    default:
        return reduce_together(task, r);
    }
}

bool nh_run_collective(const nh_task *task)
{
    ncclComm_t comm = task->comm;
    bool scatters = task->shape.function == NH_TASK_REDUCE_SCATTER;
    size_t most = (scatters ? NH_STAGE_BYTES / (size_t)comm->size : NH_STAGE_BYTES) / 8 * 8;
    span r = {.total = task->shape.count * nh_type_size(task->shape.type)};
    for (; r.offset < r.total; r.offset += r.length) {
        r.length = NH_MIN(most, r.total - r.offset);
        comm->stage_turn++;
        comm->segment.participants[comm->rank].shapes[comm->stage_turn % 2] = task->shape;
        write_stage(task, r);
        if (!meet(comm))
            return false;
        if (r.offset == 0 && !peers_agree(task))
            return mismatch(task, r.total);
        if (!read_stages(task, r))
            return false;
    }
    return true;
}
