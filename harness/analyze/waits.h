/* Late arrival in single iterations, inferred from all the other processes waiting. */
#ifndef NH_ANALYZE_WAITS_H
#define NH_ANALYZE_WAITS_H

#include "analyze/grid.h"

typedef struct {
    nh_grid excess;    /* over each iteration's median */
    double *median_us; /* by iteration */
    double typical_us; /* low, since the others may wait in most iterations */
} nh_durations;

/* Looks, from iteration `first` on, for waits of `floor_us` and half the typical time. */
struct nh_waits *nh_find_waits(const nh_durations *d, size_t first, double floor_us);
/* Adds to each row's late processes. Only the whole table tells what its noise can do. */
void nh_settle_waits(nh_table_analysis *table);
void nh_waits_free(struct nh_waits *waits);

#endif
