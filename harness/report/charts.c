#include "report/charts.h"

#include "base/memory.h"
#include "nccl/collectives.h"
#include "report/document.h"
#include "report/plot.h"
#include "report/sections.h"

#include <math.h>
#include <string.h>

static bool is_of(const nh_series_key *key, const char *case_name, const char *form)
{
    return key->metric == NH_METRIC_TIME_US && strcmp(key->case_name, case_name) == 0 &&
           (!form || strcmp(key->form, form) == 0);
}

static int by_size(const void *a, const void *b)
{
    return NH_COMPARE(((const nh_point *)a)->x, ((const nh_point *)b)->x);
}

/* A point for each size: the median time, with whiskers to the extremes. */
static void fill_with_times(nh_curve *curve, const nh_run_set *set, const char *case_name,
                            const char *form)
{
    NH_AUTO_FREE nh_point *all = NULL;
    size_t count = 0;
    NH_AUTO(nh_text) why = {0};
    for (const nh_run *run = set->runs; run < set->runs + set->run_count; run++) {
        if (set->run_count > 1 && nh_run_flaw(run, &why))
            continue;
        for (const nh_series *s = run->series; s < run->series + run->series_count; s++) {
            bool wanted = s->key.size_bytes && is_of(&s->key, case_name, form) &&
                          !(s->unproven && curve->colour == NH_PLOT_BASELINE);
            for (size_t i = 0; wanted && i < s->sample_count; i++)
                *NH_APPEND(all, count) = (nh_point){.x = s->key.size_bytes, .value = s->samples[i]};
        }
    }
    nh_sort(all, count, sizeof(*all), by_size);
    NH_AUTO_FREE double *times = nh_calloc(count, sizeof(double));
    for (size_t start = 0, end = 0; start < count; start = end) {
        for (; end < count && all[end].x == all[start].x; end++)
            times[end] = all[end].value;
        nh_stats stats = nh_stats_of(times + start, end - start);
        *NH_APPEND(curve->points, curve->count) = (nh_point){
            .x = all[start].x, .value = stats.median, .low = stats.min, .high = stats.max};
    }
}

static void mark_alarms(nh_curve *curve, const nh_summary *summary, const nh_run_set *set,
                        const char *case_name, const char *form)
{
    for (size_t i = 0; i < summary->comparison_count; i++) {
        const nh_comparison *c = &summary->comparisons[i];
        for (const nh_cell *cell = c->cells; cell < c->cells + c->cell_count; cell++) {
            if (c->sets[NH_NEW] != set || cell->verdict != NH_CELL_REGRESSED ||
                !is_of(&cell->key, case_name, form))
                continue;
            for (size_t p = 0; p < curve->count; p++)
                curve->points[p].alarm |= curve->points[p].x == cell->key.size_bytes;
        }
    }
}

/* The baseline, then each variant. `name` tells these curve from others in the plot. */
static void add_times(nh_plot *plot, const nh_summary *summary, const char *case_name,
                      const char *form, const char *name, int first_colour)
{
    NH_AUTO(nh_text) label = {0};
    if (summary->baseline->run_count) {
        nh_text_printf(&label, "%s%sbaseline", name, *name ? ", " : "");
        fill_with_times(nh_plot_add_curve(plot, label.data, NH_PLOT_BASELINE), summary->baseline,
                        case_name, form);
    }
    for (size_t i = 0; i < summary->variant_count; i++) {
        const nh_run_set *set = &summary->variants[i];
        nh_text_clear(&label);
        nh_text_add(&label, name);
        if (!*name || summary->variant_count > 1)
            nh_text_printf(&label, "%s%s", *name ? ", " : "", set->name);
        nh_curve *curve = nh_plot_add_curve(plot, label.data, first_colour + (int)i);
        fill_with_times(curve, set, case_name, form);
        mark_alarms(curve, summary, set, case_name, form);
    }
}

static void turn_into_bandwidth(nh_plot *plot, double bus_factor)
{
    for (nh_curve *s = plot->curves; s < plot->curves + plot->curve_count; s++) {
        for (nh_point *p = s->points; p < s->points + s->count; p++) {
            double work = (double)p->x * bus_factor / 1e3;
            *p = (nh_point){p->x, work / p->value, work / p->high, work / p->low, p->alarm};
        }
    }
}

static void add_ratio_chart(const nh_summary *summary, const char *case_name, const char *form,
                            const char *title, nh_text *out)
{
    nh_plot plot = {
        .title = title, .unit = "ratio", .stamp = nh_chart_stamp(summary), .logarithmic = true};
    NH_AUTO(nh_text) label = {0};
    for (size_t i = 0; i < summary->comparison_count; i++) {
        const nh_comparison *c = &summary->comparisons[i];
        const nh_run_set *baseline = c->sets[NH_BASELINE];
        bool stored = baseline == summary->baseline;
        plot.margin = 1 + c->rules.margin_percent / 100;
        nh_text_clear(&label);
        nh_text_printf(&label, "%s / %s", c->sets[NH_NEW]->name,
                       stored ? "baseline" : baseline->name);
        nh_curve *curve =
            nh_plot_add_curve(&plot, label.data, (int)i + (summary->variant_count > 1));
        for (const nh_cell *cell = c->cells; cell < c->cells + c->cell_count; cell++)
            if (is_of(&cell->key, case_name, form) && cell->ratio > 0 && cell->key.size_bytes)
                *NH_APPEND(curve->points, curve->count) =
                    (nh_point){cell->key.size_bytes, cell->ratio, cell->corrected.low,
                               cell->corrected.high, cell->verdict == NH_CELL_REGRESSED};
    }
    nh_plot_to_html(&plot, out);
}

/* The run's first series of the case that has samples, of that table and of any form for NULL. */
static const nh_series *find_series(const nh_summary *summary, const char *case_name,
                                    const nh_table *table, const char *form)
{
    for (size_t v = 0; v < summary->variant_count; v++) {
        const nh_run *run = summary->variants[v].runs;
        for (const nh_series *s = run->series; s < run->series + run->series_count; s++)
            if (s->table == table && s->sample_count && !nh_is_start_up(&s->key) &&
                is_of(&s->key, case_name, form))
                return s;
    }
    return NULL;
}

/* Of the types, operators, roots and placements: the one that regressed most, or else the first. */
static const nh_series *series_to_draw(const nh_summary *summary, const char *case_name)
{
    const nh_cell *worst = NULL;
    for (size_t i = 0; i < summary->comparison_count; i++) {
        const nh_comparison *c = &summary->comparisons[i];
        for (const nh_cell *cell = c->cells; cell < c->cells + c->cell_count; cell++)
            if (cell->verdict == NH_CELL_REGRESSED && cell->key.size_bytes &&
                is_of(&cell->key, case_name, NULL) && (!worst || cell->ratio > worst->ratio))
                worst = cell;
    }
    return find_series(summary, case_name, NULL, worst ? worst->key.form : NULL);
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

static void add_sweep(const nh_summary *summary, const nh_series *drawn, nh_text *out)
{
    const char *case_name = drawn->key.case_name;
    const char *form = drawn->key.form;
    open_section(summary, case_name, form, out);
    bool alone = drawn->table_ranks == 1; /* the bus carries nothing */
    nh_plot plot = {.title = alone ? "Algorithm bandwidth" : "Bus bandwidth",
                    .unit = "GB/s",
                    .stamp = nh_chart_stamp(summary)};
    add_times(&plot, summary, case_name, form, "", 0);
    turn_into_bandwidth(
        &plot,
        alone ? 1 : nh_on_bus(nh_collective_swept_by(case_name), 1, (int64_t)drawn->table_ranks));
    nh_plot_to_html(&plot, out);
    plot = (nh_plot){.title = "Latency", .unit = "us", .stamp = plot.stamp, .logarithmic = true};
    add_times(&plot, summary, case_name, form, "", 0);
    nh_plot_to_html(&plot, out);
    add_ratio_chart(summary, case_name, form, "Ratio of times, with intervals", out);
    nh_text_add(out, "</div><div class=\"charts maps\">\n");
    nh_heat_maps(summary, drawn, "", out);
    nh_text_add(out, "</div>\n");
}

/* The forms that the table's chart draws for the case, and a label for each. */
static void list_lines(const nh_summary *summary, const nh_series *first, nh_strings *forms,
                       nh_strings *labels)
{
    const char *lines = first->table->def.lines;
    nh_strings_split(forms, lines ? lines : "", ',');
    for (size_t i = 0; i < forms->count; i++) {
        char *label = forms->items[i];
        const char *form = strsep(&label, "=");
        nh_strings_add(labels, label ? label : form);
    }
    for (size_t v = 0; !lines && v < summary->variant_count; v++) {
        const nh_run *run = summary->variants[v].runs;
        for (const nh_series *s = run->series;
             s < run->series + run->series_count && forms->count < NH_PLOT_COLOURS; s++) {
            if (s->table != first->table || !is_of(&s->key, first->key.case_name, NULL) ||
                nh_strings_has(forms, s->key.form))
                continue;
            nh_strings_add(forms, s->key.form);
            nh_strings_add(labels, s->key.form);
        }
    }
}

static void add_declared(const nh_summary *summary, const nh_series *first, bool names_case,
                         nh_text *out)
{
    const char *case_name = first->key.case_name;
    NH_AUTO(nh_strings) forms = {0};
    NH_AUTO(nh_strings) labels = {0};
    NH_AUTO(nh_text) title = {0};
    list_lines(summary, first, &forms, &labels);
    open_section(summary, first->table->def.title, names_case ? case_name : "", out);
    nh_plot plot = {.title = "Time of the slowest rank",
                    .unit = "us",
                    .stamp = nh_chart_stamp(summary),
                    .logarithmic = true};
    for (size_t i = 0; i < forms.count; i++)
        add_times(&plot, summary, case_name, forms.items[i], labels.items[i],
                  (int)(i * summary->variant_count));
    nh_plot_to_html(&plot, out);
    for (size_t i = 0; i < forms.count; i++) {
        nh_text_clear(&title);
        nh_text_printf(&title, "%s: ratio of times", labels.items[i]);
        add_ratio_chart(summary, case_name, forms.items[i], title.data, out);
    }
    nh_text_add(out, summary->comparison_count ? "</div><div class=\"charts maps\">\n" : "");
    const nh_series *mapped =
        forms.count ? find_series(summary, case_name, first->table, forms.items[0]) : NULL;
    if (mapped)
        nh_heat_maps(summary, mapped, labels.items[0], out);
    nh_text_add(out, "</div>\n");
}

void nh_charts_of_times(const nh_summary *summary, nh_text *out)
{
    const nh_run *run = summary->variants[0].runs;
    const nh_run_case *end = run->cases + run->case_count;
    const nh_series *series;
    for (const nh_run_case *each = run->cases; each < end; each++)
        if (nh_collective_swept_by(each->name) && (series = series_to_draw(summary, each->name)))
            add_sweep(summary, series, out);
    const nh_table *table;
    for (size_t i = 0; (table = nh_table_at(summary->table_set, i)); i++) {
        size_t cases = 0;
        for (const nh_run_case *each = run->cases; table->def.title && table->figures && each < end;
             each++)
            cases += find_series(summary, each->name, table, NULL) != NULL;
        for (const nh_run_case *each = run->cases; cases && each < end; each++)
            if ((series = find_series(summary, each->name, table, NULL)))
                add_declared(summary, series, cases > 1, out);
    }
}
