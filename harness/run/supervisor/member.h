/* A rank's supervisor. It carries out the lead's orders, passes on what its executor says, and
 * never calls CUDA or NCCL. */
#ifndef NH_RUN_SUPERVISOR_MEMBER_H
#define NH_RUN_SUPERVISOR_MEMBER_H

#include "run/supervisor/executor.h"
#include "run/supervisor/placement.h"
#include "run/supervisor/rank_writer.h"

/* What can be seen of a running case from outside. */
typedef struct {
    uint64_t steps;
    uint64_t activity;
} nh_progress_sample;

/* The member's view of the current case. */
typedef struct {
    const nh_job_case *item;
    nh_text log_path; /* of NCCL's log, if the case keeps it */
    bool running;     /* between START and END */
    bool exchanging;  /* an exchange awaits its reply */
    bool cancelled;
    bool after_failure; /* it was cancelled for a failure, not for a skip */
    double give_up_s;   /* when to see whether the cancellation was heard; 0 if not due */
    uint64_t head_at_cancel;
    bool spent;
    bool crashed;
    uint64_t exchange_count;
    nh_outcome outcome; /* the executor's, for the final row */
    nh_text detail;
    double inspection_ends_s; /* 0 if there is none */
    nh_progress_sample first_progress_sample;
} nh_member_case;

typedef struct {
    const nh_job *job;
    nh_placement placement;
    int device;
    bool probing;
    bool in_trial;                 /* its worker runs one, and the case waits or is over */
    const nh_job_case *probed_for; /* the case whose variant is being probed, or NULL */
    int *nccl_versions;            /* of each of the run's variants */
    nh_executor thread;
    nh_executor worker;
    nh_executor *executor; /* the one in use */
    nh_rank_writer log;
    nh_member_case current;
    nh_message inbox;
    bool told_of_signal;
    double active_s; /* when anything last happened */
    double lead_heard_s;
    bool finished;
    nh_exit_message exit_message;
} nh_member;

/* Starts the probe, or reports a `refusal`, which is an exit code, in its place. */
void nh_member_open(nh_member *m, const nh_job *job, const nh_link_info *link, int refusal,
                    const char *reason);
/* Does what there is to do, or sleeps 20 ms at most. Returns true with a message that
 * is for the lead. */
bool nh_member_step(nh_member *m, nh_message *for_lead);
/* Returns false if a thread is stuck in a case, so that the process must end without returning. */
bool nh_member_close(nh_member *m);

/* Between member.c, member_probe.c, member_case.c and member_trial.c. */
void nh_member_probe(nh_member *m, const nh_job_case *item);
void nh_member_start_case(nh_member *m, size_t index);
/* Gives the executor a case or a trial. Set the ranks in `assignment`. */
bool nh_member_assign(nh_member *m, nh_assignment assignment, const void *carried,
                      size_t carried_size, nh_error *error);
void nh_member_start_trial(nh_member *m, const nh_message *order);
void nh_member_hear_trial(nh_member *m, const nh_message *message);
void nh_member_check_trial(nh_member *m);
void nh_member_end_trials(nh_member *m, const nh_message *order);
void nh_member_hear_executor(nh_member *m, const nh_message *message);
void nh_member_check_for_crash(nh_member *m);
void nh_member_cancel(nh_member *m, const nh_message *order);
void nh_member_check_cancellation(nh_member *m);
void nh_member_inspect(nh_member *m);
void nh_member_report_rank_state(nh_member *m);
void nh_member_end_case(nh_member *m, const nh_message *order);
void nh_member_report_probe(nh_member *m, nh_probe probe);
NH_PRINTF(3, 4) void nh_member_refuse_probe(nh_member *m, int exit_code, const char *format, ...);

#endif
