/* The per-run tables. A cycle counts only if every rank has one correct row for it. */
#ifndef NH_REDUCE_FIGURES_H
#define NH_REDUCE_FIGURES_H

#include "reduce/summary.h"

/* The "VARIANT.N" of a case's name, or "" if it runs once. */
const char *nh_launch_label(const char *case_name);
/* `merged_rows` are in row index order. Each launch gets rows of its own. */
void nh_figures_derive(const nh_merged_row *const *merged_rows, size_t count, nh_summary *summary);

#endif
