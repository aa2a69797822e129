/* The verdict and figures of a run: a pure function of its plan and its rows. */
#ifndef NH_REDUCE_SUMMARY_H
#define NH_REDUCE_SUMMARY_H

#include "base/stats.h"
#include "formats/run_directory.h"
#include "results/comparison.h"
#include "results/fault.h"
#include "table/case_rows.h"
#include "table/outcome.h"
#include "table/row_index.h"
#include "table/run_plan.h"

typedef struct {
    char *name;
    nh_outcome status; /* pass, fail, skip, timeout, crash or not-run */
    nh_rank_set culprits;
    nh_text detail;
    nh_text repeat; /* the command that runs a failed case again; empty for a recorded run */
    double duration_s;
} nh_case_result;

/* Borrows from the plan and the row index, and points into itself. */
typedef struct {
    const nh_run_plan *plan;
    const nh_row_index *row_index;
    const nh_table_set *table_set;
    const char *verdict;
    int exit_code;
    const char *backend;
    int rank_count;
    bool meaningful; /* the times are those of real, unshared GPUs, as far as is known */
    nh_case_result *cases;
    nh_case_rows_list case_rows; /* in the same order */
    size_t case_count;
    nh_faults faults;    /* root cause first */
    nh_strings problems; /* flaws in the evidence; a run with any cannot pass */
    nh_strings warnings;
    nh_rows tables[NH_MAX_TABLES]; /* the per-run tables */
    nh_run_set *variants;          /* the run's samples; one run set, unless it is an A/B run */
    size_t variant_count;
    const nh_run_set *baseline; /* of --baseline; it has no runs without that */
    nh_comparison *comparisons;
    size_t comparison_count;
    nh_fastest *fastest;
    size_t fastest_count;
} nh_summary;

/* All but the variants and the comparisons, which nh_summarise adds. */
void nh_reduce(const nh_run_data *run, nh_summary *summary);
/* While the run goes on: the cases alone, and the verdict that holds if the job is killed next. */
void nh_reduce_running(const nh_run_data *run, nh_summary *summary);
bool nh_summary_passed(const nh_summary *summary, const char *case_name);
size_t nh_summary_count(const nh_summary *summary, nh_outcome status);
void nh_summary_free(nh_summary *summary);

#endif
