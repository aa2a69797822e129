/* The regression check: a pure function of two run sets' samples. docs/compare.md gives the rules.
 */
#ifndef NH_COMPARE_COMPARE_H
#define NH_COMPARE_COMPARE_H

#include "results/comparison.h"

#define NH_DEFAULT_MARGIN_PERCENT 3.0
#define NH_MAX_MARGIN_PERCENT 1000.0

/* Fails, naming the field, if the run sets are not comparable. Free the result in either case. */
bool nh_compare(const nh_run_set *baseline, const nh_run_set *latest, nh_compare_rules rules,
                nh_comparison *comparison, nh_error *error);
/* The part of that which is known before a run has samples. Fails for a flawed baseline too. */
bool nh_compare_in_advance(const nh_run_set *baseline, const nh_run_set *latest, nh_error *error);

#endif
