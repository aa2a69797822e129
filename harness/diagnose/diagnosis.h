/* What a job's journals and logs show. */
#ifndef NH_DIAGNOSE_DIAGNOSIS_H
#define NH_DIAGNOSE_DIAGNOSIS_H

#include "diagnose/finding_report.h"
#include "results/fault.h"

#define NH_MAX_FINDINGS 20

typedef enum {
    NH_DIAGNOSIS_FINDING,
    NH_DIAGNOSIS_RUNNING,
    NH_DIAGNOSIS_FINISHED,
    NH_DIAGNOSIS_AGREE,
    NH_DIAGNOSIS_NO_FAULT, /* in logs, without journals */
} nh_diagnosis_verdict;

typedef struct {
    nh_journal_set journals;
    nh_diagnosis_verdict verdict;
    bool simulated;
    size_t log_count;
    double silent_s;  /* since the newest call */
    nh_faults faults; /* from the logs, and from the findings that are no effects of others */
    nh_finding_report *findings;
    size_t finding_count;
    size_t omitted_count;
    nh_finding_report positions; /* with no rank groups unless the verdict is that all agree */
    nh_strings notes;
} nh_diagnosis;

/* See nh_journal_set_watch for `wait_s`. Free the diagnosis after a failure too. */
bool nh_diagnosis_make(const nh_strings *paths, double wait_s, nh_diagnosis *diagnosis,
                       nh_error *error);
void nh_diagnosis_free(nh_diagnosis *diagnosis);

#endif
