/* The course of a run: set-up, the cases in turn, the reports. */
#include "run/supervisor/lead.h"

#include "base/clock.h"
#include "base/exit_code.h"
#include "base/memory.h"
#include "report/terminal.h"
#include "run/launch_record.h"
#include "run/supervisor/describe.h"
#include "run/supervisor/signals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Finding a GPU can take this long on a cold node, however short the cases' timeout is. */
#define LEAST_PROBE_WAIT_S 30.0

static void take_probe(nh_lead *lead, void *context)
{
    nh_roster *roster = context;
    int rank = lead->message.source;
    size_t size;
    const char *settings =
        nh_message_split(&lead->message, &roster->probes[rank], sizeof(nh_probe), &size);
    for (size_t at = 0; at < size; at += strlen(settings + at) + 1)
        nh_strings_add(&roster->settings[rank], settings + at);
}

static nh_roster collect_probes(nh_lead *lead)
{
    nh_probe *probes = nh_calloc((size_t)lead->rank_count, sizeof(nh_probe));
    nh_roster roster = {.rank_count = lead->rank_count,
                        .probes = probes,
                        .settings = nh_calloc((size_t)lead->rank_count, sizeof(nh_strings))};
    double wait_s = NH_MAX(nh_job_timeout_s(lead->job, NULL), LEAST_PROBE_WAIT_S);
    nh_lead_collect(lead, NH_MSG_PROBED, wait_s, take_probe, &roster);
    NH_EACH_RANK (rank, &lead->lost) {
        probes[rank].exit_code = NH_EXIT_HANG;
        snprintf(probes[rank].error, sizeof(probes[rank].error), "%s while looking for its GPU",
                 lead->signal_number ? "interrupted" : "hung");
    }
    /* It is the executor that hangs, most likely, and the member can still take its leave. */
    nh_rank_set_free(&lead->lost);
    return roster;
}

/* Gives rank 0's probe of each variant, for the caller to free. */
static nh_probe *probe_variants(nh_lead *lead, nh_preflight *verdict)
{
    const nh_job *job = lead->job;
    const nh_strings *names = &job->options.variants.names;
    nh_probe *firsts = nh_calloc(names->count, sizeof(nh_probe));
    size_t index = 0;
    for (size_t v = 0; v < names->count && !verdict->exit_code; v++) {
        while (job->cases[index].run_variant != v) /* the first launch has them in order */
            index++;
        nh_lead_tell_all(lead, NH_MSG_PROBE_VARIANT, &index, sizeof(index), NULL, 0);
        NH_AUTO(nh_roster) roster = collect_probes(lead);
        nh_preflight_check_variant(&job->options, names->items[v], &roster, verdict);
        firsts[v] = roster.probes[0];
    }
    return firsts;
}

/* After a signal the wait is so short that a healthy rank can miss it. */
static void explain_silence(const nh_lead *lead, nh_strings *errors)
{
    NH_AUTO(nh_text) text = {0};
    if (lead->signal_number) {
        nh_text_add_interruption(&text, lead->signal_number);
        nh_text_add(&text, " before the first case");
    } else {
        nh_text_add_ranks(&text, &lead->lost);
        nh_text_add(&text, ": hung while opening the run's files");
    }
    nh_strings_add(errors, text.data);
}

static void open_rank_writers(nh_lead *lead, nh_preflight *verdict)
{
    const nh_text *directory = &lead->run_writer.directory;
    const char *id = nh_manifest_get(&lead->run_writer.data.manifest, NH_RUN_ID_KEY);
    nh_lead_tell_all(lead, NH_MSG_OPEN, id, strlen(id) + 1, directory->data, directory->length);
    NH_AUTO(nh_strings) problems = {0};
    nh_lead_collect_acks(lead, &problems);
    nh_strings_sort(&problems);
    for (size_t i = 0; i < NH_MIN(problems.count, NH_ERRORS_LISTED); i++)
        nh_strings_add(&verdict->errors, problems.items[i]);
    if (problems.count > NH_ERRORS_LISTED)
        nh_strings_printf(&verdict->errors, "and %zu more ranks cannot write",
                          problems.count - NH_ERRORS_LISTED);
    if (lead->lost.count)
        explain_silence(lead, &verdict->errors);
    if (verdict->errors.count)
        verdict->exit_code = lead->lost.count ? NH_EXIT_HANG : NH_EXIT_SETUP;
}

static void print_heading(const nh_lead *lead, const nh_probe *probe)
{
    const nh_manifest *manifest = &lead->run_writer.data.manifest;
    const nh_run_options *options = &lead->job->options;
    printf("nccl-harness %s: %zu case%s, %d rank%s, NCCL %s, CUDA %s, %s\n", NH_VERSION,
           lead->job->case_count, lead->job->case_count == 1 ? "" : "s", lead->rank_count,
           lead->rank_count == 1 ? "" : "s", nh_manifest_get(manifest, "nccl_version"),
           nh_manifest_get(manifest, "cuda_runtime_version"), probe->gpu);
    if (options->sim)
        puts("SIMULATED: this run tests the harness, and says nothing about NCCL or any GPU.");
    if (options->share_gpu)
        puts("Ranks share GPUs and talk over the network: timings are not meaningful.");
}

static void run_cases(nh_lead *lead, const size_t *order)
{
    NH_AUTO(nh_text) reason = {0};
    for (; lead->position < lead->job->case_count; lead->position++) {
        size_t index = order[lead->position];
        const nh_job_case *item = &lead->job->cases[index];
        if (reason.length) {
            nh_lead_end_case(lead, index, NH_OUTCOME_NOT_RUN, NULL, reason.data);
            continue;
        }
        lead->case_name = lead->job->options.progress ? item->name : NULL;
        lead->case_started_s = nh_now_s();
        lead->bar_drawn_s = 0;
        bool interrupted = !nh_lead_conduct_case(lead, index);
        if (lead->case_name)
            nh_progress_clear();
        lead->case_name = NULL;
        nh_lead_follow_up(lead, index);
        nh_run_writer_checkpoint(&lead->run_writer, item->name);
        if (interrupted)
            break;
        if ((!lead->can_go_on || lead->lost.count) && lead->position + 1 < lead->job->case_count) {
            nh_text_printf(&reason, "the run could not go on after %s%s", item->name,
                           lead->job->options.isolate
                               ? ""
                               : "; with --isolate, a run goes on after a hang or a crash");
            printf("Stopping: %s.\n", reason.data);
        }
    }
}

typedef struct {
    nh_lead *lead;
    nh_error *error;
    int exit_code;
} run_writer_work;

static void adopt_baseline(void *argument)
{
    run_writer_work *w = argument;
    if (!nh_run_writer_adopt_baseline(&w->lead->run_writer, &w->lead->job->options.baselines,
                                      w->error))
        w->exit_code = NH_EXIT_USAGE;
}

static void finish_run_writer(void *argument)
{
    run_writer_work *w = argument;
    w->exit_code = nh_run_writer_finish(&w->lead->run_writer);
}

/* The run directory exists only once there is something to put in it, so that a job which cannot
 * start anywhere can be started again with the same --out. */
static int run(nh_lead *lead, const nh_roster *roster, const nh_probe *variant_probes,
               nh_preflight *verdict)
{
    nh_run_writer *run_writer = &lead->run_writer;
    nh_error error;
    if (verdict->exit_code && !verdict->names_ranks)
        return verdict->exit_code;
    if (!nh_run_writer_claim(run_writer, lead->job->options.out, lead->job->options.sweep.json_path,
                             &error)) {
        nh_strings_add(&verdict->errors, error.message);
        return verdict->exit_code ? verdict->exit_code : NH_EXIT_USAGE;
    }
    nh_launch_record_directory(run_writer->directory.data);
    NH_AUTO_FREE size_t *order = nh_job_order(lead->job, roster->probes[0].nccl_version);
    nh_describe_run(lead->job, order, roster, variant_probes, lead->member->placement.link.library,
                    &run_writer->data.manifest);
    for (size_t i = 0; i < verdict->warnings.count; i++)
        nh_manifest_add(&run_writer->data.manifest, "warning", "%s", verdict->warnings.items[i]);
    run_writer_work work = {.lead = lead, .error = &error};
    if (!verdict->exit_code && lead->job->options.baselines.count)
        nh_lead_work(lead, adopt_baseline, &work);
    if (work.exit_code) {
        nh_strings_add(&verdict->errors, error.message);
        nh_run_writer_give_back(run_writer);
        return work.exit_code;
    }
    bool written = nh_run_writer_write_manifest(run_writer, &error);
    if (written && !verdict->exit_code) {
        print_heading(lead, &roster->probes[0]);
        nh_run_writer_checkpoint(run_writer, NULL);
        open_rank_writers(lead, verdict);
    }
    if (written && !verdict->exit_code)
        run_cases(lead, order);

    if (!written) {
        nh_strings_add(&verdict->errors, error.message);
        nh_run_writer_give_back(run_writer);
        return NH_EXIT_SETUP;
    }
    nh_manifest *manifest = &run_writer->data.manifest;
    nh_manifest_add_time(manifest, "finished_utc");
    if (verdict->exit_code)
        nh_manifest_add(manifest, "setup_exit_code", "%d", verdict->exit_code);
    for (size_t i = 0; i < verdict->errors.count; i++)
        nh_manifest_add(manifest, "setup_error", "%s", verdict->errors.items[i]);
    if (!nh_run_writer_write_manifest(run_writer, &error))
        nh_run_writer_add_problem(run_writer, error.message);
    nh_lead_work(lead, finish_run_writer, &work);
    return work.exit_code;
}

void nh_lead_run(nh_member *member)
{
    nh_lead lead = {.member = member,
                    .job = member->job,
                    .rank_count = member->placement.link.rank_count,
                    .can_go_on = true,
                    .started_s = nh_now_s()};
    lead.run_writer.data.tables = &lead.job->tables;
    NH_AUTO(nh_roster) roster = collect_probes(&lead);
    lead.roster = &roster;
    const nh_probe *own = &roster.probes[0];
    if (*own->nccl_path && (!lead.job->options.sim || lead.job->options.nccl))
        printf("NCCL is %s, from %s\n", own->nccl_path, own->nccl_source);
    nh_preflight verdict = {0};
    nh_preflight_check(&lead.job->options, &roster, &verdict);
    NH_AUTO_FREE nh_probe *variant_probes = probe_variants(&lead, &verdict);
    nh_exit_message exit_message = {.exit_code = run(&lead, &roster, variant_probes, &verdict)};
    exit_message.ranks_lost = lead.lost.count;
    nh_launch_record_exit(exit_message.exit_code);
    for (size_t i = 0; i < verdict.errors.count; i++)
        nh_complain("%s", verdict.errors.items[i]);

    nh_rank_set_free(&lead.lost); /* one that was only slow should hear this too */
    nh_lead_tell_all(&lead, NH_MSG_EXIT, &exit_message, sizeof(exit_message), NULL, 0);
    nh_strings_free(&verdict.errors);
    nh_run_writer_free(&lead.run_writer);
    nh_text_free(&lead.message.body);
    nh_strings_free(&verdict.warnings);
}
