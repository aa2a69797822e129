/* Each figure over many runs, and the runs at which figures changed. */
#ifndef NH_COMPARE_TREND_H
#define NH_COMPARE_TREND_H

#include "results/comparison.h"

typedef struct {
    nh_series_key key;
    size_t ranks;
    double *values; /* for each run, the median of its launches; NAN if it has none */
} nh_trend_figure;

typedef struct {
    const nh_trend_figure *figure;
    double before;
    double after;
} nh_trend_step;

typedef struct {
    size_t run;   /* the first at the new level */
    size_t runs;  /* that the new level rests on */
    double ratio; /* the median of its steps' */
    nh_trend_step *steps;
    size_t step_count;
    nh_run_set sides[NH_RUN_SETS]; /* borrowed: that run, and the one before */
    nh_comparison facts;           /* its `changes` tell what else differs between them */
} nh_trend_change;

typedef struct {
    nh_run_set set; /* in order of time if all have one, else of name */
    bool dated;
    bool simulated;
    double margin_percent;
    nh_trend_figure *figures;
    size_t figure_count;
    nh_trend_change *changes; /* in order of run */
    size_t change_count;
} nh_trend;

/* `trend` starts zeroed, and is freed after a failure too. */
bool nh_trend_load(const char *folder, nh_trend *trend, nh_error *error);
void nh_trend_find_changes(nh_trend *trend);
void nh_trend_free(nh_trend *trend);

#endif
