/* The rounds of `check`. */
#include "run/supervisor/check.h"

#include "base/clock.h"
#include "base/memory.h"
#include "report/terminal.h"

#include <math.h>
#include <stdio.h>

/* Of --budget, for the reports. */
#define RESERVE 0.05

static void nh_check_free(nh_check *k)
{
    nh_cluster_free(&k->cluster);
    nh_cluster_findings_free(&k->findings);
    free(k->ranks);
}

static void keep_least(float *kept, double rate_GBs)
{
    if (rate_GBs > 0 && (*kept <= 0 || rate_GBs < *kept))
        *kept = (float)rate_GBs;
}

static void hear(void *context, size_t trial, const nh_message *message)
{
    nh_check *k = context;
    if (message->type == NH_MSG_READING) {
        nh_survey *s = &k->ranks[message->source];
        nh_reading reading;
        nh_message_split(message, &reading, sizeof(reading), NULL);
        s->last = reading.hardware;
        s->first = s->read ? s->first : s->last;
        s->read = true;
        s->sockets = NH_MAX(s->sockets, reading.sockets);
        s->gpudirect = NH_MAX(s->gpudirect, reading.gpudirect);
        return;
    }
    nh_load *load = &k->cluster.loads[k->first_load + trial];
    nh_load_figures figures;
    nh_message_split(message, &figures, sizeof(figures), NULL);
    keep_least(&load->figures_GBs[NH_RING], figures.ring_GBs);
    keep_least(&load->figures_GBs[NH_ALL_TO_ALL], figures.all_to_all_GBs);
    if (figures.lane_GBs > 0 && figures.lane < NH_LANES) {
        keep_least(&load->lanes_GBs[figures.lane], figures.lane_GBs);
        load->lane_count = NH_MAX(load->lane_count, (int)figures.lane + 1);
    }
}

static void open_check(const nh_lead *lead, const int *host_of, nh_check *k)
{
    nh_cluster *c = &k->cluster;
    c->hosts = nh_calloc((size_t)c->host_count, sizeof(nh_cluster_host));
    c->all_pairs = lead->job->options.all_pairs;
    c->floor_GBs = lead->job->options.expect_busbw_GBs;
    c->floor_is_for_one_host = c->host_count == 1;
    k->ranks = nh_calloc((size_t)lead->rank_count, sizeof(nh_survey));
    for (int rank = 0; rank < lead->rank_count; rank++) {
        const nh_probe *probe = &lead->roster->probes[rank];
        nh_cluster_host *host = &c->hosts[host_of[rank]];
        NH_COPY_TEXT(host->name, probe->host);
        host->gpu_count += nh_rank_set_add(&host->ranks, rank);
        k->ranks[rank] =
            (nh_survey){.gpu = probe->gpu, .sockets = NH_UNKNOWN, .gpudirect = NH_UNKNOWN};
    }
}

static void show_round(const nh_lead *lead, const nh_check *k, size_t count)
{
    int pairs = 0;
    int broken = 0;
    float least_GBs = 0;
    float most_GBs = 0;
    for (const nh_load *load = k->cluster.loads + k->first_load;
         load < k->cluster.loads + k->cluster.load_count; load++) {
        pairs += nh_load_is_pair(load);
        broken += load->result != NH_TRIAL_OK;
        keep_least(&least_GBs, load->figures_GBs[NH_RING]);
        most_GBs = fmaxf(most_GBs, load->figures_GBs[NH_RING]);
    }
    if (lead->case_name)
        nh_progress_clear();
    int base = nh_cluster_base_rounds(&k->cluster);
    printf(k->rounds <= base ? "Round %d of %d" : "Round %d, to follow up", k->rounds, base);
    printf(": %d alone, %d in pairs", (int)count - pairs, 2 * pairs);
    if (most_GBs > 0)
        printf("; ring %.4g to %.4g GB/s", (double)least_GBs, (double)most_GBs);
    if (broken)
        printf("; %d failed", broken);
    printf(" (%.0f s)\n", nh_now_s() - lead->started_s);
    fflush(stdout);
}

static bool run_round(nh_lead *lead, nh_live_search *live, nh_check *k, size_t count)
{
    k->first_load = k->cluster.load_count - count;
    nh_load *loads = k->cluster.loads + k->first_load;
    NH_AUTO_FREE nh_trial *trials = nh_calloc(count, sizeof(nh_trial));
    for (size_t i = 0; i < count; i++)
        trials[i] = (nh_trial){.parts = {loads[i].hosts[0], loads[i].hosts[1]}};
    live->search.trials = trials;
    live->search.trial_count = count;
    bool going = nh_lead_run_trials(lead, live, count);
    live->search.trials = NULL;
    for (size_t i = 0; i < count; i++)
        loads[i].result = going ? trials[i].result : NH_TRIAL_VOID;
    k->rounds++;
    nh_survey_design(k->ranks, &k->cluster);
    show_round(lead, k, count);
    return going;
}

static void run_rounds(nh_lead *lead, nh_live_search *live, nh_check *k)
{
    for (size_t count; (count = nh_cluster_plan(&k->cluster));) {
        k->out_of_time = live->end_s > 0 && nh_now_s() >= live->end_s;
        if (k->out_of_time)
            k->cluster.load_count -= count;
        if (k->out_of_time || !run_round(lead, live, k, count))
            break;
    }
    k->out_of_time |= live->end_s > 0 && nh_now_s() >= live->end_s;
    if (k->rounds)
        return;
    /* What any round would have done: the hosts get their kinds, and this rank begins the case. */
    nh_survey_design(k->ranks, &k->cluster);
    nh_lead_end_trials(lead, false);
}

static nh_outcome judge(nh_lead *lead, const nh_check *k, const nh_text *void_cause,
                        nh_rank_set *culprits, nh_text *detail)
{
    bool speed_judged;
    int untested = nh_check_record(lead, k, &speed_judged);
    for (size_t i = 0; i < k->findings.warnings.count; i++)
        nh_run_writer_add_warning(&lead->run_writer, k->findings.warnings.items[i]);
    if (k->out_of_time)
        nh_run_writer_add_warning(&lead->run_writer,
                                  "--budget ran out, so the check is incomplete");
    for (size_t i = 0; i < k->findings.faults.count; i++) {
        const nh_fault *fault = &k->findings.faults.items[i];
        nh_rank_set_add_all(culprits, &fault->ranks);
        nh_text_printf(detail, "%s%s, %s%s", i ? "; " : "", fault->part, fault->cause,
                       fault->ranks.count ? ", on " : "");
        nh_text_add_fault_place(detail, fault);
    }
    if (k->findings.faults.count)
        return NH_OUTCOME_FAIL;
    if (untested || void_cause->length) {
        nh_text_printf(detail, "%d of %d hosts were not tested; ", untested, k->cluster.host_count);
        nh_text_printf(
            detail, void_cause->length ? "a trial could not be made on %s" : "--budget ran out%s",
            nh_text_str(void_cause));
        return void_cause->length ? NH_OUTCOME_FAIL : NH_OUTCOME_SKIP;
    }
    nh_text_printf(detail, "no fault in %d host%s and %d round%s%s", k->cluster.host_count,
                   k->cluster.host_count == 1 ? "" : "s", k->rounds, k->rounds == 1 ? "" : "s",
                   speed_judged ? ""
                                : ", but speed was not judged: that needs a known ceiling, other "
                                  "hosts or --expect-busbw");
    return speed_judged ? NH_OUTCOME_PASS : NH_OUTCOME_SKIP;
}

nh_outcome nh_lead_check_cluster(nh_lead *lead, size_t index, nh_rank_set *culprits,
                                 nh_text *detail)
{
    double budget_s = lead->job->options.budget_s;
    NH_AUTO(nh_check) k = {0};
    NH_AUTO_FREE int *host_of = nh_lead_number_hosts(lead, &k.cluster.host_count);
    open_check(lead, host_of, &k);
    nh_live_search live = {.search.part_count = k.cluster.host_count,
                           .part_of = host_of,
                           .order = {.case_index = index, .is_load = true},
                           .silence_s = nh_lead_host_silence_s(lead, index),
                           .end_s = budget_s > 0 ? lead->started_s + budget_s * (1 - RESERVE) : 0,
                           .hear = hear,
                           .context = &k};
    nh_lead_tell_all(lead, NH_MSG_START, &index, sizeof(index), NULL, 0);
    run_rounds(lead, &live, &k);
    nh_cluster_conclude(&k.cluster, &k.findings);
    nh_lead_narrow_to_gpus(lead, index, &live.order.traffic, live.end_s, &k.findings.faults);
    nh_survey_judge(k.ranks, &k.cluster, &k.findings);
    nh_outcome outcome = judge(lead, &k, &live.void_cause, culprits, detail);
    if (live.error_cause.length)
        nh_text_printf(detail, "; the first error was on %s", live.error_cause.data);
    nh_lead_record_sources(lead, &k.findings.faults, true);
    nh_lead_end_trials(lead, true);
    nh_text_free(&live.void_cause);
    nh_text_free(&live.error_cause);
    return lead->lost.count ? NH_OUTCOME_STARTED : outcome;
}
