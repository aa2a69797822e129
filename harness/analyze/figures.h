/* The plain statistics of a row. */
#ifndef NH_ANALYZE_FIGURES_H
#define NH_ANALYZE_FIGURES_H

#include "analyze/analysis.h"

/* Analyses the last row of the source's last table. */
nh_row_analysis *nh_analysis_add_row(nh_analysis *analysis,
                                     const nh_tests_samples samples[NH_PLACEMENTS]);
/* Of the source's table, made if it is new. */
nh_table_analysis *nh_analysis_table(nh_analysis *analysis, size_t index);

/* The longest iteration over the mean. */
double nh_peak_ratio(const nh_row_analysis *row);
bool nh_is_unsteady(const nh_row_analysis *row);
/* The first iteration over the mean of the others. */
double nh_first_ratio(const nh_row_analysis *row);

#endif
