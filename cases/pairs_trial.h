/* One rank's part in a trial of the pairs suite. */
#ifndef NH_CASES_PAIRS_TRIAL_H
#define NH_CASES_PAIRS_TRIAL_H

#include "pairs_search.h"

#include <nccl_harness/nccl_harness.h>

typedef struct {
    int trial; /* among the round's; -1 for a rank that sits it out */
    int rank;
    int rank_count;
    ncclUniqueId id;
} role;

typedef struct {
    trial_result result;
    double median_us;
    double worst_us;
} outcome;

size_t trial_bytes(const nh_case *c);
/* A hang, an error or wrong data is an outcome, and does not fail the case. Afterwards the process
 * is good only for exchanges and rows. */
nh_status trial_run(nh_case *c, const role *r, outcome *o);

#endif
