/* Defines mocks. The build finds their names on the lines that start with MOCK. */
#ifndef NH_MOCK_DEFINE_H
#define NH_MOCK_DEFINE_H

#include "mock/state.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): types and lists are passed in */
#define CHECK(name, parameter)                                                                     \
    on_mock = on_mock || nh_mock_made((uintptr_t)(parameter));                                     \
    if (nh_mock_take(#name, #parameter))                                                           \
        check_expected(parameter);
#define CHECK_1(name, a) CHECK(name, a)
#define CHECK_2(name, a, ...) CHECK(name, a) CHECK_1(name, __VA_ARGS__)
#define CHECK_3(name, a, ...) CHECK(name, a) CHECK_2(name, __VA_ARGS__)
#define CHECK_4(name, a, ...) CHECK(name, a) CHECK_3(name, __VA_ARGS__)
#define CHECK_5(name, a, ...) CHECK(name, a) CHECK_4(name, __VA_ARGS__)
#define CHECK_6(name, a, ...) CHECK(name, a) CHECK_5(name, __VA_ARGS__)
#define CHECK_7(name, a, ...) CHECK(name, a) CHECK_6(name, __VA_ARGS__)
#define CHECK_8(name, a, ...) CHECK(name, a) CHECK_7(name, __VA_ARGS__)
#define NINTH(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define CHECK_ALL(name, ...)                                                                       \
    NINTH(__VA_ARGS__, CHECK_8, CHECK_7, CHECK_6, CHECK_5, CHECK_4, CHECK_3, CHECK_2, CHECK_1, )   \
    (name, __VA_ARGS__)

/* `effect` runs unless the call passes through. It sees the queued `code`, and may use OUTPUT.
 * The wrapper is weak, so that a test can have one of its own. cmocka keys its queues by the name
 * of the function that asks, which is why outputs have a function. */
#define WRAPPER(type, name, parameters, arguments, checks, usual, effect)                          \
    extern __typeof__(name) __real_##name __attribute__((weak));                                   \
    static inline uintmax_t output_of_##name(uintmax_t value)                                      \
    {                                                                                              \
        return nh_mock_take(#name, "=output") ? mock_type(uintmax_t) : value;                      \
    }                                                                                              \
    __attribute__((weak)) type __wrap_##name parameters                                            \
    {                                                                                              \
        const char *function __attribute__((unused)) = #name;                                      \
        uintmax_t (*output)(uintmax_t) __attribute__((unused)) = output_of_##name;                 \
        nh_mock_count_call(#name);                                                                 \
        if (nh_mock_take(#name, "=call"))                                                          \
            function_called();                                                                     \
        bool on_mock = false;                                                                      \
        checks;                                                                                    \
        if (!on_mock && nh_mock_passes(#name, __real_##name != NULL) && __real_##name)             \
            return __real_##name arguments;                                                        \
        type code = nh_mock_take(#name, "=return") ? (type)mock_type(uintptr_t) : (usual);         \
        effect;                                                                                    \
        return code;                                                                               \
    }

/* The including file defines RESULT, the type of its codes, and SUCCEEDED, of `code`. */
#define MOCK(name, parameters, effect, ...)                                                        \
    WRAPPER(RESULT, name, parameters, (__VA_ARGS__), CHECK_ALL(name, __VA_ARGS__), 0, effect)
/* For a call with a struct among its arguments: lists the others last. */
#define MOCK_SOME(name, parameters, arguments, effect, ...)                                        \
    WRAPPER(RESULT, name, parameters, arguments, CHECK_ALL(name, __VA_ARGS__), 0, effect)
#define MOCK_VOID(name) WRAPPER(RESULT, name, (void), (), , 0, )
#define MOCK_TEXT(name, type, parameter, usual)                                                    \
    WRAPPER(const char *, name, (type parameter), (parameter), CHECK(name, parameter), usual, )

/* Stores the queued output, or else `usual`, which is not evaluated if there is one. */
#define OUTPUT(pointer, usual)                                                                     \
    if (SUCCEEDED)                                                                                 \
    *(pointer) = (__typeof__(*(pointer)))(uintptr_t)output(                                        \
        nh_mock_has(function, "=output") ? 0 : (uintptr_t)(usual))
#define ALLOCATE(pointer, size_bytes, exhausted)                                                   \
    OUTPUT(pointer, nh_mock_create(NH_MOCK_MEMORY, size_bytes, (nh_mock_place){0}));               \
    if (SUCCEEDED && !*(pointer))                                                                  \
    code = (exhausted)
#define CREATE(pointer) OUTPUT(pointer, nh_mock_create(NH_MOCK_OTHER, 1, (nh_mock_place){0}))
#define USE(handle) nh_mock_use(function, handle)
/* Whatever the code: neither library lets a handle be given back twice. */
#define RELEASE(handle) nh_mock_release(function, handle)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
