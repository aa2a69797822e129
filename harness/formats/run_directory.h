/* Reads a run directory from disk. */
#ifndef NH_FORMATS_RUN_DIRECTORY_H
#define NH_FORMATS_RUN_DIRECTORY_H

#include "results/run.h"
#include "table/row_index.h"
#include "table/run_plan.h"

typedef struct {
    nh_manifest manifest;
    nh_run_plan plan;
    nh_row_index row_index;
    const nh_table_set *tables; /* of the rows; NULL for only the built-in ones */
    nh_table_set stored_tables;
    nh_run_set baseline;     /* of --baseline */
    nh_error baseline_error; /* why it has no runs */
} nh_run_data;

/* Fails only if there is nothing to report on; damaged files become problems in the row index.
 * `run` starts zeroed but for `keeps_entry_times`, and is freed after a failure too. */
bool nh_run_data_load(const char *directory, nh_run_data *run, nh_error *error);
void nh_run_data_free(nh_run_data *run);

bool nh_is_run_directory(const char *path);

#endif
