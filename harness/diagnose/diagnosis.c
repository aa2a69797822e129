#include "diagnose/diagnosis.h"

#include "base/memory.h"
#include "diagnose/inputs.h"
#include "diagnose/journal_set.h"
#include "diagnose/log_faults.h"
#include "diagnose/progress.h"

#include <stdlib.h>

static void note_gaps(nh_diagnosis *d)
{
    const nh_journal_set *journals = &d->journals;
    size_t wrapped = 0;
    size_t strays = 0;
    size_t partial = 0;
    size_t unsound = 0;
    for (const nh_journal_file *f = journals->files; f < journals->files + journals->file_count;
         f++) {
        wrapped += f->history.wrapped;
        for (const nh_call *call = f->history.calls; call < f->history.calls + f->history.count;
             call++)
            strays += nh_call_is_operation(call) && nh_call_stands(call) && !call->comm;
    }
    for (const nh_communicator *c = journals->comms; c < journals->comms + journals->comm_count;
         c++) {
        bool matters = c->ready && !c->excused && !c->finished;
        partial += matters && c->comm_rank_count < (size_t)c->size;
        unsound += matters && !c->sound;
    }
    if (wrapped)
        nh_strings_printf(&d->notes,
                          "journals that overwrote their oldest calls: %zu. Older calls are "
                          "compared only by their "
                          "count and a digest",
                          wrapped);
    if (journals->newest_kept)
        nh_strings_printf(&d->notes,
                          "all calls were compared, but cycles of waits were sought only among the "
                          "newest %zu of each journal",
                          journals->newest_kept);
    if (partial)
        nh_strings_printf(&d->notes,
                          "communicators with ranks that left no journal here: %zu. Those ranks "
                          "are not compared; gather every host's journals in one directory",
                          partial);
    if (unsound)
        nh_strings_printf(&d->notes,
                          "communicators not compared, since a rank appears twice: %zu. Use a new "
                          "directory for each run",
                          unsound);
    if (strays)
        nh_strings_printf(
            &d->notes, "calls not compared, since no journalled call made their communicator: %zu",
            strays);
    if (journals->blank_count)
        nh_strings_printf(&d->notes, "journals that are still blank: %zu", journals->blank_count);
}

static void note_failures(nh_diagnosis *d)
{
    const nh_journal_set *journals = &d->journals;
    const nh_call *first = NULL;
    size_t count = 0;
    for (const nh_history *h = journals->histories; h < journals->histories + journals->file_count;
         h++) {
        for (const nh_call *call = h->calls; call < h->calls + h->count; call++) {
            const nh_communicator *comm =
                nh_call_failed(call) ? nh_journal_set_comm(journals, call->comm) : NULL;
            if (!comm || comm->excused)
                continue;
            count++;
            first = first && first->time_ns <= call->time_ns ? first : call;
        }
    }
    if (first)
        nh_strings_printf(
            &d->notes,
            "calls that returned an error: %zu, first %s on rank %d of communicator " NH_COMM_FORMAT
            " with code %d",
            count, nh_function_name(first->function), first->comm_rank, NH_COMM_NAME(first->comm),
            first->result);
}

static void note_jobs(nh_diagnosis *d)
{
    const nh_journal_set *journals = &d->journals;
    NH_AUTO_FREE bool *seen = nh_calloc(journals->job_count, sizeof(bool));
    size_t jobs = 0;
    for (const nh_communicator *c = journals->comms; c < journals->comms + journals->comm_count;
         c++) {
        jobs += c->ready && c->size > 1 && !seen[c->job];
        seen[c->job] |= c->ready && c->size > 1;
    }
    if (jobs > 1)
        nh_strings_printf(&d->notes,
                          "%zu sets of processes share no communicator; if they are separate runs, "
                          "a finding may be an earlier run's",
                          jobs);
}

/* The widest communicator that is still in use. */
static const nh_communicator *unfinished(const nh_journal_set *journals)
{
    const nh_communicator *widest = NULL;
    for (const nh_communicator *c = journals->comms; c < journals->comms + journals->comm_count;
         c++)
        if (!c->finished && !c->excused &&
            (!widest || c->comm_rank_count > widest->comm_rank_count))
            widest = c;
    return widest;
}

static void conclude(nh_diagnosis *d, const nh_journal_findings *findings)
{
    const nh_journal_set *journals = &d->journals;
    bool running = false;
    bool alive = false;
    int64_t newest_ns = 0;
    for (size_t i = 0; i < journals->job_count; i++) {
        running |= journals->jobs[i].running;
        alive |= journals->jobs[i].alive;
        newest_ns = NH_MAX(newest_ns, journals->jobs[i].newest_ns);
    }
    for (size_t i = 0; i < journals->file_count; i++)
        d->simulated |= journals->files[i].simulated;
    d->silent_s = newest_ns ? nh_seconds_since(newest_ns) : 0;
    const nh_communicator *open = unfinished(journals);
    d->verdict = findings->count                 ? NH_DIAGNOSIS_FINDING
                 : running                       ? NH_DIAGNOSIS_RUNNING
                 : open || !journals->comm_count ? NH_DIAGNOSIS_AGREE
                                                 : NH_DIAGNOSIS_FINISHED;
    if (d->verdict == NH_DIAGNOSIS_AGREE && open)
        nh_report_positions(open, &d->positions);
    if (findings->loose_cycle)
        nh_strings_add(&d->notes,
                       "ranks issue calls in different orders, on different streams. That hangs "
                       "when their kernels cannot run side by side, so it may be the cause");
    if (findings->count && alive && !running)
        nh_strings_add(&d->notes, "the job is still there. If a rank may just be slow, ask again");
}

static void add_ranks_of(const nh_finding_report *finding, const nh_rank_group *group,
                         nh_rank_set *ranks, nh_strings *hosts)
{
    nh_rank_set_add_all(ranks, group->job_ranks.count ? &group->job_ranks : &group->ranks);
    NH_EACH_RANK (rank, &group->ranks) {
        const nh_comm_rank *known = hosts ? nh_comm_rank_at(finding->comm, rank) : NULL;
        if (known && !nh_strings_has(hosts, known->file->writer.host))
            nh_strings_add(hosts, known->file->writer.host);
    }
}

/* Where the calls differ, no side is guilty for being the smaller. */
static void add_fault(nh_faults *faults, const nh_finding_report *finding)
{
    bool absence = false;
    bool died = false;
    for (const nh_rank_group *g = finding->rank_groups;
         g < finding->rank_groups + finding->rank_group_count; g++) {
        absence |= g->role == NH_ROLE_ABSENT;
        died |= g->role == NH_ROLE_ABSENT && g->state == NH_STATE_EXITED;
    }
    nh_fault *fault = nh_faults_add(faults, absence ? "unknown" : "job",
                                    died      ? "process-died"
                                    : absence ? "never-arrived"
                                              : "mismatch");
    nh_text_add(&fault->evidence, nh_text_str(&finding->text));
    for (const nh_rank_group *g = finding->rank_groups;
         absence && g < finding->rank_groups + finding->rank_group_count; g++) {
        bool absent = g->role == NH_ROLE_ABSENT;
        add_ranks_of(finding, g, absent ? &fault->ranks : &fault->victim_ranks,
                     absent ? &fault->hosts : NULL);
    }
}

static bool read_journals(const nh_strings *sources, double wait_s, nh_diagnosis *d,
                          nh_error *error)
{
    if (!nh_journal_set_watch(sources, wait_s, &d->journals, error))
        return false;
    nh_journal_set_line_up(&d->journals);
    nh_journal_findings findings;
    nh_findings_find(&d->journals, &findings);
    for (size_t i = 0; i < NH_MIN(findings.count, NH_MAX_FINDINGS); i++)
        nh_report_finding(&d->journals, &findings.items[i],
                          NH_APPEND(d->findings, d->finding_count));
    for (size_t i = 0; i < d->finding_count; i++)
        if (!d->findings[i].secondary)
            add_fault(&d->faults, &d->findings[i]);
    d->omitted_count = findings.count - d->finding_count;
    conclude(d, &findings);
    note_gaps(d);
    note_failures(d);
    note_jobs(d);
    nh_findings_free(&findings);
    return d->verdict != NH_DIAGNOSIS_AGREE ||
           nh_progress_diagnose(&d->journals, &d->faults, &d->notes, error);
}

bool nh_diagnosis_make(const nh_strings *paths, double wait_s, nh_diagnosis *d, nh_error *error)
{
    *d = (nh_diagnosis){.verdict = NH_DIAGNOSIS_NO_FAULT};
    NH_AUTO(nh_log_events) events = {0};
    NH_AUTO(nh_strings) journals = {0};
    NH_AUTO(nh_strings) unread = {0};
    NH_AUTO(nh_faults) in_logs = {0};
    size_t explained = 0;
    if (!nh_inputs_read(paths, &events, &journals, &unread, error))
        return false;
    d->log_count = events.recognised ? events.log.files.count : 0;
    nh_log_faults_find(&events, &in_logs, &explained, &d->notes);
    /* A cause that a line states comes first. The journals know more than what logs only imply. */
    for (size_t i = 0; i < explained; i++)
        nh_faults_take(&d->faults, &in_logs.items[i]);
    if (journals.count && !read_journals(&journals, wait_s, d, error))
        return false;
    for (size_t i = explained; i < in_logs.count; i++)
        nh_faults_take(&d->faults, &in_logs.items[i]);
    if (d->faults.count)
        d->verdict = NH_DIAGNOSIS_FINDING;
    if (unread.count && !d->faults.count)
        return nh_error_set(error, "%s", unread.items[0]);
    for (size_t i = 0; i < unread.count; i++)
        nh_strings_printf(&d->notes, "left out: %s", unread.items[i]);
    return journals.count || events.recognised ||
           nh_error_set(
               error,
               "%s%s holds no journal, and no line from NCCL, PyTorch or RAS. Collect every rank's "
               "output with NCCL_DEBUG=INFO, or run the job under exec --trace. A process gets a "
               "journal at its first NCCL call, and only if it links NCCL as a shared library",
               strcmp(paths->items[0], "-") == 0 ? "standard input" : paths->items[0],
               paths->count > 1 ? ", like the others," : "");
}

void nh_diagnosis_free(nh_diagnosis *d)
{
    for (size_t i = 0; i < d->finding_count; i++)
        nh_finding_report_free(&d->findings[i]);
    free(d->findings);
    nh_faults_free(&d->faults);
    nh_finding_report_free(&d->positions);
    nh_strings_free(&d->notes);
    nh_journal_set_free(&d->journals);
}
