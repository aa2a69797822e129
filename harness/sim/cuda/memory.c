/* Device memory. A device pointer is an address that faults; its bytes live elsewhere. */
#include "base/memory.h"

#include "base/number.h"
#include "sim/cuda/sim.h"
#include "sim/settings.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define GRANULE (2 * NH_MIB)
#define CONTEXT_BYTES (512 * NH_MIB)
#define GARBAGE 0xcd

typedef struct allocation {
    struct allocation *next;
    char *address;
    char *bytes;
    size_t size;
    size_t rounded;
    int device;
} allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static allocation *allocations;
static int64_t used[NH_SIM_MAX_GPUS];

int64_t nh_sim_device_bytes(void)
{
    return nh_sim_setting(NH_SIM_ENV_MEMORY, NH_SIM_MOST_MIB) * NH_MIB;
}

bool nh_sim_reserve(int device, int64_t bytes)
{
    pthread_mutex_lock(&lock);
    bool fits = bytes <= nh_sim_device_bytes() - CONTEXT_BYTES - used[device];
    used[device] += fits ? bytes : 0;
    pthread_mutex_unlock(&lock);
    return fits;
}

void *nh_sim_translate(const void *pointer, size_t size)
{
    char *bytes = NULL;
    pthread_mutex_lock(&lock);
    for (const allocation *a = allocations; a && !bytes; a = a->next) {
        size_t offset = (uintptr_t)pointer - (uintptr_t)a->address;
        if (offset <= a->size && size <= a->size - offset)
            bytes = a->bytes + offset;
    }
    pthread_mutex_unlock(&lock);
    return bytes;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    NH_SIM_CHECK(nh_sim_enter_context(__func__));
    *devPtr = NULL;
    if (size == 0)
        return cudaSuccess;
    int device = nh_sim_current_device();
    size_t rounded = (size + GRANULE - 1) / GRANULE * GRANULE;
    if (size > (size_t)nh_sim_device_bytes() || !nh_sim_reserve(device, (int64_t)rounded))
        return nh_sim_result(cudaErrorMemoryAllocation);
    char *address = mmap(NULL, 2 * rounded, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address == MAP_FAILED ||
        mprotect(address + rounded, rounded, PROT_READ | PROT_WRITE) != 0) {
        if (address != MAP_FAILED)
            munmap(address, 2 * rounded);
        nh_sim_reserve(device, -(int64_t)rounded);
        return nh_sim_result(cudaErrorMemoryAllocation);
    }
    if (size >= GRANULE)
        madvise(address + rounded, rounded, MADV_HUGEPAGE);
    memset(address + rounded, GARBAGE, size);

    allocation *a = nh_calloc(1, sizeof(*a));
    pthread_mutex_lock(&lock);
    *a = (allocation){.next = allocations,
                      .address = address,
                      .bytes = address + rounded,
                      .size = size,
                      .rounded = rounded,
                      .device = device};
    allocations = a;
    pthread_mutex_unlock(&lock);
    *devPtr = address;
    return cudaSuccess;
}

cudaError_t cudaFree(void *devPtr)
{
    NH_SIM_CHECK(nh_sim_enter_context(__func__));
    if (!devPtr)
        return cudaSuccess;
    nh_sim_wait_for_device();
    pthread_mutex_lock(&lock);
    allocation **link = &allocations;
    while (*link && (*link)->address != devPtr)
        link = &(*link)->next;
    allocation *a = *link;
    if (a)
        *link = a->next;
    pthread_mutex_unlock(&lock);
    if (!a)
        return nh_sim_result(cudaErrorInvalidValue);
    munmap(a->address, 2 * a->rounded);
    nh_sim_reserve(a->device, -(int64_t)a->rounded);
    free(a);
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    static uint64_t readings;
    NH_SIM_CHECK(nh_sim_enter_context(__func__));
    bool has_neighbour = nh_sim_fault(NH_FAULT_NEIGHBOUR, __func__);
    pthread_mutex_lock(&lock);
    int64_t taken = CONTEXT_BYTES + used[nh_sim_current_device()];
    if (has_neighbour) {
        readings++;
        taken += (int64_t)(readings * readings * readings % 251) * 4 * GRANULE;
    }
    pthread_mutex_unlock(&lock);
    *free = (size_t)NH_MAX(nh_sim_device_bytes() - taken, 0);
    *total = (size_t)nh_sim_device_bytes();
    return cudaSuccess;
}

typedef struct {
    void *to;
    const void *from; /* NULL for a memset */
    size_t size;
    int value;
} transfer;

static void run_transfer(void *argument)
{
    transfer *t = argument;
    if (t->from)
        memmove(t->to, t->from, t->size);
    else
        memset(t->to, t->value, t->size);
    free(t);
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

/* A copy to or from the host blocks until the stream has done it, as it may for pageable memory. */
static cudaError_t copy(const char *function, void *to, const void *from, size_t size,
                        enum cudaMemcpyKind kind, cudaStream_t stream)
{
    NH_SIM_CHECK(nh_sim_enter_stream(function, stream));
    if (size == 0)
        return cudaSuccess;
    bool to_device = nh_sim_translate(to, 0);
    bool from_device = nh_sim_translate(from, 0);
    NH_SIM_REQUIRE(kind == cudaMemcpyDefault || (int)kind == 2 * from_device + to_device);
    transfer t = {.to = to_device ? nh_sim_translate(to, size) : to,
                  .from = from_device ? nh_sim_translate(from, size) : from,
                  .size = size};
    NH_SIM_REQUIRE(t.to && t.from);
    nh_sim_mark done = enqueue_transfer(stream, t);
    if (!to_device || !from_device)
        nh_sim_wait(done);
    return nh_sim_result(nh_sim_context_error());
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    return copy(__func__, dst, src, count, kind, NULL);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return copy(__func__, dst, src, count, kind, stream);
}
