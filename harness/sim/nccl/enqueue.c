/* The collective, send and receive calls: their argument checks. */
#include "sim/nccl/comm.h"

static ncclResult_t check(const nh_task *task)
{
    const nh_shape *shape = &task->shape;
    ncclResult_t result = nh_comm_check_ready(task->comm);
    if (result != ncclSuccess)
        return result;
    if (shape->root < 0 || shape->root >= task->comm->size)
        return nh_sim_refuse(ncclInvalidArgument, "root %d does not exist", shape->root);
    if (!nh_type_size(shape->type))
        return nh_sim_refuse(ncclInvalidArgument, "type %d does not exist", shape->type);
    if (shape->op < 0 || shape->op >= ncclNumOps)
        return nh_sim_refuse(ncclInvalidArgument, "operator %d does not exist", shape->op);
    bool reduces = shape->function == NH_TASK_ALL_REDUCE || shape->function == NH_TASK_REDUCE ||
                   shape->function == NH_TASK_REDUCE_SCATTER;
    if (reduces && !nh_can_reduce(shape->type, shape->op))
        return nh_sim_refuse(ncclInvalidArgument,
                             "the simulator cannot reduce type %d with operator %d", shape->type,
                             shape->op);
    if (!nh_sim_stream_is_valid(task->stream) || nh_sim_context_error() != cudaSuccess)
        return nh_sim_refuse(ncclUnhandledCudaError, "the stream or the context is not usable");
    return ncclSuccess;
}

static ncclResult_t enqueue(const char *function, nh_task task)
{
    ncclResult_t result = (ncclResult_t)nh_sim_enter(function);
    if (result == ncclSuccess)
        result = check(&task);
    nh_group_open();
    if (result != ncclSuccess) {
        nh_group_fail(nh_comm_ruin(task.comm, result));
    } else if (task.shape.count || nh_task_is_transfer(&task)) {
        task.corrupt = nh_sim_fault(NH_FAULT_CORRUPT, function);
        task.stall = nh_sim_fault(NH_FAULT_STALL, function);
        if (task.comm->size == 1 && !nh_task_is_transfer(&task))
            nh_launch_alone(&task);
        else
            nh_group_add(&task);
    }
    ncclResult_t closed = nh_group_close();
    return nh_sim_leave(function, result == ncclSuccess ? closed : result);
}

#define ENQUEUE(function_, send_, recv_, op_, root_)                                               \
    enqueue(__func__, (nh_task){.shape = {.function = (function_),                                 \
                                          .count = count,                                          \
                                          .type = (int32_t)datatype,                               \
                                          .op = (int32_t)(op_),                                    \
                                          .root = (root_)},                                        \
                                .send = (send_),                                                   \
                                .recv = (recv_),                                                   \
                                .comm = comm,                                                      \
                                .stream = stream})

ncclResult_t ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count,
                           ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream)
{
    return ENQUEUE(NH_TASK_ALL_REDUCE, sendbuff, recvbuff, op, 0);
}

ncclResult_t ncclReduceScatter(const void *sendbuff, void *recvbuff, size_t count,
                               ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                               cudaStream_t stream)
{
    return ENQUEUE(NH_TASK_REDUCE_SCATTER, sendbuff, recvbuff, op, 0);
}

ncclResult_t ncclAllGather(const void *sendbuff, void *recvbuff, size_t count,
                           ncclDataType_t datatype, ncclComm_t comm, cudaStream_t stream)
{
    return ENQUEUE(NH_TASK_ALL_GATHER, sendbuff, recvbuff, ncclSum, 0);
}

ncclResult_t ncclBroadcast(const void *sendbuff, void *recvbuff, size_t count,
                           ncclDataType_t datatype, int root, ncclComm_t comm, cudaStream_t stream)
{
    return ENQUEUE(NH_TASK_BROADCAST, sendbuff, recvbuff, ncclSum, root);
}

/* Through the exported name, as NCCL does it. */
ncclResult_t ncclBcast(void *buff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm,
                       cudaStream_t stream)
{
    return ncclBroadcast(buff, buff, count, datatype, root, comm, stream);
}

ncclResult_t ncclReduce(const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream)
{
    return ENQUEUE(NH_TASK_REDUCE, sendbuff, recvbuff, op, root);
}

ncclResult_t ncclSend(const void *sendbuff, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream)
{
    return ENQUEUE(NH_TASK_SEND, sendbuff, NULL, ncclSum, peer);
}

ncclResult_t ncclRecv(void *recvbuff, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream)
{
    return ENQUEUE(NH_TASK_RECV, NULL, recvbuff, ncclSum, peer);
}
