/* The lines of a sweep, with nccl-tests' formulas. */
#ifndef NH_FORMATS_SWEEP_LINES_H
#define NH_FORMATS_SWEEP_LINES_H

#include "base/stats.h"
#include "nccl/collectives.h"
#include "table/row_index.h"
#include "table/run_plan.h"

#include <nccl_harness/sweep.h>

typedef struct {
    const nh_run_plan *plan;
    const nh_row_index *row_index;
    const char *case_name;
    const nh_collective *collective;
    nh_sweep_options split; /* only its fields for nh_sweep_group */
    int64_t group_ranks;
    int64_t iterations; /* 0 unless each was timed */
    int64_t skipped_iterations;
} nh_sweep_view;

typedef struct {
    const nh_row *row;
    double time_us; /* over the ranks as -a says */
    double algbw_GBs;
    double busbw_GBs;
    int64_t wrong; /* over all ranks; -1 if unchecked */
} nh_sweep_result;

typedef struct {
    int64_t number;
    nh_sweep_result results[2]; /* out of place, then in place */
} nh_sweep_line;

/* Of each iteration's slowest rank, after those that -K leaves out. */
typedef struct {
    nh_stats stats;
    double p50; /* these three by nearest rank, as in nccl-tests */
    double p95;
    double p99;
} nh_iteration_stats;

/* Returns false for a case that is no sweep, nor a launch of one. The view borrows the name. */
bool nh_sweep_open(const nh_run_plan *plan, const nh_row_index *row_index, const char *case_name,
                   nh_sweep_view *view);
/* A setting from the manifest, by its long option. */
int64_t nh_sweep_setting(const nh_sweep_view *view, const char *name);
/* Returns false unless every rank has all its rows for the line, once each. */
bool nh_sweep_line_at(const nh_sweep_view *view, int64_t number, nh_sweep_line *line);
/* NULL unless every rank has the row, once; `each` has the ranks' times. */
const nh_merged_row *nh_sweep_merged(const nh_sweep_view *view, int64_t line, int placement);
const nh_merged_row *nh_sweep_iteration(const nh_sweep_view *view, int64_t line, int placement,
                                        int64_t iteration);
/* Over all lines and both placements. */
double nh_sweep_mean_busbw(const nh_sweep_view *view);
/* NCCL_TESTS_MIN_BW, or 0. */
double nh_sweep_min_busbw(const nh_sweep_view *view);
/* As in nccl-tests, the mean may fall 10% short of it. */
bool nh_sweep_is_below_min_busbw(const nh_sweep_view *view);
nh_iteration_stats nh_sweep_iteration_stats(const nh_sweep_view *view, int64_t line, int placement);

#endif
