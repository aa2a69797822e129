/* One round of a search: disjoint trials, each a small case among its own ranks. */
#include "run/supervisor/lead.h"

#include "base/clock.h"
#include "base/memory.h"
#include "run/supervisor/rendezvous.h"

#include <math.h>

/* Starting a worker and opening a GPU can take this long, however short the timeout is. */
#define SET_UP_S 60.0
/* After one rank stops, how long the others have to tell of a cause of their own. */
#define STOP_DELAY_S 0.5
#define HEARTBEAT_S 5.0
#define POLL_S 0.25

typedef struct {
    nh_trial *trial;
    int *ranks;
    nh_rendezvous rendezvous;
    double deadline_s;
    bool stopping;
    bool over;
} live_trial;

typedef struct {
    live_trial *trial; /* NULL for a rank that sits the round out */
    int rank;
} seat;

static void see(nh_live_search *live, const seat *by, nh_trial_result result)
{
    nh_trial *t = by->trial->trial;
    if (result > t->result)
        t->seen_by[0] = t->seen_by[1] = false;
    t->result = NH_MAX(t->result, result);
    t->seen_by[live->part_of[by->trial->ranks[by->rank]] != t->parts[0]] |= result == t->result;
}

static void take_figures(nh_live_search *live, const seat *by, const nh_message *message)
{
    nh_trial_figures figures;
    nh_message_split(message, &figures, sizeof(figures), NULL);
    if (figures.wrong_elements)
        see(live, by, NH_TRIAL_WRONG);
    for (size_t i = 0; i < NH_TRIAL_SIZES; i++) {
        nh_trial_times *times = &by->trial->trial->times[i];
        times->median_us = fmax(times->median_us, figures.times[i].median_us);
        times->mean_us = fmax(times->mean_us, figures.times[i].mean_us);
        times->worst_us = fmax(times->worst_us, figures.times[i].worst_us);
    }
}

static void take_stop(nh_live_search *live, const seat *by, const nh_message *message)
{
    nh_verdict verdict;
    const char *detail = nh_message_split(message, &verdict, sizeof(verdict), NULL);
    /* A remote error tells of a peer or the network, and so nothing of a lone GPU. */
    bool erred =
        verdict.symptom == NH_SYMPTOM_ERROR ||
        (verdict.symptom == NH_SYMPTOM_REMOTE_ERROR && by->trial->rendezvous.rank_count > 1);
    nh_trial_result result = verdict.outcome == NH_OUTCOME_CRASH        ? NH_TRIAL_CRASHED
                             : verdict.symptom == NH_SYMPTOM_WRONG_DATA ? NH_TRIAL_WRONG
                             : erred                                    ? NH_TRIAL_ERROR
                                                                        : NH_TRIAL_VOID;
    if (result == NH_TRIAL_VOID && !live->void_cause.length)
        nh_text_printf(&live->void_cause, "rank %d: %s", message->source, detail);
    if (result == NH_TRIAL_ERROR && !live->error_cause.length)
        nh_text_printf(&live->error_cause, "rank %d: %s", message->source, detail);
    see(live, by, result);
    if (!by->trial->stopping)
        by->trial->deadline_s = nh_now_s() + STOP_DELAY_S;
    by->trial->stopping = true;
}

/* Returns whether that ends the trial. */
static bool hear(nh_live_search *live, const seat *by, const nh_message *message)
{
    live_trial *t = by->trial;
    if (message->type == NH_MSG_TRIAL_FIGURES)
        take_figures(live, by, message);
    if (live->hear && (message->type == NH_MSG_READING || message->type == NH_MSG_LOAD_FIGURES))
        live->hear(live->context, (size_t)(t->trial - live->search.trials), message);
    if (message->type == NH_MSG_STOPPED)
        take_stop(live, by, message);
    if (message->type != NH_MSG_EXCHANGE && message->type != NH_MSG_STOPPED &&
        message->type != NH_MSG_DONE)
        return false;
    nh_message own = *message;
    own.source = by->rank;
    nh_rendezvous_hear(&t->rendezvous, &own);
    if (t->rendezvous.counts[NH_PARTICIPANT_RUNNING])
        return false;
    t->deadline_s = nh_now_s() + live->silence_s;
    return t->stopping || !nh_rendezvous_answer(&t->rendezvous);
}

static void start(nh_lead *lead, nh_live_search *live, live_trial *trials, size_t count,
                  seat *seats)
{
    NH_AUTO_FREE live_trial **trial_of =
        nh_calloc((size_t)live->search.part_count, sizeof(live_trial *));
    for (live_trial *t = trials; t < trials + count; t++) {
        t->trial = &live->search.trials[live->search.trial_count - count + (size_t)(t - trials)];
        trial_of[t->trial->parts[0]] = trial_of[t->trial->parts[t->trial->parts[1] >= 0]] = t;
    }
    int *sizes = nh_calloc(count, sizeof(int));
    for (int rank = 0; rank < lead->rank_count; rank++) {
        live_trial *t = trial_of[live->part_of[rank]];
        size_t size = t ? (size_t)sizes[t - trials]++ : 0;
        seats[rank] = (seat){t, (int)size};
        if (t)
            *NH_APPEND(t->ranks, size) = rank;
    }
    for (live_trial *t = trials; t < trials + count; t++) {
        t->rendezvous = (nh_rendezvous){
            .rank_count = sizes[t - trials], .job_ranks = t->ranks, .reply = nh_link_send};
        nh_rendezvous_open(&t->rendezvous);
        t->deadline_s = nh_now_s() + fmax(SET_UP_S, live->silence_s);
        nh_trial_order order = live->order;
        for (order.rank_count = sizes[t - trials]; order.rank < order.rank_count; order.rank++)
            nh_link_send(t->ranks[order.rank], NH_MSG_TRIAL, &order, sizeof(order), NULL, 0);
    }
    free(sizes);
}

static size_t end_late_trials(live_trial *trials, size_t count)
{
    size_t ended = 0;
    for (live_trial *t = trials; t < trials + count; t++) {
        if (t->over || nh_now_s() < t->deadline_s)
            continue;
        t->trial->result = NH_MAX(t->trial->result, NH_TRIAL_HUNG);
        t->over = true;
        ended++;
    }
    return ended;
}

void nh_lead_end_trials(nh_lead *lead, bool last)
{
    nh_lead_tell_all(lead, NH_MSG_END_TRIALS, &last, sizeof(last), NULL, 0);
    NH_AUTO(nh_strings) problems = {0};
    nh_lead_collect_acks(lead, &problems);
    for (size_t i = 0; i < problems.count; i++)
        nh_run_writer_add_problem(&lead->run_writer, problems.items[i]);
}

bool nh_lead_run_trials(nh_lead *lead, nh_live_search *live, size_t count)
{
    NH_AUTO_FREE live_trial *trials = nh_calloc(count, sizeof(live_trial));
    NH_AUTO_FREE seat *seats = nh_calloc((size_t)lead->rank_count, sizeof(seat));
    start(lead, live, trials, count, seats);
    double beat_s = nh_now_s();
    double poll_s = beat_s + POLL_S;
    for (size_t left = count;
         left && !lead->signal_number && (live->end_s <= 0 || nh_now_s() < live->end_s);) {
        if (nh_lead_await(lead, poll_s)) {
            const seat *by = &seats[lead->message.source];
            if (by->trial && !by->trial->over && hear(live, by, &lead->message)) {
                by->trial->over = true;
                left--;
            }
            continue;
        }
        left -= end_late_trials(trials, count);
        poll_s = nh_now_s() + POLL_S;
        if (nh_now_s() - beat_s > HEARTBEAT_S) {
            nh_lead_tell_all(lead, NH_MSG_WAIT, NULL, 0, NULL, 0);
            beat_s = nh_now_s();
        }
    }
    for (live_trial *t = trials; t < trials + count; t++) {
        bool other_kind = live->sought != NH_TRIAL_OK &&
                          (live->sought == NH_TRIAL_WRONG) != (t->trial->result == NH_TRIAL_WRONG);
        if (!t->over || (nh_trial_broke(t->trial) && other_kind))
            t->trial->result = NH_TRIAL_VOID;
        nh_rendezvous_close(&t->rendezvous);
        free(t->ranks);
    }
    nh_lead_end_trials(lead, false);
    if (lead->lost.count) /* its partners have waited for it in vain */
        live->search.trial_count -= count;
    return !lead->signal_number && !lead->lost.count;
}
