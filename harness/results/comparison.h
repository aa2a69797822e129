/* What a comparison of two sets of runs found. */
#ifndef NH_RESULTS_COMPARISON_H
#define NH_RESULTS_COMPARISON_H

#include "results/run.h"

enum { NH_BASELINE, NH_NEW, NH_RUN_SETS };

typedef enum {
    NH_CELL_REGRESSED,
    NH_CELL_MISSING, /* only the baseline has it */
    NH_CELL_INCONCLUSIVE,
    NH_CELL_IMPROVED,
    NH_CELL_UNCHANGED,
    NH_CELL_NEW, /* the baseline lacks it */
    NH_CELL_VERDICTS,
} nh_cell_verdict;

typedef enum {
    NH_METHOD_NONE,
    NH_METHOD_SINGLE, /* one launch on each run set */
    NH_METHOD_PAIRED,
    NH_METHOD_WELCH,
    NH_METHOD_PREDICTION,
    NH_METHOD_RANGE, /* memory: the extremes of both run sets */
    NH_METHODS,
} nh_method;

typedef struct {
    double low;
    double high;
} nh_bounds;

/* A figure that cannot be had is NAN. */
typedef struct {
    nh_series_key key;
    nh_cell_verdict verdict;
    nh_method method;
    bool by_runs; /* a sample is a run's mean, and not a launch */
    size_t counts[NH_RUN_SETS];
    double values[NH_RUN_SETS];
    double ratio;        /* new over baseline */
    nh_bounds corrected; /* holds for all cells at once, at 95%; decides regressed and improved */
    nh_bounds alone;     /* for this cell, at 90%; decides unchanged */
    double median_ratio; /* of the lower medians of all launches */
    double error; /* the standard error of the ratio's logarithm; 0 if the noise is unknown */
    size_t ranks; /* of a sweep's communicator; 0 if unknown */
    size_t nodes; /* only if cells are matched by ranks */
    size_t new_launches;
    size_t outliers;   /* values that were left out */
    bool slow_outlier; /* one of those is a slow one of the new run */
    bool blip;         /* it stands out alone, and does not count */
    bool in_doubt;     /* inconclusive, and a regression is not ruled out */
    nh_text algorithm_change;
} nh_cell;

typedef struct {
    char *key;
    nh_text values[NH_RUN_SETS];
    bool regressed;
} nh_change;

/* A case that does not pass in the new run, or does so for the first time. */
typedef struct {
    const char *name;
    const char *finding; /* "newly failing", "missing", "failing" or "fixed" */
    const char *statuses[NH_RUN_SETS];
    bool regressed;
} nh_case_change;

typedef struct {
    double margin_percent;
    bool margin_given;
} nh_compare_rules;

/* Borrows from the run sets. */
typedef struct {
    const nh_run_set *sets[NH_RUN_SETS];
    bool *used[NH_RUN_SETS]; /* by run */
    nh_compare_rules rules;
    const char *verdict; /* regressed, fail, incomplete, inconclusive, improved or unchanged */
    int exit_code;
    bool looks_slower; /* so the run must not join a baseline, even if it passes */
    bool by_ranks;     /* the files have several rank counts, and cells are matched by that too */
    bool simulated;
    bool meaningful;
    nh_cell *cells; /* in key order */
    size_t cell_count;
    size_t verdict_counts[NH_CELL_VERDICTS];
    nh_change *changes;
    size_t change_count;
    nh_case_change *cases;
    size_t case_count;
    nh_strings problems; /* a comparison with any cannot pass */
    nh_strings warnings;
} nh_comparison;

/* Among three or more variants, at one size. */
typedef struct {
    nh_series_key key;
    const char *variant; /* NULL if none beats all the others */
    double time_us;
    double next_ratio; /* the time of the next fastest over this */
} nh_fastest;

void nh_comparison_free(nh_comparison *comparison);
/* NULL if it has none. Not for a comparison by ranks, whose keys repeat. */
const nh_cell *nh_comparison_cell(const nh_comparison *comparison, const nh_series_key *key);
/* The case's best status in the baseline, or its worst in the new runs; STARTED if absent. */
nh_outcome nh_compared_status(const nh_comparison *comparison, int set, const char *case_name);
const char *nh_cell_verdict_name(nh_cell_verdict verdict);
const char *nh_method_name(nh_method method);

#endif
