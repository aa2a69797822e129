/* The CUDA runtime's mocks. Device memory is host memory, and all work is done at once. */
#include "mock/define.h"

#include <stdio.h>
#include <string.h>

#define RESULT cudaError_t
#define SUCCEEDED (code == cudaSuccess)

static const char *describe(cudaError_t error)
{
    static _Thread_local char text[32];
    snprintf(text, sizeof(text), "CUDA error %d", (int)error);
    return error == cudaSuccess ? "cudaSuccess" : text;
}

/* A device pointer that the test made up is never touched. */
static void copy(const char *function, void *dst, const void *src, size_t count,
                 enum cudaMemcpyKind kind)
{
    bool to_host = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyHostToHost;
    bool from_host = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyHostToHost;
    bool to_mock = nh_mock_holds(function, dst, count);
    bool from_mock = nh_mock_holds(function, src, count);
    if (kind == cudaMemcpyDefault ? to_mock || from_mock
                                  : (to_host || to_mock) && (from_host || from_mock))
        memmove(dst, src, count);
}

#define COPY                                                                                       \
    if (SUCCEEDED)                                                                                 \
    copy(function, dst, src, count, kind)
#define SET                                                                                        \
    if (SUCCEEDED && nh_mock_holds(function, devPtr, count))                                       \
    memset(devPtr, value, count)

/* NOLINTBEGIN(bugprone-reserved-identifier,performance-no-int-to-ptr): the linker's names, and
 * cmocka's values */
/* clang-format off */
MOCK_TEXT(cudaGetErrorName, cudaError_t, error, describe(error))
MOCK_TEXT(cudaGetErrorString, cudaError_t, error, describe(error))
MOCK_VOID(cudaGetLastError)
MOCK_VOID(cudaPeekAtLastError)
MOCK(cudaDriverGetVersion, (int *driverVersion),
     OUTPUT(driverVersion, CUDART_VERSION), driverVersion)
MOCK(cudaRuntimeGetVersion, (int *runtimeVersion),
     OUTPUT(runtimeVersion, CUDART_VERSION), runtimeVersion)

MOCK(cudaGetDeviceCount, (int *count), OUTPUT(count, 1), count)
MOCK(cudaGetDevice, (int *device), OUTPUT(device, nh_mock_device), device)
MOCK(cudaSetDevice, (int device), if (SUCCEEDED) nh_mock_device = device, device)
MOCK_VOID(cudaDeviceSynchronize)
MOCK_VOID(cudaDeviceReset)

MOCK(cudaMalloc, (void **devPtr, size_t size),
     ALLOCATE(devPtr, size, cudaErrorMemoryAllocation), devPtr, size)
MOCK(cudaMallocAsync, (void **devPtr, size_t size, cudaStream_t hStream),
     USE(hStream); ALLOCATE(devPtr, size, cudaErrorMemoryAllocation), devPtr, size, hStream)
MOCK(cudaMallocHost, (void **ptr, size_t size),
     ALLOCATE(ptr, size, cudaErrorMemoryAllocation), ptr, size)
MOCK(cudaHostAlloc, (void **pHost, size_t size, unsigned flags),
     ALLOCATE(pHost, size, cudaErrorMemoryAllocation), pHost, size, flags)
MOCK(cudaFree, (void *devPtr), RELEASE(devPtr), devPtr)
MOCK(cudaFreeAsync, (void *devPtr, cudaStream_t hStream),
     USE(hStream); RELEASE(devPtr), devPtr, hStream)
MOCK(cudaFreeHost, (void *ptr), RELEASE(ptr), ptr)
MOCK(cudaMemcpy, (void *dst, const void *src, size_t count, enum cudaMemcpyKind kind),
     COPY, dst, src, count, kind)
MOCK(cudaMemcpyAsync,
     (void *dst, const void *src, size_t count, enum cudaMemcpyKind kind, cudaStream_t stream),
     USE(stream); COPY, dst, src, count, kind, stream)
MOCK(cudaMemset, (void *devPtr, int value, size_t count), SET, devPtr, value, count)
MOCK(cudaMemsetAsync, (void *devPtr, int value, size_t count, cudaStream_t stream),
     USE(stream); SET, devPtr, value, count, stream)

MOCK(cudaStreamCreate, (cudaStream_t *pStream), CREATE(pStream), pStream)
MOCK(cudaStreamCreateWithFlags, (cudaStream_t *pStream, unsigned flags),
     CREATE(pStream), pStream, flags)
MOCK(cudaStreamDestroy, (cudaStream_t stream), RELEASE(stream), stream)
MOCK(cudaStreamQuery, (cudaStream_t stream), USE(stream), stream)
MOCK(cudaStreamSynchronize, (cudaStream_t stream), USE(stream), stream)
MOCK(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
     USE(stream); USE(event), stream, event, flags)

MOCK(cudaEventCreate, (cudaEvent_t *event), CREATE(event), event)
MOCK(cudaEventCreateWithFlags, (cudaEvent_t *event, unsigned flags), CREATE(event), event, flags)
MOCK(cudaEventDestroy, (cudaEvent_t event), RELEASE(event), event)
MOCK(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream),
     USE(event); USE(stream), event, stream)
MOCK(cudaEventQuery, (cudaEvent_t event), USE(event), event)
MOCK(cudaEventSynchronize, (cudaEvent_t event), USE(event), event)
MOCK(cudaEventElapsedTime, (float *ms, cudaEvent_t start, cudaEvent_t end),
     USE(start); USE(end); OUTPUT(ms, 1), ms, start, end)

MOCK_SOME(cudaLaunchKernel, (const void *func, dim3 gridDim, dim3 blockDim, void **args,
     size_t sharedMem, cudaStream_t stream), (func, gridDim, blockDim, args, sharedMem, stream),
     USE(stream), func, args, sharedMem, stream)
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier,performance-no-int-to-ptr) */
