#include "compare/judge_cell.h"

#include "base/memory.h"
#include "base/stats.h"
#include "compare/interval.h"

#include <math.h>
#include <string.h>

#define FALSE_ALARM_RATE 0.05
/* Device memory is handed out in steps of this size. */
#define MEMORY_STEP_MIB 2.0

typedef struct {
    nh_moments launches;
    nh_moments runs;        /* of each run's mean */
    double squares_in_runs; /* of launches about their run's mean */
    double mean_share;      /* of 1 / launches, over the runs */
} set_moments;

static set_moments moments_of(const nh_launch_values *launches)
{
    set_moments all = {0};
    nh_moments run = {0};
    for (size_t i = 0; i < launches->count; i++) {
        nh_moments_add(&all.launches, log(launches->items[i].value));
        nh_moments_add(&run, log(launches->items[i].value));
        if (i + 1 < launches->count && launches->items[i + 1].run == launches->items[i].run)
            continue;
        nh_moments_add(&all.runs, run.mean);
        all.squares_in_runs += run.squares;
        all.mean_share += (1 / (double)run.count - all.mean_share) / (double)all.runs.count;
        run = (nh_moments){0};
    }
    return all;
}

double nh_typical_value(nh_metric metric, const nh_launch_values *launches)
{
    size_t count = launches->count;
    if (!count)
        return NAN;
    if (metric == NH_METRIC_TIME_US)
        return exp(moments_of(launches).launches.mean);
    NH_AUTO_FREE double *values = nh_calloc(count, sizeof(double));
    for (size_t i = 0; i < count; i++)
        values[i] = launches->items[i].value;
    return nh_median(values, count);
}

static bool are_a_pair(const nh_launch_value *a, const nh_launch_value *b)
{
    return a->number == b->number && a->run->origin && b->run->origin &&
           strcmp(a->run->origin, b->run->origin) == 0;
}

static bool estimate_paired(const nh_launch_values *launches, nh_cell *cell, nh_estimate *estimate)
{
    const nh_launch_values *before = &launches[NH_BASELINE];
    const nh_launch_values *after = &launches[NH_NEW];
    nh_moments differences = {0};
    nh_moments baseline = {0};
    for (const nh_launch_value *a = after->items; a < after->items + after->count; a++) {
        for (const nh_launch_value *b = before->items; b < before->items + before->count; b++) {
            if (!are_a_pair(a, b))
                continue;
            nh_moments_add(&differences, log(a->value / b->value));
            nh_moments_add(&baseline, log(b->value));
        }
    }
    /* A launch may lose its partner; but a new run that has none must not go unjudged. */
    if (differences.count < 2 || 2 * differences.count <= after->count)
        return false;
    *estimate = nh_estimate_paired(&differences);
    cell->method = NH_METHOD_PAIRED;
    cell->counts[NH_BASELINE] = cell->counts[NH_NEW] = differences.count;
    cell->values[NH_BASELINE] = exp(baseline.mean);
    return true;
}

/* The mean of a run with fewer launches than the history's is noisier than theirs are. */
static double extra_variance(const set_moments *history, const set_moments *single)
{
    size_t degrees_of_freedom = history->launches.count - history->runs.count;
    if (single->runs.count > 1 || !degrees_of_freedom)
        return 0;
    return history->squares_in_runs / (double)degrees_of_freedom *
           fmax(0, single->mean_share - history->mean_share);
}

static nh_estimate estimate_apart(const nh_launch_values *launches, nh_cell *cell)
{
    set_moments before = moments_of(&launches[NH_BASELINE]);
    set_moments after = moments_of(&launches[NH_NEW]);
    cell->by_runs = before.runs.count + after.runs.count >= NH_RUNS_TO_SAMPLE_RUNS;
    const nh_moments *b = cell->by_runs ? &before.runs : &before.launches;
    const nh_moments *a = cell->by_runs ? &after.runs : &after.launches;
    cell->counts[NH_BASELINE] = b->count;
    cell->counts[NH_NEW] = a->count;
    cell->values[NH_BASELINE] = exp(b->mean);
    if (b->count + a->count == 2) {
        cell->method = NH_METHOD_SINGLE;
        return (nh_estimate){.difference = a->mean - b->mean};
    }
    cell->method = b->count > 1 && a->count > 1 ? NH_METHOD_WELCH : NH_METHOD_PREDICTION;
    return nh_estimate_apart(
        b, a,
        cell->by_runs ? extra_variance(&before, &after) + extra_variance(&after, &before) : 0);
}

static nh_bounds bounds_at(const nh_estimate *estimate, double tail)
{
    double half_width = nh_half_width(estimate, tail);
    return (nh_bounds){exp(estimate->difference - half_width),
                       exp(estimate->difference + half_width)};
}

/* Any one cell can raise the alarm, so that claim is corrected for their number. That nothing
 * changed needs every cell to say so, and takes no correction. */
static void judge_time(const nh_launch_values *launches, nh_compare_rules rules, size_t timed_cells,
                       nh_cell *cell)
{
    nh_estimate estimate;
    if (!estimate_paired(launches, cell, &estimate))
        estimate = estimate_apart(launches, cell);
    cell->ratio = exp(estimate.difference);
    cell->values[NH_NEW] = cell->values[NH_BASELINE] * cell->ratio;
    nh_bounds corrected = bounds_at(&estimate, FALSE_ALARM_RATE / 2 / (double)timed_cells);
    nh_bounds alone = bounds_at(&estimate, FALSE_ALARM_RATE);
    if (cell->method != NH_METHOD_SINGLE) {
        cell->corrected = corrected;
        cell->alone = alone;
    }

    double limit = 1 + rules.margin_percent / 100 + 1e-12; /* for the rounding of exp and log */
    bool decisive = cell->method != NH_METHOD_SINGLE || rules.margin_given;
    if (decisive && corrected.low > limit)
        cell->verdict = NH_CELL_REGRESSED;
    else if (decisive && corrected.high < 1 / limit)
        cell->verdict = NH_CELL_IMPROVED;
    else if (alone.high <= limit && alone.low >= 1 / limit)
        cell->verdict = NH_CELL_UNCHANGED;
    else
        cell->verdict = NH_CELL_INCONCLUSIVE;
    cell->in_doubt = cell->verdict == NH_CELL_INCONCLUSIVE && alone.high > limit;
}

static nh_bounds extremes(const nh_launch_values *launches)
{
    nh_bounds range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < launches->count; i++)
        range = (nh_bounds){fmin(range.low, launches->items[i].value),
                            fmax(range.high, launches->items[i].value)};
    return range;
}

static bool exceeds(double mib, double other_mib, nh_compare_rules rules)
{
    return mib - other_mib > fmax(MEMORY_STEP_MIB, fabs(other_mib) * rules.margin_percent / 100);
}

/* Memory comes in steps, may be zero, and mostly repeats exactly, so Student has nothing to say. */
static void judge_memory(const nh_launch_values *launches, nh_compare_rules rules, nh_cell *cell)
{
    nh_bounds before = extremes(&launches[NH_BASELINE]);
    nh_bounds after = extremes(&launches[NH_NEW]);
    cell->method = NH_METHOD_RANGE;
    if (before.low > 0 && after.low >= 0) {
        cell->ratio = cell->values[NH_NEW] / cell->values[NH_BASELINE];
        cell->corrected = (nh_bounds){after.low / before.high, after.high / before.low};
    }
    cell->in_doubt = exceeds(cell->values[NH_NEW], cell->values[NH_BASELINE], rules);
    if (exceeds(after.low, before.high, rules))
        cell->verdict = NH_CELL_REGRESSED;
    else if (exceeds(before.low, after.high, rules))
        cell->verdict = NH_CELL_IMPROVED;
    else if (cell->in_doubt || exceeds(cell->values[NH_BASELINE], cell->values[NH_NEW], rules))
        cell->verdict = NH_CELL_INCONCLUSIVE;
    else
        cell->verdict = NH_CELL_UNCHANGED;
    cell->in_doubt &= cell->verdict == NH_CELL_INCONCLUSIVE;
}

void nh_judge_cell(const nh_launch_values launches[NH_RUN_SETS], nh_compare_rules rules,
                   size_t timed_cells, nh_cell *cell)
{
    if (cell->key.metric == NH_METRIC_TIME_US)
        judge_time(launches, rules, timed_cells, cell);
    else
        judge_memory(launches, rules, cell);
}
