#include "analyze/analysis.h"

#include "analyze/sentence.h"
#include "base/memory.h"
#include "nccl/collectives.h"

#include <math.h>
#include <string.h>

static void report_wrong_data(nh_sentence *w, int placement)
{
    int64_t *sizes = NULL;
    size_t count = 0;
    int64_t most = 0;
    const nh_series *all = w->analysis->source.series + w->source->first_series;
    for (const nh_series *series = all; series < all + w->source->series_count; series++) {
        if (series->placement != placement || series->figures.wrong <= 0)
            continue;
        most = NH_MAX(most, series->figures.wrong);
        *NH_APPEND(sizes, count) = series->key.size_bytes;
    }
    if (!count)
        return;
    nh_text_printf(&w->line, "Wrong data %s", placement ? "in place" : "out of place");
    nh_sentence_add_sizes(w, sizes, count);
    nh_sentence_end(w, ": up to %lld wrong in a row of the table.", (long long)most);
}

static bool report_floor(nh_analysis *analysis, nh_sentence *w)
{
    double peak_GBs = 0;
    for (const nh_row_analysis *row = w->table->rows; row < w->table->rows + w->table->row_count;
         row++)
        if (nh_analysis_selects(analysis, row->size_bytes))
            peak_GBs = fmax(peak_GBs, row->figures.busbw_GBs);
    if (peak_GBs >= analysis->options.floor_GBs)
        return false;
    nh_sentence_end(w, "Too slow: " NH_BELOW_FLOOR ".", peak_GBs, analysis->options.floor_GBs);
    nh_text_add(&nh_faults_add(&analysis->faults, "unknown", "slow")->evidence,
                analysis->findings.items[analysis->findings.count - 1]);
    return true;
}

/* One launch of one rank is a fair test of one GPU. Several at once were meant to be one job. */
static bool report_lone_launches(nh_analysis *analysis)
{
    NH_AUTO(nh_strings) hosts = {0};
    int launches = 0;
    bool mixed = false;
    for (size_t i = 0; i < analysis->table_count; i++) {
        const nh_launch_info *source = nh_launch_analysed(analysis, i);
        if (source->rank_count > 1)
            return false;
        launches += source->lone_launches;
        mixed |= source->lone_launches > 1;
        for (size_t d = 0; d < source->device_count; d++) {
            const nh_device *device = &source->devices[d];
            if (!nh_strings_has(&hosts, device->host))
                nh_strings_add(&hosts, device->host);
        }
    }
    if (launches < 2 || (!mixed && hosts.count < 2))
        return false;
    nh_fault *fault = nh_faults_add(&analysis->faults, "job", "launch");
    fault->action = "build nccl-tests with MPI=1, and start it with that MPI's mpirun or with "
                    "srun --mpi=pmix";
    nh_text_printf(&fault->evidence,
                   "Nothing was communicated: each of %d processes ran alone, as rank 0 of a job "
                   "of one rank.",
                   launches);
    nh_strings_add(&analysis->findings, fault->evidence.data);
    return true;
}

/* The process that reported the failure first, which may only have suffered from another's. */
static void report_failure(nh_sentence *w, nh_fault *fault)
{
    const nh_launch_info *source = w->source;
    nh_text_add(&w->line, "The program reported a failure");
    if (*source->failed_host) {
        nh_text_printf(&w->line, " on %s", source->failed_host);
        nh_strings_add(&fault->hosts, source->failed_host);
        fault->action = "run `nccl-harness diagnose` on this output; the host that reports a "
                        "failure may be a victim of another";
    }
    for (const nh_device *d = source->devices; d < source->devices + source->device_count; d++)
        if (source->failed_pid && d->pid == source->failed_pid &&
            strcmp(d->host, source->failed_host) == 0 && d->rank < NH_MAX_RANKS)
            nh_rank_set_add(&fault->ranks, (int)d->rank);
    if (source->failed_pid)
        nh_text_printf(&w->line, ", pid %lld", (long long)source->failed_pid);
    if (fault->ranks.count) {
        nh_text_add(&w->line, ", ");
        nh_text_add_ranks(&w->line, &fault->ranks);
    }
    nh_sentence_end(w, ": %s", source->failure.data);
    nh_text_add(&fault->evidence, w->analysis->findings.items[w->analysis->findings.count - 1]);
    if (source->note.length)
        nh_text_printf(&fault->evidence, "; NCCL's last warning: %s", source->note.data);
}

static void note_bus_bandwidth(const nh_sentence *w, nh_strings *notes)
{
    NH_AUTO(nh_strings) hosts = {0};
    const nh_run *run = &w->analysis->source;
    size_t nodes = nh_launch_hosts(run, w->source, &hosts);
    const char *note =
        w->table->row_count && nodes
            ? nh_bus_caveat(w->source->collective,
                            (int64_t)run->series[w->table->rows->series].table_ranks, nodes,
                            w->source->devices->gpu, nh_manifest_get(&run->facts, "env.NCCL_ALGO"))
            : NULL;
    if (note && !nh_strings_has(notes, note))
        nh_strings_add(notes, note);
}

/* A sound input says so, and says what it could not check. */
static void report_soundness(nh_analysis *analysis)
{
    size_t rows = 0;
    size_t checked = 0;
    for (size_t i = 0; i < analysis->table_count; i++) {
        const nh_table_analysis *table = &analysis->tables[i];
        rows += table->row_count;
        for (size_t r = 0; r < table->row_count; r++)
            checked += table->rows[r].figures.wrong == 0;
    }
    if (checked == rows)
        nh_strings_add(&analysis->findings, "The run is complete, and no data was wrong.");
    else
        nh_strings_printf(&analysis->findings,
                          "The run is complete and reports no failure, but %zu of %zu rows give no "
                          "count of wrong elements.",
                          rows - checked, rows);
}

/* Of some findings. A table does not tell where wrong data came from. */
static void add_faults(nh_analysis *analysis, size_t first, size_t end, const char *cause)
{
    for (size_t line = first; !analysis->run_directory && line < end; line++)
        nh_text_add(&nh_faults_add(&analysis->faults, "unknown", cause)->evidence,
                    analysis->findings.items[line]);
}

bool nh_find_faults(nh_analysis *analysis)
{
    NH_AUTO(nh_strings) notes = {0};
    bool found = report_lone_launches(analysis);
    for (size_t i = 0; i < analysis->table_count; i++) {
        nh_sentence w = nh_sentence_about(analysis, i);
        size_t before = analysis->findings.count;
        for (int placement = 0; placement < NH_PLACEMENTS; placement++)
            report_wrong_data(&w, placement);
        size_t wrong_end = analysis->findings.count;
        for (int placement = 0; placement < NH_PLACEMENTS; placement++) {
            if (w.source->inconsistent[placement])
                nh_sentence_end(&w,
                                "Inconsistent: in %zu of %zu %s rows, times_us is not the maximum "
                                "of the processes' times.",
                                w.source->inconsistent[placement], w.source->checked[placement],
                                placement ? "in-place" : "out-of-place");
        }
        add_faults(analysis, before, wrong_end, "wrong-data");
        add_faults(analysis, wrong_end, analysis->findings.count, "incomplete");
        if (w.source->failure.length) {
            NH_AUTO(nh_fault) unlisted = {0};
            report_failure(&w, analysis->run_directory
                                   ? &unlisted
                                   : nh_faults_add(&analysis->faults, "unknown", "error"));
        }
        size_t cut = analysis->findings.count;
        if (w.source->cut.length)
            nh_sentence_end(&w, "Cut short, with %zu complete rows: %s.", w.table->row_count,
                            w.source->cut.data);
        if (!w.source->failure.length)
            add_faults(analysis, cut, analysis->findings.count, "incomplete");
        found |= analysis->findings.count > before;
        found |= report_floor(analysis, &w);
        note_bus_bandwidth(&w, &notes);
        if (w.source->note.length)
            nh_sentence_end(&w, "NCCL's last message: %s", w.source->note.data);
    }
    if (!found && !analysis->exit_code)
        report_soundness(analysis);
    for (size_t i = 0; i < notes.count; i++)
        nh_strings_printf(&analysis->findings, "Note: %s.", notes.items[i]);
    return found;
}
