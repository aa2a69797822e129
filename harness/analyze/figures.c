#include "analyze/figures.h"

#include "analyze/arrivals.h"
#include "analyze/suspects.h"
#include "base/memory.h"
#include "base/stats.h"

#include <math.h>
#include <string.h>

/* Of each of `width` columns, in passes along the rows, which the cache likes. Unlike nh_stats_of,
 * with the sample's deviation. */
static void time_stats_of(const nh_rank_values *rows, size_t count, size_t width,
                          nh_time_stats *stats)
{
    for (size_t i = 0; i < count; i++)
        for (size_t p = 0; p < width; p++) {
            stats[p].avg_us += rows[i].values[p];
            stats[p].max_us = NH_MAX(stats[p].max_us, rows[i].values[p]);
        }
    for (size_t p = 0; p < width; p++)
        stats[p].avg_us /= (double)count;
    NH_AUTO_FREE double *squares = nh_calloc(width, sizeof(double));
    for (size_t i = 0; i < count; i++)
        for (size_t p = 0; p < width; p++)
            squares[p] += pow(rows[i].values[p] - stats[p].avg_us, 2);
    for (size_t p = 0; count > 1 && p < width; p++)
        if (stats[p].avg_us > 0)
            stats[p].cv_percent = sqrt(squares[p] / (double)(count - 1)) / stats[p].avg_us * 100;
}

/* The file's own statistics stand; these are for a source that has none. */
static void fill_statistics(nh_figures *f, const double *times, size_t count)
{
    NH_AUTO_FREE double *sorted =
        memcpy(nh_calloc(count, sizeof(double)), times, count * sizeof(double));
    nh_stats stats = nh_stats_of(sorted, count);
    double *const figures[] = {&f->min_us, &f->max_us, &f->avg_us, &f->p99_us, &f->cv_percent};
    const double values[] = {stats.min, stats.max, stats.mean, nh_nearest_rank(sorted, count, 99),
                             stats.cv_percent};
    for (size_t i = 0; i < NH_COUNT(figures); i++)
        if (isnan(*figures[i]))
            *figures[i] = values[i];
}

static void take_iterations(nh_row_analysis *row, const nh_series *s, size_t skipped)
{
    if (!s->largest_count)
        return;
    if (skipped < s->largest_count)
        fill_statistics(&row->figures, s->largest + skipped, s->largest_count - skipped);
    row->iteration_count = s->largest_count;
    row->first_us = s->largest[0];
    NH_AUTO_FREE nh_rank_values *column = nh_calloc(s->largest_count, sizeof(*column));
    for (size_t i = 0; i < s->largest_count; i++)
        column[i].values = &s->largest[i];
    time_stats_of(column, s->largest_count, 1, &row->all);
    if (s->largest_count > 1)
        time_stats_of(column + 1, s->largest_count - 1, 1, &row->after_first);
}

/* A tie goes to the faster process. */
static bool beats(double value, double best, const nh_time_stats *process,
                  const nh_time_stats *holder)
{
    return value > best || (value == best && process->avg_us < holder->avg_us);
}

static void take_processes(nh_row_analysis *row, const nh_series *s)
{
    nh_time_stats *all = row->processes = nh_calloc(s->rank_count, sizeof(nh_time_stats));
    time_stats_of(s->iterations, s->iteration_count, s->rank_count, all);
    row->process_count = s->rank_count;
    for (int p = 0; p < (int)s->rank_count; p++) {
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

static void find_spikes(nh_row_analysis *row, const nh_series *s, double threshold)
{
    if (!(nh_peak_ratio(row) >= threshold))
        return;
    double limit_us = row->figures.avg_us * threshold;
    for (size_t i = 0; i < s->iteration_count; i++) {
        nh_rank_set over = {0};
        double max_us = 0;
        for (size_t p = 0; p < s->rank_count; p++) {
            double time_us = s->iterations[i].values[p];
            max_us = NH_MAX(max_us, time_us);
            if (time_us > limit_us)
                nh_rank_set_add(&over, (int)p);
        }
        if (over.count)
            *NH_APPEND(row->spikes, row->spike_count) =
                (nh_spike){.iteration = i, .max_us = max_us, .processes = over};
    }
}

nh_table_analysis *nh_analysis_table(nh_analysis *analysis, size_t launch)
{
    size_t at = analysis->table_count;
    while (at && analysis->tables[at - 1].launch > launch)
        at--;
    if (at && analysis->tables[at - 1].launch == launch)
        return &analysis->tables[at - 1];
    (void)NH_APPEND(analysis->tables, analysis->table_count);
    memmove(analysis->tables + at + 1, analysis->tables + at,
            (analysis->table_count - 1 - at) * sizeof(nh_table_analysis));
    analysis->tables[at] = (nh_table_analysis){.launch = launch};
    return &analysis->tables[at];
}

void nh_analysis_add_series(nh_analysis *analysis, size_t launch, size_t index,
                            const nh_series *series)
{
    const nh_launch_info *source = &analysis->source.launches[launch];
    nh_table_analysis *table = nh_analysis_table(analysis, launch);
    bool chosen = NH_MAX(series->placement, NH_OUT_OF_PLACE) == analysis->options.placement;
    for (size_t i = (size_t)source->skipped_iterations; i < series->iteration_count; i++)
        nh_arrivals_add(table, &series->iterations[i], series->rank_count, table->row_count,
                        chosen);
    if (!chosen && series->placement != NH_NO_PLACEMENT)
        return;
    nh_row_analysis *row = NH_APPEND(table->rows, table->row_count);
    *row = (nh_row_analysis){.series = index, .figures = chosen ? series->figures : nh_no_figures};
    if (chosen)
        take_iterations(row, series, (size_t)source->skipped_iterations);
    if (chosen && series->iteration_count) {
        table->process_count = NH_MAX(table->process_count, series->rank_count);
        take_processes(row, series);
        find_spikes(row, series, analysis->options.threshold);
        nh_suspect_from_durations(source, series, row);
    }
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
