/* An NCCL that does nothing, so that what is left to measure is the journal. */
#include <stdlib.h>

/* Without NCCL's header, since the arguments are ignored. */
#define NOTHING(name)                                                                              \
    int name(void)                                                                                 \
    {                                                                                              \
        return 0;                                                                                  \
    }
NOTHING(ncclGetUniqueId)
NOTHING(ncclGetErrorString)
NOTHING(ncclAllReduce)
NOTHING(ncclSend)
NOTHING(ncclRecv)
NOTHING(ncclGroupStart)
NOTHING(ncclGroupEnd)

int ncclCommInitRank(void **comm)
{
    *comm = malloc(1);
    return 0;
}

int ncclCommCuDevice(void *comm, int *device)
{
    *device = comm == NULL;
    return 0;
}
