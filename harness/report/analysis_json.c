#include "report/analysis.h"

#include "analyze/figures.h"
#include "analyze/nodes.h"
#include "report/faults.h"
#include "report/json_writer.h"

#include <math.h>

#define SCHEMA 1

static void add_text(nh_json json, const char *key, const char *value)
{
    nh_json_text(json, key, *value ? value : NULL);
}

static void add_int(nh_json json, const char *key, bool known, int64_t value)
{
    if (known)
        nh_json_int(json, key, value);
    else
        nh_json_null(json, key);
}

/* Adds null instead, and returns false, unless the data is `known`. */
static bool open_array(nh_json json, const char *key, bool known, bool flat)
{
    if (known)
        nh_json_open_array(json, key, flat);
    else
        nh_json_null(json, key);
    return known;
}

static bool open_object(nh_json json, const char *key, bool known)
{
    if (known)
        nh_json_open_object(json, key);
    else
        nh_json_null(json, key);
    return known;
}

static void add_iterations(nh_json json, const nh_row_analysis *row)
{
    const nh_figures *f = &row->figures;
    if (open_object(json, "iterations", !isnan(f->max_us))) {
        nh_json_exact(json, "avg_us", f->avg_us);
        nh_json_exact(json, "min_us", f->min_us);
        nh_json_exact(json, "max_us", f->max_us);
        nh_json_exact(json, "p99_us", f->p99_us);
        nh_json_exact(json, "cv_percent", f->cv_percent);
        nh_json_bool(json, "flagged", nh_is_unsteady(row));
        nh_json_close_object(json);
    }
    if (open_object(json, "first_iteration", row->iteration_count > 1)) {
        nh_json_exact(json, "time_us", row->first_us);
        nh_json_exact(json, "others_avg_us", row->after_first.avg_us);
        nh_json_exact(json, "cv_percent_with", row->all.cv_percent);
        nh_json_exact(json, "cv_percent_without", row->after_first.cv_percent);
        nh_json_bool(json, "flagged", nh_first_ratio(row) > NH_FLAGGED_RATIO);
        nh_json_close_object(json);
    }
}

static void add_suspects(nh_json json, const char *key, const char *amounts_key,
                         const nh_suspects *suspects, bool known)
{
    if (open_array(json, key, known, true)) {
        for (size_t i = 0; i < suspects->count; i++)
            nh_json_int(json, NULL, suspects->items[i].process);
        nh_json_close_array(json);
    }
    if (open_array(json, amounts_key, known, true)) {
        for (size_t i = 0; i < suspects->count; i++)
            nh_json_real(json, NULL, suspects->items[i].by_us);
        nh_json_close_array(json);
    }
}

static void add_spikes(nh_json json, const nh_row_analysis *row)
{
    if (!open_array(json, "spikes", row->process_count && row->iteration_count, !row->spike_count))
        return;
    for (size_t i = 0; i < row->spike_count; i++) {
        nh_json_open_object(json, NULL);
        nh_json_int(json, "iteration", (int64_t)row->spikes[i].iteration);
        nh_json_exact(json, "max_us", row->spikes[i].max_us);
        nh_json_open_array(json, "processes", true);
        NH_EACH_RANK (process, &row->spikes[i].processes)
            nh_json_int(json, NULL, process);
        nh_json_close_array(json);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
}

static void add_nodes(nh_json json, const nh_table_analysis *table, const nh_row_analysis *row)
{
    if (!open_array(json, "nodes", row->process_count, false))
        return;
    for (size_t i = 0; i < table->node_count; i++) {
        nh_node_figures f = nh_node_figures_of(&table->nodes[i], row);
        if (f.noisiest < 0)
            continue;
        nh_json_open_object(json, NULL);
        nh_json_text(json, "host", table->nodes[i].name);
        nh_json_real(json, "avg_us", f.avg_us);
        nh_json_real(json, "max_us", f.max_us);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
}

static void add_result(nh_json json, const nh_analysis *analysis, size_t table, size_t index)
{
    const nh_row_analysis *row = &analysis->tables[table].rows[index];
    const nh_timed_call *call = &row->call;
    const nh_suspects *late = &row->suspects[NH_LATE];
    const nh_suspects *slow = &row->suspects[NH_SLOW];
    nh_json_open_object(json, NULL);
    nh_json_int(json, "table", (int64_t)table);
    nh_json_int(json, "size", row->size_bytes);
    add_text(json, "type", call->type);
    add_text(json, "redop", call->redop);
    add_int(json, "root", call->root >= 0, call->root);
    nh_json_int(json, "cycle", call->cycle);
    add_text(json, "mode", row->mode);
    nh_json_exact(json, "time_us", row->figures.time_us);
    nh_json_exact(json, "algbw_GBs", row->figures.algbw_GBs);
    nh_json_exact(json, "busbw_GBs", row->figures.busbw_GBs);
    add_int(json, "wrong", row->figures.wrong >= 0, row->figures.wrong);
    add_iterations(json, row);
    add_int(json, "fastest", row->process_count, row->fastest);
    add_int(json, "slowest", row->process_count, row->slowest);
    add_int(json, "noisiest", row->process_count && row->iteration_count, row->noisiest);
    add_suspects(json, "late", "late_by_us", late, late->iterations);
    add_text(json, "lateness", !late->iterations ? "" : row->measured ? "measured" : "inferred");
    add_suspects(json, "slow", "slow_by_us", slow, slow->iterations);
    add_spikes(json, row);
    add_nodes(json, &analysis->tables[table], row);
    nh_json_close_object(json);
}

static void add_table(nh_json json, const nh_launch_info *source, const nh_table_analysis *table)
{
    nh_json_open_object(json, NULL);
    add_text(json, "case", source->case_name);
    add_text(json, "collective", source->collective);
    add_text(json, "launch", source->launch);
    add_text(json, "nccl_version", source->nccl_version);
    add_int(json, "ranks", source->rank_count, source->rank_count);
    add_text(json, "timing", source->timing);
    nh_json_bool(json, "simulated", source->simulated);
    nh_json_bool(json, "shared_gpu", source->shared_gpu);
    nh_json_int(json, "rows", (int64_t)table->row_count);
    add_text(json, "cut", nh_text_str(&source->cut));
    add_text(json, "failure", nh_text_str(&source->failure));
    nh_json_close_object(json);
}

void nh_analysis_to_json(const nh_analysis *analysis, nh_text *out)
{
    nh_json json = nh_json_begin(out);
    nh_json_int(json, "schema", SCHEMA);
    nh_json_int(json, "exit_code", analysis->exit_code);
    nh_json_bool(json, "complete", analysis->complete);
    nh_json_bool(json, "consistent", analysis->consistent);
    nh_json_text(json, "placement", analysis->options.placement ? "in-place" : "out-of-place");
    nh_faults_to_json(&analysis->faults, json);
    nh_json_strings(json, "findings", &analysis->findings);
    nh_json_open_array(json, "tables", false);
    for (size_t t = 0; t < analysis->table_count; t++)
        add_table(json, nh_launch_analysed(analysis, t), &analysis->tables[t]);
    nh_json_close_array(json);
    nh_json_open_array(json, "results", false);
    for (size_t t = 0; t < analysis->table_count; t++)
        for (size_t r = 0; r < analysis->tables[t].row_count; r++)
            if (nh_analysis_selects(analysis, analysis->tables[t].rows[r].size_bytes))
                add_result(json, analysis, t, r);
    nh_json_close_array(json);
    nh_json_end(json);
}
