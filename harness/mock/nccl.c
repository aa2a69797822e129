/* NCCL's mocks. Collectives move no data. */
#include "mock/define.h"

#include <stdatomic.h>
#include <string.h>

#define RESULT ncclResult_t
#define SUCCEEDED (code == ncclSuccess || code == ncclInProgress)

static ncclComm_t new_comm(int rank, int rank_count, int device)
{
    return nh_mock_create(NH_MOCK_COMM, 1, (nh_mock_place){rank, rank_count, device});
}

static void new_id(ncclUniqueId *id)
{
    static atomic_ulong issued;
    unsigned long serial = ++issued;
    memset(id, 0, sizeof(*id));
    memcpy(id, &serial, sizeof(serial));
}

static const char *describe(ncclResult_t result)
{
    static const char *const names[] = {
        "ncclSuccess",         "ncclUnhandledCudaError", "ncclSystemError", "ncclInternalError",
        "ncclInvalidArgument", "ncclInvalidUsage",       "ncclRemoteError", "ncclInProgress"};
    return (size_t)result < sizeof(names) / sizeof(names[0]) ? names[result] : "unknown result";
}

/* As in NCCL, a failed init leaves a null communicator. */
#define INIT(comm, rank, rank_count, device)                                                       \
    *(comm) = NULL;                                                                                \
    OUTPUT(comm, new_comm(rank, rank_count, device))
#define ENQUEUE (USE(comm), USE(stream))

/* NOLINTBEGIN(bugprone-reserved-identifier,performance-no-int-to-ptr,misc-misplaced-const): the
 * linker's names, and cmocka's values */
/* clang-format off */
MOCK_TEXT(ncclGetErrorString, ncclResult_t, result, describe(result))
MOCK_TEXT(ncclGetLastError, ncclComm_t, comm, "")
MOCK(ncclGetVersion, (int *version), OUTPUT(version, NCCL_VERSION_CODE), version)
MOCK(ncclGetUniqueId, (ncclUniqueId *uniqueId), if (SUCCEEDED) new_id(uniqueId), uniqueId)

MOCK_SOME(ncclCommInitRank, (ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank),
     (comm, nranks, commId, rank), INIT(comm, rank, nranks, nh_mock_device), comm, nranks, rank)
MOCK_SOME(ncclCommInitRankConfig,
     (ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank, ncclConfig_t *config),
     (comm, nranks, commId, rank, config), INIT(comm, rank, nranks, nh_mock_device),
     comm, nranks, rank, config)
MOCK(ncclCommInitAll, (ncclComm_t *comm, int ndev, const int *devlist),
     for (int i = 0; i < ndev; i++) { INIT(&comm[i], i, ndev, devlist ? devlist[i] : i); },
     comm, ndev, devlist)
/* The other ranks' colours are unknown, so the new communicator is placed as its parent. */
MOCK(ncclCommSplit,
     (ncclComm_t comm, int color, int key, ncclComm_t *newcomm, ncclConfig_t *config),
     nh_mock_place parent = USE(comm); *newcomm = NULL;
     if (color != NCCL_SPLIT_NOCOLOR) {
         INIT(newcomm, parent.rank, parent.rank_count, parent.device);
     },
     comm, color, key, newcomm, config)
MOCK(ncclCommFinalize, (ncclComm_t comm), USE(comm), comm)
MOCK(ncclCommDestroy, (ncclComm_t comm), RELEASE(comm), comm)
MOCK(ncclCommAbort, (ncclComm_t comm), RELEASE(comm), comm)

MOCK(ncclCommGetAsyncError, (ncclComm_t comm, ncclResult_t *asyncError),
     USE(comm); OUTPUT(asyncError, ncclSuccess), comm, asyncError)
MOCK(ncclCommCount, (ncclComm_t comm, int *count),
     int usual = USE(comm).rank_count; OUTPUT(count, usual), comm, count)
MOCK(ncclCommUserRank, (ncclComm_t comm, int *rank),
     int usual = USE(comm).rank; OUTPUT(rank, usual), comm, rank)
MOCK(ncclCommCuDevice, (ncclComm_t comm, int *device),
     int usual = USE(comm).device; OUTPUT(device, usual), comm, device)

MOCK(ncclRedOpCreatePreMulSum, (ncclRedOp_t *op, void *scalar, ncclDataType_t datatype,
     ncclScalarResidence_t residence, ncclComm_t comm),
     USE(comm); OUTPUT(op, ncclNumOps), op, scalar, datatype, residence, comm)
MOCK(ncclRedOpDestroy, (ncclRedOp_t op, ncclComm_t comm), USE(comm), op, comm)

MOCK_VOID(ncclGroupStart)
MOCK_VOID(ncclGroupEnd)
MOCK(ncclAllReduce, (const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype,
     ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream),
     ENQUEUE, sendbuff, recvbuff, count, datatype, op, comm, stream)
MOCK(ncclReduce, (const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype,
     ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream),
     ENQUEUE, sendbuff, recvbuff, count, datatype, op, root, comm, stream)
MOCK(ncclBroadcast, (const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype,
     int root, ncclComm_t comm, cudaStream_t stream),
     ENQUEUE, sendbuff, recvbuff, count, datatype, root, comm, stream)
MOCK(ncclBcast, (void *buff, size_t count, ncclDataType_t datatype, int root, ncclComm_t comm,
     cudaStream_t stream),
     ENQUEUE, buff, count, datatype, root, comm, stream)
MOCK(ncclReduceScatter, (const void *sendbuff, void *recvbuff, size_t recvcount,
     ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream),
     ENQUEUE, sendbuff, recvbuff, recvcount, datatype, op, comm, stream)
MOCK(ncclAllGather, (const void *sendbuff, void *recvbuff, size_t sendcount,
     ncclDataType_t datatype, ncclComm_t comm, cudaStream_t stream),
     ENQUEUE, sendbuff, recvbuff, sendcount, datatype, comm, stream)
MOCK(ncclSend, (const void *sendbuff, size_t count, ncclDataType_t datatype, int peer,
     ncclComm_t comm, cudaStream_t stream),
     ENQUEUE, sendbuff, count, datatype, peer, comm, stream)
MOCK(ncclRecv, (void *recvbuff, size_t count, ncclDataType_t datatype, int peer, ncclComm_t comm,
     cudaStream_t stream),
     ENQUEUE, recvbuff, count, datatype, peer, comm, stream)

#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 19, 0)
MOCK(ncclMemAlloc, (void **ptr, size_t size),
     ALLOCATE(ptr, size, ncclUnhandledCudaError), ptr, size)
MOCK(ncclMemFree, (void *ptr), RELEASE(ptr), ptr)
MOCK(ncclCommRegister, (ncclComm_t comm, void *buff, size_t size, void **handle),
     USE(comm); CREATE(handle), comm, buff, size, handle)
MOCK(ncclCommDeregister, (ncclComm_t comm, void *handle),
     USE(comm); RELEASE(handle), comm, handle)
#endif

#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 27, 0)
static int rank_after_shrink(int rank, const int *excluded, int count)
{
    int below = 0;
    for (int i = 0; i < count; i++)
        below += excluded[i] < rank;
    return rank - below;
}

MOCK(ncclCommShrink, (ncclComm_t comm, int *excludeRanksList, int excludeRanksCount,
     ncclComm_t *newcomm, ncclConfig_t *config, int shrinkFlags),
     nh_mock_place parent = USE(comm);
     INIT(newcomm, rank_after_shrink(parent.rank, excludeRanksList, excludeRanksCount),
          parent.rank_count - excludeRanksCount, parent.device),
     comm, excludeRanksList, excludeRanksCount, newcomm, config, shrinkFlags)
MOCK(ncclCommWindowRegister,
     (ncclComm_t comm, void *buff, size_t size, ncclWindow_t *win, int winFlags),
     USE(comm); CREATE(win), comm, buff, size, win, winFlags)
MOCK(ncclCommWindowDeregister, (ncclComm_t comm, ncclWindow_t win),
     USE(comm); RELEASE(win), comm, win)
#endif

#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 28, 0)
MOCK(ncclAlltoAll, (const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype,
     ncclComm_t comm, cudaStream_t stream),
     ENQUEUE, sendbuff, recvbuff, count, datatype, comm, stream)
MOCK(ncclGather, (const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype,
     int root, ncclComm_t comm, cudaStream_t stream),
     ENQUEUE, sendbuff, recvbuff, count, datatype, root, comm, stream)
MOCK(ncclScatter, (const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype,
     int root, ncclComm_t comm, cudaStream_t stream),
     ENQUEUE, sendbuff, recvbuff, count, datatype, root, comm, stream)
#endif
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier,performance-no-int-to-ptr,misc-misplaced-const) */
