/* The plain statistics of a row. */
#ifndef NH_ANALYZE_FIGURES_H
#define NH_ANALYZE_FIGURES_H

#include "analyze/analysis.h"

/* Analyses a series of the source, with these indices, while it has its iterations. */
void nh_analysis_add_series(nh_analysis *analysis, size_t launch, size_t index,
                            const nh_series *series);
/* Of the source's launch, made if it is new. */
nh_table_analysis *nh_analysis_table(nh_analysis *analysis, size_t launch);

/* The longest iteration over the mean. */
double nh_peak_ratio(const nh_row_analysis *row);
bool nh_is_unsteady(const nh_row_analysis *row);
/* The first iteration over the mean of the others. */
double nh_first_ratio(const nh_row_analysis *row);

#endif
