/* Streams nccl-tests' JSON through yajl, within limits, and says where each known value stands. */
#ifndef NH_FORMATS_NCCL_TESTS_WALK_H
#define NH_FORMATS_NCCL_TESTS_WALK_H

#include "base/input.h"

typedef enum {
    NH_AT_UNKNOWN, /* never reported, nor is anything inside it: `env` may hold secrets */
    NH_AT_TOP,
    NH_AT_ARGS,
    NH_AT_CONFIG,
    NH_AT_DEVICES,
    NH_AT_DEVICE,
    NH_AT_RESULTS,
    NH_AT_ROW,
    NH_AT_FIGURES,
    NH_AT_PER_ITERATION,
    NH_AT_TIMES,
    NH_AT_PROCESSES,
    NH_AT_PROCESS,
    NH_AT_BOUNDS,
    NH_AT_BANDWIDTH,
    NH_AT_ERRORS,
} nh_tests_place;

typedef struct {
    double *us;
    size_t count;
    size_t room;
} nh_tests_times;

/* Returns NULL, or what is wrong. No text, and "nan", give NAN. */
const char *nh_tests_read_real(const char *text, size_t length, double *value);

/* Each returns NULL, or what is wrong with the value. */
typedef struct {
    const char *(*enter)(void *context, nh_tests_place place, int placement);
    const char *(*leave)(void *context, nh_tests_place place);
    /* Strings, numbers and booleans all come as text, which is not terminated; null as none. `key`
     * is in lower case, and empty in an array. */
    const char *(*value)(void *context, nh_tests_place place, const char *key, const char *text,
                         size_t length);
    /* Where the numbers of NH_AT_TIMES and NH_AT_PROCESS go, which are nearly all of a file. */
    nh_tests_times *(*times)(void *context, nh_tests_place place);
    void *context;
} nh_tests_visitor;

/* Takes any number of documents, the last of which may be cut short. */
bool nh_tests_walk(nh_input *input, const nh_tests_visitor *visitor, nh_error *error);

#endif
