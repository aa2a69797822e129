/* Which parts to try next, alone or in pairs, and what the trials prove. A part is a host or a GPU.
 * These are pure functions; docs/faults.md gives the rules. */
#ifndef NH_LOCATE_SEARCH_H
#define NH_LOCATE_SEARCH_H

#include "results/fault.h"

#define NH_TRIAL_SIZES 8

/* In rising order of what speaks for a trial whose ranks differ. */
typedef enum {
    NH_TRIAL_OK,
    NH_TRIAL_UNSTEADY,
    NH_TRIAL_SLOW,
    NH_TRIAL_HUNG,
    NH_TRIAL_WRONG,
    NH_TRIAL_ERROR,
    NH_TRIAL_CRASHED,
    NH_TRIAL_VOID, /* it could not be made, and tells nothing of the parts */
} nh_trial_result;

typedef struct {
    double median_us;
    double mean_us; /* of all calls but the slowest */
    double worst_us;
} nh_trial_times;

typedef struct {
    int round;
    int parts[2]; /* the second is -1 for a part alone */
    nh_trial_result result;
    bool seen_by[2];
    nh_trial_times times[NH_TRIAL_SIZES];
} nh_trial;

typedef struct {
    int part_count;
    const int *rank_counts;
    const int *hosts; /* of each part, from 0 */
    int host_count;
    size_t size_count; /* that are timed; 0 if speed is not judged */
    double margin_percent;
    /* While no trial has broken, further pairs are tried up to this round, and first `hint`. */
    int exploring_rounds;
    int hint[2];
    nh_trial *trials; /* those that have run, in order */
    size_t trial_count;
} nh_search;

typedef enum {
    NH_PART_PASSED,
    NH_PART_NOT_COMPARED,
    NH_PART_NOT_TESTED,
    NH_PART_NOT_LOCALISED,
    NH_PART_LINK,
    NH_PART_BAD,
} nh_part_verdict;

typedef struct {
    nh_part_verdict verdict;
    int peer;              /* at the other end of a link, or -1 */
    const nh_trial *worst; /* of its bad trials, or NULL */
    int bad_alone;
    int bad_pairs;
    bool partner_saw;        /* the symptom */
    bool only_between_hosts; /* it was good with another part of its host */
} nh_part_finding;

static inline bool nh_trial_completed(const nh_trial *t)
{
    return t->result <= NH_TRIAL_SLOW;
}

static inline bool nh_result_is_broken(nh_trial_result result)
{
    return result > NH_TRIAL_SLOW && result != NH_TRIAL_VOID;
}

static inline bool nh_trial_broke(const nh_trial *t)
{
    return nh_result_is_broken(t->result);
}

/* Marks the trials that completed as slow, unsteady or neither, in the light of all so far. */
void nh_search_judge(nh_search *search);
/* Whether a completed trial of the same rank counts, which `part` is not in, can show it slow. */
bool nh_search_has_yardstick(const nh_search *search, const nh_trial *of, int part);
/* Appends the next round's disjoint trials, and returns their number; 0 once the search is over. */
size_t nh_search_plan(nh_search *search);
/* Fills a finding for each part. Returns true if all parts are broken alike, so that none is. */
bool nh_search_conclude(const nh_search *search, nh_part_finding *findings);
/* The faults that the findings amount to. `part_of` has each rank's part. */
void nh_search_add_faults(const nh_search *search, const nh_part_finding *findings, bool all_alike,
                          const int *part_of, int rank_count, nh_faults *faults);

const char *nh_trial_result_name(nh_trial_result result);
/* As a fault's cause. */
const char *nh_trial_cause(nh_trial_result result);
const char *nh_part_verdict_name(nh_part_verdict verdict);

#endif
