/* Between nh_tests_read and the readers of its two forms. */
#ifndef NH_FORMATS_NCCL_TESTS_FORMS_H
#define NH_FORMATS_NCCL_TESTS_FORMS_H

#include "base/input.h"
#include "formats/nccl_tests.h"

#include <stdio.h>

/* Copies text into a char array, as much as fits. */
#define NH_TESTS_COPY(field, text, length)                                                         \
    snprintf(field, sizeof(field), "%.*s",                                                         \
             (int)((length) < sizeof(field) ? (length) : sizeof(field) - 1), text)

/* What a file tells of its timing mode, in whatever order. */
typedef struct {
    bool known;
    bool graph;
    bool cpu_time;
    int64_t blocking; /* -z; -1 for one that is not 0 */
} nh_tests_mode;

bool nh_tests_read_json(nh_input *input, const nh_tests_watcher *watcher, nh_tests_file *file,
                        nh_error *error);
bool nh_tests_read_text(nh_input *input, const nh_tests_watcher *watcher, nh_tests_file *file,
                        nh_error *error);

/* From the program's path. */
void nh_tests_set_program(nh_tests_table *table, const char *path);
void nh_tests_set_nccl_version(nh_tests_table *table, int64_t code);
/* The first reason given stands. */
void nh_tests_explain(nh_text *reason, const char *format, ...) NH_PRINTF(2, 3);
/* Works out what follows from the whole table. */
void nh_tests_finish_table(nh_tests_table *table, nh_tests_mode mode);

#endif
