#include "unit.h"

#include "sim/cuda/sim.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <unistd.h>

static sem_t gate;

static void wait_at_gate(void *argument __attribute__((unused)))
{
    sem_wait(&gate);
}

static cudaStream_t make_stream(unsigned flags)
{
    cudaStream_t stream;
    assert_int_equal(cudaStreamCreateWithFlags(&stream, flags), cudaSuccess);
    return stream;
}

static int first_byte(const void *device, cudaStream_t stream)
{
    unsigned char byte = 0;
    assert_int_equal(cudaMemcpyAsync(&byte, device, 1, cudaMemcpyDeviceToHost, stream),
                     cudaSuccess);
    return byte;
}

TEST(device_memory_is_garbage_finite_and_out_of_the_hosts_reach)
{
    void *device;
    size_t before;
    size_t after;
    size_t total;
    cudaMemGetInfo(&before, &total);
    assert_int_equal(cudaMalloc(&device, 100), cudaSuccess);
    cudaMemGetInfo(&after, &total);
    assert_int_equal(before - after, 2 << 20);
    assert_int_not_equal(first_byte(device, NULL), 0);

    int fds[2];
    assert_int_equal(pipe(fds), 0);
    assert_int_equal(write(fds[1], device, 1), -1);
    assert_int_equal(cudaMemset(device, 0, 101), cudaErrorInvalidValue);
    assert_int_equal(cudaFree(device), cudaSuccess);
    assert_int_equal(cudaFree(device), cudaErrorInvalidValue);
    assert_int_equal(cudaMalloc(&device, total), cudaErrorMemoryAllocation);
}

TEST(memset_is_asynchronous_and_ordered_only_with_blocking_streams)
{
    void *device;
    cudaStream_t free_running = make_stream(cudaStreamNonBlocking);
    cudaStream_t blocking = make_stream(cudaStreamDefault);
    cudaMalloc(&device, 1);
    nh_sim_enqueue(NULL, wait_at_gate, NULL);
    assert_int_equal(cudaMemset(device, 7, 1), cudaSuccess);
    assert_int_not_equal(first_byte(device, free_running), 7);
    sem_post(&gate);
    assert_int_equal(first_byte(device, blocking), 7);
}

TEST(events_wait_for_their_stream)
{
    cudaStream_t first = make_stream(cudaStreamNonBlocking);
    cudaStream_t second = make_stream(cudaStreamNonBlocking);
    cudaEvent_t start;
    cudaEvent_t end;
    float ms = -1;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    assert_int_equal(cudaEventElapsedTime(&ms, start, end), cudaErrorInvalidResourceHandle);
    cudaEventRecord(start, first);
    nh_sim_enqueue(first, wait_at_gate, NULL);
    cudaEventRecord(end, first);
    cudaStreamWaitEvent(second, end, 0);
    assert_int_equal(cudaEventQuery(end), cudaErrorNotReady);
    assert_int_equal(cudaStreamQuery(second), cudaErrorNotReady);
    assert_int_equal(cudaEventElapsedTime(&ms, start, end), cudaErrorNotReady);
    sem_post(&gate);
    assert_int_equal(cudaStreamSynchronize(second), cudaSuccess);
    assert_int_equal(cudaEventElapsedTime(&ms, start, end), cudaSuccess);
    assert_true(ms > 0);
    cudaEventDestroy(start);
    cudaEventDestroy(end);
    cudaStreamDestroy(first);
    assert_int_equal(cudaStreamQuery(first), cudaErrorInvalidResourceHandle);
}

TEST(an_unknown_kernel_is_an_error)
{
    dim3 one = {1, 1, 1};
    assert_int_equal(cudaLaunchKernel(&gate, one, one, NULL, 0, NULL),
                     cudaErrorInvalidDeviceFunction);
}

TEST(every_function_that_a_fault_can_name_exists)
{
    for (const char *const *name = nh_fault_functions; *name; name++)
        if (!dlsym(RTLD_DEFAULT, *name) &&
            strcmp(*name, "cudaGetDeviceProperties") != 0) /* renamed in CUDA 12 */
            fail_msg("%s is not simulated", *name);
}

TEST(each_device_has_its_own_default_stream)
{
    void *first;
    void *second;
    cudaMalloc(&first, 1);
    nh_sim_enqueue(NULL, wait_at_gate, NULL);
    cudaSetDevice(1);
    cudaMalloc(&second, 1);
    cudaMemset(second, 7, 1);
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
    assert_int_equal(first_byte(second, cudaStreamPerThread), 7);
    cudaSetDevice(0);
    assert_int_equal(cudaStreamQuery(cudaStreamLegacy), cudaErrorNotReady);
    sem_post(&gate);
    assert_int_equal(cudaMemcpyPeer(first, 0, second, 1, 1), cudaSuccess);
    assert_int_equal(first_byte(first, NULL), 7);
}

static enum cudaMemoryType type_of(const void *pointer)
{
    struct cudaPointerAttributes attributes;
    assert_int_equal(cudaPointerGetAttributes(&attributes, pointer), cudaSuccess);
    return attributes.type;
}

TEST(a_copy_to_pinned_memory_is_asynchronous)
{
    char *managed;
    char pinned[2] = {0};
    cudaStream_t stream = make_stream(cudaStreamNonBlocking);
    assert_int_equal(cudaMallocManaged((void **)&managed, 1, cudaMemAttachGlobal), cudaSuccess);
    assert_int_equal(cudaHostRegister(pinned, 1, 0), cudaSuccess);
    assert_int_equal(type_of(managed), cudaMemoryTypeManaged);
    assert_int_equal(type_of(pinned), cudaMemoryTypeHost);
    assert_int_equal(type_of(pinned + 1), cudaMemoryTypeUnregistered);
    *managed = 5;
    assert_int_equal(cudaLaunchHostFunc(stream, wait_at_gate, NULL), cudaSuccess);
    assert_int_equal(cudaMemcpyAsync(pinned, managed, 1, cudaMemcpyDeviceToHost, stream),
                     cudaSuccess);
    assert_int_equal(pinned[0], 0);
    sem_post(&gate);
    assert_int_equal(cudaFree(pinned), cudaErrorInvalidValue);
    assert_int_equal(cudaHostUnregister(pinned), cudaSuccess);
    assert_int_equal(pinned[0], 5);
    assert_int_equal(cudaFree(managed), cudaSuccess);
}

TEST(memory_of_a_stream_is_freed_in_its_turn)
{
    void *device;
    cudaStream_t stream = make_stream(cudaStreamNonBlocking);
    assert_int_equal(cudaMallocAsync(&device, 1, stream), cudaSuccess);
    nh_sim_enqueue(stream, wait_at_gate, NULL);
    assert_int_equal(cudaFreeAsync(device, stream), cudaSuccess);
    assert_int_equal(type_of(device), cudaMemoryTypeDevice);
    sem_post(&gate);
    cudaStreamSynchronize(stream);
    assert_int_equal(type_of(device), cudaMemoryTypeUnregistered);
}

RUN_TESTS(T(each_device_has_its_own_default_stream), T(a_copy_to_pinned_memory_is_asynchronous),
          T(memory_of_a_stream_is_freed_in_its_turn),
          T(device_memory_is_garbage_finite_and_out_of_the_hosts_reach),
          T(memset_is_asynchronous_and_ordered_only_with_blocking_streams),
          T(events_wait_for_their_stream), T(an_unknown_kernel_is_an_error),
          T(every_function_that_a_fault_can_name_exists))
