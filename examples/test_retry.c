/* Drives the error paths of retry.c with the mocks: no GPU, no MPI, and no NVIDIA library. */
#include "retry.h"

#include <nccl_harness/mock.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

static ncclUniqueId share_id(void)
{
    ncclUniqueId id;
    ncclGetUniqueId(&id);
    return id;
}

static ncclResult_t sum(void)
{
    static const retry_job job = {
        .rank = 1, .rank_count = 4, .share_id = share_id, .attempts = 3, .polls = 5};
    float in[8] = {0};
    float out[8];
    ncclResult_t result = sum_with_retry(&job, in, out, 8, NULL);
    assert_int_equal(nh_mock_live_comms(), 0);
    return result;
}

TEST(a_healthy_sum_needs_one_attempt)
{
    nh_expect_value(ncclCommInitRank, rank, 1);
    nh_expect_value(ncclAllReduce, count, 8);
    nh_expect_value(ncclAllReduce, op, ncclSum);
    assert_int_equal(sum(), ncclSuccess);
    assert_int_equal(nh_mock_calls(ncclCommInitRank), 1);
    assert_int_equal(nh_mock_calls(ncclCommAbort), 0);
}

TEST(a_lost_peer_is_aborted_before_the_next_attempt)
{
    nh_will_return(cudaStreamQuery, cudaErrorNotReady);
    nh_will_output(ncclCommGetAsyncError, ncclRemoteError);
    nh_expect_call(ncclCommInitRank);
    nh_expect_call(ncclCommAbort);
    nh_expect_call(ncclCommInitRank);
    nh_expect_call(ncclCommDestroy);
    assert_int_equal(sum(), ncclSuccess);
}

TEST(a_failed_init_is_retried_with_nothing_to_abort)
{
    nh_will_return_count(ncclCommInitRank, ncclSystemError, 2);
    assert_int_equal(sum(), ncclSuccess);
    assert_int_equal(nh_mock_calls(ncclCommAbort), 0);
}

TEST(a_lasting_hang_is_given_up)
{
    nh_will_return_count(cudaStreamQuery, cudaErrorNotReady, NH_MOCK_ALWAYS);
    assert_int_equal(sum(), ncclRemoteError);
    assert_int_equal(nh_mock_calls(ncclCommAbort), 3);
}

TEST(a_bug_is_not_retried)
{
    nh_will_return(ncclAllReduce, ncclInvalidArgument);
    assert_int_equal(sum(), ncclInvalidArgument);
    assert_int_equal(nh_mock_calls(ncclCommInitRank), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        nh_mock_test(a_healthy_sum_needs_one_attempt),
        nh_mock_test(a_lost_peer_is_aborted_before_the_next_attempt),
        nh_mock_test(a_failed_init_is_retried_with_nothing_to_abort),
        nh_mock_test(a_lasting_hang_is_given_up),
        nh_mock_test(a_bug_is_not_retried),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
