/* Recorded runs: those of the probes that this project replaces. They have no cases table, so
 * what they must hold follows from their manifest and from the probes' fixed lists. */
#ifndef NH_FORMATS_LEGACY_RUN_H
#define NH_FORMATS_LEGACY_RUN_H

#include "table/case_rows.h"
#include "table/row_index.h"
#include "table/run_plan.h"

/* Whether such a run has this summary as an input. */
bool nh_legacy_reads(const nh_table *table);
/* Adds the cases that the run must hold. */
void nh_legacy_plan(const nh_run_plan *plan, const nh_row_index *row_index,
                    nh_case_rows_list *list);
/* The case that a row without a `case` column belongs to. */
void nh_legacy_case_name(const nh_row *row, nh_text *name);
/* Records the sizes, modes, cycles and kernels that no rank has a row for. Returns false, with
 * the cause, if the kernel counts are wrong. */
bool nh_legacy_check(const nh_run_plan *plan, int rank_count, nh_case_rows *case_rows,
                     nh_text *failure);

#endif
