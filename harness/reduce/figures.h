/* The per-run tables. A cycle counts only if every rank has one correct row for it. */
#ifndef NH_REDUCE_FIGURES_H
#define NH_REDUCE_FIGURES_H

#include "reduce/summary.h"

/* `entries` are in ledger order. */
void nh_figures_derive(const nh_entry *const *entries, size_t count, nh_summary *summary);

#endif
