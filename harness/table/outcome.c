#include "table/outcome.h"

#include <strings.h>

static const char *const names[NH_OUTCOME_COUNT] = {
    [NH_OUTCOME_STARTED] = "started",     [NH_OUTCOME_PASS] = "pass",
    [NH_OUTCOME_CANCELLED] = "cancelled", [NH_OUTCOME_NOT_RUN] = "not-run",
    [NH_OUTCOME_SKIP] = "skip",           [NH_OUTCOME_INTERRUPTED] = "interrupted",
    [NH_OUTCOME_FAIL] = "fail",           [NH_OUTCOME_TIMEOUT] = "timeout",
    [NH_OUTCOME_CRASH] = "crash",
};

const char *nh_outcome_name(nh_outcome outcome)
{
    return names[outcome];
}

bool nh_outcome_parse(const char *name, nh_outcome *outcome)
{
    for (nh_outcome candidate = 0; candidate < NH_OUTCOME_COUNT; candidate++) {
        if (strcasecmp(names[candidate], name) == 0) {
            *outcome = candidate;
            return true;
        }
    }
    return false;
}

const char *nh_symptom_name(nh_symptom symptom)
{
    static const char *const symptoms[NH_SYMPTOM_COUNT] = {
        "",      "wrong-data", "remote-error", "bystander", "error", "refusal", "known-crash",
        "stuck", "stuck-gpu",  "silent",       "mismatch",  "slow"};
    return symptoms[symptom];
}
