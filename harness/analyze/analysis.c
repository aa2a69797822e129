#include "analyze/analysis.h"

#include "analyze/figures.h"
#include "analyze/findings.h"
#include "analyze/nodes.h"
#include "analyze/run_directory.h"
#include "analyze/suspects.h"
#include "base/exit_code.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void on_row(void *analysis, const nh_tests_table *table __attribute__((unused)),
                   const nh_tests_samples samples[NH_PLACEMENTS])
{
    nh_analysis_add_row(analysis, samples);
}

static bool read_source(const char *path, nh_analysis *analysis, nh_error *error)
{
    struct stat info;
    analysis->run_directory =
        strcmp(path, "-") != 0 && stat(path, &info) == 0 && S_ISDIR(info.st_mode);
    if (analysis->run_directory)
        return nh_analyze_run_directory(path, analysis, error);
    nh_tests_watcher watcher = {.row = on_row, .context = analysis};
    return nh_tests_read(path, &watcher, &analysis->source, error);
}

bool nh_analyze(const char *path, nh_analysis *analysis, nh_error *error)
{
    analysis->complete = analysis->consistent = true;
    if (!read_source(path, analysis, error))
        return false;
    for (size_t i = 0; i < analysis->source.table_count; i++) {
        const nh_tests_table *source = &analysis->source.tables[i];
        nh_table_analysis *table = nh_analysis_table(analysis, i);
        nh_group_nodes(source, (size_t)analysis->options.processes_per_node, table);
        nh_settle_suspects(table);
        analysis->complete &= !source->cut.length;
        analysis->consistent &= !table->inconsistent[0] && !table->inconsistent[1];
    }
    if (nh_find_faults(analysis) && !analysis->exit_code)
        analysis->exit_code = NH_EXIT_FAILED;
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
    nh_tests_file_free(&analysis->source);
    nh_strings_free(&analysis->findings);
    *analysis = (nh_analysis){0};
}
