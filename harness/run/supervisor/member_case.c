/* The member's part in one case. */
#include "run/supervisor/member.h"

#include "base/clock.h"
#include "base/exit_code.h"
#include "base/memory.h"
#include "run/supervisor/signals.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

/* After a cancellation, how long an NCCL call may go on before it counts as blocked for good. */
#define BLOCKED_CALL_WAIT_S 1.5

static int nccl_version(const nh_member *m)
{
    return m->nccl_versions[m->current.item->run_variant];
}

static const char *crash_note(const nh_member *m)
{
    return nh_job_risks_known_crash(m->current.item, nccl_version(m))
               ? " (NCCL 2.23 to 2.25 have a known crash after a call on a nonblocking "
                 "communicator)"
               : "";
}

static void turn_to(nh_member *m, size_t index)
{
    nh_text_free(&m->current.detail);
    nh_text_free(&m->current.log_path);
    m->current = (nh_member_case){.item = &m->job->cases[index], .outcome = NH_OUTCOME_CANCELLED};
    nh_rank_writer_turn_to(&m->log, m->current.item->name);
}

static void tell_lead(nh_message_type type)
{
    nh_link_send(0, (int)type, NULL, 0, NULL, 0);
}

static void finish_with_blame(nh_member *m, nh_outcome outcome, const char *cause)
{
    NH_AUTO(nh_text) detail = {0};
    nh_text_printf(&detail, "%s: %s", m->log.who.data, cause);
    nh_rank_writer_finish(&m->log, outcome, NULL, detail.data);
}

/* For when the executor cannot say so itself. */
static void give_up(void)
{
    tell_lead(NH_MSG_STOPPED);
    tell_lead(NH_MSG_DONE);
}

bool nh_member_assign(nh_member *m, nh_assignment assignment, const void *carried,
                      size_t carried_size, nh_error *error)
{
    const nh_job_case *item = &m->job->cases[assignment.case_index];
    if (!nh_executor_start(m->executor, m->job, item, error))
        return false;
    assignment.device = m->device;
    assignment.nccl_version = m->nccl_versions[item->run_variant];
    memcpy(assignment.host, m->placement.host, sizeof(assignment.host));
    bool follows_up = assignment.is_trial && !(item->def.flags & NH_CASE_CHECKS_CLUSTER);
    const char *log_path = follows_up ? "" : nh_text_str(&m->current.log_path);
    NH_AUTO(nh_text) tail = {0};
    nh_text_append(&tail, m->log.journal_path.data, m->log.journal_path.length + 1);
    nh_text_append(&tail, log_path, strlen(log_path) + 1);
    nh_text_append(&tail, carried, carried_size);
    m->executor->busy = true;
    nh_channel_send(&m->executor->channel, NH_MSG_RUN, &assignment, sizeof(assignment), tail.data,
                    tail.length);
    return true;
}

static void assign(nh_member *m, const char *carried, size_t carried_size)
{
    nh_error error;
    nh_assignment assignment = {.case_index = (size_t)(m->current.item - m->job->cases),
                                .rank = m->log.rank,
                                .rank_count = m->placement.link.rank_count};
    if (nh_member_assign(m, assignment, carried, carried_size, &error))
        return;
    nh_rank_writer_add_symptom(&m->log, NH_SYMPTOM_REFUSAL, -1);
    finish_with_blame(m, NH_OUTCOME_FAIL, error.message);
    give_up();
}

void nh_member_start_case(nh_member *m, size_t index)
{
    turn_to(m, index);
    nh_member_case *current = &m->current;
    bool isolated = nh_job_isolates(m->job, current->item, nccl_version(m));
    m->executor = isolated ? &m->worker : &m->thread;
    nh_rank_writer_start(&m->log, isolated ? NULL : crash_note(m));
    current->running = true;
    if (current->item->def.flags & NH_CASE_LOGGED &&
        !nh_rank_writer_place_nccl_log(&m->log, &current->log_path))
        give_up();
    else if (!(current->item->def.flags & NH_CASE_SEARCHES_HOSTS))
        assign(m, NULL, 0);
}

static void restart(nh_member *m, const nh_text *carried)
{
    nh_executor_stop(&m->worker);
    if (m->current.cancelled)
        tell_lead(NH_MSG_DONE);
    else
        assign(m, carried->data, carried->length);
}

static void hear_verdict(nh_member *m, const nh_message *message)
{
    nh_member_case *current = &m->current;
    nh_verdict verdict;
    const char *detail = nh_message_split(message, &verdict, sizeof(verdict), NULL);
    m->log.seed = verdict.seed;
    if (current->log_path.length && m->log.outcome == NH_OUTCOME_STARTED)
        nh_rank_writer_check_nccl_log(&m->log, current->log_path.data);
    if (message->type == NH_MSG_DONE) {
        m->executor->busy = false;
        current->spent = verdict.spent;
        if (verdict.outcome == NH_OUTCOME_PASS) {
            current->outcome = NH_OUTCOME_PASS;
            nh_text_add(&current->detail, detail);
        }
    } else if (!current->cancelled &&
               (m->log.outcome == NH_OUTCOME_STARTED || m->log.outcome == NH_OUTCOME_SKIP)) {
        /* After a cancellation, a failure may be the echo of a peer's Abort, and earns no blame. */
        bool blameless =
            verdict.symptom == NH_SYMPTOM_BYSTANDER || verdict.symptom == NH_SYMPTOM_REMOTE_ERROR;
        nh_rank_writer_add_symptom(&m->log, verdict.symptom,
                                   verdict.symptom == NH_SYMPTOM_WRONG_DATA ? verdict.source : -1);
        if (verdict.outcome == NH_OUTCOME_FAIL && !blameless)
            finish_with_blame(m, verdict.outcome, detail);
        else
            nh_rank_writer_finish(&m->log, verdict.outcome, blameless ? NH_NO_CULPRIT : NULL,
                                  detail);
    }
    nh_link_send(0, message->type, &verdict, sizeof(verdict), NULL, 0);
}

void nh_member_hear_executor(nh_member *m, const nh_message *message)
{
    nh_row row;
    if (message->type == NH_MSG_PROBED) {
        nh_probe probe;
        nh_message_split(message, &probe, sizeof(probe), NULL);
        m->executor->busy = false;
        nh_member_report_probe(m, probe);
    } else if (!m->current.running) {
        return; /* from a thread that outlived its case */
    } else if (message->type == NH_MSG_ROW) {
        if (nh_row_unpack(&m->job->tables, message->body.data, message->body.length, &row))
            nh_rank_writer_add(&m->log, &row);
    } else if (message->type == NH_MSG_WARNING) {
        nh_link_send(0, NH_MSG_WARNING, NULL, 0, message->body.data, message->body.length);
    } else if (message->type == NH_MSG_RESTART) {
        restart(m, &message->body);
    } else if (message->type == NH_MSG_EXCHANGE) {
        m->current.exchanging = true;
        m->current.exchange_count++;
        nh_link_send(0, NH_MSG_EXCHANGE, NULL, 0, message->body.data, message->body.length);
    } else {
        hear_verdict(m, message);
    }
}

static void describe_dead_worker(nh_member *m, nh_text *cause)
{
    int status = nh_executor_stop(&m->worker);
    if (status != -1 && WIFEXITED(status)) {
        nh_text_printf(cause, "the worker exited with status %d", WEXITSTATUS(status));
    } else {
        nh_text_add(cause, "the worker died of ");
        nh_text_add_signal(cause, status == -1 ? SIGKILL : WTERMSIG(status));
    }
    const nh_call *call = nh_rank_writer_last_call(&m->log);
    if (call) {
        nh_text_add(cause, call->state == NH_CALL_ENTERED ? " in " : " after ");
        nh_text_add_call(cause, call);
    }
}

/* Aborting is where NCCL is most apt to crash, and a healthy rank does it for a peer's failure. */
static void warn_of_late_crash(const nh_member *m, const char *cause)
{
    NH_AUTO(nh_text) text = {0};
    nh_text_printf(&text, "%s crashed in %s after the case had failed: %s", m->log.who.data,
                   m->current.item->name, cause);
    nh_link_send(0, NH_MSG_WARNING, NULL, 0, text.data, text.length);
}

void nh_member_check_for_crash(nh_member *m)
{
    bool written;
    int crash_cause = nh_crashed(&written);
    bool worker_died = m->worker.busy && m->worker.channel.closed;
    if ((crash_cause < 0 && !worker_died) || m->current.crashed ||
        !(m->probing || m->current.running))
        return;
    m->current.crashed = true;
    NH_AUTO(nh_text) cause = {0};
    if (crash_cause < 0) {
        describe_dead_worker(m, &cause);
    } else {
        m->thread.busy = true;
        nh_text_add_crash_cause(&cause, crash_cause);
    }

    if (m->probing) {
        nh_member_refuse_probe(m, NH_EXIT_HANG, "crashed while looking for its GPU: %s",
                               cause.data);
    } else if (m->current.after_failure) {
        warn_of_late_crash(m, cause.data);
        give_up();
    } else {
        nh_text_add(&cause, crash_note(m));
        nh_rank_writer_add_symptom(&m->log,
                                   *crash_note(m) ? NH_SYMPTOM_KNOWN_CRASH : NH_SYMPTOM_NONE, -1);
        if (crash_cause < 0)
            finish_with_blame(m, NH_OUTCOME_CRASH, cause.data);
        else
            nh_rank_writer_finish_crashed(&m->log, crash_cause, crash_note(m), written);
        give_up();
    }
}

static nh_progress_sample sample_progress(const nh_member *m)
{
    const nh_ring *ring = m->log.ring;
    return (nh_progress_sample){.steps = ring->head + ring->waits + m->current.exchange_count +
                                         !m->executor->busy,
                                .activity = nh_executor_activity(m->executor, ring->thread)};
}

void nh_member_inspect(nh_member *m)
{
    m->log.ring->gpu_state = NH_GPU_UNKNOWN;
    m->log.ring->gpu_asked = true;
    m->current.first_progress_sample = sample_progress(m);
    m->current.inspection_ends_s = nh_now_s() + NH_INSPECTION_S;
}

static nh_place place_of(const nh_member *m)
{
    const nh_call *call = nh_rank_writer_last_call(&m->log);
    if (m->current.exchanging || !m->executor->busy)
        return NH_PLACE_PARKED;
    if (call && call->state == NH_CALL_ENTERED)
        return NH_PLACE_NCCL;
    return m->log.ring->waits % 2 ? NH_PLACE_DEVICE : NH_PLACE_HOST;
}

void nh_member_cancel(nh_member *m, const nh_message *order)
{
    nh_message_split(order, &m->current.after_failure, sizeof(bool), NULL);
    if (m->current.after_failure)
        nh_crash_arm(-1);
    m->current.cancelled = true;
    m->current.give_up_s = nh_now_s() + BLOCKED_CALL_WAIT_S;
    m->current.head_at_cancel = m->log.ring->head;
}

/* A thread blocked inside NCCL hears nothing, so the lead need not wait for it to abort. */
void nh_member_check_cancellation(nh_member *m)
{
    nh_member_case *current = &m->current;
    if (!current->running || current->give_up_s <= 0 || nh_now_s() < current->give_up_s)
        return;
    current->give_up_s = 0;
    if (place_of(m) == NH_PLACE_NCCL && m->log.ring->head == current->head_at_cancel)
        tell_lead(NH_MSG_DONE);
}

void nh_member_report_rank_state(nh_member *m)
{
    nh_progress_sample before = m->current.first_progress_sample;
    nh_progress_sample now = sample_progress(m);
    NH_AUTO(nh_text) calls = {0};
    nh_rank_state_report report = {
        .rank_state = {.place = place_of(m),
                       .gpu = place_of(m) == NH_PLACE_DEVICE ? (nh_gpu_state)m->log.ring->gpu_state
                                                             : NH_GPU_UNKNOWN,
                       .progressed = now.steps != before.steps,
                       .frozen = now.activity && now.activity == before.activity},
        .wrapped = nh_ring_copy(m->log.ring, m->log.first_call, NH_CALLS_COMPARED, &calls),
    };
    nh_link_send(0, NH_MSG_RANK_STATE, &report, sizeof(report), calls.data, calls.length);
    m->current.inspection_ends_s = 0;
    m->log.ring->gpu_asked = false;
}

void nh_member_end_case(nh_member *m, const nh_message *order)
{
    nh_ending ending;
    const char *culprits = nh_message_split(order, &ending, sizeof(ending), NULL);
    const char *detail = culprits + strlen(culprits) + 1;
    nh_outcome outcome = (nh_outcome)ending.outcome;
    nh_member_case *current = &m->current;
    if (current->item != &m->job->cases[ending.case_index])
        turn_to(m, ending.case_index);
    current->running = false;
    current->inspection_ends_s = 0;
    nh_crash_arm(-1);

    bool unfinished = m->log.outcome == NH_OUTCOME_STARTED;
    bool overrules = outcome == NH_OUTCOME_TIMEOUT
                         ? m->log.outcome != outcome
                         : outcome == NH_OUTCOME_INTERRUPTED && m->log.outcome < outcome;
    if (outcome == NH_OUTCOME_STARTED && unfinished)
        nh_rank_writer_finish(&m->log, current->outcome, NULL, nh_text_str(&current->detail));
    else if (unfinished || overrules)
        nh_rank_writer_finish(&m->log, outcome, culprits, detail);

    if (outcome == NH_OUTCOME_INTERRUPTED)
        nh_executor_kill(&m->worker); /* no time to wait */
    else if (m->worker.busy || current->spent || !m->job->options.isolate)
        nh_executor_stop(&m->worker);
}
