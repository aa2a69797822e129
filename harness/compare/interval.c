#include "compare/interval.h"

#include "base/memory.h"

#include <math.h>

#define MAX_STEPS 200

void nh_moments_add(nh_moments *moments, double value)
{
    double distance = value - moments->mean;
    moments->mean += distance / (double)++moments->count;
    moments->squares += distance * (value - moments->mean);
}

static double variance_of_mean(const nh_moments *moments)
{
    return moments->squares / (double)(moments->count - 1) / (double)moments->count;
}

nh_estimate nh_estimate_paired(const nh_moments *differences)
{
    return (nh_estimate){.difference = differences->mean,
                         .spreads = {{.error = sqrt(variance_of_mean(differences)),
                                      .degrees_of_freedom = (double)(differences->count - 1)}}};
}

static nh_spread welch(const nh_moments *before, const nh_moments *after)
{
    double a = variance_of_mean(before);
    double b = variance_of_mean(after);
    double weights = a * a / (double)(before->count - 1) + b * b / (double)(after->count - 1);
    if (weights <= 0)
        return (nh_spread){0};
    return (nh_spread){.error = sqrt(a + b), .degrees_of_freedom = (a + b) * (a + b) / weights};
}

/* Far out in the tail, where the correction across cells puts us, Welch's interval is too narrow
 * when one run set has few values. The pooled one is exact for identical systems, so it is a floor.
 */
nh_estimate nh_estimate_apart(const nh_moments *before, const nh_moments *after,
                              double extra_variance)
{
    double degrees_of_freedom = (double)(before->count + after->count - 2);
    double pooled = (before->squares + after->squares) / degrees_of_freedom *
                    (1 / (double)before->count + 1 / (double)after->count);
    nh_estimate estimate = {.difference = after->mean - before->mean,
                            .spreads = {{.error = sqrt(pooled + extra_variance),
                                         .degrees_of_freedom = degrees_of_freedom}}};
    if (before->count > 1 && after->count > 1)
        estimate.spreads[1] = welch(before, after);
    return estimate;
}

double nh_half_width(const nh_estimate *estimate, double tail)
{
    double widest = 0;
    for (const nh_spread *spread = estimate->spreads; spread < estimate->spreads + 2; spread++)
        if (spread->degrees_of_freedom > 0)
            widest =
                fmax(widest, spread->error * nh_student_quantile(tail, spread->degrees_of_freedom));
    return widest;
}

/* The continued fraction of the incomplete beta function, 1 / (1 + d1 / (1 + d2 / ...)), by
 * Lentz's method. */
static double beta_fraction(double a, double b, double x)
{
    double value = 1;
    double upper = 1;
    double lower = 0;
    for (int i = 1; i < 10 * MAX_STEPS; i++) {
        double m = floor(i / 2.0);
        double term = x * (i % 2 ? -(a + m) * (a + b + m) : m * (b - m)) / ((a + i - 1) * (a + i));
        lower = 1 / (1 + term * lower);
        upper = 1 + term / upper;
        value *= upper * lower;
        if (fabs(upper * lower - 1) < 1e-13)
            break;
    }
    return 1 / value;
}

/* Newton's method on the logarithms of t and of the tail, where the curve is concave and nearly
 * straight. */
double nh_student_quantile(double tail, double degrees_of_freedom)
{
    int sign;
    double half = degrees_of_freedom / 2;
    double log_beta = lgamma_r(half, &sign) + lgamma_r(0.5, &sign) - lgamma_r(half + 0.5, &sign);
    double t = 2;
    for (int i = 0; i < MAX_STEPS; i++) {
        double x = degrees_of_freedom / (degrees_of_freedom + t * t);
        double log_t_density = half * log(x) + 0.5 * log1p(-x) - log_beta;
        double tail_over_that = beta_fraction(half, 0.5, x) / degrees_of_freedom;
        double step = (log_t_density + log(tail_over_that / tail)) * tail_over_that;
        t *= exp(NH_MAX(-1, NH_MIN(step, 1)));
        if (fabs(step) < 1e-9)
            break;
    }
    return t;
}
