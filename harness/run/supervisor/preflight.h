/* Whether the job can run, from what the ranks found before NCCL started. */
#ifndef NH_RUN_SUPERVISOR_PREFLIGHT_H
#define NH_RUN_SUPERVISOR_PREFLIGHT_H

#include "run/options.h"
#include "run/protocol.h"

#define NH_ERRORS_LISTED 8

typedef struct {
    int rank_count;
    nh_probe *probes;
    nh_strings *settings; /* each rank's NAME=VALUE, as nh_member_report_probe sends them */
} nh_roster;

typedef struct {
    int exit_code; /* 0 if the job can run */
    nh_strings errors;
    nh_strings warnings;
    bool names_ranks; /* some ranks are at fault and others not, which is worth a report */
} nh_preflight;

/* Both add to a `result` that starts zeroed. */
void nh_preflight_check(const nh_run_options *options, const nh_roster *roster,
                        nh_preflight *result);
void nh_preflight_check_variant(const nh_run_options *options, const char *name,
                                const nh_roster *roster, nh_preflight *result);
void nh_roster_free(nh_roster *roster);

#endif
