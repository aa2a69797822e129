/* Student intervals for a difference of means. The values are logarithms of times, so a
 * difference is the logarithm of a ratio. */
#ifndef NH_COMPARE_INTERVAL_H
#define NH_COMPARE_INTERVAL_H

#include <stddef.h>

typedef struct {
    size_t count;
    double mean;
    double squares; /* of the distances from the mean, summed */
} nh_moments;

void nh_moments_add(nh_moments *moments, double value);

typedef struct {
    double error; /* the standard error */
    double degrees_of_freedom;
} nh_spread;

typedef struct {
    double difference;
    nh_spread spreads[2]; /* the wider one counts; no degrees of freedom means no such estimate */
} nh_estimate;

/* From two or more differences within pairs. */
nh_estimate nh_estimate_paired(const nh_moments *differences);
/* `after` less `before`, which have three or more values between them. With a single value on one
 * run set this is a prediction interval, and `extra_variance` is what that value has beyond those
 * of the other run set. */
nh_estimate nh_estimate_apart(const nh_moments *before, const nh_moments *after,
                              double extra_variance);
/* The true difference lies further than this above the estimate with probability `tail`, and
 * likewise below. */
double nh_half_width(const nh_estimate *estimate, double tail);

/* The value that Student's t exceeds with probability `tail`, which is below a quarter. */
double nh_student_quantile(double tail, double degrees_of_freedom);

#endif
