/* What NCCL does with no GPU at all. Built twice, on the real library and on the simulator, so that
 * the two are held to the same answers. */
#include "unit.h"

#include <nccl.h>

static ncclResult_t all_reduce_on_null(void)
{
    return ncclAllReduce(NULL, NULL, 1, ncclFloat32, ncclSum, NULL, NULL);
}

TEST(the_version_is_one_that_the_suites_support)
{
    int version = 0;
    assert_int_equal(ncclGetVersion(&version), ncclSuccess);
    print_message("NCCL %d\n", version);
    assert_in_range(version, 21800, 29999);
    assert_int_equal(ncclGetVersion(NULL), ncclInvalidArgument);
}

TEST(an_end_without_a_start_is_refused)
{
    assert_int_equal(ncclGroupEnd(), ncclInvalidUsage);
}

TEST(empty_groups_nest_and_leave_nothing_open)
{
    assert_int_equal(ncclGroupStart(), ncclSuccess);
    assert_int_equal(ncclGroupStart(), ncclSuccess);
    assert_int_equal(ncclGroupEnd(), ncclSuccess);
    assert_int_equal(ncclGroupEnd(), ncclSuccess);
    assert_int_equal(ncclGroupEnd(), ncclInvalidUsage);
}

TEST(a_null_communicator_is_refused)
{
    int number;
    ncclResult_t async;
    assert_int_equal(all_reduce_on_null(), ncclInvalidArgument);
    assert_int_equal(ncclSend(NULL, 1, ncclInt8, 0, NULL, NULL), ncclInvalidArgument);
    assert_int_equal(ncclCommCount(NULL, &number), ncclInvalidArgument);
    assert_int_equal(ncclCommUserRank(NULL, &number), ncclInvalidArgument);
    assert_int_equal(ncclCommGetAsyncError(NULL, &async), ncclInvalidArgument);
    assert_int_equal(ncclGroupEnd(), ncclInvalidUsage);
}

/* The context relies on this to drop a group that a failed case left open. */
TEST(a_failed_call_fails_only_the_outermost_end)
{
    ncclGroupStart();
    ncclGroupStart();
    assert_int_equal(all_reduce_on_null(), ncclInvalidArgument);
    assert_int_equal(ncclGroupEnd(), ncclSuccess);
    assert_int_equal(ncclGroupEnd(), ncclInvalidArgument);
    assert_int_equal(ncclGroupStart(), ncclSuccess);
    assert_int_equal(ncclGroupEnd(), ncclSuccess);
}

TEST(tearing_down_null_succeeds)
{
    assert_int_equal(ncclCommFinalize(NULL), ncclSuccess);
    assert_int_equal(ncclCommDestroy(NULL), ncclSuccess);
    assert_int_equal(ncclCommAbort(NULL), ncclSuccess);
    assert_int_equal(ncclGroupEnd(), ncclInvalidUsage);
}

TEST(ids_are_unique)
{
    ncclUniqueId ids[2] = {0};
    assert_int_equal(ncclGetUniqueId(&ids[0]), ncclSuccess);
    assert_int_equal(ncclGetUniqueId(&ids[1]), ncclSuccess);
    assert_memory_not_equal(&ids[0], &ids[1], sizeof(ncclUniqueId));
    assert_int_equal(ncclGetUniqueId(NULL), ncclInvalidArgument);
}

TEST(the_last_error_says_what_was_wrong)
{
    all_reduce_on_null();
    assert_contains(ncclGetLastError(NULL), "NULL");
    assert_string_equal(ncclGetErrorString(ncclSuccess), "no error");
    assert_contains(ncclGetErrorString(ncclInvalidUsage), "invalid usage");
}

RUN_TESTS(T(the_version_is_one_that_the_suites_support), T(an_end_without_a_start_is_refused),
          T(empty_groups_nest_and_leave_nothing_open), T(a_null_communicator_is_refused),
          T(a_failed_call_fails_only_the_outermost_end), T(tearing_down_null_succeeds),
          T(ids_are_unique), T(the_last_error_says_what_was_wrong))
