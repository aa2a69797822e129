/* The member's loop, its start and its end. */
#include "run/supervisor/member.h"

#include "base/clock.h"
#include "base/exit_code.h"
#include "base/memory.h"
#include "run/supervisor/signals.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* Beyond a case's timeout, the longest that a live lead can be silent. */
#define LEAD_SILENCE_S 60.0
#define LEAD_SILENCE_AFTER_SIGNAL_S 5.0
/* A case at work wakes the member itself, and every other wake-up disturbs its timing. */
#define QUIET_POLL_S 0.02
/* An exchange is mostly answered sooner than a sleeping core would wake. */
#define REPLY_SPIN_S 300e-6

void nh_member_open(nh_member *m, const nh_job *job, const nh_link_info *link, int refusal,
                    const char *reason)
{
    *m = (nh_member){.job = job,
                     .worker.is_worker = true,
                     .active_s = nh_now_s(),
                     .lead_heard_s = nh_now_s(),
                     .log = {.rank = link->rank,
                             .backend = nh_run_backend(&job->options),
                             .meaningful = !job->options.sim && !job->options.share_gpu}};
    m->executor = job->options.isolate ? &m->worker : &m->thread;
    nh_error error;
    int exit_code = nh_placement_settle(link, &job->options, &m->placement, &error);
    m->nccl_versions = nh_calloc(NH_MAX(job->options.variants.names.count, 1), sizeof(int));
    if (refusal)
        nh_member_refuse_probe(m, refusal, "%s", reason);
    else if (exit_code)
        nh_member_refuse_probe(m, exit_code, "%s", error.message);
    else
        nh_member_probe(m, NULL);
}

static void acknowledge(nh_member *m)
{
    const char *problem = m->log.write_error.message;
    bool written;
    nh_ack ack = {.can_go_on = !m->thread.busy && !*problem, .crashed = nh_crashed(&written) >= 0};
    nh_link_send(0, NH_MSG_ACK, &ack, sizeof(ack), problem, strlen(problem));
}

static void pass_down(nh_member *m, const nh_message *order)
{
    bool wanted =
        m->executor->busy && (m->in_trial || (m->current.running && !m->current.cancelled));
    m->current.exchanging = false;
    if (order->type == NH_MSG_CANCEL)
        nh_member_cancel(m, order);
    if (wanted)
        nh_channel_send(&m->executor->channel, (nh_message_type)order->type, NULL, 0,
                        order->body.data, order->body.length);
}

static void obey(nh_member *m, const nh_message *order)
{
    size_t index;
    m->lead_heard_s = nh_now_s();
    switch (order->type) {
    case NH_MSG_OPEN:
        nh_rank_writer_open(&m->log, order->body.data, strchr(order->body.data, 0) + 1);
        acknowledge(m);
        break;
    case NH_MSG_PROBE_VARIANT:
        nh_message_split(order, &index, sizeof(index), NULL);
        nh_member_probe(m, &m->job->cases[index]);
        break;
    case NH_MSG_START:
        nh_message_split(order, &index, sizeof(index), NULL);
        nh_member_start_case(m, index);
        break;
    case NH_MSG_INSPECT:
        nh_member_inspect(m);
        break;
    case NH_MSG_END:
        nh_member_end_case(m, order);
        acknowledge(m);
        break;
    case NH_MSG_TRIAL:
        nh_member_start_trial(m, order);
        break;
    case NH_MSG_END_TRIALS:
        nh_member_end_trials(m, order);
        acknowledge(m);
        break;
    case NH_MSG_WAIT:
        break;
    case NH_MSG_EXIT:
        nh_message_split(order, &m->exit_message, sizeof(m->exit_message), NULL);
        m->finished = true;
        break;
    default:
        pass_down(m, order);
    }
}

/* The row is written at once, since the launcher's SIGKILL may follow within a millisecond. */
static void check_for_signal(nh_member *m)
{
    int signal_number = nh_interrupted();
    if (!signal_number || m->told_of_signal)
        return;
    m->told_of_signal = true;
    m->lead_heard_s = nh_now_s();
    if (m->current.running && m->log.outcome == NH_OUTCOME_STARTED) {
        NH_AUTO(nh_text) detail = {0};
        nh_text_add_interruption(&detail, signal_number);
        nh_rank_writer_finish(&m->log, NH_OUTCOME_INTERRUPTED, NULL, detail.data);
    }
    nh_link_send(0, NH_MSG_SIGNALLED, &signal_number, sizeof(signal_number), NULL, 0);
}

static void check_on_lead(nh_member *m)
{
    double limit_s = m->told_of_signal ? LEAD_SILENCE_AFTER_SIGNAL_S
                                       : nh_job_timeout_s(m->job, m->current.item) + LEAD_SILENCE_S;
    if (m->log.rank == 0 || nh_now_s() - m->lead_heard_s < limit_s)
        return;
    static const char detail[] = "rank 0 " NH_SILENT_PHRASE;
    if (m->current.running && !m->told_of_signal)
        nh_rank_writer_finish(&m->log, NH_OUTCOME_TIMEOUT, "0", detail);
    nh_complain("rank %d: %s. `nccl-harness reduce` rebuilds the report", m->log.rank, detail);
    nh_link_abort(NH_EXIT_HANG);
}

bool nh_member_step(nh_member *m, nh_message *for_lead)
{
    bool idle = true;
    while (m->executor->started && nh_channel_receive(&m->executor->channel, &m->inbox)) {
        (m->in_trial ? nh_member_hear_trial : nh_member_hear_executor)(m, &m->inbox);
        idle = false;
    }
    (m->in_trial ? nh_member_check_trial : nh_member_check_for_crash)(m);
    nh_member_check_cancellation(m);
    check_for_signal(m);
    if (m->current.inspection_ends_s > 0 && nh_now_s() >= m->current.inspection_ends_s)
        nh_member_report_rank_state(m);

    bool received = nh_link_receive(&for_lead->source, &for_lead->type, &for_lead->body);
    bool is_order = received && for_lead->type <= NH_MSG_EXIT;
    if (is_order)
        obey(m, for_lead);
    if (received || !idle) {
        m->active_s = nh_now_s();
        return received && !is_order;
    }
    check_on_lead(m);
    bool case_at_work = (m->current.running || m->in_trial) && m->executor->busy &&
                        !m->current.exchanging && !m->told_of_signal && !nh_link_is_busy();
    if (m->current.exchanging && nh_now_s() - m->active_s < REPLY_SPIN_S)
        sched_yield();
    else if (m->executor->started)
        nh_channel_idle(&m->executor->channel,
                        case_at_work ? QUIET_POLL_S : nh_backoff_s(m->active_s));
    else
        nh_sleep_s(nh_backoff_s(m->active_s));
    return false;
}

bool nh_member_close(nh_member *m)
{
    nh_executor_stop(&m->worker);
    bool written;
    if (m->thread.busy || nh_crashed(&written) >= 0)
        return false;
    nh_executor_stop(&m->thread);
    nh_rank_writer_close(&m->log);
    nh_text_free(&m->current.detail);
    nh_text_free(&m->current.log_path);
    nh_text_free(&m->inbox.body);
    free(m->nccl_versions);
    return true;
}
