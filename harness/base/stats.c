#include "base/stats.h"

#include "base/memory.h"

#include <math.h>

static int compare_doubles(const void *a, const void *b)
{
    return NH_COMPARE(*(const double *)a, *(const double *)b);
}

static double quantile(const double *sorted, size_t count, double fraction)
{
    double position = fraction * (double)(count - 1);
    size_t below = (size_t)position;
    size_t above = NH_MIN(below + 1, count - 1);
    return sorted[below] + (position - (double)below) * (sorted[above] - sorted[below]);
}

nh_stats nh_stats_of(double *values, size_t count)
{
    if (count == 0)
        return (nh_stats){0};
    nh_sort(values, count, sizeof(*values), compare_doubles);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    double mean = sum / (double)count;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    double deviation = sqrt(squares / (double)count);
    return (nh_stats){
        .count = count,
        .min = values[0],
        .max = values[count - 1],
        .mean = mean,
        .deviation = deviation,
        .median = quantile(values, count, 0.5),
        .p95 = quantile(values, count, 0.95),
        .cv_percent = mean > 0 ? 100 * deviation / mean : 0,
    };
}

double nh_nearest_rank(const double *sorted, size_t count, size_t percent)
{
    return sorted[(count * percent + 99) / 100 - 1];
}
