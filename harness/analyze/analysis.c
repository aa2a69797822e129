#include "analyze/analysis.h"

#include "analyze/arrivals.h"
#include "analyze/figures.h"
#include "analyze/nodes.h"
#include "analyze/suspects.h"
#include "base/exit_code.h"
#include "base/memory.h"
#include "compare/regression_check.h"
#include "formats/nccl_tests.h"
#include "reduce/run_of_summary.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define REASONS_LISTED 5

static void see_series(void *context, const nh_series *series)
{
    nh_analysis *analysis = context;
    nh_analysis_add_series(analysis, analysis->source.launch_count - 1,
                           analysis->source.series_count - 1, series);
}

static bool read_file(const char *path, nh_analysis *analysis, nh_error *error)
{
    nh_series_watcher watcher = {.see = see_series, .context = analysis};
    bool ok = nh_tests_read(path, &watcher, &analysis->source, error);
    for (size_t i = 0; ok && i < analysis->source.launch_count; i++)
        nh_analysis_table(analysis, i); /* for one without rows */
    return ok;
}

static void report_faults(nh_analysis *analysis)
{
    const nh_run *run = &analysis->source;
    for (const nh_failure *failure = run->failures;
         failure < run->failures + NH_MIN(run->failure_count, REASONS_LISTED); failure++) {
        if (failure->case_name)
            nh_strings_printf(&analysis->findings, "%s did not pass (%s): %s", failure->case_name,
                              nh_outcome_name(failure->status), failure->evidence);
        else
            nh_strings_printf(&analysis->findings, "The run is incomplete: %s", failure->evidence);
    }
    if (run->failure_count > REASONS_LISTED)
        nh_strings_printf(&analysis->findings, "`nccl-harness reduce` lists %zu more like these.",
                          run->failure_count - REASONS_LISTED);
}

static bool read_directory(const char *path, nh_analysis *analysis, nh_error *error)
{
    NH_AUTO(nh_run_data) data = {.row_index.keeps_entry_times = true};
    NH_AUTO(nh_summary) summary = {0};
    nh_run *run = &analysis->source;
    bool ok = nh_run_data_load(path, &data, error);
    if (ok) {
        nh_summarise(&data, &summary);
        nh_run_of_summary(&summary, NULL, run);
        analysis->exit_code =
            summary.exit_code == NH_EXIT_SKIPPED ? NH_EXIT_PASS : summary.exit_code;
        analysis->complete = !summary.problems.count && summary.exit_code != NH_EXIT_HANG &&
                             !nh_summary_count(&summary, NH_OUTCOME_NOT_RUN);
        report_faults(analysis);
        analysis->faults = summary.faults;
        summary.faults = (nh_faults){0};
    }
    for (size_t l = 0, i = 0; l < run->launch_count; l++) {
        for (; i < run->launches[l].first_series + run->launches[l].series_count; i++) {
            if (run->series[i].iteration_count)
                nh_analysis_add_series(analysis, l, i, &run->series[i]);
            nh_series_detach(&run->series[i]);
        }
    }
    return ok &&
           (analysis->table_count || analysis->exit_code ||
            nh_error_set(error, "%s holds no timings: run a sweep, or %s", path, nh_timing_case));
}

bool nh_analyze(const char *path, nh_analysis *analysis, nh_error *error)
{
    struct stat info;
    analysis->run_directory =
        strcmp(path, "-") != 0 && stat(path, &info) == 0 && S_ISDIR(info.st_mode);
    analysis->complete = analysis->consistent = true;
    if (!(analysis->run_directory ? read_directory : read_file)(path, analysis, error))
        return false;
    for (size_t i = 0; i < analysis->table_count; i++) {
        const nh_launch_info *source = nh_launch_analysed(analysis, i);
        nh_table_analysis *table = &analysis->tables[i];
        for (nh_row_analysis *row = table->rows; row < table->rows + table->row_count; row++) {
            const nh_series *series = &analysis->source.series[row->series];
            row->size_bytes = series->key.size_bytes;
            row->call = series->call;
            row->mode = series->placement == NH_NO_PLACEMENT ? series->key.form : "";
        }
        nh_arrivals_settle(table, source->simulated || source->shared_gpu);
        nh_group_nodes(source, (size_t)analysis->options.processes_per_node, table);
        nh_settle_suspects(table);
        analysis->complete &= !source->cut.length;
        analysis->consistent &= !source->inconsistent[0] && !source->inconsistent[1];
    }
    if (nh_find_faults(analysis) && !analysis->exit_code)
        analysis->exit_code = NH_EXIT_FAILED;
    nh_find_cliffs(analysis);
    nh_find_stragglers(analysis);
    return true;
}

static void free_table(nh_table_analysis *table)
{
    for (size_t r = 0; r < table->row_count; r++) {
        nh_row_analysis *row = &table->rows[r];
        for (size_t i = 0; i < row->spike_count; i++)
            nh_rank_set_free(&row->spikes[i].processes);
        free(row->spikes);
        free(row->processes);
        nh_suspects_free(row);
    }
    for (size_t i = 0; i < table->node_count; i++)
        free(table->nodes[i].processes);
    free(table->nodes);
    free(table->rows);
}

void nh_analysis_free(nh_analysis *analysis)
{
    for (size_t i = 0; i < analysis->table_count; i++)
        free_table(&analysis->tables[i]);
    free(analysis->tables);
    free(analysis->options.sizes);
    nh_faults_free(&analysis->faults);
    nh_run_free(&analysis->source);
    nh_strings_free(&analysis->findings);
    *analysis = (nh_analysis){0};
}
