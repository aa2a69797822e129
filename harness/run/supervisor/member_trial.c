/* The member's part in a trial. It writes no rows, and leaves the verdict to the lead. */
#include "run/supervisor/member.h"

#include <string.h>

static void report_end(nh_outcome outcome, nh_symptom symptom, const char *detail)
{
    nh_verdict verdict = {.outcome = outcome, .symptom = symptom};
    nh_link_send(0, NH_MSG_STOPPED, &verdict, sizeof(verdict), detail, strlen(detail));
}

void nh_member_start_trial(nh_member *m, const nh_message *order)
{
    nh_trial_order trial;
    nh_error error;
    nh_message_split(order, &trial, sizeof(trial), NULL);
    m->in_trial = true;
    m->executor = &m->worker;
    nh_assignment assignment = {.case_index = trial.case_index,
                                .rank = trial.rank,
                                .rank_count = trial.rank_count,
                                .is_trial = true};
    if (!nh_member_assign(m, assignment, &trial, sizeof(trial), &error))
        report_end(NH_OUTCOME_FAIL, NH_SYMPTOM_REFUSAL, error.message);
}

void nh_member_hear_trial(nh_member *m, const nh_message *message)
{
    m->current.exchanging = message->type == NH_MSG_EXCHANGE;
    m->worker.busy &= message->type != NH_MSG_DONE;
    nh_link_send(0, message->type, NULL, 0, message->body.data, message->body.length);
}

void nh_member_check_trial(nh_member *m)
{
    if (!m->worker.busy || !m->worker.channel.closed)
        return;
    nh_executor_stop(&m->worker);
    report_end(NH_OUTCOME_CRASH, NH_SYMPTOM_NONE, "the worker died");
}

void nh_member_end_trials(nh_member *m, const nh_message *order)
{
    bool last;
    nh_message_split(order, &last, sizeof(last), NULL);
    m->in_trial = m->current.exchanging = false;
    if (last || m->worker.busy)
        nh_executor_stop(&m->worker);
}
