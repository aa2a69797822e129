#ifndef NH_TESTS_UNIT_H
#define NH_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline void check_contains(const char *text, const char *part, int line)
{
    if (!text || !strstr(text, part))
        fail_msg("line %d: '%s' lacks '%s'", line, text ? text : "(null)", part);
}

#define assert_contains(text, part) check_contains(text, part, __LINE__)
#define assert_near(actual, expected) assert_true(fabs((actual) - (expected)) < 1e-9)

#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }
#define T cmocka_unit_test

#endif
