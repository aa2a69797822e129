/* The values of the `status` column of the cases table. */
#ifndef NH_TABLE_OUTCOME_H
#define NH_TABLE_OUTCOME_H

#include <stdbool.h>

/* In rising order of precedence: where ranks differ, the highest speaks for the case. */
typedef enum {
    NH_OUTCOME_STARTED,
    NH_OUTCOME_PASS,
    NH_OUTCOME_CANCELLED,
    NH_OUTCOME_NOT_RUN,
    NH_OUTCOME_SKIP,
    NH_OUTCOME_INTERRUPTED,
    NH_OUTCOME_FAIL,
    NH_OUTCOME_TIMEOUT,
    NH_OUTCOME_CRASH,
    NH_OUTCOME_COUNT,
} nh_outcome;

/* In `culprit_ranks` of a failure: the rank that saw it is not to blame. */
#define NH_NO_CULPRIT "none"

/* The values of the symptoms table. */
typedef enum {
    NH_SYMPTOM_NONE,
    NH_SYMPTOM_WRONG_DATA,
    NH_SYMPTOM_REMOTE_ERROR,
    NH_SYMPTOM_BYSTANDER,
    NH_SYMPTOM_ERROR,
    NH_SYMPTOM_REFUSAL,
    NH_SYMPTOM_KNOWN_CRASH,
    NH_SYMPTOM_STUCK,
    NH_SYMPTOM_STUCK_GPU,
    NH_SYMPTOM_SILENT,
    NH_SYMPTOM_MISMATCH,
    NH_SYMPTOM_SLOW,
    NH_SYMPTOM_COUNT,
} nh_symptom;

const char *nh_symptom_name(nh_symptom symptom);
const char *nh_outcome_name(nh_outcome outcome);
bool nh_outcome_parse(const char *name, nh_outcome *outcome);

#endif
