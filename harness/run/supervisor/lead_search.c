/* The two searches: among hosts for the pairs suite, and among GPUs after a failure. */
#include "run/supervisor/lead.h"

#include "base/clock.h"
#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define DEFAULT_MARGIN_PERCENT 15.0
#define HOST_SILENCE_S 90.0
#define LEAST_GPU_SILENCE_S 5.0
#define MOST_GPU_SILENCE_S 30.0
/* No round of a follow-up begins after this. */
#define FOLLOW_UP_S 300.0
/* Enough for every pair of 16 GPUs. */
#define EXPLORING_ROUNDS 22

typedef struct {
    nh_live_search live;
    int *host_of;     /* each rank */
    int *first_ranks; /* of each host */
    int *rank_counts; /* of each part */
    int *hosts;
    nh_part_finding *findings;
    bool all_alike;
    nh_faults faults;
} search;

static void search_free(search *s)
{
    void *blocks[] = {s->live.part_of, s->live.search.trials, s->host_of,
                      s->first_ranks,  s->rank_counts,        s->hosts,
                      s->findings};
    for (size_t i = 0; i < NH_COUNT(blocks); i++)
        free(blocks[i]);
    nh_text_free(&s->live.void_cause);
    nh_text_free(&s->live.error_cause);
    nh_faults_free(&s->faults);
}

static const char *host_name(const nh_lead *lead, const search *s, int host)
{
    return host < 0 ? "" : lead->roster->probes[s->first_ranks[host]].host;
}

int *nh_lead_number_hosts(const nh_lead *lead, int *host_count)
{
    const nh_probe *probes = lead->roster->probes;
    int *host_of = nh_calloc((size_t)lead->rank_count, sizeof(int));
    NH_AUTO_FREE int *first_ranks = nh_calloc((size_t)lead->rank_count, sizeof(int));
    *host_count = 0;
    for (int rank = 0; rank < lead->rank_count; rank++) {
        int host = *host_count - 1; /* most often that of the rank before */
        while (host >= 0 && strcmp(probes[first_ranks[host]].host, probes[rank].host) != 0)
            host--;
        if (host < 0)
            first_ranks[host = (*host_count)++] = rank;
        host_of[rank] = host;
    }
    return host_of;
}

double nh_lead_host_silence_s(const nh_lead *lead, size_t index)
{
    return fmin(HOST_SILENCE_S, nh_job_timeout_s(lead->job, &lead->job->cases[index]) / 2);
}

static void open_search(const nh_lead *lead, size_t index, bool of_hosts, search *s)
{
    int **arrays[] = {&s->live.part_of, &s->first_ranks, &s->rank_counts, &s->hosts};
    for (size_t i = 0; i < NH_COUNT(arrays); i++)
        *arrays[i] = nh_calloc((size_t)lead->rank_count, sizeof(int));
    int host_count;
    s->host_of = nh_lead_number_hosts(lead, &host_count);
    for (int rank = lead->rank_count - 1; rank >= 0; rank--) {
        int host = s->host_of[rank];
        int part = s->live.part_of[rank] = of_hosts ? host : rank;
        s->first_ranks[host] = rank;
        s->hosts[part] = host;
        s->rank_counts[part]++;
    }
    s->live.search = (nh_search){.part_count = of_hosts ? host_count : lead->rank_count,
                                 .rank_counts = s->rank_counts,
                                 .hosts = s->hosts,
                                 .host_count = host_count};
    s->live.order.case_index = index;
    s->findings = nh_calloc((size_t)s->live.search.part_count, sizeof(nh_part_finding));
}

static void run_search(nh_lead *lead, search *s, double budget_s)
{
    nh_search *state = &s->live.search;
    double end_s = fmin(nh_now_s() + budget_s, s->live.end_s > 0 ? s->live.end_s : INFINITY);
    size_t count;
    while (nh_now_s() < end_s && (count = nh_search_plan(state)) &&
           nh_lead_run_trials(lead, &s->live, count))
        nh_search_judge(state);
    s->all_alike = nh_search_conclude(state, s->findings);
    nh_search_add_faults(state, s->findings, s->all_alike, s->live.part_of, lead->rank_count,
                         &s->faults);
}

static void add_all_reduce(nh_traffic *traffic, int64_t size_bytes)
{
    traffic->calls[traffic->count].function = NH_FN_ALL_REDUCE;
    traffic->calls[traffic->count].type = ncclFloat32;
    traffic->calls[traffic->count].op = ncclSum;
    traffic->calls[traffic->count++].count =
        ((uint64_t)size_bytes + sizeof(float) - 1) / sizeof(float);
}

void nh_lead_record_sources(nh_lead *lead, const nh_faults *faults, bool with_confirmation)
{
    for (size_t i = 0; i < faults->count; i++) {
        const nh_fault *fault = &faults->items[i];
        NH_AUTO(nh_text) ranks = {0};
        nh_text_add_ranges(&ranks, &fault->ranks);
        nh_row row = nh_rank_writer_row(&lead->member->log, "sources");
        nh_row_set_int(&row, "line", (int64_t)i);
        nh_row_set_text(&row, "part", fault->part);
        nh_row_set_text(&row, "cause", fault->cause);
        nh_row_set_text(&row, "direction", fault->direction);
        nh_row_set_text(&row, "source_ranks", ranks.data);
        nh_row_set_text(&row, "evidence", fault->evidence.data);
        NH_AUTO(nh_text) devices = {0};
        for (size_t d = 0; d < fault->devices.count; d++)
            nh_text_printf(&devices, "%s%s", d ? "," : "", fault->devices.items[d]);
        nh_row_set_text(&row, "devices", devices.data);
        if (with_confirmation)
            nh_row_set_int(&row, "confirmed", fault->confirmed);
        nh_rank_writer_add(&lead->member->log, &row);
    }
}

static void record_gpu_trials(nh_lead *lead, const nh_search *state)
{
    for (size_t i = 0; i < state->trial_count; i++) {
        const nh_trial *t = &state->trials[i];
        NH_AUTO(nh_text) ranks = {0};
        NH_AUTO(nh_text) seen_by = {0};
        for (int side = 0; side < 2 && t->parts[side] >= 0; side++) {
            nh_text_printf(&ranks, "%s%d", side ? "," : "", t->parts[side]);
            if (t->seen_by[side])
                nh_text_printf(&seen_by, "%s%d", seen_by.length ? "," : "", t->parts[side]);
        }
        nh_row row = nh_rank_writer_row(&lead->member->log, "gpu_trials");
        nh_row_set_int(&row, "line", (int64_t)i);
        nh_row_set_int(&row, "round", t->round);
        nh_row_set_text(&row, "trial_ranks", ranks.data);
        nh_row_set_text(&row, "result", nh_trial_result_name(t->result));
        nh_row_set_text(&row, "seen_by", seen_by.data);
        nh_rank_writer_add(&lead->member->log, &row);
    }
}

static void search_gpus(nh_lead *lead, size_t index, const nh_open_failure *failure, search *s)
{
    open_search(lead, index, false, s);
    s->live.order.traffic = failure->traffic;
    if (!failure->traffic.count)
        add_all_reduce(&s->live.order.traffic, 1 << 16);
    s->live.sought = failure->symptom;
    s->live.silence_s =
        fmax(LEAST_GPU_SILENCE_S,
             fmin(MOST_GPU_SILENCE_S, nh_job_timeout_s(lead->job, &lead->job->cases[index])));
    s->live.search.exploring_rounds = EXPLORING_ROUNDS;
    s->live.search.hint[0] = failure->seen_by;
    s->live.search.hint[1] = failure->sender < 0 ? failure->seen_by : failure->sender;
    run_search(lead, s, FOLLOW_UP_S);
    record_gpu_trials(lead, &s->live.search);
}

static void explain_why_not_found(const search *s, nh_text *text)
{
    const nh_search *state = &s->live.search;
    size_t broken = 0;
    size_t made = 0;
    for (const nh_trial *t = state->trials; t < state->trials + state->trial_count; t++) {
        broken += nh_trial_broke(t);
        made += t->result != NH_TRIAL_VOID;
    }
    if (broken)
        nh_text_printf(text, "it showed in %zu of %zu trials, which is too little to name a part",
                       broken, made);
    else
        nh_text_printf(text, "it did not repeat in %zu trial%s", made, made == 1 ? "" : "s");
    if (made < state->trial_count)
        nh_text_printf(text, ", and %zu could not be made", state->trial_count - made);
    if (s->live.void_cause.length)
        nh_text_printf(text, " (%s)", s->live.void_cause.data);
}

void nh_lead_follow_up(nh_lead *lead, size_t index)
{
    const nh_open_failure *failure = &lead->failure;
    if (failure->symptom == NH_TRIAL_OK || failure->explained || lead->followed_up ||
        lead->job->options.no_locate || lead->rank_count == 1 || lead->signal_number ||
        lead->lost.count || lead->has_crashed_rank)
        return;
    lead->followed_up = true;
    nh_run_writer_checkpoint(&lead->run_writer, ""); /* in case the job is killed meanwhile */
    printf("Looking for the source of the failure in %s; --no-locate skips this.\n",
           lead->job->cases[index].name);
    fflush(stdout);
    NH_AUTO(search) s = {0};
    search_gpus(lead, index, failure, &s);
    if (!s.faults.count)
        explain_why_not_found(
            &s, &nh_faults_add(&s.faults, "unknown", nh_trial_cause(failure->symptom))->evidence);
    nh_lead_record_sources(lead, &s.faults, false);
    nh_lead_end_trials(lead, true);
}

static void record_hosts(nh_lead *lead, const search *s)
{
    const nh_search *state = &s->live.search;
    nh_rank_writer *log = &lead->member->log;
    for (size_t line = 0; line < state->trial_count * state->size_count; line++) {
        const nh_trial *t = &state->trials[line / state->size_count];
        size_t size = line % state->size_count;
        nh_row row = nh_rank_writer_row(log, "trials");
        nh_row_set_int(&row, "line", (int64_t)line);
        nh_row_set_int(&row, "round", t->round);
        nh_row_set_text(&row, "host", host_name(lead, s, t->parts[0]));
        nh_row_set_text(&row, "peer", host_name(lead, s, t->parts[1]));
        nh_row_set_int(&row, "ranks",
                       s->rank_counts[t->parts[0]] +
                           (t->parts[1] < 0 ? 0 : s->rank_counts[t->parts[1]]));
        nh_row_set_int(&row, "size_bytes",
                       (int64_t)(s->live.order.traffic.calls[size].count * sizeof(float)));
        nh_row_set_text(&row, "result", nh_trial_result_name(t->result));
        nh_row_set_real(&row, "median_us", t->times[size].median_us);
        nh_row_set_real(&row, "worst_us", t->times[size].worst_us);
        nh_rank_writer_add(log, &row);
    }
    for (int host = 0; host < state->part_count; host++) {
        const nh_part_finding *f = &s->findings[host];
        nh_row row = nh_rank_writer_row(log, "hosts");
        nh_row_set_int(&row, "line", host);
        nh_row_set_text(&row, "host", host_name(lead, s, host));
        nh_row_set_text(&row, "verdict", nh_part_verdict_name(f->verdict));
        nh_row_set_text(&row, "peer", host_name(lead, s, f->peer));
        nh_row_set_text(&row, "symptom", f->worst ? nh_trial_result_name(f->worst->result) : "");
        nh_rank_writer_add(log, &row);
    }
}

/* NH_TRIAL_OK unless the fault is that of a node with several GPUs, which broke. */
static nh_trial_result breakage_of(const nh_fault *fault)
{
    for (nh_trial_result result = NH_TRIAL_HUNG; result <= NH_TRIAL_CRASHED; result++)
        if (nh_fault_is_of(fault, "node") && fault->ranks.count > 1 &&
            strcmp(fault->cause, nh_trial_cause(result)) == 0)
            return result;
    return NH_TRIAL_OK;
}

void nh_lead_narrow_to_gpus(nh_lead *lead, size_t index, const nh_traffic *traffic, double end_s,
                            nh_faults *faults)
{
    nh_open_failure failure = {.traffic = *traffic, .sender = -1};
    for (const nh_fault *fault = faults->items; fault < faults->items + faults->count; fault++) {
        if (breakage_of(fault) > failure.symptom) {
            failure.symptom = breakage_of(fault);
            failure.seen_by = nh_rank_set_next(&fault->ranks, 0);
        }
    }
    if (failure.symptom == NH_TRIAL_OK || lead->job->options.no_locate || lead->signal_number ||
        lead->lost.count)
        return;
    NH_AUTO(search) gpus = {.live.end_s = end_s};
    search_gpus(lead, index, &failure, &gpus);
    size_t count = faults->count;
    for (size_t i = 0; i < count; i++) {
        if (breakage_of(&faults->items[i]) == NH_TRIAL_OK)
            continue;
        bool replaced = false;
        int host = gpus.host_of[nh_rank_set_next(&faults->items[i].ranks, 0)];
        for (nh_fault *gpu = gpus.faults.items; gpu < gpus.faults.items + gpus.faults.count;
             gpu++) {
            bool within = gpu->ranks.count > 0;
            NH_EACH_RANK (rank, &gpu->ranks)
                within &= gpus.host_of[rank] == host;
            if (!within || !gpu->confirmed)
                continue;
            nh_fault *place = replaced ? nh_faults_add(faults, "", "") : &faults->items[i];
            nh_fault old = *place;
            *place = *gpu;
            *gpu = old;
            gpu->confirmed = false;
            replaced = true;
        }
    }
}

static nh_outcome judge_hosts(const nh_lead *lead, const search *s, nh_text *detail)
{
    const nh_search *state = &s->live.search;
    nh_part_verdict worst = NH_PART_PASSED;
    bool crashed = false;
    for (int host = 0; host < state->part_count; host++) {
        const nh_part_finding *f = &s->findings[host];
        worst = NH_MAX(worst, f->verdict);
        crashed |= f->worst && f->worst->result == NH_TRIAL_CRASHED;
        if (f->verdict < NH_PART_NOT_TESTED ||
            (f->peer >= 0 && host > f->peer && s->findings[f->peer].peer == host))
            continue;
        nh_text_separate(detail, "; ");
        nh_text_printf(detail, "%s: %s%s%s", nh_part_verdict_name(f->verdict),
                       host_name(lead, s, host), f->peer < 0 ? "" : " with ",
                       host_name(lead, s, f->peer));
        if (f->worst)
            nh_text_printf(detail, " (%s%s)", nh_trial_result_name(f->worst->result),
                           f->bad_alone ? " alone" : "");
    }
    if (worst >= NH_PART_NOT_TESTED) {
        if (s->live.void_cause.length)
            nh_text_printf(detail, "; a trial could not be made on %s", s->live.void_cause.data);
        return crashed ? NH_OUTCOME_CRASH : NH_OUTCOME_FAIL;
    }
    nh_text_printf(
        detail, "%d host%s in %zu trial%s%s", state->part_count, state->part_count == 1 ? "" : "s",
        state->trial_count, state->trial_count == 1 ? "" : "s",
        worst == NH_PART_PASSED
            ? ": none is slow or broken"
            : " gave right data, but speed needs 3 hosts with one rank count to be compared");
    return worst == NH_PART_PASSED ? NH_OUTCOME_PASS : NH_OUTCOME_SKIP;
}

nh_outcome nh_lead_search_hosts(nh_lead *lead, size_t index, nh_rank_set *culprits, nh_text *detail)
{
    const nh_run_options *options = &lead->job->options;
    NH_AUTO(search) s = {0};
    open_search(lead, index, true, &s);
    nh_traffic *traffic = &s.live.order.traffic;
    for (size_t i = 0; options->sizes_given && i < options->size_count; i++)
        add_all_reduce(traffic, options->sizes[i]);
    if (!traffic->count) /* a simulated GPU's memory is the host's */
        add_all_reduce(traffic, options->quick ? 1 << 18 : options->sim ? 1 << 27 : 1 << 30);
    s.live.order.timed = true;
    s.live.silence_s = nh_lead_host_silence_s(lead, index);
    s.live.search.size_count = traffic->count;
    s.live.search.margin_percent =
        options->margin_percent < 0 ? DEFAULT_MARGIN_PERCENT : options->margin_percent;

    nh_lead_tell_all(lead, NH_MSG_START, &index, sizeof(index), NULL, 0);
    run_search(lead, &s, INFINITY);
    record_hosts(lead, &s);
    nh_lead_narrow_to_gpus(lead, index, traffic, 0, &s.faults);
    nh_lead_record_sources(lead, &s.faults, false);
    nh_lead_end_trials(lead, true);
    for (size_t i = 0; i < s.faults.count; i++)
        nh_rank_set_add_all(culprits, &s.faults.items[i].ranks);
    return lead->lost.count ? NH_OUTCOME_STARTED : judge_hosts(lead, &s, detail);
}
