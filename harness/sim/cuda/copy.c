/* Copies and fills, which run in a stream. */
#include "base/memory.h"
#include "sim/cuda/sim.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    void *to;
    const void *from; /* NULL for a memset */
    size_t size;
    int value;
} transfer;

static void run_transfer(void *argument)
{
    NH_AUTO_FREE transfer *t = argument;
    if (t->from)
        memmove(t->to, t->from, t->size);
    else
        memset(t->to, t->value, t->size);
}

static nh_sim_mark enqueue_transfer(cudaStream_t stream, transfer t)
{
    transfer *copy = nh_calloc(1, sizeof(t));
    *copy = t;
    return nh_sim_enqueue(stream, run_transfer, copy);
}

static cudaError_t set(const char *function, void *pointer, int value, size_t size,
                       cudaStream_t stream)
{
    NH_SIM_CHECK(nh_sim_enter_stream(function, stream));
    if (size == 0)
        return cudaSuccess;
    void *bytes = nh_sim_translate(pointer, size);
    NH_SIM_REQUIRE(bytes);
    enqueue_transfer(stream, (transfer){.to = bytes, .size = size, .value = value});
    return cudaSuccess;
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count)
{
    return set(__func__, devPtr, value, count, NULL);
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    return set(__func__, devPtr, value, count, stream);
}

/* Managed memory passes for either side. */
static bool fits(enum cudaMemoryType type, bool said_to_be_device)
{
    return type == cudaMemoryTypeManaged || said_to_be_device == (type == cudaMemoryTypeDevice);
}

/* A copy with pageable memory blocks until the stream has done it, as it may on a GPU. One with
 * pinned memory blocks only if it is not `asynchronous`. */
static cudaError_t copy(const char *function, void *to, const void *from, size_t size,
                        enum cudaMemcpyKind kind, cudaStream_t stream, bool asynchronous)
{
    NH_SIM_CHECK(nh_sim_enter_stream(function, stream));
    if (size == 0)
        return cudaSuccess;
    enum cudaMemoryType to_type = nh_sim_memory_type(to, NULL);
    enum cudaMemoryType from_type = nh_sim_memory_type(from, NULL);
    NH_SIM_REQUIRE(
        kind == cudaMemcpyDefault ||
        (fits(to_type, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice) &&
         fits(from_type, kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice)));
    bool to_pageable = to_type == cudaMemoryTypeUnregistered;
    bool from_pageable = from_type == cudaMemoryTypeUnregistered;
    transfer t = {.to = to_pageable ? to : nh_sim_translate(to, size),
                  .from = from_pageable ? from : nh_sim_translate(from, size),
                  .size = size};
    NH_SIM_REQUIRE(t.to && t.from);
    nh_sim_mark done = enqueue_transfer(stream, t);
    bool on_devices = to_type == cudaMemoryTypeDevice && from_type == cudaMemoryTypeDevice;
    if (to_pageable || from_pageable || (!asynchronous && !on_devices))
        nh_sim_wait(done);
    return nh_sim_result(nh_sim_context_error());
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    return copy(__func__, dst, src, count, kind, NULL, false);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return copy(__func__, dst, src, count, kind, stream, true);
}

/* It is ordered with all the work of both devices. */
cudaError_t cudaMemcpyPeer(void *dst, int dstDevice, const void *src, int srcDevice, size_t count)
{
    NH_SIM_CHECK(nh_sim_check_device(dstDevice));
    NH_SIM_CHECK(nh_sim_check_device(srcDevice));
    nh_sim_wait_for_device(dstDevice);
    nh_sim_wait_for_device(srcDevice);
    NH_SIM_CHECK(copy(__func__, dst, src, count, cudaMemcpyDeviceToDevice, NULL, false));
    nh_sim_wait(nh_sim_stream_end(NULL));
    return cudaSuccess;
}

cudaError_t cudaMemcpyPeerAsync(void *dst, int dstDevice, const void *src, int srcDevice,
                                size_t count, cudaStream_t stream)
{
    NH_SIM_CHECK(nh_sim_check_device(dstDevice));
    NH_SIM_CHECK(nh_sim_check_device(srcDevice));
    return copy(__func__, dst, src, count, cudaMemcpyDeviceToDevice, stream, true);
}
