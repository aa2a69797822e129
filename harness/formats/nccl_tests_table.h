/* What the readers of nccl-tests' two forms share. */
#ifndef NH_FORMATS_NCCL_TESTS_TABLE_H
#define NH_FORMATS_NCCL_TESTS_TABLE_H

#include "base/input.h"
#include "formats/nccl_tests.h"

#include <stdio.h>

/* Copies text into a char array, as much as fits. */
#define NH_TESTS_COPY(field, text, length)                                                         \
    snprintf(field, sizeof(field), "%.*s",                                                         \
             (int)((length) < sizeof(field) ? (length) : sizeof(field) - 1), text)

typedef struct {
    int64_t size_bytes;
    nh_timed_call call;
    nh_figures figures[NH_PLACEMENTS];
} nh_tests_row;

/* What a file tells of its timing mode, in whatever order. */
typedef struct {
    bool known;
    bool graph;
    bool cpu_time;
    int64_t blocking; /* -z; -1 for one that is not 0 */
} nh_tests_mode;

bool nh_tests_read_json(nh_input *input, const nh_series_watcher *watcher, nh_run *run,
                        nh_error *error);
bool nh_tests_read_text(nh_input *input, const nh_series_watcher *watcher, nh_run *run,
                        nh_error *error);

/* From the program's path. */
void nh_tests_set_program(nh_launch_info *table, const char *path);
void nh_tests_set_nccl_version(nh_launch_info *table, int64_t code);
/* The first reason given stands. */
void nh_tests_explain(nh_text *reason, const char *format, ...) NH_PRINTF(2, 3);
nh_tests_row nh_tests_blank_row(void);
/* Adds one placement of a whole row to the run's last launch. */
nh_series *nh_tests_add_series(nh_run *run, const nh_tests_row *row, int placement);
/* Works out what follows from the whole of the last table. */
void nh_tests_finish_table(nh_run *run, nh_tests_mode mode);
/* Once all is read: names the launches' cases, and gives the run its facts and its samples. */
void nh_tests_finish_run(nh_run *run);

#endif
