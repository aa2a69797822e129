#ifndef NH_BASE_EXIT_CODE_H
#define NH_BASE_EXIT_CODE_H

typedef enum {
    NH_EXIT_PASS = 0,
    NH_EXIT_FAILED = 1,
    NH_EXIT_USAGE = 2,
    NH_EXIT_SETUP = 3,
    NH_EXIT_HANG = 4, /* also a crash or an interruption */
    NH_EXIT_REGRESSION = 5,
    NH_EXIT_SKIPPED = 77,
} nh_exit_code;

#endif
