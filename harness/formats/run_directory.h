/* Reads a run directory from disk. */
#ifndef NH_FORMATS_RUN_DIRECTORY_H
#define NH_FORMATS_RUN_DIRECTORY_H

#include "table/row_index.h"
#include "table/run_plan.h"

typedef struct {
    nh_manifest manifest;
    nh_run_plan plan;
    nh_row_index row_index;
    const nh_table_set *tables; /* of the rows; NULL for only the built-in ones */
    nh_table_set stored_tables;
    /* If set, sees each row once it is in the row index. */
    void (*watch)(void *context, const nh_row *row);
    void *watch_context;
} nh_run_data;

/* Fails only if there is nothing to report on; damaged files become problems in the row index.
 * `run` starts zeroed, and is freed after a failure too. */
bool nh_run_data_load(const char *directory, nh_run_data *run, nh_error *error);
void nh_run_data_free(nh_run_data *run);

#endif
