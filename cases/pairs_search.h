/* Which hosts to try next, alone or in pairs, and what the trials prove. Pure functions. */
#ifndef NH_CASES_PAIRS_SEARCH_H
#define NH_CASES_PAIRS_SEARCH_H

#include <stdbool.h>
#include <stddef.h>

/* In rising order of what speaks for a trial whose ranks differ. */
typedef enum { TRIAL_OK, TRIAL_SLOW, TRIAL_HUNG, TRIAL_WRONG, TRIAL_ERROR } trial_result;

typedef struct {
    int round;
    int host;
    int peer; /* -1 for a host alone */
    trial_result result;
    double median_us;
    double worst_us;
} trial;

typedef enum {
    HOST_PASSED,
    HOST_NOT_COMPARED,
    HOST_NOT_LOCALISED,
    HOST_LINK,
    HOST_NODE
} host_verdict;

typedef struct {
    host_verdict verdict;
    int peer;           /* at the other end of a link, or -1 */
    const trial *worst; /* of its bad trials, or NULL */
} host_finding;

typedef struct {
    int host_count;
    const int *rank_counts;
    double margin_percent;
    trial *trials; /* those that have run, in order */
    size_t trial_count;
} search;

void sort_times(double *times_us, size_t count);

/* Each of these returns false if it is out of memory. */

/* Marks the trials that completed as slow or not, in the light of all so far. */
bool search_judge(search *s);
/* Disjoint trials for the next round, at most one a host; none once the search is over. */
bool search_plan(const search *s, trial *next, size_t *count);
/* One for each host. */
bool search_conclude(const search *s, host_finding *findings);

#endif
