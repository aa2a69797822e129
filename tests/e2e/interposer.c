/* A user's own preload, ahead of the journal: rank 1 never passes its AllReduce on. */
#include <dlfcn.h>
#include <nccl.h>
#include <unistd.h>

ncclResult_t ncclAllReduce(const void *send, void *recv, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream)
{
    int rank = 0;
    while (ncclCommUserRank(comm, &rank) == ncclSuccess && rank == 1)
        sleep(1);
    __typeof__(&ncclAllReduce) next = dlsym(RTLD_NEXT, "ncclAllReduce");
    return next(send, recv, count, type, op, comm, stream);
}
