/* Rank 0's direction of the run. It waits only with a deadline, and serves its own member
 * meanwhile. */
#ifndef NH_RUN_SUPERVISOR_LEAD_H
#define NH_RUN_SUPERVISOR_LEAD_H

#include "run/supervisor/member.h"
#include "run/supervisor/preflight.h"
#include "run/supervisor/run_writer.h"

/* What a follow-up needs to know of the current case's failure. */
typedef struct {
    nh_trial_result symptom; /* NH_TRIAL_OK if there is nothing to trace */
    bool explained;          /* by a failure of some rank's own */
    int seen_by;
    int sender; /* or -1 */
    nh_traffic traffic;
} nh_open_failure;

typedef struct {
    nh_member *member;
    const nh_roster *roster;
    const nh_job *job;
    int rank_count;
    nh_run_writer run_writer;
    nh_message message;
    nh_rank_set lost; /* ranks whose member has stopped answering */
    int signal_number;
    bool can_go_on;
    bool has_crashed_rank;
    bool followed_up;
    nh_open_failure failure;
    double started_s;

    size_t position;       /* of the current case in the running order */
    const char *case_name; /* NULL unless a progress bar is due */
    double case_started_s;
    double bar_drawn_s;
} nh_lead;

/* Runs the job, and ends by sending EXIT to every member. */
void nh_lead_run(nh_member *member);

/* Between lead.c and the files named after it. */

void nh_lead_tell_all(const nh_lead *lead, nh_message_type type, const void *head, size_t head_size,
                      const void *tail, size_t tail_size);
/* Waits for lead->message. Rows go to the run writer on the way. Returns false at the deadline. */
bool nh_lead_await(nh_lead *lead, double deadline_s);
/* Waits for a message of `type` from each rank that is not lost, and loses those that send none. */
void nh_lead_collect(nh_lead *lead, nh_message_type type, double wait_s,
                     void (*take)(nh_lead *lead, void *context), void *context);
/* The same for ACK. Adds "rank N: ..." for each rank that could not write. */
void nh_lead_collect_acks(nh_lead *lead, nh_strings *problems);
/* Has every rank write its final row for a case: its own outcome if `outcome` is "started". */
void nh_lead_end_case(nh_lead *lead, size_t index, nh_outcome outcome, const nh_rank_set *culprits,
                      const char *detail);
/* Does `work`, which must not call MPI, and keeps the members waiting meanwhile. */
void nh_lead_work(nh_lead *lead, void (*work)(void *), void *argument);
/* Returns false if a signal ended the case. */
bool nh_lead_conduct_case(nh_lead *lead, size_t index);

/* A search, and what its trials are made of. */
typedef struct {
    nh_search search;
    int *part_of; /* each rank */
    nh_trial_order order;
    double silence_s;       /* after which a trial is hung */
    nh_trial_result sought; /* unless it is NH_TRIAL_OK, trials that break otherwise are void */
    nh_text void_cause;     /* of the first void trial */
    nh_text error_cause;    /* of the first trial with an error */
    double end_s;           /* unless it is 0, trials that are not over by then are void */
    /* If set, it hears a load's messages, with the index of their trial. */
    void (*hear)(void *context, size_t trial, const nh_message *message);
    void *context;
} nh_live_search;

/* Runs the search's newest `count` trials at once. Returns false if the run must end. */
bool nh_lead_run_trials(nh_lead *lead, nh_live_search *live, size_t count);
/* Has the members end their workers if they are stuck, or if `last`. */
void nh_lead_end_trials(nh_lead *lead, bool last);
/* The whole of a case with NH_CASE_SEARCHES_HOSTS. */
nh_outcome nh_lead_search_hosts(nh_lead *lead, size_t index, nh_rank_set *culprits,
                                nh_text *detail);
/* The same with NH_CASE_CHECKS_CLUSTER. */
nh_outcome nh_lead_check_cluster(nh_lead *lead, size_t index, nh_rank_set *culprits,
                                 nh_text *detail);
/* For the caller to free: each rank's host, numbered in order of appearance. */
int *nh_lead_number_hosts(const nh_lead *lead, int *host_count);
/* How long a trial among hosts may be silent. */
double nh_lead_host_silence_s(const nh_lead *lead, size_t index);
/* Replaces each broken node's fault by those of its GPUs, where trials among all GPUs find some.
 * `end_s` is as in nh_live_search. */
void nh_lead_narrow_to_gpus(nh_lead *lead, size_t index, const nh_traffic *traffic, double end_s,
                            nh_faults *faults);
void nh_lead_record_sources(nh_lead *lead, const nh_faults *faults, bool with_confirmation);
/* After a case: looks for the source of lead->failure, if it is the run's first that needs it. */
void nh_lead_follow_up(nh_lead *lead, size_t index);

#endif
