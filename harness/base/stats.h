#ifndef NH_REDUCE_STATS_H
#define NH_REDUCE_STATS_H

#include <stddef.h>

/* A ratio of two medians is shown only if both sides vary no more than this. */
#define NH_STABLE_CV_PERCENT 5.0

typedef struct {
    size_t count;
    double min;
    double max;
    double mean;
    double deviation; /* of the population */
    double median;
    double p95;        /* interpolated between neighbours */
    double cv_percent; /* the deviation over the mean; 0 if the mean is */
} nh_stats;

/* Sorts `values`. All zero for no values. */
nh_stats nh_stats_of(double *values, size_t count);
/* The least of the sorted values that `percent` of them do not exceed. */
double nh_nearest_rank(const double *sorted, size_t count, size_t percent);
/* Between the two middle values. Sorts them; 0 for none. */
double nh_median(double *values, size_t count);
/* The value that would stand at `place` if they were sorted. Reorders them. */
double nh_order_statistic(double *values, size_t count, size_t place);
/* The lower of two middle values, so that half of the processes can stand above it. Reorders. */
double nh_lower_median(double *values, size_t count);

#endif
