/* The per-run tables of the offload and pairs suites. */
#ifndef NH_REDUCE_PATH_FIGURES_H
#define NH_REDUCE_PATH_FIGURES_H

#include "reduce/summary.h"

/* `merged_rows` are in row index order. */
void nh_path_figures_derive(const nh_merged_row *const *merged_rows, size_t count,
                            nh_summary *summary);
/* Ring's row of `offload_speed` at the same size, or NULL. */
const nh_row *nh_ring_beside(const nh_summary *summary, const nh_row *speed);

#endif
