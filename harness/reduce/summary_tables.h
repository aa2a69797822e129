/* Makes each summary table from its source, as its declaration says. */
#ifndef NH_REDUCE_SUMMARY_TABLES_H
#define NH_REDUCE_SUMMARY_TABLES_H

#include "reduce/summary.h"

/* `merged_rows` are in the order of the row index. */
void nh_summary_tables_derive(const nh_merged_row *const *merged_rows, size_t count,
                              nh_summary *summary);
/* The row among `rows` that the ratio in `column` of `row` is to, or NULL. */
const nh_row *nh_reference_row(const nh_rows *rows, const nh_row *row, int column);

#endif
