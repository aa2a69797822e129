/* NCCL's collectives, sends, receives and groups, as the preloaded journal exports them. */
#include "journal/next.h"
#include "journal/recorder.h"

#define NONE NH_CALL_NONE

static int32_t comparable(ncclRedOp_t op)
{
    return (int32_t)op >= ncclNumOps ? NH_CALL_USER_OP : (int32_t)op;
}

#if NCCL_VERSION_CODE < NCCL_VERSION(2, 31, 0)
typedef struct ncclCollConfig ncclCollConfig_t;
#endif

/* Defines NCCL's `name` and the function that forwards it. */
#define OPERATION(name, parameters, fields, arguments)                                             \
    NH_EXPORT ncclResult_t name parameters; /* older headers lack some */                          \
    static ncclResult_t forward_##name(const nh_operation *o)                                      \
    {                                                                                              \
        return NH_NEXT(name)(UNWRAP arguments);                                                    \
    }                                                                                              \
    ncclResult_t name parameters                                                                   \
    {                                                                                              \
        nh_operation operation = {                                                                 \
            .forward = forward_##name, .comm = comm, .stream = stream, UNWRAP fields};             \
        operation.entry.call.stream = (uintptr_t)stream;                                           \
        return nh_call_is_transfer(&operation.entry.call) ? nh_recorder_transfer(&operation)       \
                                                          : nh_recorder_collective(&operation);    \
    }
/* From 2.31 a collective has a second form, with settings for the one call. Ranks may mix the two,
 * so both are journalled as the same function. */
#define COLLECTIVE(name, parameters, fields, arguments)                                            \
    OPERATION(name, parameters, fields, arguments)                                                 \
    OPERATION(name##Config, (UNWRAP parameters, const ncclCollConfig_t *config),                   \
              (UNWRAP fields, .config = config), (UNWRAP arguments, o->config))
#define UNWRAP(...) __VA_ARGS__
#define SHAPE o->entry.call.count, (ncclDataType_t)o->entry.call.type
#define TARGET o->comm, o->stream
#define BUFFERS const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype
#define WHERE ncclComm_t comm, cudaStream_t stream
#define BOTH .send = sendbuff, .recv = recvbuff

#define REDUCTION(name, function)                                                                  \
    COLLECTIVE(                                                                                    \
        name, (BUFFERS, ncclRedOp_t op, WHERE),                                                    \
        (BOTH, .op = op, .entry = NH_ENTRY(function, count, datatype, comparable(op), NONE)),      \
        (o->send, o->recv, SHAPE, o->op, TARGET))
#define EXCHANGE(name, function)                                                                   \
    COLLECTIVE(name, (BUFFERS, WHERE),                                                             \
               (BOTH, .entry = NH_ENTRY(function, count, datatype, NONE, NONE)),                   \
               (o->send, o->recv, SHAPE, TARGET))
#define ROOTED(name, function)                                                                     \
    COLLECTIVE(name, (BUFFERS, int root, WHERE),                                                   \
               (BOTH, .entry = NH_ENTRY(function, count, datatype, NONE, root)),                   \
               (o->send, o->recv, SHAPE, o->entry.call.root, TARGET))

REDUCTION(ncclAllReduce, NH_FN_ALL_REDUCE)
REDUCTION(ncclReduceScatter, NH_FN_REDUCE_SCATTER)
EXCHANGE(ncclAllGather, NH_FN_ALL_GATHER)
EXCHANGE(ncclAlltoAll, NH_FN_ALL_TO_ALL)
ROOTED(ncclBroadcast, NH_FN_BROADCAST)
ROOTED(ncclGather, NH_FN_GATHER)
ROOTED(ncclScatter, NH_FN_SCATTER)
COLLECTIVE(ncclReduce, (BUFFERS, ncclRedOp_t op, int root, WHERE),
           (BOTH, .op = op, .entry = NH_ENTRY(NH_FN_REDUCE, count, datatype, comparable(op), root)),
           (o->send, o->recv, SHAPE, o->op, o->entry.call.root, TARGET))
OPERATION(ncclBcast, (void *buff, size_t count, ncclDataType_t datatype, int root, WHERE),
          (.recv = buff, .entry = NH_ENTRY(NH_FN_BROADCAST, count, datatype, NONE, root)),
          (o->recv, SHAPE, o->entry.call.root, TARGET))
OPERATION(ncclSend, (const void *sendbuff, size_t count, ncclDataType_t datatype, int peer, WHERE),
          (.send = sendbuff, .entry = NH_ENTRY(NH_FN_SEND, count, datatype, NONE, peer)),
          (o->send, SHAPE, o->entry.call.root, TARGET))
OPERATION(ncclRecv, (void *recvbuff, size_t count, ncclDataType_t datatype, int peer, WHERE),
          (.recv = recvbuff, .entry = NH_ENTRY(NH_FN_RECV, count, datatype, NONE, peer)),
          (o->recv, SHAPE, o->entry.call.root, TARGET))

NH_EXPORT ncclResult_t ncclGroupStart(void)
{
    if (nh_recorder_is_nested())
        return NH_NEXT(ncclGroupStart)();
    nh_pending entry = NH_PLAIN_ENTRY(NH_FN_GROUP_START);
    return nh_recorder_group_start(&entry);
}

static ncclResult_t end_group(void *unused)
{
    (void)unused;
    return NH_NEXT(ncclGroupEnd)();
}

NH_EXPORT ncclResult_t ncclGroupEnd(void)
{
    if (nh_recorder_is_nested())
        return end_group(NULL);
    nh_pending entry = NH_PLAIN_ENTRY(NH_FN_GROUP_END);
    return nh_recorder_group_end(&entry, end_group, NULL, false);
}

#if NCCL_VERSION_CODE < NCCL_VERSION(2, 22, 0)
typedef struct ncclSimInfo ncclSimInfo_t;
#endif
NH_EXPORT ncclResult_t ncclGroupSimulateEnd(ncclSimInfo_t *simInfo);

static ncclResult_t estimate_group(void *estimate)
{
    return NH_NEXT(ncclGroupSimulateEnd)(estimate);
}

ncclResult_t ncclGroupSimulateEnd(ncclSimInfo_t *simInfo)
{
    if (nh_recorder_is_nested())
        return estimate_group(simInfo);
    nh_pending entry = NH_PLAIN_ENTRY(NH_FN_GROUP_END);
    return nh_recorder_group_end(&entry, estimate_group, simInfo, true);
}
