/* Tests that the mocks must fail. The argument names the one to run. */
#include "../unit/unit.h"

#include <nccl_harness/mock.h>

TEST(unused_return)
{
    nh_will_return(ncclGroupEnd, ncclInternalError);
}

TEST(unused_always)
{
    nh_will_return_count(ncclGroupStart, ncclInternalError, NH_MOCK_ALWAYS);
}

TEST(unused_output)
{
    nh_will_output(cudaGetDeviceCount, 8);
}

TEST(wrong_argument)
{
    nh_expect_value(cudaSetDevice, device, 1);
    cudaSetDevice(2);
}

TEST(misspelt_parameter)
{
    nh_expect_value(cudaSetDevice, gpu, 1);
    cudaSetDevice(1);
}

TEST(missing_call)
{
    nh_expect_call(ncclCommAbort);
}

TEST(wrong_order)
{
    nh_expect_call(ncclCommAbort);
    nh_expect_call(cudaFree);
    cudaFree(NULL);
    ncclCommAbort(NULL);
}

TEST(use_after_abort)
{
    ncclComm_t comm;
    ncclCommInitAll(&comm, 1, NULL);
    ncclCommAbort(comm);
    ncclCommDestroy(comm);
}

TEST(overrun)
{
    void *device;
    cudaMalloc(&device, 8);
    cudaMemset(device, 0, 9);
}

TEST(no_such_mock)
{
    assert_int_equal(nh_mock_calls(ncclAllreduce), 0);
}

TEST(nothing_to_pass_to)
{
    nh_mock_pass_through();
    ncclGroupStart();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        nh_mock_test(unused_return),  nh_mock_test(unused_always),      nh_mock_test(unused_output),
        nh_mock_test(wrong_argument), nh_mock_test(misspelt_parameter), nh_mock_test(missing_call),
        nh_mock_test(wrong_order),    nh_mock_test(use_after_abort),    nh_mock_test(overrun),
        nh_mock_test(no_such_mock),   nh_mock_test(nothing_to_pass_to),
    };
    cmocka_set_test_filter(argv[argc - 1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
