#include "report/charts.h"

#include "base/memory.h"
#include "formats/sweep_lines.h"
#include "report/document.h"
#include "report/heat_map.h"
#include "report/plot.h"
#include "report/sections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DECOMPOSITION "decomposition/timing"

static bool is_of(const nh_cell_key *key, const char *case_name, const char *form)
{
    return key->metric == NH_METRIC_TIME_US && strcmp(key->case_name, case_name) == 0 &&
           (!form || strcmp(key->form, form) == 0);
}

static int by_size_then_value(const void *a, const void *b)
{
    const nh_point *x = a;
    const nh_point *y = b;
    return x->size_bytes != y->size_bytes ? NH_COMPARE(x->size_bytes, y->size_bytes)
                                          : NH_COMPARE(x->value, y->value);
}

/* A point for each size: the median time, with whiskers to the extremes. */
static void fill_with_times(nh_series *series, const nh_run_set *set, const char *case_name,
                            const char *form)
{
    nh_point *all = NULL;
    size_t count = 0;
    nh_text why = {0};
    for (const nh_sampled_run *run = set->runs; run < set->runs + set->run_count; run++) {
        if (set->run_count > 1 && nh_sampled_flaw(run, &why))
            continue;
        for (const nh_sample *s = run->samples; s < run->samples + run->sample_count; s++)
            if (is_of(&s->key, case_name, form))
                *NH_APPEND(all, count) =
                    (nh_point){.size_bytes = s->key.size_bytes, .value = s->value};
    }
    nh_text_free(&why);
    nh_sort(all, count, sizeof(*all), by_size_then_value);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && all[end].size_bytes == all[start].size_bytes)
            end++;
        *NH_APPEND(series->points, series->count) = (nh_point){
            .size_bytes = all[start].size_bytes,
            .value = (all[(start + end - 1) / 2].value + all[(start + end) / 2].value) / 2,
            .low = all[start].value,
            .high = all[end - 1].value};
    }
    free(all);
}

static void mark_alarms(nh_series *series, const nh_summary *summary, const nh_run_set *set,
                        const char *case_name, const char *form)
{
    for (size_t i = 0; i < summary->comparison_count; i++) {
        const nh_comparison *c = &summary->comparisons[i];
        for (const nh_cell *cell = c->cells; cell < c->cells + c->cell_count; cell++) {
            if (c->sets[NH_NEW] != set || cell->verdict != NH_CELL_REGRESSED ||
                !is_of(&cell->key, case_name, form))
                continue;
            for (size_t p = 0; p < series->count; p++)
                series->points[p].alarm |= series->points[p].size_bytes == cell->key.size_bytes;
        }
    }
}

/* The baseline, then each variant. `name` tells these series from others in the plot. */
static void add_times(nh_plot *plot, const nh_summary *summary, const char *case_name,
                      const char *form, const char *name, int first_colour)
{
    nh_text label = {0};
    if (summary->baseline.run_count) {
        nh_text_printf(&label, "%s%sbaseline", name, *name ? ", " : "");
        fill_with_times(nh_plot_add_series(plot, label.data, NH_PLOT_BASELINE), &summary->baseline,
                        case_name, form);
    }
    for (size_t i = 0; i < summary->variant_count; i++) {
        const nh_run_set *set = &summary->variants[i];
        nh_text_clear(&label);
        nh_text_add(&label, name);
        if (!*name || summary->variant_count > 1)
            nh_text_printf(&label, "%s%s", *name ? ", " : "", set->name);
        nh_series *series = nh_plot_add_series(plot, label.data, first_colour + (int)i);
        fill_with_times(series, set, case_name, form);
        mark_alarms(series, summary, set, case_name, form);
    }
    nh_text_free(&label);
}

static void turn_into_bandwidth(nh_plot *plot, double bus_factor)
{
    for (nh_series *s = plot->series; s < plot->series + plot->series_count; s++) {
        for (nh_point *p = s->points; p < s->points + s->count; p++) {
            double work = (double)p->size_bytes * bus_factor / 1e3;
            *p =
                (nh_point){p->size_bytes, work / p->value, work / p->high, work / p->low, p->alarm};
        }
    }
}

static void add_ratio_chart(const nh_summary *summary, const char *case_name, const char *form,
                            const char *title, nh_text *out)
{
    nh_plot plot = {
        .title = title, .unit = "ratio", .stamp = nh_chart_stamp(summary), .logarithmic = true};
    nh_text label = {0};
    for (size_t i = 0; i < summary->comparison_count; i++) {
        const nh_comparison *c = &summary->comparisons[i];
        const nh_run_set *baseline = c->sets[NH_BASELINE];
        bool stored = baseline == &summary->baseline;
        plot.margin = 1 + c->rules.margin_percent / 100;
        nh_text_clear(&label);
        nh_text_printf(&label, "%s / %s", c->sets[NH_NEW]->name,
                       stored ? "baseline" : baseline->name);
        nh_series *series =
            nh_plot_add_series(&plot, label.data, (int)i + (summary->variant_count > 1));
        for (const nh_cell *cell = c->cells; cell < c->cells + c->cell_count; cell++)
            if (is_of(&cell->key, case_name, form) && cell->ratio > 0)
                *NH_APPEND(series->points, series->count) =
                    (nh_point){cell->key.size_bytes, cell->ratio, cell->corrected.low,
                               cell->corrected.high, cell->verdict == NH_CELL_REGRESSED};
    }
    nh_text_free(&label);
    nh_plot_to_html(&plot, out);
}

/* Of the types, operators, roots and placements: the one that regressed most, or else the first. */
static const char *form_to_draw(const nh_summary *summary, const char *case_name)
{
    const nh_cell *worst = NULL;
    for (size_t i = 0; i < summary->comparison_count; i++) {
        const nh_comparison *c = &summary->comparisons[i];
        for (const nh_cell *cell = c->cells; cell < c->cells + c->cell_count; cell++)
            if (cell->verdict == NH_CELL_REGRESSED && is_of(&cell->key, case_name, NULL) &&
                (!worst || cell->ratio > worst->ratio))
                worst = cell;
    }
    for (size_t v = 0; !worst && v < summary->variant_count; v++) {
        const nh_sampled_run *run = &summary->variants[v].runs[0];
        for (size_t i = 0; i < run->sample_count; i++)
            if (is_of(&run->samples[i].key, case_name, NULL))
                return run->samples[i].key.form;
    }
    return worst ? worst->key.form : NULL;
}

static void open_section(const nh_summary *summary, const char *title, const char *form,
                         nh_text *out)
{
    nh_text_add(out, "<h2>");
    nh_text_add_xml(out, title);
    nh_text_add(out, " <small>");
    nh_text_add_xml(out, form);
    nh_text_printf(out, "%s</small></h2>\n<div class=\"charts\">\n", nh_summary_caveat(summary));
}

static void add_sweep(const nh_summary *summary, const char *case_name, const char *form,
                      nh_text *out)
{
    open_section(summary, case_name, form, out);
    bool alone = summary->rank_count == 1; /* the bus carries nothing */
    nh_plot plot = {.title = alone ? "Algorithm bandwidth" : "Bus bandwidth",
                    .unit = "GB/s",
                    .stamp = nh_chart_stamp(summary)};
    add_times(&plot, summary, case_name, form, "", 0);
    turn_into_bandwidth(
        &plot, alone ? 1 : nh_on_bus(nh_collective_swept_by(case_name), 1, summary->rank_count));
    nh_plot_to_html(&plot, out);
    plot = (nh_plot){.title = "Latency", .unit = "us", .stamp = plot.stamp, .logarithmic = true};
    add_times(&plot, summary, case_name, form, "", 0);
    nh_plot_to_html(&plot, out);
    add_ratio_chart(summary, case_name, form, "Ratio of times, with intervals", out);
    nh_text_add(out, "</div><div class=\"charts maps\">\n");
    nh_heat_maps_of_sweep(summary, case_name, strstr(form, "in-place") != NULL, out);
    nh_text_add(out, "</div>\n");
}

static void add_decomposition(const nh_summary *summary, nh_text *out)
{
    open_section(summary, "AllReduce against ReduceScatter + AllGather", "", out);
    nh_plot plot = {.title = "Time of the slowest rank",
                    .unit = "us",
                    .stamp = nh_chart_stamp(summary),
                    .logarithmic = true};
    add_times(&plot, summary, DECOMPOSITION, "direct", "AR", 0);
    add_times(&plot, summary, DECOMPOSITION, "decomposed", "RS+AG", (int)summary->variant_count);
    nh_plot_to_html(&plot, out);
    add_ratio_chart(summary, DECOMPOSITION, "direct", "AR: ratio of times", out);
    add_ratio_chart(summary, DECOMPOSITION, "decomposed", "RS+AG: ratio of times", out);
    nh_text_add(out, summary->comparison_count ? "</div><div class=\"charts maps\">\n" : "");
    nh_heat_map_of_cycles(summary, DECOMPOSITION, out);
    nh_text_add(out, "</div>\n");
}

void nh_charts_of_times(const nh_summary *summary, nh_text *out)
{
    const nh_sampled_run *run = &summary->variants[0].runs[0];
    for (const nh_sampled_case *each = run->cases; each < run->cases + run->case_count; each++) {
        const char *form =
            !nh_collective_swept_by(each->name) ? NULL : form_to_draw(summary, each->name);
        if (form)
            add_sweep(summary, each->name, form, out);
    }
    if (form_to_draw(summary, DECOMPOSITION))
        add_decomposition(summary, out);
}
