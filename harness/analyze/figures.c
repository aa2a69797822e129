#include "analyze/figures.h"

#include "analyze/suspects.h"
#include "base/memory.h"
#include "base/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CONSISTENCY_US 0.001

/* Unlike nh_stats_of, with the sample's deviation and no sorting: it runs for every process. */
static nh_series series_of(const double *values, size_t count)
{
    double sum = 0;
    double max = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
        max = NH_MAX(max, values[i]);
    }
    double mean = sum / (double)count;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    double deviation = count > 1 ? sqrt(squares / (double)(count - 1)) : 0;
    return (nh_series){
        .avg_us = mean, .max_us = max, .cv_percent = mean > 0 ? deviation / mean * 100 : 0};
}

static bool all_numbers(const double *values, size_t count)
{
    bool numbers = true;
    for (size_t i = 0; i < count; i++)
        numbers &= !isnan(values[i]);
    return numbers;
}

static bool has_process_times(const nh_tests_samples *s)
{
    return s->process_count && s->iteration_count && !s->ragged &&
           all_numbers(s->process_us, s->process_count * s->iteration_count);
}

static bool times_are_the_maxima(const nh_tests_samples *s)
{
    bool agree = s->time_count == s->iteration_count;
    for (size_t i = 0; agree && i < s->time_count; i++) {
        double max = 0;
        for (size_t p = 0; p < s->process_count; p++)
            max = NH_MAX(max, s->process_us[p * s->iteration_count + i]);
        agree = fabs(max - s->times_us[i]) < CONSISTENCY_US;
    }
    return agree;
}

static void check_consistency(nh_table_analysis *table, int placement, const nh_tests_samples *s)
{
    bool usable = has_process_times(s);
    if (!s->process_count || (usable && !s->time_count))
        return;
    table->checked[placement]++;
    table->inconsistent[placement] += !usable || !times_are_the_maxima(s);
}

/* The file's own statistics stand; these are for a source that has none. */
static void fill_statistics(nh_tests_figures *f, const double *times, size_t count)
{
    double *sorted = memcpy(nh_calloc(count, sizeof(double)), times, count * sizeof(double));
    nh_stats stats = nh_stats_of(sorted, count);
    double *const figures[] = {&f->min_us, &f->max_us, &f->avg_us, &f->p99_us, &f->cv_percent};
    const double values[] = {stats.min, stats.max, stats.mean, nh_nearest_rank(sorted, count, 99),
                             stats.cv_percent};
    for (size_t i = 0; i < NH_COUNT(figures); i++)
        if (isnan(*figures[i]))
            *figures[i] = values[i];
    free(sorted);
}

static void take_iterations(nh_row_analysis *row, const nh_tests_samples *s, size_t skipped)
{
    if (!s->time_count || !all_numbers(s->times_us, s->time_count))
        return;
    if (skipped < s->time_count)
        fill_statistics(&row->figures, s->times_us + skipped, s->time_count - skipped);
    row->iteration_count = s->time_count;
    row->first_us = s->times_us[0];
    row->all = series_of(s->times_us, s->time_count);
    if (s->time_count > 1)
        row->after_first = series_of(s->times_us + 1, s->time_count - 1);
}

/* A tie goes to the faster process. */
static bool beats(double value, double best, const nh_series *process, const nh_series *holder)
{
    return value > best || (value == best && process->avg_us < holder->avg_us);
}

static void take_processes(nh_row_analysis *row, const nh_tests_samples *s)
{
    nh_series *all = row->processes = nh_calloc(s->process_count, sizeof(nh_series));
    row->process_count = s->process_count;
    for (int p = 0; p < (int)s->process_count; p++) {
        all[p] = series_of(s->process_us + (size_t)p * s->iteration_count, s->iteration_count);
        if (all[p].avg_us < all[row->fastest].avg_us)
            row->fastest = p;
        if (all[p].avg_us >= all[row->slowest].avg_us)
            row->slowest = p;
        if (beats(all[p].cv_percent, all[row->noisiest].cv_percent, &all[p], &all[row->noisiest]))
            row->noisiest = p;
        if (beats(all[p].max_us, all[row->worst].max_us, &all[p], &all[row->worst]))
            row->worst = p;
    }
}

static void find_spikes(nh_row_analysis *row, const nh_tests_samples *s, double threshold)
{
    if (!(nh_peak_ratio(row) >= threshold))
        return;
    double limit_us = row->figures.avg_us * threshold;
    for (size_t i = 0; i < s->iteration_count; i++) {
        nh_spike spike = {.iteration = i};
        for (size_t p = 0; p < s->process_count; p++) {
            double time_us = s->process_us[p * s->iteration_count + i];
            spike.max_us = NH_MAX(spike.max_us, time_us);
            if (time_us > limit_us)
                nh_rank_set_add(&spike.processes, (int)p);
        }
        if (spike.processes.count)
            *NH_APPEND(row->spikes, row->spike_count) = spike;
    }
}

nh_table_analysis *nh_analysis_table(nh_analysis *analysis, size_t index)
{
    while (analysis->table_count <= index)
        (void)NH_APPEND(analysis->tables, analysis->table_count);
    return &analysis->tables[index];
}

nh_row_analysis *nh_analysis_add_row(nh_analysis *analysis,
                                     const nh_tests_samples samples[NH_PLACEMENTS])
{
    size_t index = analysis->source.table_count - 1;
    const nh_tests_table *source = &analysis->source.tables[index];
    nh_table_analysis *table = nh_analysis_table(analysis, index);
    for (int placement = 0; placement < NH_PLACEMENTS; placement++)
        check_consistency(table, placement, &samples[placement]);

    const nh_tests_samples *s = &samples[analysis->options.placement];
    nh_row_analysis *row = NH_APPEND(table->rows, table->row_count);
    row->figures = source->rows[source->row_count - 1].figures[analysis->options.placement];
    take_iterations(row, s, (size_t)source->skipped_iterations);
    if (has_process_times(s)) {
        table->process_count = NH_MAX(table->process_count, s->process_count);
        take_processes(row, s);
        find_spikes(row, s, analysis->options.threshold);
        nh_suspect_from_durations(source, s, row);
    }
    return row;
}

double nh_peak_ratio(const nh_row_analysis *row)
{
    return row->figures.avg_us == 0 ? 0 : row->figures.max_us / row->figures.avg_us;
}

bool nh_is_unsteady(const nh_row_analysis *row)
{
    return row->figures.cv_percent > NH_FLAGGED_CV_PERCENT || nh_peak_ratio(row) > NH_FLAGGED_RATIO;
}

double nh_first_ratio(const nh_row_analysis *row)
{
    return row->after_first.avg_us > 0 ? row->first_us / row->after_first.avg_us : 0;
}
