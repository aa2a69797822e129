/* What `check` has found, between lead_check.c and check_rows.c. */
#ifndef NH_RUN_SUPERVISOR_CHECK_H
#define NH_RUN_SUPERVISOR_CHECK_H

#include "hardware/survey.h"
#include "run/supervisor/lead.h"

typedef struct {
    nh_cluster cluster;
    nh_cluster_findings findings;
    nh_survey *ranks;
    int rounds;
    size_t first_load; /* of the round that is running */
    bool out_of_time;
} nh_check;

/* Writes all its tables but `sources`. Returns the number of hosts that were not fully tested, and
 * gives whether any bandwidth had something to be held against. */
int nh_check_record(nh_lead *lead, const nh_check *check, bool *speed_judged);

#endif
