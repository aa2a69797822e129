#include "analyze/run_directory.h"

#include "analyze/arrivals.h"
#include "analyze/figures.h"
#include "base/exit_code.h"
#include "base/memory.h"
#include "formats/nccl_tests_forms.h"
#include "formats/run_directory.h"
#include "formats/sweep_lines.h"
#include "reduce/summary.h"
#include "results/rank_facts.h"
#include "table/launch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define REASONS_LISTED 5

/* What the row index merges away. */
typedef struct {
    nh_rank_sample *ranks;
    size_t count;
} kept_merged;

typedef struct {
    nh_analysis *analysis;
    nh_run_data run;
    nh_summary summary;
    kept_merged *kept; /* by the merged row's arrival */
    size_t kept_count;
    nh_arrivals arrivals; /* of the last table */
} source;

static void keep_row(void *context, const nh_row *row)
{
    source *s = context;
    if (row->table != nh_built_in("timings") && row->table != nh_built_in("sweep") &&
        row->table != nh_built_in("iterations"))
        return;
    size_t arrival = nh_row_index_find(&s->run.row_index, row)->arrival;
    size_t rank = (size_t)nh_row_int(row, "rank");
    while (s->kept_count <= arrival)
        (void)NH_APPEND(s->kept, s->kept_count);
    kept_merged *merged = &s->kept[arrival];
    while (merged->count <= rank)
        (void)NH_APPEND(merged->ranks, merged->count);
    merged->ranks[rank] = (nh_rank_sample){
        .duration_us =
            nh_row_real(row, row->table == nh_built_in("sweep") ? "time_us" : "duration_us"),
        .entry_us = nh_row_has(row, "entry_us") ? nh_row_real(row, "entry_us") : NAN,
        .error_us = nh_row_real(row, "clock_error_us"),
        .idle_us = nh_row_has(row, "idle_us") ? nh_row_real(row, "idle_us") : INFINITY};
}

static nh_tests_table *begin_table(source *s, const char *case_name, const char *program)
{
    size_t ranks = (size_t)s->summary.rank_count;
    nh_tests_table *table = nh_tests_add_table(&s->analysis->source);
    nh_table_analysis *own = nh_analysis_table(s->analysis, s->analysis->source.table_count - 1);
    NH_TESTS_COPY(own->case_name, case_name, strlen(case_name));
    NH_TESTS_COPY(table->launch, nh_launch_label(case_name), strlen(nh_launch_label(case_name)));
    nh_tests_set_program(table, program);

    char key[NH_VARIANT_NAME_SIZE + 32];
    snprintf(key, sizeof(key), "variant.%s.nccl_version", nh_launch_of(case_name).variant);
    const char *version = nh_manifest_get(&s->run.manifest, key);
    version = version ? version : nh_manifest_get(&s->run.manifest, "nccl_version");
    snprintf(table->nccl_version, sizeof(table->nccl_version), "%s", version ? version : "");
    table->simulated = strcmp(s->summary.backend, "sim") == 0;
    table->shared_gpu = s->run.plan.shared_gpu;
    table->rank_count = (int64_t)ranks;

    nh_rank_facts *facts = nh_rank_facts_read(&s->run.manifest, s->summary.rank_count);
    for (size_t rank = 0; rank < ranks; rank++) {
        nh_tests_device *device = NH_APPEND(table->devices, table->device_count);
        NH_TESTS_COPY(device->host, facts[rank].host, strlen(facts[rank].host));
        NH_TESTS_COPY(device->gpu, facts[rank].gpu, strlen(facts[rank].gpu));
    }
    free(facts);
    s->arrivals = (nh_arrivals){.lateness.processes = ranks};
    return table;
}

static void end_table(source *s)
{
    nh_arrivals_settle(&s->arrivals, !s->summary.meaningful,
                       &s->analysis->tables[s->analysis->table_count - 1]);
}

/* From whole merged rows, an iteration each, for the row that `table` is about to get. */
static nh_tests_samples take_samples(source *s, const nh_tests_table *table, int placement,
                                     const nh_merged_row *const *merged_rows, size_t count)
{
    size_t ranks = (size_t)s->summary.rank_count;
    nh_tests_samples samples = {.times_us = nh_calloc(count, sizeof(double)),
                                .time_count = count,
                                .process_us = nh_calloc(count * ranks, sizeof(double)),
                                .process_count = ranks,
                                .iteration_count = count};
    for (size_t i = 0; i < count; i++) {
        const nh_rank_sample *each = s->kept[merged_rows[i]->arrival].ranks;
        for (size_t rank = 0; rank < ranks; rank++) {
            samples.process_us[rank * count + i] = each[rank].duration_us;
            samples.times_us[i] = NH_MAX(samples.times_us[i], each[rank].duration_us);
        }
        if (i >= (size_t)table->skipped_iterations)
            nh_arrivals_add(&s->arrivals, each, table->row_count,
                            placement == s->analysis->options.placement);
    }
    return samples;
}

static nh_row_analysis *add_row(source *s, nh_tests_table *table, const nh_tests_row *row,
                                nh_tests_samples samples[NH_PLACEMENTS])
{
    *NH_APPEND(table->rows, table->row_count) = *row;
    nh_row_analysis *added = nh_analysis_add_row(s->analysis, samples);
    for (int placement = 0; placement < NH_PLACEMENTS; placement++) {
        free(samples[placement].times_us);
        free(samples[placement].process_us);
    }
    return added;
}

/* Without -I the whole loop is each rank's one sample, and no iteration. */
static nh_tests_samples take_sweep_samples(source *s, const nh_sweep_view *view,
                                           const nh_tests_table *table, const nh_sweep_line *line,
                                           int placement)
{
    size_t count = (size_t)NH_MAX(view->iterations, 1);
    const nh_merged_row **merged_rows = nh_calloc(count, sizeof(nh_merged_row *));
    for (size_t i = 0; i < count; i++)
        merged_rows[i] = view->iterations
                             ? nh_sweep_iteration(view, line->number, placement, (int64_t)i)
                             : nh_row_index_find(view->row_index, line->results[placement].row);
    nh_tests_samples samples = take_samples(s, table, placement, merged_rows, count);
    samples.time_count = (size_t)view->iterations;
    free(merged_rows);
    return samples;
}

static void add_sweep_line(source *s, const nh_sweep_view *view, nh_tests_table *table,
                           const nh_sweep_line *line)
{
    const nh_row *call = line->results[0].row;
    nh_tests_row row = nh_tests_blank_row();
    row.size_bytes = nh_row_int(call, "size_bytes");
    row.root = nh_row_int(call, "root");
    row.cycle = nh_row_int(call, "cycle");
    snprintf(row.type, sizeof(row.type), "%s", nh_row_text(call, "type"));
    snprintf(row.redop, sizeof(row.redop), "%s", nh_row_text(call, "redop"));
    snprintf(table->timing, sizeof(table->timing), "%s", nh_row_text(call, "timing"));
    nh_tests_samples samples[NH_PLACEMENTS];
    for (int placement = 0; placement < NH_PLACEMENTS; placement++) {
        const nh_sweep_result *result = &line->results[placement];
        nh_tests_figures *f = &row.figures[placement];
        f->present = true;
        f->time_us = result->time_us;
        f->algbw_GBs = result->algbw_GBs;
        f->busbw_GBs = result->busbw_GBs;
        f->wrong = result->wrong;
        samples[placement] = take_sweep_samples(s, view, table, line, placement);
    }
    add_row(s, table, &row, samples);
}

static void add_sweep(source *s, const nh_sweep_view *view)
{
    nh_sweep_line line;
    if (!nh_sweep_line_at(view, 0, &line))
        return;
    nh_tests_table *table = begin_table(s, view->case_name, view->collective->program);
    table->iterations = nh_sweep_setting(view, "iters");
    table->aggregated = nh_sweep_setting(view, "agg_iters");
    table->skipped_iterations = view->skipped_iterations;
    do
        add_sweep_line(s, view, table, &line);
    while (nh_sweep_line_at(view, line.number + 1, &line));
    end_table(s);
}

/* The cycles of one size and mode. The time is their median, as in timing_summary. */
static void add_timing_row(source *s, nh_tests_table *table, const nh_merged_row *const *cycles,
                           size_t count)
{
    nh_tests_samples samples[NH_PLACEMENTS] = {take_samples(s, table, 0, cycles, count)};
    double *times = nh_calloc(count, sizeof(double));
    for (size_t i = 0; i < count; i++)
        times[i] = nh_row_real(&cycles[i]->row, "duration_us");
    nh_tests_row row = nh_tests_blank_row();
    nh_tests_figures *f = &row.figures[NH_OUT_OF_PLACE];
    row.size_bytes = nh_row_int(&cycles[0]->row, "size_bytes");
    f->present = true;
    f->time_us = nh_median(times, count);
    f->algbw_GBs = (double)row.size_bytes / f->time_us / 1e3;
    f->busbw_GBs = f->algbw_GBs * 2 * (double)(table->rank_count - 1) / (double)table->rank_count;
    f->wrong = 0;
    for (size_t i = 0; i < count; i++)
        f->wrong = cycles[i]->wrong.count ? -1 : f->wrong; /* the case's detail has the count */
    table->iterations = NH_MAX(table->iterations, (int64_t)count);
    nh_row_analysis *added = add_row(s, table, &row, samples);
    snprintf(added->mode, sizeof(added->mode), "%s", nh_row_text(&cycles[0]->row, "mode"));
    free(times);
}

static int compare_series(const nh_row *a, const nh_row *b)
{
    int order = NH_COMPARE(nh_row_int(a, "size_bytes"), nh_row_int(b, "size_bytes"));
    return order ? order : strcmp(nh_row_text(a, "mode"), nh_row_text(b, "mode"));
}

/* `timings` are whole and in row index order. Recorded rows name no case. */
static void add_timings(source *s, const char *case_name, const nh_merged_row *const *timings,
                        size_t count)
{
    const nh_merged_row **own = nh_calloc(count, sizeof(nh_merged_row *));
    size_t own_count = 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(nh_row_text(&timings[i]->row, "case"), case_name) == 0)
            own[own_count++] = timings[i];
    if (own_count) {
        nh_tests_table *table = begin_table(s, *case_name ? case_name : "decomposition/timing", "");
        for (size_t first = 0, end = 0; first < own_count; first = end) {
            while (end < own_count && compare_series(&own[first]->row, &own[end]->row) == 0)
                end++;
            add_timing_row(s, table, own + first, end - first);
        }
        end_table(s);
    }
    free(own);
}

static void add_tables(source *s)
{
    const nh_merged_row **timings = nh_row_index_sorted(&s->run.row_index);
    size_t count = 0;
    for (size_t i = 0; i < s->run.row_index.merged_count; i++)
        if (timings[i]->row.table == nh_built_in("timings") &&
            nh_merged_row_is_whole(timings[i], s->summary.rank_count))
            timings[count++] = timings[i];
    add_timings(s, "", timings, count);
    for (size_t i = 0; i < s->summary.case_count; i++) {
        nh_sweep_view view;
        if (nh_sweep_open(&s->run.plan, &s->run.row_index, s->summary.cases[i].name, &view))
            add_sweep(s, &view);
        else
            add_timings(s, s->summary.cases[i].name, timings, count);
    }
    free(timings);
}

static void take_verdict(const nh_summary *summary, nh_analysis *analysis)
{
    nh_strings reasons = {0};
    analysis->exit_code = summary->exit_code == NH_EXIT_SKIPPED ? NH_EXIT_PASS : summary->exit_code;
    analysis->complete = !summary->problems.count && summary->exit_code != NH_EXIT_HANG &&
                         !nh_summary_count(summary, NH_OUTCOME_NOT_RUN);
    for (size_t i = 0; i < summary->case_count; i++) {
        const nh_case_result *result = &summary->cases[i];
        if (result->status != NH_OUTCOME_PASS && result->status != NH_OUTCOME_SKIP)
            nh_strings_printf(&reasons, "%s did not pass (%s): %s", result->name,
                              nh_outcome_name(result->status), nh_text_str(&result->detail));
    }
    for (size_t i = 0; i < summary->problems.count; i++)
        nh_strings_printf(&reasons, "The run is incomplete: %s", summary->problems.items[i]);
    for (size_t i = 0; i < NH_MIN(reasons.count, REASONS_LISTED); i++)
        nh_strings_add(&analysis->findings, reasons.items[i]);
    if (reasons.count > REASONS_LISTED)
        nh_strings_printf(&analysis->findings, "`nccl-harness reduce` lists %zu more like these.",
                          reasons.count - REASONS_LISTED);
    nh_strings_free(&reasons);
}

bool nh_analyze_run_directory(const char *directory, nh_analysis *analysis, nh_error *error)
{
    source s = {.analysis = analysis, .run = {.watch = keep_row, .watch_context = &s}};
    bool ok = nh_run_data_load(directory, &s.run, error);
    if (ok) {
        nh_summarise(&s.run, &s.summary);
        take_verdict(&s.summary, analysis);
        add_tables(&s);
        nh_summary_free(&s.summary);
    }
    if (ok && !analysis->table_count && !analysis->exit_code)
        ok = nh_error_set(error, "%s holds no timings: run a sweep, or decomposition/timing",
                          directory);
    for (size_t i = 0; i < s.kept_count; i++)
        free(s.kept[i].ranks);
    free(s.kept);
    nh_run_data_free(&s.run);
    return ok;
}
