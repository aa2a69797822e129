/* The lead's part in one case: its exchanges, its cancellation, and the probe of a hang. */
#include "run/supervisor/lead.h"

#include "base/clock.h"
#include "base/memory.h"
#include "run/supervisor/rendezvous.h"
#include "run/supervisor/signals.h"

#include <math.h>
#include <stdlib.h>

/* After one rank fails, how long the others have to fail for reasons of their own. */
#define CANCEL_DELAY_S 1.5
/* After one skips, how long they have to skip too, which spares them an abort. */
#define SKIP_DELAY_S 10.0
/* After that, how long they have to abort their communicators. */
#define ABORT_WAIT_S 8.0
/* How long the guard waits for a rank that is busy elsewhere. */
#define GUARD_WAIT_S 10.0
#define RANK_STATE_WAIT_S 6.0

typedef struct {
    nh_rendezvous rendezvous;
    nh_open_failure *failure;
    const char *case_name;
    double timeout_s;
    double deadline_s;
    double cancel_s; /* these two are infinite while not due */
    double guard_s;
    bool stopping;  /* a rank has failed, skipped or crashed */
    bool failed;    /* and not only skipped */
    int idle_count; /* of the ranks that have skipped, and could close in good order */
} round_state;

static bool all_done(const nh_rendezvous *rendezvous)
{
    return rendezvous->counts[NH_PARTICIPANT_DONE] == rendezvous->rank_count;
}

static void note_failure(nh_open_failure *failure, const nh_verdict *verdict, int rank)
{
    bool wrong = verdict->symptom == NH_SYMPTOM_WRONG_DATA;
    bool remote = verdict->symptom == NH_SYMPTOM_REMOTE_ERROR;
    if (verdict->outcome == NH_OUTCOME_SKIP || verdict->symptom == NH_SYMPTOM_BYSTANDER)
        return;
    failure->explained |= !remote && !(wrong && verdict->traffic.count);
    if (failure->symptom == NH_TRIAL_OK || (wrong && failure->symptom != NH_TRIAL_WRONG))
        *failure = (nh_open_failure){.symptom = wrong ? NH_TRIAL_WRONG : NH_TRIAL_ERROR,
                                     .explained = failure->explained,
                                     .seen_by = rank,
                                     .sender = wrong ? verdict->source : -1,
                                     .traffic = verdict->traffic};
}

static void hear(round_state *r, const nh_message *message)
{
    if (message->type != NH_MSG_EXCHANGE && message->type != NH_MSG_STOPPED &&
        message->type != NH_MSG_DONE)
        return;
    nh_rendezvous_hear(&r->rendezvous, message);
    if (message->type != NH_MSG_STOPPED)
        return;
    nh_verdict verdict;
    nh_message_split(message, &verdict, sizeof(verdict), NULL);
    r->failed |= verdict.outcome != NH_OUTCOME_SKIP;
    r->idle_count += verdict.idle;
    if (r->stopping && !isfinite(r->cancel_s))
        return; /* after the cancellation, a failure may be the echo of a peer's Abort */
    note_failure(r->failure, &verdict, message->source);
    r->stopping = true;
    r->cancel_s = fmin(r->cancel_s, nh_now_s() + (verdict.idle ? SKIP_DELAY_S : CANCEL_DELAY_S));
    r->deadline_s = r->cancel_s + ABORT_WAIT_S;
    r->guard_s = INFINITY;
}

static void close_after_skip(round_state *r)
{
    nh_rendezvous_resume(&r->rendezvous);
    r->stopping = false;
    r->idle_count = 0;
    r->cancel_s = INFINITY;
    r->deadline_s = nh_now_s() + r->timeout_s;
}

/* Returns false if the ranks wait for each other in ways that can never meet. */
static bool advance(nh_lead *lead, round_state *r)
{
    nh_rendezvous *rendezvous = &r->rendezvous;
    bool all_parked = rendezvous->counts[NH_PARTICIPANT_RUNNING] == 0;
    double now_s = nh_now_s();
    if (r->stopping) {
        if (isfinite(r->cancel_s) && !r->failed && r->idle_count == rendezvous->rank_count) {
            close_after_skip(r);
        } else if (isfinite(r->cancel_s) && (all_parked || now_s >= r->cancel_s)) {
            nh_lead_tell_all(lead, NH_MSG_CANCEL, &r->failed, sizeof(r->failed), NULL, 0);
            r->cancel_s = INFINITY;
        }
        return true;
    }
    if (all_parked && !all_done(rendezvous) && !nh_rendezvous_answer(rendezvous))
        return false;
    if (rendezvous->checkpoint) {
        rendezvous->checkpoint = false;
        r->deadline_s = now_s + r->timeout_s;
        nh_run_writer_show_progress(&lead->run_writer, r->case_name);
    }
    if (now_s >= r->guard_s)
        nh_rendezvous_answer_guard(rendezvous);
    r->guard_s = rendezvous->counts[NH_PARTICIPANT_GUARDED] ? fmin(r->guard_s, now_s + GUARD_WAIT_S)
                                                            : INFINITY;
    return true;
}

/* Serves the case until every rank is done, a signal comes or the time is up. */
static bool serve(nh_lead *lead, round_state *r)
{
    while (!all_done(&r->rendezvous) && !lead->signal_number && nh_now_s() < r->deadline_s) {
        if (nh_lead_await(lead, fmin(r->deadline_s, fmin(r->cancel_s, r->guard_s))))
            hear(r, &lead->message);
        if (!advance(lead, r))
            return false;
    }
    return true;
}

typedef struct {
    round_state *round;
    nh_rank_state *rank_states;
    nh_history *histories;
    nh_text *calls;
    bool progressed;
} hang_probe;

static void take_rank_state(nh_lead *lead, void *context)
{
    hang_probe *q = context;
    int rank = lead->message.source;
    nh_rank_state_report report;
    size_t size;
    const char *calls = nh_message_split(&lead->message, &report, sizeof(report), &size);
    nh_text_clear(&q->calls[rank]);
    nh_text_append(&q->calls[rank], calls, size);
    q->histories[rank] = (nh_history){.calls = (const nh_call *)q->calls[rank].data,
                                      .count = size / sizeof(nh_call),
                                      .wrapped = report.wrapped};
    q->rank_states[rank] = report.rank_state;
    q->progressed |= report.rank_state.progressed;
}

/* The case is served all the while, so that one which is only slow is seen to move. */
static void inspect(nh_lead *lead, hang_probe *q)
{
    NH_AUTO(nh_rank_set) answered = {0};
    q->progressed = false;
    nh_lead_tell_all(lead, NH_MSG_INSPECT, NULL, 0, NULL, 0);
    double deadline_s = nh_now_s() + NH_INSPECTION_S + RANK_STATE_WAIT_S;
    while (answered.count < lead->rank_count && !lead->signal_number &&
           nh_lead_await(lead, deadline_s)) {
        if (lead->message.type == NH_MSG_RANK_STATE &&
            nh_rank_set_add(&answered, lead->message.source))
            take_rank_state(lead, q);
        hear(q->round, &lead->message);
        advance(lead, q->round);
    }
    if (!lead->signal_number)
        nh_rank_set_add_missing(&lead->lost, &answered, lead->rank_count);
    NH_EACH_RANK (rank, &lead->lost)
        q->rank_states[rank] = (nh_rank_state){.place = NH_PLACE_SILENT};
}

static void explain_hang(nh_lead *lead, round_state *r, nh_rank_set *culprits, nh_text *detail)
{
    size_t count = (size_t)lead->rank_count;
    hang_probe q = {.round = r,
                    .rank_states = nh_calloc(count, sizeof(nh_rank_state)),
                    .histories = nh_calloc(count, sizeof(nh_history)),
                    .calls = nh_calloc(count, sizeof(nh_text))};
    inspect(lead, &q);
    /* The hang may have begun only just before the deadline. */
    if (q.progressed && !lead->lost.count && !all_done(&r->rendezvous))
        inspect(lead, &q);
    q.rank_states[0].progressed |= all_done(&r->rendezvous);
    static const nh_symptom symptoms[] = {[NH_HANG_STUCK] = NH_SYMPTOM_STUCK,
                                          [NH_HANG_STUCK_GPU] = NH_SYMPTOM_STUCK_GPU,
                                          [NH_HANG_SILENT] = NH_SYMPTOM_SILENT,
                                          [NH_HANG_MISMATCH] = NH_SYMPTOM_MISMATCH,
                                          [NH_HANG_SLOW] = NH_SYMPTOM_SLOW};
    nh_hang_kind kind =
        nh_hang_explain(q.rank_states, q.histories, lead->rank_count, culprits, detail);
    nh_rank_writer_add_symptom(&lead->member->log, symptoms[kind], -1);
    int waiting = 0;
    while (waiting + 1 < lead->rank_count && q.rank_states[waiting].place == NH_PLACE_PARKED)
        waiting++;
    lead->failure = (nh_open_failure){
        .symptom = kind == NH_HANG_STUCK ? NH_TRIAL_HUNG : NH_TRIAL_OK,
        .seen_by = waiting,
        .sender = -1,
        .traffic = nh_traffic_of(q.histories[waiting].calls, q.histories[waiting].count)};
    for (size_t rank = 0; rank < count; rank++)
        nh_text_free(&q.calls[rank]);
    free(q.calls);
    free(q.histories);
    free(q.rank_states);
}

static nh_outcome run_round(nh_lead *lead, size_t index, nh_rank_set *culprits, nh_text *detail)
{
    double timeout_s = nh_job_timeout_s(lead->job, &lead->job->cases[index]);
    round_state r = {.rendezvous = {.rank_count = lead->rank_count, .reply = nh_link_send},
                     .failure = &lead->failure,
                     .case_name = lead->job->cases[index].name,
                     .timeout_s = timeout_s,
                     .deadline_s = nh_now_s() + timeout_s,
                     .cancel_s = INFINITY,
                     .guard_s = INFINITY};
    nh_rendezvous_open(&r.rendezvous);
    nh_lead_tell_all(lead, NH_MSG_START, &index, sizeof(index), NULL, 0);
    bool can_meet = serve(lead, &r);
    bool hung = !all_done(&r.rendezvous) && !r.stopping && !lead->signal_number;
    if (hung) {
        if (can_meet)
            nh_text_printf(detail, "no end after %g s", timeout_s);
        else
            nh_text_add(detail, "the ranks wait for each other at different points of the case");
        explain_hang(lead, &r, culprits, detail);
    }
    nh_rendezvous_close(&r.rendezvous);
    return hung ? NH_OUTCOME_TIMEOUT : NH_OUTCOME_STARTED;
}

bool nh_lead_conduct_case(nh_lead *lead, size_t index)
{
    NH_AUTO(nh_rank_set) culprits = {0};
    NH_AUTO(nh_text) detail = {0};
    int min_ranks = lead->job->cases[index].def.min_ranks;
    unsigned flags = lead->job->cases[index].def.flags;
    lead->failure = (nh_open_failure){0};
    nh_outcome outcome = NH_OUTCOME_SKIP;
    if (lead->rank_count < min_ranks)
        nh_text_printf(&detail, "needs at least %d ranks", min_ranks);
    else if (!lead->signal_number)
        outcome = (flags & NH_CASE_CHECKS_CLUSTER   ? nh_lead_check_cluster
                   : flags & NH_CASE_SEARCHES_HOSTS ? nh_lead_search_hosts
                                                    : run_round)(lead, index, &culprits, &detail);

    bool interrupted = lead->signal_number;
    if (!interrupted) {
        nh_lead_end_case(lead, index, outcome, &culprits, nh_text_str(&detail));
        /* A signal while the final rows are written matters only if one of them is missing. */
        interrupted = lead->signal_number && lead->lost.count;
    }
    nh_text_clear(&detail);
    if (interrupted) {
        nh_text_add_interruption(&detail, lead->signal_number);
        nh_lead_end_case(lead, index, NH_OUTCOME_INTERRUPTED, NULL, detail.data);
    } else if (lead->lost.count && outcome != NH_OUTCOME_TIMEOUT) {
        nh_text_add_ranks(&detail, &lead->lost);
        nh_text_add(&detail, " " NH_SILENT_PHRASE);
        nh_lead_end_case(lead, index, NH_OUTCOME_TIMEOUT, &lead->lost, detail.data);
    }
    return !interrupted;
}
