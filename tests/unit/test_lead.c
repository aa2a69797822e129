/* The lead's course through one case, with scripted members and a clock of the test's own. */
#include "unit.h"

#include "base/memory.h"
#include "run/supervisor/lead.h"

#include <signal.h>
#include <stdio.h>

#define RANKS 3
#define TIMEOUT_S 60.0

typedef enum {
    PASSES,
    MEETS,
    GATHERS,
    CHECKPOINTS,
    FAILS,
    SKIPS,
    HANGS,
    WAITS_FOR_GPU,
    DIES,
    SIGNALLED
} behaviour;

typedef struct {
    behaviour does;
    int replies;
    double cancelled_s; /* 0 if it was not */
    nh_outcome ending;
    char culprits[32];
    char detail[512];
} member;

typedef struct {
    double due_s;
    nh_message message;
} letter;

static member members[RANKS];
static letter *letters;
static size_t letter_count;
static double now_s;
static nh_lead lead;
static nh_member lead_member;
static nh_symptom symptom;

static void post(int rank, double delay_s, nh_message_type type, const void *head, size_t size)
{
    letter *l = NH_APPEND(letters, letter_count);
    *l = (letter){now_s + delay_s, {.type = (int)type, .source = rank}};
    nh_text_append(&l->message.body, head, size);
}

static void exchange(int rank, double delay_s, nh_exchange_kind kind)
{
    struct {
        nh_exchange exchange;
        int64_t value;
    } body = {.exchange.kind = kind};
    post(rank, delay_s, NH_MSG_EXCHANGE, &body, sizeof(body));
}

static void conclude(int rank, nh_message_type type, nh_outcome outcome)
{
    nh_verdict verdict = {.outcome = outcome, .idle = outcome == NH_OUTCOME_SKIP};
    post(rank, 0, type, &verdict, sizeof(verdict));
}

static void start(int rank)
{
    behaviour does = members[rank].does;
    if (does == PASSES)
        conclude(rank, NH_MSG_DONE, NH_OUTCOME_PASS);
    if (does == MEETS || does == GATHERS)
        exchange(rank, 0, does == MEETS ? NH_EXCHANGE_BARRIER : NH_EXCHANGE_GATHER);
    if (does == CHECKPOINTS)
        exchange(rank, TIMEOUT_S * 0.9, NH_EXCHANGE_CHECKPOINT);
    if (does == FAILS || does == SKIPS)
        conclude(rank, NH_MSG_STOPPED, does == FAILS ? NH_OUTCOME_FAIL : NH_OUTCOME_SKIP);
    if (does == SIGNALLED)
        post(rank, 1, NH_MSG_SIGNALLED, &(int){SIGTERM}, sizeof(int));
}

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker's names */
double __wrap_nh_now_s(void)
{
    return now_s;
}

void __wrap_nh_run_writer_show_progress(nh_run_writer *writer __attribute__((unused)),
                                        const char *name __attribute__((unused)))
{
}

void __wrap_nh_rank_writer_add_symptom(nh_rank_writer *log __attribute__((unused)), nh_symptom told,
                                       int source __attribute__((unused)))
{
    symptom = told;
}

bool __wrap_nh_member_step(nh_member *own __attribute__((unused)), nh_message *for_lead)
{
    for (letter *l = letters; l < letters + letter_count; l++) {
        if (l->due_s <= now_s) {
            nh_text_free(&for_lead->body);
            *for_lead = l->message;
            *l = (letter){.due_s = INFINITY};
            return true;
        }
    }
    now_s += 0.02;
    return false;
}

void __wrap_nh_link_send(int rank, int type, const void *head,
                         size_t head_size __attribute__((unused)), const void *tail,
                         size_t tail_size __attribute__((unused)))
{
    member *m = &members[rank];
    if (m->does == DIES)
        return;
    if (type == NH_MSG_START) {
        start(rank);
    } else if (type == NH_MSG_REPLY) {
        if (++m->replies < 3 && m->does == CHECKPOINTS)
            start(rank);
        else
            conclude(rank, NH_MSG_DONE, NH_OUTCOME_PASS);
    } else if (type == NH_MSG_CANCEL) {
        m->cancelled_s = now_s;
        if (m->does != HANGS)
            conclude(rank, NH_MSG_DONE, NH_OUTCOME_FAIL);
    } else if (type == NH_MSG_INSPECT) {
        nh_rank_state_report report = {.rank_state.place = m->does == HANGS ? NH_PLACE_HOST
                                                           : m->does == WAITS_FOR_GPU
                                                               ? NH_PLACE_DEVICE
                                                               : NH_PLACE_PARKED};
        post(rank, NH_INSPECTION_S, NH_MSG_RANK_STATE, &report, sizeof(report));
    } else if (type == NH_MSG_END) {
        m->ending = (nh_outcome)((const nh_ending *)head)->outcome;
        snprintf(m->culprits, sizeof(m->culprits), "%s", (const char *)tail);
        snprintf(m->detail, sizeof(m->detail), "%s", (const char *)tail + strlen(tail) + 1);
        post(rank, 0, NH_MSG_ACK, &(nh_ack){.can_go_on = m->does != HANGS}, sizeof(nh_ack));
    }
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

static int min_ranks;

/* Returns the seconds that the case took. */
static double conduct(behaviour first, behaviour second, behaviour third)
{
    nh_job_case item = {.name = "a/b", .def = {.timeout_s = TIMEOUT_S, .min_ranks = min_ranks}};
    nh_job job = {.cases = &item, .case_count = 1};
    const behaviour all[RANKS] = {first, second, third};
    for (int rank = 0; rank < RANKS; rank++)
        members[rank] = (member){.does = all[rank]};
    lead = (nh_lead){.member = &lead_member, .job = &job, .rank_count = RANKS, .can_go_on = true};
    now_s = 1;
    assert_int_equal(nh_lead_conduct_case(&lead, 0), first != SIGNALLED);
    for (; letter_count; letter_count--)
        nh_text_free(&letters[letter_count - 1].message.body);
    nh_text_free(&lead.message.body);
    nh_rank_set_free(&lead.lost);
    lead.job = NULL;
    min_ranks = 0;
    return now_s - 1;
}

/* "started" leaves each rank its own outcome. */
static void expect_ending(nh_outcome outcome, const char *culprits, const char *detail)
{
    assert_int_equal(members[0].ending, outcome);
    assert_string_equal(members[0].culprits, culprits);
    assert_contains(members[0].detail, detail);
}

TEST(a_barrier_is_answered_once_and_at_once)
{
    assert_true(conduct(MEETS, MEETS, MEETS) < 0.1);
    expect_ending(NH_OUTCOME_STARTED, "", "");
    for (int rank = 0; rank < RANKS; rank++)
        assert_true(members[rank].replies == 1 && !members[rank].cancelled_s);
}

TEST(a_checkpoint_starts_the_timeout_afresh)
{
    assert_true(conduct(CHECKPOINTS, CHECKPOINTS, CHECKPOINTS) > 2 * TIMEOUT_S);
    expect_ending(NH_OUTCOME_STARTED, "", "");
}

TEST(a_failure_cancels_parked_peers_at_once)
{
    assert_true(conduct(MEETS, FAILS, MEETS) < 0.1);
    assert_true(members[0].cancelled_s && !members[0].replies);
    expect_ending(NH_OUTCOME_STARTED, "", "");
}

TEST(running_peers_get_time_to_fail_for_reasons_of_their_own)
{
    conduct(WAITS_FOR_GPU, FAILS, MEETS);
    assert_true(members[0].cancelled_s > 2 && members[0].cancelled_s < 3);
}

TEST(a_peer_that_ignores_the_cancellation_is_not_blamed)
{
    assert_true(conduct(MEETS, FAILS, HANGS) < TIMEOUT_S / 4);
    expect_ending(NH_OUTCOME_STARTED, "", "");
    assert_false(lead.can_go_on);
}

TEST(a_skip_is_closed_in_order_only_if_all_share_it)
{
    conduct(SKIPS, SKIPS, SKIPS);
    assert_true(members[1].replies == 1 && !members[1].cancelled_s);
    conduct(SKIPS, SKIPS, FAILS);
    assert_true(!members[1].replies && members[1].cancelled_s);
}

TEST(a_hang_names_the_rank_that_waits_for_nobody)
{
    double took_s = conduct(WAITS_FOR_GPU, HANGS, MEETS);
    assert_true(took_s > TIMEOUT_S && took_s < TIMEOUT_S + 2);
    expect_ending(NH_OUTCOME_TIMEOUT, "1", "no end after 60 s");
}

TEST(ranks_that_all_wait_for_their_gpus_are_left_to_the_follow_up)
{
    conduct(MEETS, WAITS_FOR_GPU, WAITS_FOR_GPU);
    expect_ending(NH_OUTCOME_TIMEOUT, "", "the same calls");
    assert_int_equal(symptom, NH_SYMPTOM_STUCK);
    assert_int_equal(lead.failure.symptom, NH_TRIAL_HUNG);
}

TEST(exchanges_that_cannot_meet_do_not_wait_for_the_timeout)
{
    assert_true(conduct(MEETS, GATHERS, MEETS) < 2);
    expect_ending(NH_OUTCOME_TIMEOUT, "", "at different points");
}

TEST(a_silent_member_is_the_culprit)
{
    conduct(MEETS, HANGS, DIES);
    expect_ending(NH_OUTCOME_TIMEOUT, "2", NH_SILENT_PHRASE);
}

TEST(a_signal_ends_the_case_before_the_launchers_kill)
{
    assert_true(conduct(SIGNALLED, HANGS, DIES) < 2);
    expect_ending(NH_OUTCOME_INTERRUPTED, "", "SIGTERM");
}

TEST(too_few_ranks_skip_without_a_start)
{
    min_ranks = RANKS + 1;
    assert_true(conduct(HANGS, HANGS, HANGS) < 0.1);
    expect_ending(NH_OUTCOME_SKIP, "", "needs at least 4 ranks");
}

RUN_TESTS(T(ranks_that_all_wait_for_their_gpus_are_left_to_the_follow_up),
          T(a_barrier_is_answered_once_and_at_once), T(a_checkpoint_starts_the_timeout_afresh),
          T(a_failure_cancels_parked_peers_at_once),
          T(running_peers_get_time_to_fail_for_reasons_of_their_own),
          T(a_peer_that_ignores_the_cancellation_is_not_blamed),
          T(a_skip_is_closed_in_order_only_if_all_share_it),
          T(a_hang_names_the_rank_that_waits_for_nobody),
          T(exchanges_that_cannot_meet_do_not_wait_for_the_timeout),
          T(a_silent_member_is_the_culprit), T(a_signal_ends_the_case_before_the_launchers_kill),
          T(too_few_ranks_skip_without_a_start))
