/* The mock library, with no CUDA or NCCL linked. What must fail a test is in e2e/bad_mocks.c. */
#include "unit.h"

#include <nccl_harness/mock.h>
#include <pthread.h>

static ncclComm_t connect_as(int rank, int rank_count)
{
    ncclUniqueId id;
    ncclComm_t comm;
    assert_int_equal(ncclGetUniqueId(&id), ncclSuccess);
    assert_int_equal(ncclCommInitRank(&comm, rank_count, id, rank), ncclSuccess);
    return comm;
}

static void check_place(ncclComm_t comm, int rank, int rank_count, int device)
{
    int place[3];
    ncclCommUserRank(comm, &place[0]);
    ncclCommCount(comm, &place[1]);
    ncclCommCuDevice(comm, &place[2]);
    assert_memory_equal(place, ((int[]){rank, rank_count, device}), sizeof(place));
}

TEST(communicators_know_their_place)
{
    ncclComm_t all[2];
    ncclComm_t child;
    cudaSetDevice(5);
    ncclComm_t comm = connect_as(2, 4);
    check_place(comm, 2, 4, 5);
    ncclCommInitAll(all, 2, (int[]){6, 7});
    check_place(all[1], 1, 2, 7);
    ncclCommSplit(comm, NCCL_SPLIT_NOCOLOR, 0, &child, NULL);
    assert_null(child);
    assert_int_equal(nh_mock_live_comms(), 3);
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 27, 0)
    ncclCommShrink(comm, (int[]){0, 3}, 2, &child, NULL, 0);
    check_place(child, 1, 2, 5);
    ncclCommAbort(child);
#endif
    ncclCommDestroy(comm);
    assert_int_equal(nh_mock_live_comms(), 2);
}

TEST(only_success_and_in_progress_give_a_communicator)
{
    ncclUniqueId id = {{0}};
    ncclComm_t comm = (ncclComm_t)&id;
    nh_will_return(ncclCommInitRankConfig, ncclSystemError);
    nh_will_return(ncclCommInitRankConfig, ncclInProgress);
    assert_int_equal(ncclCommInitRankConfig(&comm, 2, id, 0, NULL), ncclSystemError);
    assert_null(comm);
    assert_int_equal(ncclCommInitRankConfig(&comm, 2, id, 0, NULL), ncclInProgress);
    assert_non_null(comm);
    assert_int_equal(nh_mock_live_comms(), 1);
}

TEST(queues_run_in_order_and_then_give_way)
{
    ncclComm_t comm = connect_as(0, 1);
    nh_will_output_count(ncclCommGetAsyncError, ncclInProgress, 2);
    nh_will_output(ncclCommGetAsyncError, ncclRemoteError);
    static const ncclResult_t expected[] = {ncclInProgress, ncclInProgress, ncclRemoteError,
                                            ncclSuccess};
    for (int i = 0; i < 4; i++) {
        ncclResult_t async = ncclInternalError;
        assert_int_equal(ncclCommGetAsyncError(comm, &async), ncclSuccess);
        assert_int_equal(async, expected[i]);
    }
    assert_int_equal(nh_mock_calls(ncclCommGetAsyncError), 4);
    nh_will_return(ncclGetLastError, "the link is down");
    assert_string_equal(ncclGetLastError(comm), "the link is down");
    assert_string_equal(ncclGetErrorString(ncclRemoteError), "ncclRemoteError");
    nh_expect_value(ncclCommSplit, color, NCCL_SPLIT_NOCOLOR);
    ncclCommSplit(comm, NCCL_SPLIT_NOCOLOR, 0, &comm, NULL);
}

TEST(device_memory_holds_data)
{
    char *device;
    char back[5] = "";
    assert_int_equal(cudaMalloc((void **)&device, 4), cudaSuccess);
    cudaMemset(device, 'x', 4);
    cudaMemcpy(device + 1, "ab", 2, cudaMemcpyHostToDevice);
    cudaMemcpyAsync(back, device, 4, cudaMemcpyDeviceToHost, NULL);
    assert_string_equal(back, "xabx");
    cudaMemcpy(back, "not on the device", 4, cudaMemcpyDeviceToHost);
    assert_string_equal(back, "xabx");
    assert_int_equal(nh_mock_live_allocations(), 1);
    cudaFree(device);
    cudaFree(NULL);
    assert_int_equal(nh_mock_live_allocations(), 0);
    nh_will_return(cudaMalloc, cudaErrorMemoryAllocation);
    assert_int_equal(cudaMalloc((void **)&device, 4), cudaErrorMemoryAllocation);
    assert_int_equal(nh_mock_live_allocations(), 0);
}

static void *synchronise(void *result)
{
    *(cudaError_t *)result = cudaDeviceSynchronize();
    return NULL;
}

TEST(another_thread_is_counted_and_leaves_the_queue)
{
    pthread_t thread;
    cudaError_t result = cudaErrorUnknown;
    nh_will_return(cudaDeviceSynchronize, cudaErrorLaunchFailure);
    assert_int_equal(pthread_create(&thread, NULL, synchronise, &result), 0);
    pthread_join(thread, NULL);
    assert_int_equal(result, cudaSuccess);
    assert_int_equal(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
    assert_int_equal(nh_mock_calls(cudaDeviceSynchronize), 2);
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name */
cudaError_t __wrap_cudaDeviceReset(void)
{
    return cudaErrorNotPermitted;
}

TEST(a_test_can_replace_a_mock)
{
    assert_int_equal(cudaDeviceReset(), cudaErrorNotPermitted);
}

RUN_TESTS(nh_mock_test(communicators_know_their_place),
          nh_mock_test(only_success_and_in_progress_give_a_communicator),
          nh_mock_test(queues_run_in_order_and_then_give_way),
          nh_mock_test(device_memory_holds_data),
          nh_mock_test(another_thread_is_counted_and_leaves_the_queue),
          nh_mock_test(a_test_can_replace_a_mock))
