/* The simulator against what NCCL 2.28 is known to do. One thread drives three nonblocking ranks.
 */
#include "unit.h"

#include "base/clock.h"

#include <nccl.h>

#define RANKS 3
#define EACH_RANK for (int r = 0; r < RANKS; r++)

static ncclComm_t comms[RANKS];
static cudaStream_t streams[RANKS];
static int *buffers[RANKS];

static ncclResult_t settle(int r)
{
    ncclResult_t state = ncclInProgress;
    while (ncclCommGetAsyncError(comms[r], &state) == ncclSuccess && state == ncclInProgress)
        nh_sleep_s(0.001);
    return state;
}

static void start(int device_count)
{
    ncclUniqueId id;
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    assert_int_equal(ncclGetUniqueId(&id), ncclSuccess);
    EACH_RANK
    {
        cudaSetDevice(r % device_count);
        cudaStreamCreateWithFlags(&streams[r], cudaStreamNonBlocking);
        cudaMalloc((void **)&buffers[r], 8 * sizeof(int));
        int values[8] = {r + 1, 10 * (r + 1), -r};
        cudaMemcpy(buffers[r], values, sizeof(values), cudaMemcpyHostToDevice);
        assert_int_equal(ncclCommInitRankConfig(&comms[r], RANKS, id, r, &config), ncclInProgress);
    }
}

static int set_up(void **state __attribute__((unused)))
{
    start(RANKS);
    EACH_RANK assert_int_equal(settle(r), ncclSuccess);
    return 0;
}

static int abort_all(void **state __attribute__((unused)))
{
    EACH_RANK assert_int_equal(ncclCommAbort(comms[r]), ncclSuccess);
    EACH_RANK assert_int_equal(cudaStreamSynchronize(streams[r]), cudaSuccess);
    return 0;
}

static int value_at(int r, int index)
{
    int value = 0;
    assert_int_equal(settle(r), ncclSuccess);
    assert_int_equal(cudaMemcpyAsync(&value, buffers[r] + index, sizeof(int),
                                     cudaMemcpyDeviceToHost, streams[r]),
                     cudaSuccess);
    return value;
}

static ncclResult_t all_reduce(int r, size_t count, ncclRedOp_t op)
{
    return ncclAllReduce(buffers[r], buffers[r] + 4, count, ncclInt32, op, comms[r], streams[r]);
}

TEST(reductions_match_hand_values)
{
    const int expected[][3] = {[ncclSum] = {6, 60, -3},
                               [ncclProd] = {6, 6000, 0},
                               [ncclMax] = {3, 30, 0},
                               [ncclMin] = {1, 10, -2}};
    for (ncclRedOp_t op = ncclSum; op <= ncclMin; op++) {
        EACH_RANK assert_int_equal(all_reduce(r, 3, op), ncclInProgress);
        EACH_RANK for (int i = 0; i < 3; i++) assert_int_equal(value_at(r, 4 + i), expected[op][i]);
    }
    EACH_RANK ncclReduce(buffers[r], r == 1 ? buffers[r] + 7 : NULL, 1, ncclInt32, ncclSum, 1,
                         comms[r], streams[r]);
    EACH_RANK assert_int_equal(value_at(r, 7), r == 1 ? 6 : 0);
}

TEST(a_group_does_not_order_its_operations)
{
    EACH_RANK
    {
        ncclGroupStart();
        ncclReduceScatter(buffers[r], buffers[r] + 3, 1, ncclInt32, ncclSum, comms[r], streams[r]);
        ncclAllGather(buffers[r] + 3, buffers[r] + 4, 1, ncclInt32, comms[r], streams[r]);
        assert_int_equal(ncclGroupEnd(), ncclInProgress);
    }
    assert_int_equal(value_at(1, 3), 60);
    assert_int_not_equal(value_at(1, 5), 60);
}

TEST(a_mismatch_hangs_until_abort)
{
    EACH_RANK all_reduce(r, r == 2 ? 2 : 3, ncclSum);
    EACH_RANK assert_int_equal(settle(r), ncclSuccess);
    nh_sleep_s(0.2);
    EACH_RANK assert_int_equal(cudaStreamQuery(streams[r]), cudaErrorNotReady);
}

TEST(a_first_collective_waits_on_the_host_for_an_absent_peer)
{
    ncclResult_t async;
    all_reduce(0, 3, ncclSum);
    nh_sleep_s(0.2);
    ncclCommGetAsyncError(comms[0], &async);
    assert_int_equal(async, ncclInProgress);
    assert_int_equal(all_reduce(0, 3, ncclSum), ncclInvalidArgument);
}

TEST(a_failed_destroy_leaves_a_group_open)
{
    assert_int_equal(all_reduce(0, 3, ncclNumOps), ncclInvalidArgument);
    assert_int_equal(settle(0), ncclInvalidArgument);
    assert_int_equal(ncclCommDestroy(comms[0]), ncclInvalidArgument);
    assert_int_equal(ncclGroupEnd(), ncclSuccess);
    assert_int_equal(ncclGroupEnd(), ncclInvalidUsage);
}

TEST(two_ranks_on_one_gpu_are_refused)
{
    start(RANKS - 1);
    EACH_RANK assert_int_equal(settle(r), ncclInvalidUsage);
}

TEST(a_stream_of_another_device_is_refused)
{
    assert_int_equal(
        ncclAllReduce(buffers[0], buffers[0], 1, ncclInt32, ncclSum, comms[0], streams[1]),
        ncclUnhandledCudaError);
}

TEST(a_group_refuses_to_mix_blocking_and_nonblocking_inits)
{
    ncclUniqueId id;
    ncclComm_t pair[2];
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    ncclGetUniqueId(&id);
    ncclGroupStart();
    assert_int_equal(ncclCommInitRank(&pair[0], 2, id, 0), ncclSuccess);
    assert_int_equal(ncclCommInitRankConfig(&pair[1], 2, id, 1, &config), ncclInvalidArgument);
    assert_int_equal(ncclGroupEnd(), ncclInvalidArgument);
    assert_null(pair[1]);
    assert_int_equal(ncclCommAbort(pair[0]), ncclSuccess);
}

#define WITH_RANKS(test) cmocka_unit_test_setup_teardown(test, set_up, abort_all)
RUN_TESTS(WITH_RANKS(a_stream_of_another_device_is_refused),
          T(a_group_refuses_to_mix_blocking_and_nonblocking_inits),
          WITH_RANKS(reductions_match_hand_values),
          WITH_RANKS(a_group_does_not_order_its_operations),
          WITH_RANKS(a_mismatch_hangs_until_abort),
          WITH_RANKS(a_first_collective_waits_on_the_host_for_an_absent_peer),
          WITH_RANKS(a_failed_destroy_leaves_a_group_open),
          cmocka_unit_test_teardown(two_ranks_on_one_gpu_are_refused, abort_all))
