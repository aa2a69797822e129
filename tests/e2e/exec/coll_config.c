/* The eight collectives that NCCL 2.31 added, built against its header or a later one. With the
 * argument "no-gpu" each must refuse a NULL communicator; otherwise they run on one GPU. */
#include <nccl.h>
#include <stdio.h>

#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 31, 0)
int main(int argc, char **argv)
{
    (void)argv;
    ncclComm_t comm = NULL;
    int values[9] = {7};
    int *data = values;
    if (argc == 1 &&
        (ncclCommInitAll(&comm, 1, NULL) || cudaMalloc((void **)&data, sizeof(values)) ||
         cudaMemcpy(data, values, sizeof(values), cudaMemcpyHostToDevice)))
        return 2;
    ncclCollConfig_t config = NCCL_COLLCONFIG_INITIALIZER;
    const ncclResult_t results[] = {
        ncclAllReduceConfig(data, data + 1, 1, ncclInt32, ncclMax, comm, NULL, &config),
        ncclReduceScatterConfig(data, data + 2, 1, ncclInt32, ncclSum, comm, NULL, &config),
        ncclReduceConfig(data, data + 3, 1, ncclInt32, ncclSum, 0, comm, NULL, &config),
        ncclAllGatherConfig(data, data + 4, 1, ncclInt32, comm, NULL, NULL),
        ncclAlltoAllConfig(data, data + 5, 1, ncclInt32, comm, NULL, &config),
        ncclBroadcastConfig(data, data + 6, 1, ncclInt32, 0, comm, NULL, &config),
        ncclGatherConfig(data, data + 7, 1, ncclInt32, 0, comm, NULL, &config),
        ncclScatterConfig(data, data + 8, 1, ncclInt32, 0, comm, NULL, &config)};
    if (comm)
        cudaMemcpy(values, data, sizeof(values), cudaMemcpyDeviceToHost);
    for (int i = 0; i < 8; i++)
        printf("%d:%d ", results[i], values[i + 1]);
    return ncclCommDestroy(comm);
}
#endif
