/* What the programs for `exec` share. They know nothing of the harness. */
#ifndef NH_TESTS_EXEC_GPU_H
#define NH_TESTS_EXEC_GPU_H

#include <cuda_runtime_api.h>
#include <nccl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ELEMENTS 1000
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#define EXPECT(call, expected) expect_code((int)(call), (int)(expected), #call, __LINE__)
#define OK(call) EXPECT(call, 0)

static inline void expect_code(int code, int expected, const char *call, int line)
{
    if (code != expected) {
        fprintf(stderr, "line %d: %s gave %d, not %d (%s)\n", line, call, code, expected,
                ncclGetLastError(NULL));
        exit(9);
    }
}

typedef struct {
    int rank;
    int size;
    ncclComm_t comm;
    cudaStream_t stream;
    int *in; /* every element is the rank plus one */
    int *out;
} gpu;

static inline gpu open_gpu(int rank, int size)
{
    gpu g = {.rank = rank, .size = size};
    int values[ELEMENTS];
    for (int i = 0; i < ELEMENTS; i++)
        values[i] = rank + 1;
    OK(cudaSetDevice(rank));
    OK(cudaStreamCreate(&g.stream));
    OK(cudaMalloc((void **)&g.in, sizeof(values)));
    OK(cudaMalloc((void **)&g.out, sizeof(values)));
    OK(cudaMemcpy(g.in, values, sizeof(values), cudaMemcpyHostToDevice));
    return g;
}

static inline void settle(ncclComm_t comm)
{
    ncclResult_t state;
    do {
        usleep(1000);
        OK(ncclCommGetAsyncError(comm, &state));
    } while (state == ncclInProgress);
    OK(state);
}

static inline int number_in(const char *text)
{
    return text ? (int)strtol(text, NULL, 10) : 0;
}

#endif
