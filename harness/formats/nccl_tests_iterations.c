#include "formats/nccl_tests_iterations.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

#define CONSISTENCY_US 0.001

static bool all_numbers(const double *values, size_t count)
{
    bool numbers = true;
    for (size_t i = 0; i < count; i++)
        numbers &= !isnan(values[i]);
    return numbers;
}

/* Returns whether the stated times are the maxima. */
static bool turn_to_iterations(nh_tests_samples *s, nh_series *series)
{
    s->by_iteration =
        nh_realloc(s->by_iteration, s->process_count * s->iteration_count, sizeof(double));
    series->rank_count = s->process_count;
    bool agree = s->largest.count == s->iteration_count;
    for (size_t i = 0; i < s->iteration_count; i++) {
        double *values = s->by_iteration + i * s->process_count;
        double max = 0;
        for (size_t p = 0; p < s->process_count; p++) {
            values[p] = s->by_process.us[p * s->iteration_count + i];
            max = NH_MAX(max, values[p]);
        }
        agree = agree && fabs(max - s->largest.us[i]) < CONSISTENCY_US;
        NH_APPEND(series->iterations, series->iteration_count)->values = values;
    }
    return agree;
}

void nh_tests_show_iterations(nh_tests_samples *samples, nh_launch_info *table,
                              const nh_series *series, const nh_series_watcher *watcher)
{
    nh_tests_samples *s = samples;
    nh_series shown = *series;
    bool usable = s->process_count && s->iteration_count && !s->ragged &&
                  all_numbers(s->by_process.us, s->process_count * s->iteration_count);
    bool agree = usable && turn_to_iterations(s, &shown);
    if (s->process_count && (!usable || s->largest.count)) {
        table->checked[series->placement]++;
        table->inconsistent[series->placement] += !agree;
    }
    shown.largest = s->largest.us;
    shown.largest_count = all_numbers(s->largest.us, s->largest.count) ? s->largest.count : 0;
    watcher->see(watcher->context, &shown);
    free(shown.iterations);
}
