/* The comparisons that a run makes of itself: of its variants, and against its --baseline. */
#ifndef NH_COMPARE_REGRESSION_CHECK_H
#define NH_COMPARE_REGRESSION_CHECK_H

#include "reduce/summary.h"

/* Reduces the run and makes those comparisons, which can overrule a pass. */
void nh_summarise(const nh_run_data *run, nh_summary *summary);
/* The part of that which ranks three or more variants, once they are compared with the first. */
void nh_find_fastest(nh_summary *summary, nh_compare_rules rules);

#endif
