/* NCCL's entry points, as the preloaded journal exports them. */
#include "base/hash.h"
#include "journal/comms.h"
#include "journal/next.h"
#include "journal/recorder.h"

#define EXPORT __attribute__((visibility("default")))
#define NONE NH_CALL_NONE

#define CALL(function_, count_, type_, op_, root_)                                                 \
    ((nh_call){.function = (function_),                                                            \
               .count = (count_),                                                                  \
               .type = (int32_t)(type_),                                                           \
               .op = (op_),                                                                        \
               .root = (root_),                                                                    \
               .site = (uintptr_t)__builtin_return_address(0)})
#define PLAIN_CALL(function) CALL(function, 0, NONE, NONE, NONE)

static int32_t comparable(ncclRedOp_t op)
{
    return (int32_t)op >= ncclNumOps ? NH_CALL_USER_OP : (int32_t)op;
}

/* Defines NCCL's `name` and the function that forwards it. A call that the loaded NCCL lacks is
 * still found here by dlsym, so it fails rather than crashes. */
#define OPERATION(name, parameters, fields, arguments)                                             \
    EXPORT ncclResult_t name parameters; /* older headers lack some */                             \
    static ncclResult_t forward_##name(const nh_operation *o)                                      \
    {                                                                                              \
        __typeof__(&(name)) next = NH_NEXT(name);                                                  \
        return next ? next arguments : ncclInvalidUsage;                                           \
    }                                                                                              \
    ncclResult_t name parameters                                                                   \
    {                                                                                              \
        nh_operation operation = {                                                                 \
            .forward = forward_##name, .comm = comm, .stream = stream, UNWRAP fields};             \
        return nh_recorder_submit(&operation);                                                     \
    }
#define UNWRAP(...) __VA_ARGS__
#define SHAPE o->call.count, (ncclDataType_t)o->call.type
#define TARGET o->comm, o->stream
#define BUFFERS const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype
#define WHERE ncclComm_t comm, cudaStream_t stream
#define BOTH .send = sendbuff, .recv = recvbuff

#define REDUCTION(name, function)                                                                  \
    OPERATION(name, (BUFFERS, ncclRedOp_t op, WHERE),                                              \
              (BOTH, .op = op, .call = CALL(function, count, datatype, comparable(op), NONE)),     \
              (o->send, o->recv, SHAPE, o->op, TARGET))
#define EXCHANGE(name, function)                                                                   \
    OPERATION(name, (BUFFERS, WHERE), (BOTH, .call = CALL(function, count, datatype, NONE, NONE)), \
              (o->send, o->recv, SHAPE, TARGET))
#define ROOTED(name, function)                                                                     \
    OPERATION(name, (BUFFERS, int root, WHERE),                                                    \
              (BOTH, .call = CALL(function, count, datatype, NONE, root)),                         \
              (o->send, o->recv, SHAPE, o->call.root, TARGET))

REDUCTION(ncclAllReduce, NH_FN_ALL_REDUCE)
REDUCTION(ncclReduceScatter, NH_FN_REDUCE_SCATTER)
EXCHANGE(ncclAllGather, NH_FN_ALL_GATHER)
EXCHANGE(ncclAlltoAll, NH_FN_ALL_TO_ALL)
ROOTED(ncclBroadcast, NH_FN_BROADCAST)
ROOTED(ncclGather, NH_FN_GATHER)
ROOTED(ncclScatter, NH_FN_SCATTER)
OPERATION(ncclReduce, (BUFFERS, ncclRedOp_t op, int root, WHERE),
          (BOTH, .op = op, .call = CALL(NH_FN_REDUCE, count, datatype, comparable(op), root)),
          (o->send, o->recv, SHAPE, o->op, o->call.root, TARGET))
OPERATION(ncclBcast, (void *buff, size_t count, ncclDataType_t datatype, int root, WHERE),
          (.recv = buff, .call = CALL(NH_FN_BROADCAST, count, datatype, NONE, root)),
          (o->recv, SHAPE, o->call.root, TARGET))
OPERATION(ncclSend, (const void *sendbuff, size_t count, ncclDataType_t datatype, int peer, WHERE),
          (.send = sendbuff, .call = CALL(NH_FN_SEND, count, datatype, NONE, peer)),
          (o->send, SHAPE, o->call.root, TARGET))
OPERATION(ncclRecv, (void *recvbuff, size_t count, ncclDataType_t datatype, int peer, WHERE),
          (.recv = recvbuff, .call = CALL(NH_FN_RECV, count, datatype, NONE, peer)),
          (o->recv, SHAPE, o->call.root, TARGET))

EXPORT ncclResult_t ncclGroupStart(void)
{
    if (nh_recorder_is_nested())
        return NH_NEXT(ncclGroupStart)();
    return nh_recorder_group_start(&PLAIN_CALL(NH_FN_GROUP_START));
}

EXPORT ncclResult_t ncclGroupEnd(void)
{
    if (nh_recorder_is_nested())
        return NH_NEXT(ncclGroupEnd)();
    return nh_recorder_group_end(&PLAIN_CALL(NH_FN_GROUP_END));
}

EXPORT ncclResult_t ncclGetUniqueId(ncclUniqueId *uniqueId)
{
    if (nh_recorder_is_nested())
        return NH_NEXT(ncclGetUniqueId)(uniqueId);
    uint64_t position = nh_recorder_enter(&PLAIN_CALL(NH_FN_GET_UNIQUE_ID));
    return nh_recorder_leave(position, NH_NEXT(ncclGetUniqueId)(uniqueId));
}

static bool succeeded(ncclResult_t result)
{
    return result == ncclSuccess || result == ncclInProgress;
}

static uint64_t enter_init(nh_call *call, const ncclUniqueId *id, int rank, int rank_count)
{
    call->comm = nh_hash(NH_HASH_START, id, sizeof(*id)) | 1;
    call->comm_rank = rank;
    call->comm_size = rank_count;
    return nh_recorder_enter(call);
}

static ncclResult_t leave_init(const nh_call *call, uint64_t position, const ncclComm_t *comm,
                               ncclResult_t result)
{
    if (succeeded(result) && comm && *comm)
        nh_comms_add(*comm, call);
    return nh_recorder_leave(position, result);
}

EXPORT ncclResult_t ncclCommInitRank(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank)
{
    __typeof__(&ncclCommInitRank) next = NH_NEXT(ncclCommInitRank);
    if (nh_recorder_is_nested())
        return next(comm, nranks, commId, rank);
    nh_call call = PLAIN_CALL(NH_FN_INIT);
    uint64_t position = enter_init(&call, &commId, rank, nranks);
    return leave_init(&call, position, comm, next(comm, nranks, commId, rank));
}

EXPORT ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int nranks, ncclUniqueId commId,
                                           int rank, ncclConfig_t *config)
{
    __typeof__(&ncclCommInitRankConfig) next = NH_NEXT(ncclCommInitRankConfig);
    if (nh_recorder_is_nested())
        return next(comm, nranks, commId, rank, config);
    nh_call call = PLAIN_CALL(NH_FN_INIT);
    uint64_t position = enter_init(&call, &commId, rank, nranks);
    return leave_init(&call, position, comm, next(comm, nranks, commId, rank, config));
}

EXPORT ncclResult_t ncclCommSplit(ncclComm_t comm, int color, int key, ncclComm_t *newcomm,
                                  ncclConfig_t *config)
{
    __typeof__(&ncclCommSplit) next = NH_NEXT(ncclCommSplit);
    if (nh_recorder_is_nested())
        return next(comm, color, key, newcomm, config);
    nh_call call = PLAIN_CALL(NH_FN_SPLIT);
    nh_comms_number(comm, &call);
    uint64_t position = nh_recorder_enter(&call);
    ncclResult_t result = next(comm, color, key, newcomm, config);
    uint64_t lineage[] = {call.comm, call.sequence, (uint64_t)color};
    if (succeeded(result) && color != NCCL_SPLIT_NOCOLOR && call.comm)
        nh_comms_add_child(*newcomm, nh_hash(NH_HASH_START, lineage, sizeof(lineage)) | 1);
    return nh_recorder_leave(position, result);
}

static ncclResult_t tear_down(nh_call *call, ncclResult_t (*next)(ncclComm_t), ncclComm_t comm)
{
    if (nh_recorder_is_nested())
        return next(comm);
    nh_comms_number(comm, call);
    uint64_t position = nh_recorder_enter(call);
    if (call->function != NH_FN_FINALIZE)
        nh_comms_remove(comm); /* first: another thread may be handed the same address */
    return nh_recorder_leave(position, next(comm));
}

EXPORT ncclResult_t ncclCommFinalize(ncclComm_t comm)
{
    return tear_down(&PLAIN_CALL(NH_FN_FINALIZE), NH_NEXT(ncclCommFinalize), comm);
}

EXPORT ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    return tear_down(&PLAIN_CALL(NH_FN_DESTROY), NH_NEXT(ncclCommDestroy), comm);
}

EXPORT ncclResult_t ncclCommAbort(ncclComm_t comm)
{
    return tear_down(&PLAIN_CALL(NH_FN_ABORT), NH_NEXT(ncclCommAbort), comm);
}
