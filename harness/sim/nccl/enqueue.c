/* The collective, send and receive calls: their argument checks. */
#include "sim/nccl/comm.h"

/* Also turns a user-defined operator into its scalar, and a default stream into the device's. */
static ncclResult_t check(nh_task *task)
{
    nh_shape *shape = &task->shape;
    ncclResult_t result = nh_comm_check_ready(task->comm);
    if (result != ncclSuccess)
        return result;
    if (shape->root < 0 || shape->root >= task->comm->size)
        return nh_sim_refuse(ncclInvalidArgument, "root %d does not exist", shape->root);
    if (!nh_type_size(shape->type))
        return nh_sim_refuse(ncclInvalidArgument, "type %d does not exist", shape->type);
    const nh_user_op *user = nh_user_op_of(task->comm, shape->op);
    if (user ? user->type != shape->type : shape->op < 0 || shape->op > ncclAvg)
        return nh_sim_refuse(ncclInvalidArgument, "operator %d does not exist for this type",
                             shape->op);
    if (user) {
        shape->op = NH_PREMULTIPLIED_SUM;
        task->scalar = user->scalar;
    }
    bool reduces = shape->function == NH_TASK_ALL_REDUCE || shape->function == NH_TASK_REDUCE ||
                   shape->function == NH_TASK_REDUCE_SCATTER;
    if (reduces && shape->count && nh_is_fp8(shape->type) && nh_sim_compute_major() < 9)
        return nh_sim_refuse(ncclInvalidArgument, "reducing FP8 needs compute capability 9.0");
    if (!nh_sim_stream_is_valid(task->stream) || nh_sim_context_error() != cudaSuccess)
        return nh_sim_refuse(ncclUnhandledCudaError, "the stream or the context is not usable");
    task->stream = nh_sim_stream_on(task->stream, task->comm->device);
    if (!task->stream)
        return nh_sim_refuse(ncclUnhandledCudaError, "the stream is not on the communicator's GPU");
    return ncclSuccess;
}

static bool strikes(const nh_injection *fault, ncclComm_t comm)
{
    if (fault && comm->size < fault->least_ranks)
        return false;
    for (int rank = 0; fault && fault->peer >= 0 && rank < comm->size; rank++)
        if (comm->segment.participants[rank].host == nh_sim_hash_of_host(fault->peer))
            return true;
    return fault && fault->peer < 0;
}

/* A call is one task, or is made of the sends and receives that `expand` adds. */
static ncclResult_t enqueue(const char *function, nh_task task, void (*expand)(const nh_task *))
{
    ncclResult_t result = (ncclResult_t)nh_sim_enter(function);
    if (result == ncclSuccess)
        result =
            expand && nh_sim_version() < NH_SIM_ALL_TO_ALL ? nh_sim_lack(function) : check(&task);
    nh_group_open();
    if (result == ncclSuccess && (task.shape.count || nh_task_is_transfer(&task))) {
        for (nh_injection_kind kind = NH_INJECT_CORRUPT; kind <= NH_INJECT_STALL; kind++)
            task.faults |= strikes(nh_sim_fault(kind, function), task.comm) ? 1U << kind : 0;
        if (nh_sim_fault(NH_INJECT_FREEZE, function))
            nh_sim_freeze();
        if (expand)
            expand(&task);
        else if (task.comm->size == 1 && !nh_task_is_transfer(&task))
            result = nh_launch_alone(task);
        else
            nh_group_add(&task);
    }
    if (result != ncclSuccess)
        nh_group_fail(nh_comm_ruin(task.comm, result));
    ncclResult_t closed = nh_group_close();
    return nh_sim_leave(function, result == ncclSuccess ? closed : result);
}

/* Sends or receives the `piece`th count of the call's buffer. */
static void add_transfer(const nh_task *call, nh_task_function function, int peer, int piece)
{
    size_t offset = (size_t)piece * call->shape.count * nh_type_size(call->shape.type);
    nh_task task = *call;
    task.shape.function = (int32_t)function;
    task.shape.root = peer;
    task.send = function == NH_TASK_SEND ? call->send + offset : NULL;
    task.recv = function == NH_TASK_RECV ? call->recv + offset : NULL;
    nh_group_add(&task);
}

static void expand_all_to_all(const nh_task *call)
{
    for (int peer = 0; peer < call->comm->size; peer++) {
        add_transfer(call, NH_TASK_SEND, peer, peer);
        add_transfer(call, NH_TASK_RECV, peer, peer);
    }
}

static void expand_rooted(const nh_task *call, nh_task_function everyone,
                          nh_task_function root_only)
{
    add_transfer(call, everyone, call->shape.root, 0);
    for (int peer = 0; call->comm->rank == call->shape.root && peer < call->comm->size; peer++)
        add_transfer(call, root_only, peer, peer);
}

static void expand_gather(const nh_task *call)
{
    expand_rooted(call, NH_TASK_SEND, NH_TASK_RECV);
}

static void expand_scatter(const nh_task *call)
{
    expand_rooted(call, NH_TASK_RECV, NH_TASK_SEND);
}

#define TASK(function_, send_, recv_, op_, root_)                                                  \
    ((nh_task){.shape = {.function = (function_),                                                  \
                         .count = count,                                                           \
                         .type = (int32_t)datatype,                                                \
                         .op = (int32_t)(op_),                                                     \
                         .root = (root_)},                                                         \
               .send = (send_),                                                                    \
               .recv = (recv_),                                                                    \
               .comm = comm,                                                                       \
               .stream = stream})
#define ENQUEUE(...) enqueue(__func__, TASK(__VA_ARGS__), NULL)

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

ncclResult_t ncclAlltoAll(const void *sendbuff, void *recvbuff, size_t count,
                          ncclDataType_t datatype, ncclComm_t comm, cudaStream_t stream)
{
    return enqueue(__func__, TASK(NH_TASK_BROADCAST, sendbuff, recvbuff, ncclSum, 0),
                   expand_all_to_all);
}

ncclResult_t ncclGather(const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype,
                        int root, ncclComm_t comm, cudaStream_t stream)
{
    return enqueue(__func__, TASK(NH_TASK_BROADCAST, sendbuff, recvbuff, ncclSum, root),
                   expand_gather);
}

ncclResult_t ncclScatter(const void *sendbuff, void *recvbuff, size_t count,
                         ncclDataType_t datatype, int root, ncclComm_t comm, cudaStream_t stream)
{
    return enqueue(__func__, TASK(NH_TASK_BROADCAST, sendbuff, recvbuff, ncclSum, root),
                   expand_scatter);
}

#if NCCL_VERSION_CODE < NCCL_VERSION(2, 31, 0)
typedef struct ncclCollConfig ncclCollConfig_t;
#endif

/* Of the settings for one call, only the struct's initialisation is
 * checked. Returns an error that has failed the open group. */
static ncclResult_t check_config(const char *function, const void *config)
{
    const struct {
        size_t size;
        unsigned magic;
    } *start = config;
    ncclResult_t result = ncclSuccess;
    if (nh_sim_version() < NH_SIM_COLLECTIVE_CONFIG)
        result = nh_sim_lack(function);
    else if (start && start->magic != NH_CONFIG_MAGIC)
        result = nh_sim_refuse(ncclInvalidArgument, "the config lacks NCCL_COLLCONFIG_INITIALIZER");
    if (result != ncclSuccess)
        nh_group_fail(result);
    return result;
}

#define UNWRAP(...) __VA_ARGS__
#define WITH_CONFIG(name, parameters, arguments)                                                   \
    ncclResult_t name##Config(const void *sendbuff, void *recvbuff, size_t count,                  \
                              UNWRAP parameters, ncclComm_t comm, cudaStream_t stream,             \
                              const ncclCollConfig_t *config)                                      \
    {                                                                                              \
        ncclResult_t result = check_config(__func__, config);                                      \
        return result == ncclSuccess                                                               \
                   ? name(sendbuff, recvbuff, count, UNWRAP arguments, comm, stream)               \
                   : result;                                                                       \
    }

WITH_CONFIG(ncclAllReduce, (ncclDataType_t datatype, ncclRedOp_t op), (datatype, op))
WITH_CONFIG(ncclReduceScatter, (ncclDataType_t datatype, ncclRedOp_t op), (datatype, op))
WITH_CONFIG(ncclReduce, (ncclDataType_t datatype, ncclRedOp_t op, int root), (datatype, op, root))
WITH_CONFIG(ncclAllGather, (ncclDataType_t datatype), (datatype))
WITH_CONFIG(ncclAlltoAll, (ncclDataType_t datatype), (datatype))
WITH_CONFIG(ncclBroadcast, (ncclDataType_t datatype, int root), (datatype, root))
WITH_CONFIG(ncclGather, (ncclDataType_t datatype, int root), (datatype, root))
WITH_CONFIG(ncclScatter, (ncclDataType_t datatype, int root), (datatype, root))
