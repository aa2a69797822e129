/* The comparisons that a run makes of itself: of its variants, and against its --baseline. */
#ifndef NH_COMPARE_REGRESSION_CHECK_H
#define NH_COMPARE_REGRESSION_CHECK_H

#include "reduce/summary.h"

/* Fills the summary's variants, baseline and comparisons, and overrules a verdict that would
 * otherwise stand as a pass. `merged_rows` are in row index order. */
void nh_regression_check(const nh_merged_row *const *merged_rows, size_t count,
                         nh_summary *summary);
void nh_regression_check_free(nh_summary *summary);

#endif
