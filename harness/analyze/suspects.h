/* Who is slow, and who must have been late, as far as durations tell. A process that arrives late
 * does not wait, so its time is short where the others' is long. */
#ifndef NH_ANALYZE_SUSPECTS_H
#define NH_ANALYZE_SUSPECTS_H

#include "analyze/analysis.h"

/* An excess counts from this share of the row's typical time. */
#define NH_NOTABLE_SHARE 0.1
/* Simulated ranks, and those that share a GPU, wait for whole time slices of each other. */
#define NH_SHARED_STEADY_US 4e3
#define NH_SHARED_ONCE_US 1e6

void nh_suspect_from_durations(const nh_launch_info *source, const nh_series *samples,
                               nh_row_analysis *row);
/* Keeps only those that a healthy table of this size would hardly ever show. */
void nh_settle_suspects(nh_table_analysis *table);
void nh_suspects_free(nh_row_analysis *row);

#endif
