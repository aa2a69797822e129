/* cmocka mocks of NCCL and the CUDA runtime, for a program linked with their --wrap flags.
 *
 * A call for which nothing is queued succeeds, and gives plausible handles and values. Whatever is
 * queued and not used fails the test. As in cmocka, a queue belongs to the thread that filled it.
 */
#ifndef NCCL_HARNESS_MOCK_H
#define NCCL_HARNESS_MOCK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cuda_runtime_api.h>
#include <nccl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The macros below expand to names that cmocka 1 needs and cmocka 2 deprecates. The second is
 * how cmocka 2.0.1 spells its switch. */
#ifndef CMOCKA_DISABLE_DEPRECATION_WARNINGS
#define CMOCKA_DISABLE_DEPRECATION_WARNINGS
#endif
#ifndef CMOCKA_DISABLE_DEPRECTATION_WARNINGS
#define CMOCKA_DISABLE_DEPRECTATION_WARNINGS
#endif
#include <cmocka.h>

/* A cmocka set-up function, which every test needs: forgets all calls, handles and queues. */
int nh_mock_setup(void **state);
#define nh_mock_test(test) cmocka_unit_test_setup(test, nh_mock_setup)

/* As a count: for every call from now on, of which there must be one. */
#define NH_MOCK_ALWAYS (-1)

/* The code that the next calls return. Only success and ncclInProgress set the call's outputs. */
#define nh_will_return(function, code) nh_will_return_count(function, code, 1)
#define nh_will_return_count(function, code, count)                                                \
    do {                                                                                           \
        int nh_count_ = nh_mock_queue(#function, "=return", count);                                \
        will_return_count(__wrap_##function, code, nh_count_);                                     \
    } while (0)

/* The value that the next calls store through their output pointer, such as an async error. */
#define nh_will_output(function, value) nh_will_output_count(function, value, 1)
#define nh_will_output_count(function, value, count)                                               \
    do {                                                                                           \
        int nh_count_ = nh_mock_queue(#function, "=output", count);                                \
        will_return_count(output_of_##function, value, nh_count_);                                 \
    } while (0)

/* The next call must have this argument, named as in NVIDIA's header. Not for structs. */
#define nh_expect_value(function, parameter, value)                                                \
    do {                                                                                           \
        nh_mock_queue(#function, #parameter, 1);                                                   \
        expect_value(__wrap_##function, parameter, value);                                         \
    } while (0)

/* The next call of the function must come, and in this order among the expected calls. */
#define nh_expect_call(function)                                                                   \
    do {                                                                                           \
        nh_mock_queue(#function, "=call", 1);                                                      \
        expect_function_call(__wrap_##function);                                                   \
    } while (0)

/* How often the function was called since the set-up, on any thread. */
#define nh_mock_calls(function) nh_mock_calls_of(#function)
/* The mock communicators that are not yet destroyed or aborted. */
size_t nh_mock_live_comms(void);
/* The mock allocations that are not yet freed. */
size_t nh_mock_live_allocations(void);

/* Until the next set-up, a call with no queued code or output goes to the library that the test
 * is linked with, such as the simulator, unless it is given a handle that a mock made. */
void nh_mock_pass_through(void);

/* For the macros: notes `count` items in one of a function's queues, and gives cmocka's count. */
int nh_mock_queue(const char *function, const char *slot, int count);
/* For nh_mock_calls: the same, by the function's name. */
size_t nh_mock_calls_of(const char *function);

#ifdef __cplusplus
}
#endif

#endif
