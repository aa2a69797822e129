/* Memory that a device can reach. A device pointer is an address that faults; its bytes live
 * elsewhere. Pinned and managed memory are where they seem to be. */
#include "base/memory.h"

#include "base/number.h"
#include "sim/cuda/sim.h"
#include "sim/settings.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define GRANULE (2 * NH_MIB)
#define GARBAGE 0xcd

typedef struct allocation {
    struct allocation *next;
    char *address;
    char *bytes;
    size_t size;
    size_t rounded; /* 0 for the program's own memory, which it has registered */
    int device;
    enum cudaMemoryType type;
} allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static allocation *allocations;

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

enum cudaMemoryType nh_sim_memory_type(const void *pointer, int *device)
{
    pthread_mutex_lock(&lock);
    const allocation *a = allocations;
    while (a && (uintptr_t)pointer - (uintptr_t)a->address >= NH_MAX(a->size, a->rounded))
        a = a->next;
    enum cudaMemoryType type = a ? a->type : cudaMemoryTypeUnregistered;
    if (device)
        *device = a ? a->device : cudaInvalidDeviceId;
    pthread_mutex_unlock(&lock);
    return type;
}

static void enlist(allocation value)
{
    allocation *a = nh_calloc(1, sizeof(*a));
    *a = value;
    pthread_mutex_lock(&lock);
    a->next = allocations;
    allocations = a;
    pthread_mutex_unlock(&lock);
}

static int64_t device_share(const allocation *a)
{
    return a->type == cudaMemoryTypeHost ? 0 : (int64_t)a->rounded;
}

/* The first half of the mapping faults. */
static cudaError_t allocate(const char *function, void **pointer, size_t size,
                            enum cudaMemoryType type)
{
    NH_SIM_CHECK(nh_sim_enter_context(function));
    NH_SIM_REQUIRE(pointer);
    *pointer = NULL;
    if (size == 0)
        return cudaSuccess;
    allocation a = {.size = size,
                    .rounded = (size + GRANULE - 1) / GRANULE * GRANULE,
                    .device = nh_sim_current_device(),
                    .type = type};
    if (size > (size_t)nh_sim_device_bytes() || !nh_sim_reserve(a.device, device_share(&a)))
        return nh_sim_result(cudaErrorMemoryAllocation);
    char *base = mmap(NULL, 2 * a.rounded, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED || mprotect(base + a.rounded, a.rounded, PROT_READ | PROT_WRITE) != 0) {
        if (base != MAP_FAILED)
            munmap(base, 2 * a.rounded);
        nh_sim_reserve(a.device, -device_share(&a));
        return nh_sim_result(cudaErrorMemoryAllocation);
    }
    a.bytes = base + a.rounded;
    a.address = type == cudaMemoryTypeDevice ? base : a.bytes;
    if (size >= GRANULE)
        madvise(a.bytes, a.rounded, MADV_HUGEPAGE);
    memset(a.bytes, GARBAGE, size);
    enlist(a);
    *pointer = a.address;
    return cudaSuccess;
}

/* Returns whether an allocation starts there. */
static bool release(void *pointer)
{
    pthread_mutex_lock(&lock);
    allocation **link = &allocations;
    while (*link && (*link)->address != pointer)
        link = &(*link)->next;
    allocation *a = *link;
    if (a)
        *link = a->next;
    pthread_mutex_unlock(&lock);
    if (!a)
        return false;
    if (a->rounded)
        munmap(a->bytes - a->rounded, 2 * a->rounded);
    nh_sim_reserve(a->device, -device_share(a));
    free(a);
    return true;
}

static cudaError_t wait_and_release(const char *function, void *pointer, bool on_host)
{
    NH_SIM_CHECK(nh_sim_enter_context(function));
    if (!pointer)
        return cudaSuccess;
    int device;
    enum cudaMemoryType type = nh_sim_memory_type(pointer, &device);
    NH_SIM_REQUIRE(type != cudaMemoryTypeUnregistered && on_host == (type == cudaMemoryTypeHost));
    nh_sim_wait_for_device(device);
    NH_SIM_REQUIRE(release(pointer));
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    return allocate(__func__, devPtr, size, cudaMemoryTypeDevice);
}

cudaError_t cudaMallocAsync(void **devPtr, size_t size, cudaStream_t hStream)
{
    NH_SIM_CHECK(nh_sim_enter_stream(__func__, hStream));
    return allocate("cudaMalloc", devPtr, size, cudaMemoryTypeDevice);
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned flags)
{
    (void)flags;
    return allocate(__func__, devPtr, size, cudaMemoryTypeManaged);
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    return allocate(__func__, ptr, size, cudaMemoryTypeHost);
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags)
{
    (void)flags;
    return allocate(__func__, pHost, size, cudaMemoryTypeHost);
}

cudaError_t cudaHostRegister(void *ptr, size_t size, unsigned flags)
{
    (void)flags;
    NH_SIM_CHECK(nh_sim_enter_context(__func__));
    NH_SIM_REQUIRE(ptr && size && nh_sim_memory_type(ptr, NULL) == cudaMemoryTypeUnregistered);
    enlist((allocation){.address = ptr,
                        .bytes = ptr,
                        .size = size,
                        .device = nh_sim_current_device(),
                        .type = cudaMemoryTypeHost});
    return cudaSuccess;
}

cudaError_t cudaFree(void *devPtr)
{
    return wait_and_release(__func__, devPtr, false);
}

static void release_in_turn(void *pointer)
{
    release(pointer);
}

cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream)
{
    NH_SIM_CHECK(nh_sim_enter_stream(__func__, hStream));
    NH_SIM_REQUIRE(!devPtr || nh_sim_memory_type(devPtr, NULL) == cudaMemoryTypeDevice);
    nh_sim_enqueue(hStream, release_in_turn, devPtr);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *ptr)
{
    return wait_and_release(__func__, ptr, true);
}

cudaError_t cudaHostUnregister(void *ptr)
{
    return wait_and_release(__func__, ptr, true);
}

cudaError_t cudaHostGetDevicePointer(void **pDevice, void *pHost, unsigned flags)
{
    NH_SIM_CHECK(nh_sim_enter_context(__func__));
    NH_SIM_REQUIRE(!flags && nh_sim_memory_type(pHost, NULL) == cudaMemoryTypeHost);
    *pDevice = pHost;
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr)
{
    NH_SIM_CHECK(nh_sim_enter_context(__func__));
    int device;
    enum cudaMemoryType type = nh_sim_memory_type(ptr, &device);
    *attributes = (struct cudaPointerAttributes){
        .type = type,
        .device = device,
        .devicePointer = type == cudaMemoryTypeUnregistered ? NULL : (void *)ptr,
        .hostPointer = type == cudaMemoryTypeDevice ? NULL : (void *)ptr};
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    static uint64_t readings;
    NH_SIM_CHECK(nh_sim_enter_context(__func__));
    bool has_neighbour = nh_sim_fault(NH_INJECT_NEIGHBOUR, __func__);
    int64_t taken = nh_sim_taken_bytes(nh_sim_current_device());
    pthread_mutex_lock(&lock);
    if (has_neighbour) {
        readings++;
        taken += (int64_t)(readings * readings * readings % 251) * 4 * GRANULE;
    }
    pthread_mutex_unlock(&lock);
    *free = (size_t)NH_MAX(nh_sim_device_bytes() - taken, 0);
    *total = (size_t)nh_sim_device_bytes();
    return cudaSuccess;
}
