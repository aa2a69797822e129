/* Healthy programs, one for each way to spread ranks over processes and threads. Each checks its
 * data. Usage: models MODEL */
#include "gpu.h"

#include <pthread.h>

#define MOST 8

static gpu gpus[MOST];
static int count;
static ncclUniqueId id;

static void expect_output(const gpu *g, int expected)
{
    int *values;
    OK(cudaSetDevice(g->rank));
    OK(cudaMallocHost((void **)&values, ELEMENTS * sizeof(int)));
    OK(cudaMemcpyAsync(values, g->out, ELEMENTS * sizeof(int), cudaMemcpyDeviceToHost, g->stream));
    OK(cudaStreamSynchronize(g->stream));
    for (int i = 0; i < ELEMENTS; i++)
        EXPECT(values[i], expected);
    OK(cudaFreeHost(values));
}

static void end_group(gpu *first, gpu *end)
{
    ncclResult_t result = ncclGroupEnd();
    OK(result == ncclInProgress ? ncclSuccess : result);
    for (gpu *g = first; result == ncclInProgress && g < end; g++)
        settle(g->comm);
}

/* A sum, a shift round the ring, and a sum over the ranks of one parity. */
static void exercise(gpu *first, gpu *end)
{
    int size = first->size;
    OK(ncclGroupStart());
    for (gpu *g = first; g < end; g++)
        OK(ncclAllReduce(g->in, g->out, ELEMENTS, ncclInt32, ncclSum, g->comm, g->stream));
    end_group(first, end);
    for (gpu *g = first; g < end; g++)
        expect_output(g, size * (size + 1) / 2);

    OK(ncclGroupStart());
    for (gpu *g = first; g < end; g++) {
        OK(ncclSend(g->in, ELEMENTS, ncclInt32, (g->rank + 1) % size, g->comm, g->stream));
        OK(ncclRecv(g->out, ELEMENTS, ncclInt32, (g->rank + size - 1) % size, g->comm, g->stream));
    }
    end_group(first, end);
    for (gpu *g = first; g < end; g++)
        expect_output(g, (g->rank + size - 1) % size + 1);

    ncclComm_t halves[MOST];
    ncclConfig_t blocking = NCCL_CONFIG_INITIALIZER;
    blocking.blocking = 1;
    OK(ncclGroupStart());
    for (gpu *g = first; g < end; g++)
        OK(ncclCommSplit(g->comm, g->rank % 2, -g->rank, &halves[g - first], &blocking));
    end_group(first, end);
    OK(ncclGroupStart());
    for (gpu *g = first; g < end; g++)
        OK(ncclAllReduce(g->in, g->out, ELEMENTS, ncclInt32, ncclMin, halves[g - first],
                         g->stream));
    OK(ncclGroupEnd());
    for (gpu *g = first; g < end; g++)
        expect_output(g, g->rank % 2 + 1);
    OK(ncclGroupStart());
    for (gpu *g = first; g < end; g++)
        OK(ncclCommDestroy(halves[g - first]));
    OK(ncclGroupEnd());

    OK(ncclGroupStart());
    for (gpu *g = first; g < end; g++)
        OK(ncclCommFinalize(g->comm));
    end_group(first, end);
    for (gpu *g = first; g < end; g++) {
        OK(ncclCommDestroy(g->comm));
        printf("rank %d of %d is right\n", g->rank, size);
    }
}

/* On the default streams, which are each device's own. */
static void init_all(void)
{
    ncclComm_t comms[MOST];
    EXPECT(ncclCommInitAll(comms, 2, (int[]){0, 0}), ncclInvalidUsage);
    EXPECT(ncclCommInitAll(comms, 2, (int[]){0, count}), ncclInvalidArgument);
    OK(ncclCommInitAll(comms, count, NULL));
    for (int rank = 0; rank < count; rank++) {
        gpus[rank] = open_gpu(rank, count);
        gpus[rank].comm = comms[rank];
        gpus[rank].stream = NULL;
    }
    exercise(gpus, gpus + count);
}

static void init_in_group(int blocking)
{
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = blocking;
    OK(ncclGroupStart());
    for (int rank = 0; rank < count; rank++) {
        gpus[rank] = open_gpu(rank, count);
        OK(ncclCommInitRankConfig(&gpus[rank].comm, count, id, rank, &config));
    }
    end_group(gpus, gpus + count);
    exercise(gpus, gpus + count);
}

static void *drive(void *argument)
{
    gpu *g = argument;
    *g = open_gpu((int)(g - gpus), count);
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 23, 4)
    OK(ncclCommInitRankScalable(&g->comm, count, g->rank, 1, &id, NULL));
#else
    OK(ncclCommInitRank(&g->comm, count, id, g->rank));
#endif
    exercise(g, g + 1);
    return NULL;
}

static void thread_for_each(void)
{
    pthread_t threads[MOST];
    for (int rank = 0; rank < count; rank++)
        OK(pthread_create(&threads[rank], NULL, drive, &gpus[rank]));
    for (int rank = 0; rank < count; rank++)
        OK(pthread_join(threads[rank], NULL));
}

/* Under a launcher. The id travels through a file in the current folder. */
static void process_for_each(void)
{
    const char *hydra = getenv("PMI_RANK");
    int rank = number_in(getenv(hydra ? "PMI_RANK" : "OMPI_COMM_WORLD_RANK"));
    int size = number_in(getenv(hydra ? "PMI_SIZE" : "OMPI_COMM_WORLD_SIZE"));
    FILE *file;
    while (!(file = rank ? fopen("id", "r") : fopen("id.new", "w")))
        usleep(1000);
    EXPECT(rank ? fread(&id, sizeof(id), 1, file) : fwrite(&id, sizeof(id), 1, file), 1);
    OK(fclose(file));
    if (!rank)
        OK(rename("id.new", "id"));
    gpu g = open_gpu(rank, size);
    OK(ncclCommInitRank(&g.comm, size, id, rank));
    if (!rank)
        OK(unlink("id"));
    exercise(&g, &g + 1);
}

int main(int argc, char **argv)
{
    const char *model = argc > 1 ? argv[1] : "";
    OK(cudaGetDeviceCount(&count));
    count = count < MOST ? count : MOST;
    OK(ncclGetUniqueId(&id));
    if (strcmp(model, "init-all") == 0)
        init_all();
    else if (strcmp(model, "group") == 0 || strcmp(model, "nonblocking") == 0)
        init_in_group(model[0] == 'g');
    else if (strcmp(model, "threads") == 0)
        thread_for_each();
    else if (strcmp(model, "processes") == 0)
        process_for_each();
    else if (strcmp(model, "unsupported-cuda") == 0)
        cudaIpcCloseMemHandle(NULL); /* whose error code it ignores */
    else
        return 2;
    return 0;
}
