#include "compare/judge_cell.h"

#include "base/memory.h"
#include "base/stats.h"
#include "compare/interval.h"

#include <math.h>
#include <string.h>

#define FALSE_ALARM_RATE 0.05
/* An outlier is this many median deviations from the median, and this far as a logarithm. */
#define OUTLIER_MADS 7.0
#define LEAST_OUTLIER 0.08

typedef struct {
    nh_moments launches;
    nh_moments runs;        /* of each run's mean */
    double squares_in_runs; /* of launches about their run's mean */
    double mean_share;      /* of 1 / launches, over the runs */
    size_t degrees_in_runs;
    size_t run_count; /* with the outliers */
    size_t outliers;
    bool slow_outlier;
} set_moments;

static size_t drop_outliers(double *logs, size_t count, bool *high)
{
    if (count < 3)
        return count;
    NH_AUTO_FREE double *scratch =
        memcpy(nh_calloc(count, sizeof(double)), logs, count * sizeof(double));
    double median = nh_median(scratch, count);
    for (size_t i = 0; i < count; i++)
        scratch[i] = fabs(logs[i] - median);
    /* Of three values, two are often close by chance. */
    double reach =
        fmax(LEAST_OUTLIER, (count == 3 ? 3 : 1) * OUTLIER_MADS * nh_median(scratch, count));
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        *high |= logs[i] - median > reach;
        if (fabs(logs[i] - median) <= reach)
            logs[kept++] = logs[i];
    }
    return kept;
}

static nh_moments moments_without_outliers(double *logs, size_t count, size_t *outliers, bool *high)
{
    nh_moments moments = {0};
    size_t kept = drop_outliers(logs, count, high);
    for (size_t i = 0; i < kept; i++)
        nh_moments_add(&moments, logs[i]);
    *outliers += count - kept;
    return moments;
}

/* Outliers are left out among the launches of each run, and then among the runs. */
static set_moments moments_of(const nh_launch_values *launches)
{
    set_moments all = {0};
    NH_AUTO_FREE double *kept = nh_calloc(2 * launches->count, sizeof(double));
    double *means = kept + launches->count;
    size_t count = 0;
    size_t runs = 0;
    for (size_t first = 0, end = 0; first < launches->count; first = end) {
        for (; end < launches->count && launches->items[end].run == launches->items[first].run;
             end++)
            kept[count + end - first] = log(launches->items[end].value);
        nh_moments run =
            moments_without_outliers(kept + count, end - first, &all.outliers, &all.slow_outlier);
        count += run.count;
        means[runs++] = run.mean;
        all.squares_in_runs += run.squares;
        all.degrees_in_runs += run.count - 1;
        all.mean_share += (1 / (double)run.count - all.mean_share) / (double)runs;
    }
    size_t counted_twice = 0;
    if (runs == 1) /* its outliers are out already */
        for (size_t i = 0; i < count; i++)
            nh_moments_add(&all.launches, kept[i]);
    else
        all.launches = moments_without_outliers(kept, count, &all.outliers, &all.slow_outlier);
    all.runs = moments_without_outliers(means, runs, &counted_twice, &all.slow_outlier);
    all.run_count = runs;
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
    NH_AUTO_FREE double *logs = NULL;
    size_t pairs = 0;
    for (const nh_launch_value *a = after->items; a < after->items + after->count; a++)
        for (const nh_launch_value *b = before->items; b < before->items + before->count; b++)
            if (are_a_pair(a, b))
                *NH_APPEND(logs, pairs) = log(a->value / b->value);
    /* A launch may lose its partner; but a new run that has none must not go unjudged. */
    if (pairs < 2 || 2 * pairs <= after->count)
        return false;
    nh_moments differences =
        moments_without_outliers(logs, pairs, &cell->outliers, &cell->slow_outlier);
    *estimate = nh_estimate_paired(&differences);
    cell->method = NH_METHOD_PAIRED;
    cell->counts[NH_BASELINE] = cell->counts[NH_NEW] = differences.count;
    return true;
}

/* The mean of a run with fewer launches than the history's is noisier than theirs are. */
static double extra_variance(const set_moments *history, const set_moments *single)
{
    size_t degrees_of_freedom = history->degrees_in_runs;
    if (single->runs.count > 1 || !degrees_of_freedom)
        return 0;
    return history->squares_in_runs / (double)degrees_of_freedom *
           fmax(0, single->mean_share - history->mean_share);
}

static nh_estimate estimate_apart(const nh_launch_values *launches, nh_cell *cell)
{
    set_moments before = moments_of(&launches[NH_BASELINE]);
    set_moments after = moments_of(&launches[NH_NEW]);
    cell->by_runs = before.run_count + after.run_count >= NH_RUNS_TO_SAMPLE_RUNS;
    cell->outliers = before.outliers + after.outliers;
    cell->slow_outlier = after.slow_outlier;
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

/* Of the values of the two sides that half of the others do not exceed. */
static double ratio_of_medians(const nh_launch_values *launches)
{
    double medians[NH_RUN_SETS];
    for (int set = 0; set < NH_RUN_SETS; set++) {
        NH_AUTO_FREE double *values = nh_calloc(launches[set].count, sizeof(double));
        for (size_t i = 0; i < launches[set].count; i++)
            values[i] = launches[set].items[i].value;
        medians[set] = nh_lower_median(values, launches[set].count);
    }
    return medians[NH_NEW] / medians[NH_BASELINE];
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
    cell->error = fmax(estimate.spreads[0].error, estimate.spreads[1].error);
    cell->median_ratio = ratio_of_medians(launches);
    cell->new_launches = launches[NH_NEW].count;
    nh_bounds corrected = bounds_at(&estimate, FALSE_ALARM_RATE / 2 / (double)timed_cells);
    nh_bounds alone = bounds_at(&estimate, FALSE_ALARM_RATE);
    if (cell->method != NH_METHOD_SINGLE) {
        cell->corrected = corrected;
        cell->alone = alone;
    }

    double limit = nh_margin_limit(rules);
    bool decisive = cell->method != NH_METHOD_SINGLE || rules.margin_given;
    if (decisive && corrected.low > limit)
        cell->verdict = NH_CELL_REGRESSED;
    else if (decisive && corrected.high < 1 / limit)
        cell->verdict = NH_CELL_IMPROVED;
    else if (alone.high <= limit && alone.low >= 1 / limit)
        cell->verdict = NH_CELL_UNCHANGED;
    else
        cell->verdict = NH_CELL_INCONCLUSIVE;
    if (cell->slow_outlier && cell->verdict == NH_CELL_UNCHANGED)
        cell->verdict = NH_CELL_INCONCLUSIVE;
    cell->in_doubt =
        cell->verdict == NH_CELL_INCONCLUSIVE && (alone.high > limit || cell->slow_outlier);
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
    return mib - other_mib > fmax(NH_MEMORY_STEP_MIB, fabs(other_mib) * rules.margin_percent / 100);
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
