/* The context's CUDA and NCCL error paths. A call goes to the simulator, unless the test has
 * queued something for its mock. */
#include "unit.h"

#include "run/context/context.h"
#include "run/context/probe.h"

#include <nccl_harness/mock.h>
#include <sys/socket.h>

static nh_job job = {.options.sim = true};
static nh_job_case item = {.name = "s/a"};
static nh_ring ring;
static nh_channel channel;
static nh_channel supervisor;
static nh_case context;
static nh_case *const c = &context;

static int use_simulator(void **state)
{
    nh_mock_setup(state);
    nh_mock_pass_through();
    return 0;
}

static int set_up(void **state)
{
    use_simulator(state);
    int fds[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
    channel = (nh_channel){.fd = fds[0]};
    supervisor = (nh_channel){.fd = fds[1]};
    context = (nh_case){.job = &job,
                        .item = &item,
                        .channel = &channel,
                        .ring = &ring,
                        .assignment = {.rank_count = 1, .nccl_version = 22809}};
    return nh_resources_open(c) != NH_OK;
}

static int tear_down(void **state __attribute__((unused)))
{
    nh_resources_abandon(c);
    nh_context_free(c);
    nh_channel_close(&channel);
    nh_channel_close(&supervisor);
    return 0;
}

static nh_status create_comm(ncclComm_t *comm)
{
    ncclUniqueId id;
    ncclGetUniqueId(&id);
    nh_channel_send(&supervisor, NH_MSG_REPLY, &id, sizeof(id), NULL, 0);
    return nh_comm_create(c, comm);
}

TEST(a_failed_allocation_says_how_much_was_held)
{
    nh_array array;
    assert_int_equal(nh_alloc(c, ncclInt64, 10, &array), NH_OK);
    nh_will_return(cudaMalloc, cudaErrorMemoryAllocation);
    assert_int_equal(nh_alloc(c, ncclInt32, 5, &array), NH_FAILED);
    assert_contains(nh_detail(c), "cudaMalloc of 20 bytes failed while the case held 80");
    assert_int_equal(nh_held_bytes(c), 80);
}

TEST(a_failed_init_owns_nothing)
{
    ncclComm_t comm;
    nh_will_return(ncclCommInitRank, ncclSystemError);
    assert_int_equal(create_comm(&comm), NH_FAILED);
    assert_contains(nh_detail(c),
                    "ncclCommInitRank gave ncclSystemError (2), expected ncclSuccess");
    assert_int_equal(c->comm_count, 0);
}

TEST(in_progress_is_not_success)
{
    ncclComm_t comm;
    c->assignment.nccl_version = 23302;
    nh_will_return(ncclCommInitRank, ncclInProgress);
    assert_int_equal(create_comm(&comm), NH_FAILED);
    assert_contains(nh_detail(c), "NCCL 2.33.2 is newer than this harness knows");
    nh_resources_abandon(c);
    assert_int_equal(nh_mock_live_comms(), 0);
}

TEST(a_wait_ends_on_an_async_error)
{
    ncclComm_t comm;
    assert_int_equal(create_comm(&comm), NH_OK);
    nh_will_return_count(cudaStreamQuery, cudaErrorNotReady, 2);
    nh_will_output(ncclCommGetAsyncError, ncclInProgress);
    nh_will_output(ncclCommGetAsyncError, ncclRemoteError);
    assert_int_equal(nh_wait(c, nh_stream(c)), NH_FAILED);
    assert_contains(nh_detail(c), "ncclRemoteError");
}

TEST(a_wait_ends_on_a_device_error)
{
    nh_will_return(cudaStreamQuery, cudaErrorIllegalAddress);
    assert_int_equal(nh_wait(c, nh_stream(c)), NH_FAILED);
    assert_contains(nh_detail(c), "cudaErrorIllegalAddress");
}

TEST(a_cancelled_wait_blames_nobody_and_aborts_before_freeing)
{
    ncclComm_t comm;
    assert_int_equal(create_comm(&comm), NH_OK);
    nh_channel_send(&supervisor, NH_MSG_CANCEL, NULL, 0, NULL, 0);
    nh_will_return(cudaStreamQuery, cudaErrorNotReady);
    assert_int_equal(nh_wait(c, nh_stream(c)), NH_CANCELLED);
    assert_int_equal(c->verdict, NH_OK);
    nh_expect_call(ncclCommAbort);
    nh_expect_call(cudaFree);
    nh_resources_abandon(c);
    assert_int_equal(nh_mock_calls(ncclCommDestroy), 0);
}

TEST(teardown_codes_are_checked)
{
    ncclComm_t comm;
    assert_int_equal(create_comm(&comm), NH_OK);
    nh_channel_send(&supervisor, NH_MSG_REPLY, NULL, 0, NULL, 0);
    nh_will_return(ncclCommDestroy, ncclInternalError);
    assert_int_equal(nh_resources_close(c), NH_FAILED);
    assert_contains(nh_detail(c), "ncclCommDestroy gave ncclInternalError");
    assert_int_equal(c->comm_count, 0);
    ncclCommAbort(comm); /* the simulator never saw the Destroy */
}

TEST(a_failed_free_is_a_failure)
{
    nh_channel_send(&supervisor, NH_MSG_REPLY, NULL, 0, NULL, 0);
    nh_will_return(cudaFree, cudaErrorUnknown);
    assert_int_equal(nh_resources_close(c), NH_FAILED);
    assert_contains(nh_detail(c), "cudaFree gave cudaErrorUnknown");
}

TEST(kernels_that_do_nothing_fail_the_self_test)
{
    nh_will_return_count(cudaLaunchKernel, cudaSuccess, 3);
    assert_int_equal(nh_data_self_test(c), NH_FAILED);
    assert_contains(nh_detail(c), "verify found 0 of");
}

TEST(wrong_data_is_located)
{
    nh_array array;
    nh_alloc(c, ncclInt64, 5000, &array);
    nh_fill(c, array, nh_input_of(1, 0), nh_stream(c));
    assert_int_equal(nh_verify(c, "it", nh_slice(array, 7, 100),
                               nh_pattern_from(nh_input_of(1, 0), 7), nh_stream(c)),
                     NH_OK);
    nh_fill(c, nh_slice(array, 4321, 2), nh_poison(), nh_stream(c));
    assert_int_equal(nh_verify(c, "it", array, nh_input_of(1, 0), nh_stream(c)), NH_FAILED);
    assert_contains(nh_detail(c), "it: 2 of 5000 int64 elements wrong, first at [4321]: expected ");
    assert_contains(nh_detail(c), "got -1 (poison)");
}

TEST(a_row_that_does_not_fit_fails_the_case)
{
    assert_int_equal(NH_RECORD(c, "contracts", NH_TEXT("name", "n")), NH_FAILED);
    assert_contains(nh_detail(c), "correct is empty");
}

TEST(the_probe_gives_a_remedy)
{
    nh_probe probe;
    nh_probe_run(&job.options, 5, &probe);
    assert_int_equal(probe.exit_code, 0);
    assert_int_equal(probe.device, 1); /* of the four that are visible */
    nh_will_return(cudaGetDeviceCount, cudaErrorInsufficientDriver);
    nh_probe_run(&job.options, 0, &probe);
    assert_int_equal(probe.exit_code, 3);
    assert_contains(probe.error, "upgrade the one or rebuild the other");
    nh_will_output(ncclGetVersion, 21701);
    nh_probe_run(&job.options, 0, &probe);
    assert_contains(probe.error, "is NCCL 2.17.1. Choose 2.18 or later");
    nh_probe_run(&(nh_run_options){0}, 0, &probe);
    assert_contains(probe.error, "without --sim");
}

#define IN_CASE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
RUN_TESTS(IN_CASE(a_failed_allocation_says_how_much_was_held), IN_CASE(a_failed_init_owns_nothing),
          IN_CASE(in_progress_is_not_success), IN_CASE(a_wait_ends_on_an_async_error),
          IN_CASE(a_wait_ends_on_a_device_error),
          IN_CASE(a_cancelled_wait_blames_nobody_and_aborts_before_freeing),
          IN_CASE(teardown_codes_are_checked), IN_CASE(a_failed_free_is_a_failure),
          IN_CASE(kernels_that_do_nothing_fail_the_self_test), IN_CASE(wrong_data_is_located),
          IN_CASE(a_row_that_does_not_fit_fails_the_case),
          cmocka_unit_test_setup(the_probe_gives_a_remedy, use_simulator))
