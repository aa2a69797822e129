/* Who was late, from the entry times that our own runs record. */
#ifndef NH_ANALYZE_ARRIVALS_H
#define NH_ANALYZE_ARRIVALS_H

#include "analyze/grid.h"

/* One rank's part in one timed sample. */
typedef struct {
    double duration_us;
    double entry_us; /* NAN if it was not recorded */
    double error_us;
    double idle_us; /* infinite where the ranks were aligned first */
} nh_rank_sample;

/* The lateness in all samples of a table. Starts zeroed but for `lateness.processes`. */
typedef struct {
    nh_grid lateness;
    double *duration_us;   /* each sample's median */
    struct nh_span *spans; /* by row: its samples of the chosen placement */
    size_t span_count;
} nh_arrivals;

/* Adds a sample of row `row`, unless a rank lacks its entry time. Rows come in order. Samples that
 * are not `chosen` only add to the evidence. */
void nh_arrivals_add(nh_arrivals *arrivals, const nh_rank_sample *ranks, size_t row, bool chosen);
/* Replaces what the rows inferred about lateness, and frees `arrivals`. */
void nh_arrivals_settle(nh_arrivals *arrivals, bool shared, nh_table_analysis *table);

#endif
