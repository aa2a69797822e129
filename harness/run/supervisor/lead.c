/* The course of a run: set-up, the cases in turn, the reports. */
#include "run/supervisor/lead.h"

#include "base/clock.h"
#include "base/exit_code.h"
#include "base/memory.h"
#include "report/terminal.h"
#include "run/supervisor/roster.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Longer than a member can spend on ending a worker. */
#define ACK_WAIT_S 30.0
/* mpirun follows SIGTERM with SIGKILL a second later, and the report must be out by then. */
#define WAIT_AFTER_SIGNAL_S 0.4
#define BAR_INTERVAL_S 0.25
/* Finding a GPU can take this long on a cold node, however short the cases' timeout is. */
#define LEAST_PROBE_WAIT_S 30.0

void nh_lead_tell_all(const nh_lead *lead, nh_message_type type, const void *head, size_t head_size,
                      const void *tail, size_t tail_size)
{
    for (int rank = 0; rank < lead->rank_count; rank++)
        if (!nh_rank_set_has(&lead->lost, rank))
            nh_link_send(rank, (int)type, head, head_size, tail, tail_size);
}

bool nh_lead_await(nh_lead *lead, double deadline_s)
{
    nh_message *message = &lead->message;
    for (double now_s; (now_s = nh_now_s()) < deadline_s;) {
        if (lead->case_name && now_s - lead->bar_drawn_s > BAR_INTERVAL_S) {
            nh_progress_draw(lead->position, lead->job->case_count, lead->case_name,
                             now_s - lead->case_started_s);
            lead->bar_drawn_s = now_s;
        }
        if (!nh_member_step(lead->member, message))
            continue;
        nh_row row;
        if (message->type == NH_MSG_SIGNALLED)
            nh_message_split(message, &lead->signal_number, sizeof(int), NULL);
        if (message->type != NH_MSG_ROW)
            return true;
        if (nh_row_unpack(message->body.data, message->body.length, &row))
            nh_archive_add_row(&lead->archive, &row);
    }
    return false;
}

void nh_lead_collect(nh_lead *lead, nh_message_type type, double wait_s,
                     void (*take)(nh_lead *lead, void *context), void *context)
{
    nh_rank_set answered = {0};
    nh_rank_set_add_all(&answered, &lead->lost);
    double deadline_s = nh_now_s() + wait_s;
    while (answered.count < lead->rank_count) {
        if (lead->signal_number)
            deadline_s = NH_MIN(deadline_s, nh_now_s() + WAIT_AFTER_SIGNAL_S);
        if (!nh_lead_await(lead, deadline_s))
            break;
        if (lead->message.type == (int)type && nh_rank_set_add(&answered, lead->message.source))
            take(lead, context);
    }
    nh_rank_set_add_missing(&lead->lost, &answered, lead->rank_count);
    nh_rank_set_free(&answered);
}

static void take_ack(nh_lead *lead, void *problems)
{
    nh_ack ack;
    const char *problem = nh_message_split(&lead->message, &ack, sizeof(ack), NULL);
    lead->can_go_on &= ack.can_go_on != 0;
    if (*problem)
        nh_strings_printf(problems, "rank %d: %s", lead->message.source, problem);
}

void nh_lead_end_case(nh_lead *lead, size_t index, nh_outcome outcome, const nh_rank_set *culprits,
                      const char *detail)
{
    nh_ending ending = {.case_index = index, .outcome = outcome};
    nh_text tail = {0};
    if (culprits)
        nh_text_add_ranges(&tail, culprits);
    nh_text_append(&tail, "", 1);
    nh_text_add(&tail, detail);
    nh_lead_tell_all(lead, NH_MSG_END, &ending, sizeof(ending), tail.data, tail.length);
    nh_text_free(&tail);

    nh_strings problems = {0};
    nh_lead_collect(lead, NH_MSG_ACK, ACK_WAIT_S, take_ack, &problems);
    for (size_t i = 0; i < problems.count; i++)
        nh_archive_add_problem(&lead->archive, problems.items[i]);
    nh_strings_free(&problems);
}

static void take_probe(nh_lead *lead, void *probes)
{
    nh_message_split(&lead->message, (nh_probe *)probes + lead->message.source, sizeof(nh_probe),
                     NULL);
}

static nh_probe *collect_probes(nh_lead *lead)
{
    nh_probe *probes = nh_calloc((size_t)lead->rank_count, sizeof(nh_probe));
    double wait_s = NH_MAX(nh_job_timeout_s(lead->job, NULL), LEAST_PROBE_WAIT_S);
    nh_lead_collect(lead, NH_MSG_PROBED, wait_s, take_probe, probes);
    NH_EACH_RANK (rank, &lead->lost) {
        probes[rank].exit_code = NH_EXIT_HANG;
        snprintf(probes[rank].error, sizeof(probes[rank].error), "%s while looking for its GPU",
                 lead->signal_number ? "interrupted" : "hung");
    }
    /* It is the executor that hangs, most likely, and the member can still take its leave. */
    nh_rank_set_free(&lead->lost);
    return probes;
}

static void open_logbooks(nh_lead *lead, nh_roster_verdict *verdict)
{
    const nh_text *directory = &lead->archive.directory;
    nh_lead_tell_all(lead, NH_MSG_OPEN, NULL, 0, directory->data, directory->length);
    nh_lead_collect(lead, NH_MSG_ACK, ACK_WAIT_S, take_ack, &verdict->errors);
    nh_strings_sort(&verdict->errors);
    NH_EACH_RANK (rank, &lead->lost)
        nh_strings_printf(&verdict->errors, "rank %d: hung while opening its files", rank);
    if (verdict->errors.count)
        verdict->exit_code = lead->lost.count ? NH_EXIT_HANG : NH_EXIT_SETUP;
}

static void print_heading(const nh_lead *lead, const nh_probe *probe)
{
    const nh_manifest *manifest = &lead->archive.data.manifest;
    const nh_run_options *options = &lead->job->options;
    printf("nccl-harness %s: %zu cases, %d rank%s, NCCL %s, CUDA %s, %s\n", NH_VERSION,
           lead->job->case_count, lead->rank_count, lead->rank_count == 1 ? "" : "s",
           nh_manifest_get(manifest, "nccl_version"),
           nh_manifest_get(manifest, "cuda_runtime_version"), probe->gpu);
    if (options->sim)
        puts("SIMULATED: this run tests the harness, and says nothing about NCCL or any GPU.");
    if (options->share_gpu)
        puts("Ranks share GPUs and talk over the network: timings are not meaningful.");
}

static void run_cases(nh_lead *lead, const size_t *order)
{
    nh_text reason = {0};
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
        nh_archive_checkpoint(&lead->archive, item->name);
        if (interrupted)
            break;
        if ((!lead->can_go_on || lead->lost.count) && lead->position + 1 < lead->job->case_count) {
            nh_text_printf(&reason, "the run could not go on after %s%s", item->name,
                           lead->job->options.isolate ? ""
                                                      : "; --isolate outlasts hangs and crashes");
            printf("Stopping: %s.\n", reason.data);
        }
    }
    nh_text_free(&reason);
}

/* The run directory exists only once there is something to put in it, so that a job which cannot
 * start anywhere can be started again with the same --out. */
static int run(nh_lead *lead, const nh_probe *probes, nh_roster_verdict *verdict)
{
    nh_archive *archive = &lead->archive;
    nh_error error;
    if (verdict->exit_code && !verdict->names_ranks)
        return verdict->exit_code;
    if (!nh_archive_claim(archive, lead->job->options.out, lead->job->options.sweep.json_path,
                          &error)) {
        nh_strings_add(&verdict->errors, error.message);
        return verdict->exit_code ? verdict->exit_code : NH_EXIT_USAGE;
    }
    size_t *order = nh_job_order(lead->job, probes[0].nccl_version);
    nh_roster_describe(lead->job, order, probes, lead->rank_count,
                       lead->member->placement.link.library, &archive->data.manifest);
    bool written = nh_archive_write_manifest(archive, &error);
    if (written && !verdict->exit_code) {
        print_heading(lead, &probes[0]);
        nh_archive_checkpoint(archive, NULL);
        open_logbooks(lead, verdict);
    }
    if (written && !verdict->exit_code)
        run_cases(lead, order);
    free(order);

    if (!written) {
        nh_strings_add(&verdict->errors, error.message);
        return NH_EXIT_SETUP;
    }
    nh_manifest *manifest = &archive->data.manifest;
    nh_manifest_add_time(manifest, "finished_utc");
    if (verdict->exit_code)
        nh_manifest_add(manifest, "setup_exit_code", "%d", verdict->exit_code);
    for (size_t i = 0; i < verdict->errors.count; i++)
        nh_manifest_add(manifest, "setup_error", "%s", verdict->errors.items[i]);
    if (!nh_archive_write_manifest(archive, &error))
        nh_archive_add_problem(archive, error.message);
    return nh_archive_finish(archive);
}

void nh_lead_run(nh_member *member)
{
    nh_lead lead = {.member = member,
                    .job = member->job,
                    .rank_count = member->placement.link.rank_count,
                    .can_go_on = true};
    nh_probe *probes = collect_probes(&lead);
    nh_roster_verdict verdict;
    nh_roster_check(&lead.job->options, probes, lead.rank_count, &verdict);
    nh_farewell farewell = {.exit_code = run(&lead, probes, &verdict)};
    farewell.ranks_lost = lead.lost.count;
    for (size_t i = 0; i < verdict.errors.count; i++)
        nh_complain("%s", verdict.errors.items[i]);

    nh_rank_set_free(&lead.lost); /* one that was only slow should hear this too */
    nh_lead_tell_all(&lead, NH_MSG_EXIT, &farewell, sizeof(farewell), NULL, 0);
    nh_strings_free(&verdict.errors);
    nh_archive_free(&lead.archive);
    nh_text_free(&lead.message.body);
    free(probes);
}
