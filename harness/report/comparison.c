#include "report/comparison.h"

#include "base/memory.h"
#include "base/number.h"
#include "nccl/collectives.h"
#include "report/wording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NOTABLE_CELLS_LISTED 40

static size_t runs_used(const nh_comparison *comparison, int set)
{
    size_t count = 0;
    for (size_t i = 0; i < comparison->sets[set]->run_count; i++)
        count += comparison->used[set][i];
    return count;
}

/* NAN for what is no sweep's time. */
static double busbw_GBs(const nh_cell *cell, int set)
{
    const nh_collective *collective = nh_collective_swept_by(cell->key.case_name);
    if (!collective || cell->ranks < 2 || cell->key.metric != NH_METRIC_TIME_US)
        return NAN;
    return nh_on_bus(collective, (double)cell->key.size_bytes / cell->values[set] / 1e3,
                     (int64_t)cell->ranks);
}

static bool add_worst_cell(nh_text *text, const nh_comparison *comparison)
{
    const nh_cell *worst = NULL;
    for (const nh_cell *cell = comparison->cells; cell < comparison->cells + comparison->cell_count;
         cell++)
        if (cell->verdict == NH_CELL_REGRESSED && (!worst || cell->ratio > worst->ratio))
            worst = cell;
    if (!worst)
        return false;
    if (nh_is_start_up(&worst->key))
        nh_text_printf(text, "the %s of ", worst->key.form);
    nh_text_add_clean(text, worst->key.case_name);
    if (worst->key.metric != NH_METRIC_TIME_US) {
        nh_text_printf(text, " takes %.0f MiB more memory",
                       worst->values[NH_NEW] - worst->values[NH_BASELINE]);
        return true;
    }
    nh_text_add(text, " is ");
    nh_text_add_change(text, worst->ratio);
    if (worst->key.size_bytes) {
        nh_text_add(text, " at ");
        nh_text_add_size(text, worst->key.size_bytes);
    }
    if (comparison->by_ranks)
        nh_text_printf(text, " on %zu ranks", worst->ranks);
    return true;
}

void nh_text_add_regression(nh_text *text, const nh_comparison *comparison)
{
    if (add_worst_cell(text, comparison))
        return;
    for (const nh_case_change *c = comparison->cases;
         c < comparison->cases + comparison->case_count; c++) {
        if (c->regressed) {
            nh_text_printf(text, "%s is %s", c->name, c->finding);
            return;
        }
    }
    for (const nh_change *c = comparison->changes;
         c < comparison->changes + comparison->change_count; c++) {
        if (c->regressed) {
            nh_text_printf(text, "the %s went from %s to %s", c->key, c->values[NH_BASELINE].data,
                           c->values[NH_NEW].data);
            return;
        }
    }
    nh_text_add(text, "some times are missing");
}

void nh_text_add_comparison(nh_text *text, const nh_comparison *comparison)
{
    nh_text_add_upper(text, comparison->verdict);
    nh_text_add(text, ": ");
    if (add_worst_cell(text, comparison))
        nh_text_add(text, "; ");
    nh_text_printf(text, "%zu cell%s", comparison->cell_count,
                   comparison->cell_count == 1 ? "" : "s");
    for (nh_cell_verdict verdict = 0; verdict < NH_CELL_VERDICTS; verdict++)
        if (comparison->verdict_counts[verdict])
            nh_text_printf(text, ", %zu %s", comparison->verdict_counts[verdict],
                           nh_cell_verdict_name(verdict));
    size_t lost = 0;
    for (size_t i = 0; i < comparison->case_count; i++)
        lost += comparison->cases[i].regressed;
    if (lost)
        nh_text_printf(text, "; %zu case%s newly failing or missing", lost, lost == 1 ? "" : "s");
    for (const nh_change *c = comparison->changes;
         c < comparison->changes + comparison->change_count; c++)
        if (c->regressed)
            nh_text_printf(text, "; the %s went from %s to %s", c->key, c->values[NH_BASELINE].data,
                           c->values[NH_NEW].data);
    nh_text_printf(text, "; margin %g%%%s", comparison->rules.margin_percent,
                   comparison->simulated    ? "; SIMULATED"
                   : comparison->meaningful ? ""
                                            : "; shared GPU");
}

static void add_bounds(nh_text *text, nh_bounds bounds)
{
    if (isnan(bounds.low))
        nh_text_add(text, "-");
    else if (bounds.high < 1000)
        nh_text_printf(text, "%.3f to %.3f", bounds.low, bounds.high);
    else
        nh_text_printf(text, "%.3f to over 1000", bounds.low);
}

void nh_text_add_cell(nh_text *text, const nh_cell *cell)
{
    nh_text_printf(text, "%s %s ", cell->key.case_name, cell->key.form);
    nh_text_add_size(text, cell->key.size_bytes);
    nh_text_printf(text, ": %s", nh_cell_verdict_name(cell->verdict));
    if (cell->method != NH_METHOD_NONE)
        nh_text_printf(text, ", %.2f to %.2f %s", cell->values[NH_BASELINE], cell->values[NH_NEW],
                       nh_metric_unit(cell->key.metric));
    if (!isnan(cell->ratio))
        nh_text_printf(text, ", %.3fx", cell->ratio);
    if (!isnan(cell->corrected.low)) {
        nh_text_add(text, " (");
        add_bounds(text, cell->corrected);
        nh_text_add(text, ")");
    }
    if (cell->algorithm_change.length)
        nh_text_printf(text, "; %s", cell->algorithm_change.data);
}

/* Moves the text into the table. */
static void put(nh_strings *cells, nh_text *text)
{
    nh_strings_add(cells, nh_text_str(text));
    nh_text_clear(text);
}

static void add_cell_row(nh_strings *cells, const nh_cell *cell, bool by_ranks)
{
    NH_AUTO(nh_text) text = {0};
    nh_strings_printf(cells, by_ranks ? "%s, %zu ranks" : "%s", cell->key.case_name, cell->ranks);
    nh_strings_add(cells, cell->key.form);
    nh_text_add_size(&text, cell->key.size_bytes);
    put(cells, &text);
    for (int set = 0; set < NH_RUN_SETS; set++)
        nh_strings_printf(cells, isnan(cell->values[set]) ? "-" : "%.2f %s", cell->values[set],
                          nh_metric_unit(cell->key.metric));
    nh_strings_printf(
        cells, isnan(busbw_GBs(cell, NH_BASELINE) + busbw_GBs(cell, NH_NEW)) ? "-" : "%.4g -> %.4g",
        busbw_GBs(cell, NH_BASELINE), busbw_GBs(cell, NH_NEW));
    nh_strings_printf(cells, isnan(cell->ratio) ? "-" : "%.3fx", cell->ratio);
    add_bounds(&text, cell->corrected);
    put(cells, &text);
    if (cell->verdict <= NH_CELL_MISSING)
        nh_text_add_upper(&text, nh_cell_verdict_name(cell->verdict));
    else
        nh_text_add(&text, nh_cell_verdict_name(cell->verdict));
    if (cell->blip)
        nh_text_add(&text, ": a lone blip");
    if (cell->algorithm_change.length)
        nh_text_printf(&text, " (%s)", cell->algorithm_change.data);
    put(cells, &text);
}

static bool is_notable(const nh_cell *cell)
{
    return cell->verdict <= NH_CELL_MISSING || cell->verdict == NH_CELL_IMPROVED ||
           cell->in_doubt || cell->blip || cell->algorithm_change.length;
}

static int gravest_first(const void *a, const void *b)
{
    const nh_cell *x = *(const nh_cell *const *)a;
    const nh_cell *y = *(const nh_cell *const *)b;
    return x->verdict != y->verdict ? NH_COMPARE(x->verdict, y->verdict) : NH_COMPARE(x, y);
}

static void add_cells(const nh_comparison *comparison, bool every_cell, nh_document *document)
{
    NH_AUTO_FREE const nh_cell **listed = NULL;
    size_t count = 0;
    for (size_t i = 0; i < comparison->cell_count; i++)
        if (every_cell || is_notable(&comparison->cells[i]))
            *NH_APPEND(listed, count) = &comparison->cells[i];
    if (!count)
        return;
    if (!every_cell)
        nh_sort(listed, count, sizeof(const nh_cell *), gravest_first);
    size_t shown = every_cell ? count : NH_MIN(count, NOTABLE_CELLS_LISTED);
    nh_strings *cells = nh_document_table(
        document, "llrrrrrrl", "case,form,size,baseline,new,busbw GB/s,ratio,interval,verdict");
    for (size_t i = 0; i < shown; i++)
        add_cell_row(cells, listed[i], comparison->by_ranks);
    if (shown < count)
        nh_document_add(document, NH_BLOCK_PARAGRAPH,
                        "And %zu more like these. The JSON has every cell.", count - shown);
}

static void add_method(const nh_comparison *comparison, nh_document *document)
{
    static const char *const wording[NH_METHODS] = {[NH_METHOD_PAIRED] = "Paired",
                                                    [NH_METHOD_WELCH] = "Welch",
                                                    [NH_METHOD_PREDICTION] = "Prediction"};
    bool told[NH_METHODS] = {0};
    for (size_t i = 0; i < comparison->cell_count; i++) {
        const nh_cell *cell = &comparison->cells[i];
        if (!wording[cell->method] || told[cell->method])
            continue;
        told[cell->method] = true;
        nh_document_add(
            document, NH_BLOCK_PARAGRAPH,
            "%s intervals, from %zu against %zu %s, hold for all cells at once at 95%%.",
            wording[cell->method], cell->counts[NH_NEW], cell->counts[NH_BASELINE],
            cell->by_runs ? "runs" : "launches");
    }
    size_t outliers = 0;
    for (size_t i = 0; i < comparison->cell_count; i++)
        outliers += comparison->cells[i].outliers;
    if (outliers)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "Times left out as outliers: %zu.", outliers);
}

static void add_changes(const nh_comparison *comparison, nh_document *document)
{
    for (const nh_change *change = comparison->changes;
         change < comparison->changes + comparison->change_count; change++)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "Changed: %s: %s -> %s", change->key,
                        change->values[NH_BASELINE].data, change->values[NH_NEW].data);
    if (!comparison->case_count)
        return;
    nh_strings *cells = nh_document_table(document, "llll", "case,baseline,new,finding");
    for (size_t i = 0; i < comparison->case_count; i++) {
        const nh_case_change *change = &comparison->cases[i];
        nh_strings_add(cells, change->name);
        nh_strings_add(cells, change->statuses[NH_BASELINE]);
        nh_strings_add(cells, change->statuses[NH_NEW]);
        nh_strings_add(cells, change->finding);
    }
}

void nh_sections_comparison(const nh_comparison *comparison, nh_cells_listed listed,
                            nh_document *document)
{
    nh_text names[NH_RUN_SETS] = {0};
    for (int set = 0; set < NH_RUN_SETS; set++) {
        nh_text_add(&names[set], comparison->sets[set]->name);
        if (runs_used(comparison, set) > 1)
            nh_text_printf(&names[set], " (%zu runs)", runs_used(comparison, set));
    }
    nh_document_add(document, NH_BLOCK_HEADING, "Comparison of %s with %s%s", names[NH_NEW].data,
                    names[NH_BASELINE].data,
                    nh_timing_caveat(comparison->meaningful, comparison->simulated));
    for (int set = 0; set < NH_RUN_SETS; set++)
        nh_text_free(&names[set]);
    add_changes(comparison, document);
    if (listed != NH_NO_CELLS) {
        add_cells(comparison, listed == NH_ALL_CELLS, document);
        add_method(comparison, document);
    }
    for (size_t i = 0; i < comparison->warnings.count; i++)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "Warning: %s", comparison->warnings.items[i]);
    for (size_t i = 0; i < comparison->problems.count; i++)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "Problem: %s", comparison->problems.items[i]);
}

static void add_json_cell(nh_json json, const nh_cell *cell)
{
    nh_json_open_object(json, NULL);
    nh_json_text(json, "case", cell->key.case_name);
    nh_json_text(json, "form", cell->key.form);
    nh_json_int(json, "size_bytes", cell->key.size_bytes);
    nh_json_known(json, "ranks", (int64_t)cell->ranks);
    nh_json_text(json, "unit", nh_metric_unit(cell->key.metric));
    nh_json_exact(json, "baseline_value", cell->values[NH_BASELINE]);
    nh_json_exact(json, "new_value", cell->values[NH_NEW]);
    nh_json_exact(json, "baseline_busbw_GBs", busbw_GBs(cell, NH_BASELINE));
    nh_json_exact(json, "new_busbw_GBs", busbw_GBs(cell, NH_NEW));
    nh_json_exact(json, "ratio", cell->ratio);
    nh_json_exact(json, "low", cell->corrected.low);
    nh_json_exact(json, "high", cell->corrected.high);
    nh_json_exact(json, "low_alone", cell->alone.low);
    nh_json_exact(json, "high_alone", cell->alone.high);
    nh_json_text(json, "verdict", nh_cell_verdict_name(cell->verdict));
    nh_json_int(json, "outliers", (int64_t)cell->outliers);
    nh_json_bool(json, "blip", cell->blip);
    nh_json_text(json, "method", nh_method_name(cell->method));
    nh_json_text(json, "sample", cell->by_runs ? "run" : "launch");
    nh_json_int(json, "baseline_samples", (int64_t)cell->counts[NH_BASELINE]);
    nh_json_int(json, "new_samples", (int64_t)cell->counts[NH_NEW]);
    nh_json_text(json, "algorithm_change", nh_text_str(&cell->algorithm_change));
    nh_json_close_object(json);
}

static void add_json_changes(nh_json json, const nh_comparison *comparison)
{
    nh_json_open_array(json, "changes", !comparison->change_count);
    for (size_t i = 0; i < comparison->change_count; i++) {
        nh_json_open_object(json, NULL);
        nh_json_text(json, "field", comparison->changes[i].key);
        nh_json_text(json, "baseline", comparison->changes[i].values[NH_BASELINE].data);
        nh_json_text(json, "new", comparison->changes[i].values[NH_NEW].data);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
    nh_json_open_array(json, "cases", !comparison->case_count);
    for (size_t i = 0; i < comparison->case_count; i++) {
        nh_json_open_object(json, NULL);
        nh_json_text(json, "name", comparison->cases[i].name);
        nh_json_text(json, "baseline", comparison->cases[i].statuses[NH_BASELINE]);
        nh_json_text(json, "new", comparison->cases[i].statuses[NH_NEW]);
        nh_json_text(json, "finding", comparison->cases[i].finding);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
}

void nh_comparison_to_json(const nh_comparison *comparison, nh_json json)
{
    nh_json_text(json, "verdict", comparison->verdict);
    nh_json_int(json, "exit_code", comparison->exit_code);
    nh_json_bool(json, "looks_slower", comparison->looks_slower);
    nh_json_text(json, "backend", comparison->simulated ? "sim" : "gpu");
    nh_json_bool(json, "timings_meaningful", comparison->meaningful);
    nh_json_exact(json, "margin_percent", comparison->rules.margin_percent);
    for (int set = 0; set < NH_RUN_SETS; set++) {
        nh_json_open_object(json, set == NH_NEW ? "new" : "baseline");
        nh_json_text(json, "name", comparison->sets[set]->name);
        nh_json_open_array(json, "runs", false);
        for (size_t i = 0; i < comparison->sets[set]->run_count; i++)
            if (comparison->used[set][i])
                nh_json_text(json, NULL, comparison->sets[set]->runs[i].name);
        nh_json_close_array(json);
        nh_json_close_object(json);
    }
    nh_json_strings(json, "problems", &comparison->problems);
    nh_json_strings(json, "warnings", &comparison->warnings);
    add_json_changes(json, comparison);
    nh_json_open_array(json, "cells", !comparison->cell_count);
    for (size_t i = 0; i < comparison->cell_count; i++)
        add_json_cell(json, &comparison->cells[i]);
    nh_json_close_array(json);
}
