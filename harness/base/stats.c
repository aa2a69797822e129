#include "base/stats.h"

#include "base/memory.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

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

/* Moves the values below `limit`, or up to it, to the front. Free of branches, which timings would
 * defeat. */
static size_t partition(double *values, size_t count, double limit, bool or_equal)
{
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[front];
        values[front] = value;
        front += or_equal ? value <= limit : value < limit;
    }
    return front;
}

double nh_order_statistic(double *values, size_t count, size_t place)
{
    for (uint64_t dice = count;;) {
        dice = dice * UINT64_C(6364136223846793005) + 1;
        double pivot = values[(dice >> 33) % count];
        size_t below = partition(values, count, pivot, false);
        if (place < below) {
            count = below;
            continue;
        }
        size_t done = below ? below : partition(values, count, pivot, true);
        if (place < done || !done)
            return pivot;
        values += done;
        count -= done;
        place -= done;
    }
}

double nh_lower_median(double *values, size_t count)
{
    return nh_order_statistic(values, count, (count - 1) / 2);
}

double nh_median(double *values, size_t count)
{
    return nh_stats_of(values, count).median;
}
