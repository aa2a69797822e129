/* A run set as rows of the `baseline` table, so that a run directory needs nothing outside it. */
#ifndef NH_FORMATS_BASELINE_H
#define NH_FORMATS_BASELINE_H

#include "results/run.h"
#include "table/row.h"

#define NH_BASELINE_FILE "baseline.csv"

void nh_run_set_to_csv(const nh_run_set *set, nh_text *csv);
/* `rows` are in file order. Fails if any is lost or out of place. */
bool nh_run_set_from_rows(const nh_row *const *rows, size_t count, nh_run_set *set,
                          nh_error *error);

#endif
