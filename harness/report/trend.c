#include "report/trend.h"

#include "base/memory.h"
#include "base/number.h"
#include "nccl/collectives.h"
#include "report/json_writer.h"
#include "report/plot.h"
#include "report/report.h"
#include "report/wording.h"

#include <math.h>
#include <string.h>

#define WARNINGS_LISTED 5
#define CHARTS_DRAWN 120

static bool in_one_case(const nh_trend_figure *a, const nh_trend_figure *b)
{
    return a->ranks == b->ranks && a->key.metric == b->key.metric &&
           strcmp(a->key.case_name, b->key.case_name) == 0;
}

/* A line for the steps of one case. Returns where the next case's begin. */
static const nh_trend_step *add_case_line(const nh_trend_step *first, const nh_trend_step *end,
                                          nh_document *document)
{
    const nh_trend_step *worst = first;
    const nh_trend_step *s = first;
    int64_t sizes[2] = {INT64_MAX, 0};
    for (; s < end && in_one_case(s->figure, first->figure); s++) {
        worst =
            fabs(log(s->after / s->before)) > fabs(log(worst->after / worst->before)) ? s : worst;
        sizes[0] = NH_MIN(sizes[0], s->figure->key.size_bytes);
        sizes[1] = NH_MAX(sizes[1], s->figure->key.size_bytes);
    }
    NH_AUTO(nh_text) line = {0};
    const nh_series_key *key = &worst->figure->key;
    nh_text_printf(&line, "%s on %zu ranks", key->case_name, first->figure->ranks);
    for (int i = 0; sizes[1] && i <= (sizes[0] < sizes[1]); i++) {
        nh_text_add(&line, i ? " to " : ", at ");
        nh_text_add_size(&line, sizes[i]);
    }
    nh_text_add(&line, s - first > 1 ? ": up to " : ": ");
    if (key->metric == NH_METRIC_TIME_US)
        nh_text_add_change(&line, worst->after / worst->before);
    else
        nh_text_printf(&line, "%+.0f MiB", worst->after - worst->before);
    nh_document_add(document, NH_BLOCK_PARAGRAPH, "%s (%.6g to %.6g %s).", line.data, worst->before,
                    worst->after, nh_metric_unit(key->metric));
    return s;
}

static void add_findings(const nh_trend *trend, nh_document *document)
{
    const nh_run_set *set = &trend->set;
    nh_document_add(document, NH_BLOCK_TITLE, "%zu change%s in %zu run%s, from %s to %s%s",
                    trend->change_count, trend->change_count == 1 ? "" : "s", set->run_count,
                    set->run_count == 1 ? "" : "s", set->runs[0].name,
                    set->runs[set->run_count - 1].name, trend->simulated ? " (SIMULATED)" : "");
    for (size_t i = 0; i < NH_MIN(set->warnings.count, WARNINGS_LISTED); i++)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "Warning: %s", set->warnings.items[i]);
    if (set->warnings.count > WARNINGS_LISTED)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "The JSON lists %zu more warnings.",
                        set->warnings.count - WARNINGS_LISTED);
    for (const nh_trend_change *c = trend->changes; c < trend->changes + trend->change_count; c++) {
        const nh_run *run = &set->runs[c->run];
        nh_document_add(document, NH_BLOCK_HEADING, "%s from %s%s%s%s",
                        c->ratio > 1 ? "Worse" : "Better", run->name, *run->time ? ", " : "",
                        run->time, c->runs == 1 ? " (in one run so far)" : "");
        for (const nh_trend_step *s = c->steps; s < c->steps + c->step_count;)
            s = add_case_line(s, c->steps + c->step_count, document);
        for (const nh_change *f = c->facts.changes; f < c->facts.changes + c->facts.change_count;
             f++)
            nh_document_add(document, NH_BLOCK_PARAGRAPH, "Changed then: %s: %s -> %s", f->key,
                            f->values[NH_BASELINE].data, f->values[NH_NEW].data);
        if (!c->facts.change_count)
            nh_document_add(document, NH_BLOCK_PARAGRAPH,
                            "No recorded version, setting or host changed then.");
    }
}

void nh_trend_to_text(const nh_trend *trend, nh_text *out)
{
    NH_AUTO(nh_document) document = {0};
    add_findings(trend, &document);
    nh_document_to_terminal(&document, out);
}

static void add_json_change(nh_json json, const nh_trend_change *c)
{
    const nh_run *run = c->sides[NH_NEW].runs;
    nh_json_open_object(json, NULL);
    nh_json_text(json, "first_run", run->name);
    nh_json_text(json, "time", *run->time ? run->time : NULL);
    nh_json_text(json, "previous_run", c->sides[NH_BASELINE].runs->name);
    nh_json_exact(json, "ratio", c->ratio);
    nh_json_bool(json, "one_run_so_far", c->runs == 1);
    nh_json_open_array(json, "also_changed", !c->facts.change_count);
    for (const nh_change *f = c->facts.changes; f < c->facts.changes + c->facts.change_count; f++) {
        nh_json_open_object(json, NULL);
        nh_json_text(json, "field", f->key);
        nh_json_text(json, "before", f->values[NH_BASELINE].data);
        nh_json_text(json, "after", f->values[NH_NEW].data);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
    nh_json_open_array(json, "cells", false);
    for (const nh_trend_step *s = c->steps; s < c->steps + c->step_count; s++) {
        nh_json_open_object(json, NULL);
        nh_json_text(json, "case", s->figure->key.case_name);
        nh_json_text(json, "form", s->figure->key.form);
        nh_json_int(json, "size_bytes", s->figure->key.size_bytes);
        nh_json_int(json, "ranks", (int64_t)s->figure->ranks);
        nh_json_text(json, "unit", nh_metric_unit(s->figure->key.metric));
        nh_json_real(json, "before", s->before);
        nh_json_real(json, "after", s->after);
        nh_json_real(json, "ratio", s->after / s->before);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
    nh_json_close_object(json);
}

void nh_trend_to_json(const nh_trend *trend, nh_text *out)
{
    nh_json json = nh_json_begin(out);
    nh_json_int(json, "schema", 1);
    nh_json_text(json, "backend", trend->simulated ? "sim" : "gpu");
    nh_json_text(json, "order", trend->dated ? "time" : "name");
    nh_json_exact(json, "margin_percent", trend->margin_percent);
    nh_json_open_array(json, "runs", false);
    for (size_t i = 0; i < trend->set.run_count; i++)
        nh_json_text(json, NULL, trend->set.runs[i].name);
    nh_json_close_array(json);
    nh_json_strings(json, "warnings", &trend->set.warnings);
    nh_json_open_array(json, "changes", !trend->change_count);
    for (size_t i = 0; i < trend->change_count; i++)
        add_json_change(json, &trend->changes[i]);
    nh_json_close_array(json);
    nh_json_end(json);
}

static bool changed_at(const nh_trend *trend, const nh_trend_figure *figure, size_t run)
{
    for (const nh_trend_change *c = trend->changes; c < trend->changes + trend->change_count; c++)
        for (size_t i = 0; c->run == run && i < c->step_count; i++)
            if (c->steps[i].figure == figure)
                return true;
    return false;
}

/* Up to NH_PLOT_COLOURS sizes of one form, as bus bandwidths where they have one. */
static void add_chart(const nh_trend *trend, const nh_trend_figure *first,
                      const nh_trend_figure *end, nh_text *out)
{
    const nh_collective *collective =
        first->ranks > 1 ? nh_collective_swept_by(first->key.case_name) : NULL;
    NH_AUTO(nh_text) text = {0};
    NH_AUTO(nh_text) title = {0};
    nh_text_printf(&title, "%s, %s, %zu ranks", first->key.case_name, first->key.form,
                   first->ranks);
    nh_plot plot = {.title = title.data,
                    .unit = collective ? "busbw GB/s" : nh_metric_unit(first->key.metric),
                    .stamp = trend->simulated ? "SIMULATED" : "",
                    .alarm = "changed",
                    .axis = trend->dated ? NH_AXIS_DATE : NH_AXIS_RUN,
                    .logarithmic = true};
    for (const nh_trend_figure *figure = first; figure < end; figure++) {
        nh_text_clear(&text);
        nh_text_add_size(&text, figure->key.size_bytes);
        nh_curve *curve = nh_plot_add_curve(
            &plot, figure->key.size_bytes ? text.data : figure->key.form, (int)(figure - first));
        for (size_t r = 0; r < trend->set.run_count; r++) {
            double value = figure->values[r];
            if (value > 0)
                *NH_APPEND(curve->points, curve->count) = (nh_point){
                    .x =
                        trend->dated ? nh_seconds_of_time(trend->set.runs[r].time) : (int64_t)r + 1,
                    .value = collective ? nh_on_bus(collective,
                                                    (double)figure->key.size_bytes / value / 1e3,
                                                    (int64_t)figure->ranks)
                                        : value,
                    .alarm = changed_at(trend, figure, r)};
        }
    }
    nh_plot_to_html(&plot, out);
}

void nh_trend_to_html(const nh_trend *trend, nh_text *out)
{
    nh_document document = {0};
    add_findings(trend, &document);
    nh_page_begin(document.blocks[0].cells.items[0], out);
    nh_page_add(out, &document, false);
    nh_text_add(out, "<h2>Each figure</h2>\n<div class=\"charts\">\n");
    const nh_trend_figure *first = trend->figures;
    const nh_trend_figure *last = first + trend->figure_count;
    for (int charts = 0; first < last && charts < CHARTS_DRAWN; charts++) {
        const nh_trend_figure *end = first;
        while (end < last && end - first < NH_PLOT_COLOURS && in_one_case(first, end) &&
               strcmp(first->key.form, end->key.form) == 0)
            end++;
        add_chart(trend, first, end, out);
        first = end;
    }
    nh_text_add(out, "</div>\n");
    if (first < last)
        nh_text_printf(out, "<p>Figures that are tested for changes but not drawn: %td.</p>\n",
                       last - first);
    nh_text_add(out, "</body>\n</html>\n");
}
