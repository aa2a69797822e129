/* Judges --expect-net and the like against a log. */
#ifndef NH_AUDIT_EXPECTATIONS_H
#define NH_AUDIT_EXPECTATIONS_H

#include "formats/nccl_log.h"

typedef struct {
    nh_strings nets;
    nh_strings algos; /* "NVLS" or "AllReduce:NVLS" */
    bool nvls;
    bool collnet;
    bool gpudirect;
} nh_expectations;

/* Only the first passes. */
typedef enum {
    NH_EXPECTATION_MET,
    NH_EXPECTATION_UNPROVEN,
    NH_EXPECTATION_CONTRARY
} nh_expectation_outcome;

typedef struct {
    char option[160]; /* "--expect-net IB" */
    nh_expectation_outcome outcome;
    nh_text reason;
    const nh_log_proof *proof; /* in the log; NULL where no line bears on it */
} nh_judgement;

typedef struct {
    nh_judgement *items;
    size_t count;
} nh_judgements;

static inline void nh_expectations_free(nh_expectations *expected)
{
    nh_strings_free(&expected->nets);
    nh_strings_free(&expected->algos);
}

bool nh_expectations_any(const nh_expectations *expected);
/* Refuses an unknown algorithm or function. */
bool nh_expectations_check(const nh_expectations *expected, nh_error *error);
/* Judges checked expectations, and returns whether all are met. Give it the logs of all ranks
 * together: only a communicator's rank 0 logs algorithms, and not every rank has a channel to
 * another node. */
bool nh_expectations_judge(const nh_expectations *expected, const nh_nccl_log *log,
                           nh_judgements *judgements);
void nh_judgements_free(nh_judgements *judgements);
/* "met", "unproven" or "contrary". */
const char *nh_expectation_outcome_name(nh_expectation_outcome outcome);

#endif
