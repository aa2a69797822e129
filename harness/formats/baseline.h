/* A run set as rows of the `baseline` table, so that a run directory needs nothing outside it. */
#ifndef NH_FORMATS_BASELINE_H
#define NH_FORMATS_BASELINE_H

#include "results/run.h"
#include "table/row.h"

#define NH_BASELINE_FILE "baseline.csv"

bool nh_baseline_write(const nh_run_set *set, const char *directory, nh_error *error);
/* `rows` are in file order. Fails if any is lost or out of place. */
bool nh_baseline_from_rows(const nh_row *rows, size_t count, nh_run_set *set, nh_error *error);

#endif
