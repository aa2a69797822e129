/* Who was late, from the entry times that our own runs record. */
#ifndef NH_ANALYZE_ARRIVALS_H
#define NH_ANALYZE_ARRIVALS_H

#include "analyze/grid.h"

/* Adds an iteration of row `row`, unless a rank lacks its entry time. Rows come in order. Those
 * that are not `chosen` only add to the evidence. */
void nh_arrivals_add(nh_table_analysis *table, const nh_rank_values *ranks, size_t rank_count,
                     size_t row, bool chosen);
/* Replaces what the rows inferred about lateness, and frees what was added. */
void nh_arrivals_settle(nh_table_analysis *table, bool shared);

#endif
