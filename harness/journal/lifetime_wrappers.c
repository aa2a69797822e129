/* The calls that make and end communicators, as the preloaded journal exports them. */
#include "base/hash.h"
#include "base/memory.h"
#include "base/rank_set.h"
#include "journal/next.h"
#include "journal/recorder.h"

#include <time.h>

/* Older headers lack these. */
NH_EXPORT ncclResult_t ncclCommInitRankScalable(ncclComm_t *newcomm, int nranks, int myrank,
                                                int nId, ncclUniqueId *commIds,
                                                ncclConfig_t *config);
NH_EXPORT ncclResult_t ncclCommShrink(ncclComm_t comm, int *excludeRanksList, int excludeRanksCount,
                                      ncclComm_t *newcomm, ncclConfig_t *config, int shrinkFlags);

typedef struct {
    nh_pending entry;
    nh_comm *comm; /* NULL for a call that NCCL makes of itself */
} birth;

static bool succeeded(ncclResult_t result)
{
    return result == ncclSuccess || result == ncclInProgress;
}

NH_EXPORT ncclResult_t ncclGetUniqueId(ncclUniqueId *uniqueId)
{
    if (nh_recorder_is_nested())
        return NH_NEXT(ncclGetUniqueId)(uniqueId);
    nh_pending entry = NH_PLAIN_ENTRY(NH_FN_GET_UNIQUE_ID);
    nh_recorder_enter(&entry, NULL);
    return nh_recorder_leave(&entry, NH_NEXT(ncclGetUniqueId)(uniqueId));
}

/* The facts go to the file before the call, which may never return. */
static void enter_init(birth *b, uint64_t origin, int rank, int size)
{
    nh_comm_facts facts = {
        .identity = origin, .rank = rank, .size = size, .device = -1, .root_rank = rank};
    b->comm = nh_comms_open(nh_recorder_ring(), &facts);
    b->comm->grouped = nh_recorder_defers();
    nh_call *call = &b->entry.call;
    call->comm = b->comm->facts->identity;
    call->comm_rank = rank;
    call->comm_size = size;
    nh_recorder_enter(&b->entry, NULL);
    b->entry.kept = &b->comm->facts->made;
    nh_call_store(b->entry.kept, call);
}

static void enter_init_by_id(birth *b, const ncclUniqueId *id, int rank, int size)
{
    if (!nh_recorder_is_nested())
        enter_init(b, id ? nh_hash(NH_HASH_START, id, sizeof(*id)) : 0, rank, size);
}

static ncclResult_t leave_init(birth *b, const ncclComm_t *handle, ncclResult_t result)
{
    if (!b->comm)
        return result;
    if (succeeded(result) && handle)
        nh_comms_bind(b->comm, handle);
    else
        nh_comms_close(b->comm);
    if (result == ncclSuccess && !b->comm->grouped)
        b->comm->facts->flags |= NH_COMM_READY;
    /* With bad arguments, nobody has begun to wait for anybody. */
    if (result == ncclInvalidArgument)
        b->comm->facts->flags |= NH_COMM_EXCUSED;
    return nh_recorder_leave(&b->entry, result);
}

NH_EXPORT ncclResult_t ncclCommInitRank(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank)
{
    birth b = {.entry = NH_PLAIN_ENTRY(NH_FN_INIT)};
    enter_init_by_id(&b, &commId, rank, nranks);
    return leave_init(&b, comm, NH_NEXT(ncclCommInitRank)(comm, nranks, commId, rank));
}

NH_EXPORT ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int nranks, ncclUniqueId commId,
                                              int rank, ncclConfig_t *config)
{
    birth b = {.entry = NH_PLAIN_ENTRY(NH_FN_INIT)};
    enter_init_by_id(&b, &commId, rank, nranks);
    return leave_init(&b, comm,
                      NH_NEXT(ncclCommInitRankConfig)(comm, nranks, commId, rank, config));
}

ncclResult_t ncclCommInitRankScalable(ncclComm_t *newcomm, int nranks, int myrank, int nId,
                                      ncclUniqueId *commIds, ncclConfig_t *config)
{
    birth b = {.entry = NH_PLAIN_ENTRY(NH_FN_INIT)};
    enter_init_by_id(&b, nId > 0 ? commIds : NULL, myrank, nranks);
    return leave_init(
        &b, newcomm,
        NH_NEXT(ncclCommInitRankScalable)(newcomm, nranks, myrank, nId, commIds, config));
}

/* The id stays inside NCCL, but no other process needs the identity. */
static uint64_t invent_origin(void)
{
    static _Atomic uint64_t made;
    nh_writer self;
    nh_writer_describe_self(&self);
    uint64_t moment[] = {made++, (uint64_t)time(NULL)};
    return nh_hash(nh_hash(NH_HASH_START, &self, sizeof(self)), moment, sizeof(moment));
}

NH_EXPORT ncclResult_t ncclCommInitAll(ncclComm_t *comm, int ndev, const int *devlist)
{
    if (nh_recorder_is_nested() || !comm || ndev <= 0 || ndev > NH_MAX_RANKS)
        return NH_NEXT(ncclCommInitAll)(comm, ndev, devlist);
    NH_AUTO_FREE birth *births = nh_calloc((size_t)ndev, sizeof(birth));
    uint64_t origin = invent_origin();
    for (int rank = 0; rank < ndev; rank++) {
        births[rank] = (birth){.entry = NH_PLAIN_ENTRY(NH_FN_INIT_ALL)};
        enter_init(&births[rank], origin, rank, ndev);
    }
    ncclResult_t result = NH_NEXT(ncclCommInitAll)(comm, ndev, devlist);
    for (int rank = 0; rank < ndev; rank++)
        leave_init(&births[rank], &comm[rank], result);
    return result;
}

/* `lineage` tells the child from the parent's other children. */
static void add_child(nh_comm *parent, const nh_call *call, nh_comm_facts *facts, uint64_t lineage,
                      const ncclComm_t *handle)
{
    facts->identity = nh_hash(parent->facts->identity, &lineage, sizeof(lineage));
    facts->parent = parent->facts->identity;
    facts->rank = facts->size = -1;
    facts->device = parent->facts->device;
    facts->root_rank = parent->facts->root_rank;
    facts->parent_rank = parent->facts->rank;
    facts->made = *call;
    facts->made.state = NH_CALL_RETURNED;
    nh_comm *child = nh_comms_open(nh_recorder_ring(), facts);
    child->grouped = nh_recorder_defers();
    nh_comms_bind(child, handle);
    parent->expects_child = !*handle;
}

NH_EXPORT ncclResult_t ncclCommSplit(ncclComm_t comm, int color, int key, ncclComm_t *newcomm,
                                     ncclConfig_t *config)
{
    if (nh_recorder_is_nested())
        return NH_NEXT(ncclCommSplit)(comm, color, key, newcomm, config);
    nh_pending entry = NH_PLAIN_ENTRY(NH_FN_SPLIT);
    nh_comm *parent = nh_comms_find(comm);
    nh_recorder_enter(&entry, parent);
    ncclResult_t result = NH_NEXT(ncclCommSplit)(comm, color, key, newcomm, config);
    if (succeeded(result) && parent && color != NCCL_SPLIT_NOCOLOR)
        add_child(parent, &entry.call, &(nh_comm_facts){.color = color, .key = key},
                  entry.call.sequence << 32 | (uint32_t)color, newcomm);
    return nh_recorder_leave(&entry, result);
}

/* The excluded ranks make no call, so it takes no number on the parent. */
ncclResult_t ncclCommShrink(ncclComm_t comm, int *excludeRanksList, int excludeRanksCount,
                            ncclComm_t *newcomm, ncclConfig_t *config, int shrinkFlags)
{
    __typeof__(&ncclCommShrink) next = NH_NEXT(ncclCommShrink);
    if (nh_recorder_is_nested())
        return next(comm, excludeRanksList, excludeRanksCount, newcomm, config, shrinkFlags);
    nh_pending entry = NH_PLAIN_ENTRY(NH_FN_SHRINK);
    nh_comm *parent = nh_comms_find(comm);
    if (parent && parent->facts->rank < 0)
        nh_comms_describe(parent);
    nh_recorder_enter(&entry, NULL);
    ncclResult_t result =
        next(comm, excludeRanksList, excludeRanksCount, newcomm, config, shrinkFlags);
    if (succeeded(result) && parent) {
        uint64_t excluded = 0; /* in any order */
        for (int i = 0; i < excludeRanksCount; i++)
            excluded += nh_hash(NH_HASH_START, &excludeRanksList[i], sizeof(int));
        add_child(parent, &entry.call, &(nh_comm_facts){0}, excluded, newcomm);
    }
    return nh_recorder_leave(&entry, result);
}

/* Not journalled, since programs poll it; but it tells when a nonblocking init or split is over. */
NH_EXPORT ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *asyncError)
{
    ncclResult_t result = NH_NEXT(ncclCommGetAsyncError)(comm, asyncError);
    if (result == ncclSuccess && *asyncError == ncclSuccess && !nh_recorder_is_nested()) {
        nh_comm *known = nh_comms_find(comm);
        if (known)
            nh_comms_idle(known);
    }
    return result;
}

static ncclResult_t tear_down(nh_pending *entry, ncclResult_t (*next)(ncclComm_t),
                              ncclComm_t handle)
{
    if (nh_recorder_is_nested())
        return next(handle);
    nh_comm *comm = nh_comms_find(handle);
    nh_recorder_enter(entry, comm);
    if (!comm || entry->call.function == NH_FN_FINALIZE)
        return nh_recorder_leave(entry, next(handle));
    nh_comm_facts *facts = comm->facts;
    nh_comms_close(comm); /* first: another thread may be handed the same address */
    ncclResult_t result = next(handle);
    if (!nh_recorder_defers() && result == ncclSuccess && entry->call.function == NH_FN_DESTROY &&
        facts->identity == entry->call.comm)
        facts->flags |= NH_COMM_DESTROYED;
    return nh_recorder_leave(entry, result);
}

NH_EXPORT ncclResult_t ncclCommFinalize(ncclComm_t comm)
{
    return tear_down(&(nh_pending)NH_PLAIN_ENTRY(NH_FN_FINALIZE), NH_NEXT(ncclCommFinalize), comm);
}

NH_EXPORT ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    return tear_down(&(nh_pending)NH_PLAIN_ENTRY(NH_FN_DESTROY), NH_NEXT(ncclCommDestroy), comm);
}

NH_EXPORT ncclResult_t ncclCommAbort(ncclComm_t comm)
{
    return tear_down(&(nh_pending)NH_PLAIN_ENTRY(NH_FN_ABORT), NH_NEXT(ncclCommAbort), comm);
}
