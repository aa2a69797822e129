#include "report/study.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/stats.h"
#include "report/plot.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define CHARTS_OF_A_KIND 24 /* for each collective */
#define BARS_DRAWN 40
#define BAR_HEIGHT 14
#define BAR_LEFT 150.0
#define BAR_WIDTH 190.0
#define LABEL_BYTES 22

/* The groups of one collective. */
typedef struct {
    const nh_study_group *first;
    const nh_study_group *end;
    const char *stamp;
    bool one_folder;
    nh_text *out;
} section;

/* The median over the group's tables, with whiskers to the extremes. */
static void add_point(nh_curve *curve, const nh_study_group *g, int64_t size_bytes, int64_t x)
{
    NH_AUTO_FREE double *values = nh_calloc(g->table_count, sizeof(double));
    size_t count = 0;
    for (size_t i = 0; i < g->table_count; i++) {
        values[count] = nh_study_busbw(&g->tables[i], size_bytes);
        count += isnan(values[count]) ? 0 : 1;
    }
    nh_stats stats = nh_stats_of(values, count);
    if (count)
        *NH_APPEND(curve->points, curve->count) =
            (nh_point){x, stats.median, stats.min, stats.max, false};
}

/* The smallest size of the group above this one, or 0. */
static int64_t next_size(const nh_study_group *g, int64_t size_bytes)
{
    int64_t next = 0;
    for (const nh_study_table *t = g->tables; t < g->tables + g->table_count; t++)
        for (const nh_series *s = t->series; s < t->series + t->launch->series_count; s++)
            if (s->key.size_bytes > size_bytes && (!next || s->key.size_bytes < next))
                next = s->key.size_bytes;
    return next;
}

static void add_size_charts(const section *s)
{
    const nh_study_group *g = s->first;
    for (int charts = 0; g < s->end && charts < CHARTS_OF_A_KIND; charts++) {
        nh_plot plot = {.title = "Bus bandwidth against size", .unit = "GB/s", .stamp = s->stamp};
        for (; g < s->end && plot.curve_count < NH_PLOT_COLOURS; g++) {
            NH_AUTO(nh_text) label = {0};
            if (!s->one_folder)
                nh_text_printf(&label, "%s: ", g->tables->folder);
            nh_text_printf(&label, "%" PRId64 " ranks", g->tables->launch->rank_count);
            if (g->tables->nodes)
                nh_text_printf(&label, " on %zu node%s", g->tables->nodes,
                               g->tables->nodes == 1 ? "" : "s");
            nh_curve *curve = nh_plot_add_curve(&plot, label.data, (int)plot.curve_count);
            for (int64_t size = next_size(g, 0); size; size = next_size(g, size))
                add_point(curve, g, size, size);
        }
        nh_plot_to_html(&plot, s->out);
    }
}

/* A curve for each folder and number of ranks on a node. Sweeps end at different sizes on
 * different numbers of nodes, so each point is a peak. */
static void add_node_chart(const section *s)
{
    bool several = false;
    for (const nh_study_group *g = s->first; g < s->end; g++)
        several |= g->tables->nodes && g->tables->nodes != s->end[-1].tables->nodes;
    nh_plot plot = {.title = "Peak bus bandwidth against nodes",
                    .unit = "GB/s",
                    .stamp = s->stamp,
                    .axis = NH_AXIS_NODES};
    for (const nh_study_group *g = s->first; several && g < s->end; g++) {
        const nh_study_table *t = g->tables;
        if (!t->nodes)
            continue;
        NH_AUTO(nh_text) label = {0};
        if (!s->one_folder)
            nh_text_printf(&label, "%s: ", t->folder);
        nh_text_printf(&label, "%g on each node", (double)t->launch->rank_count / (double)t->nodes);
        nh_curve *curve = nh_plot_curve_named(&plot, label.data);
        curve = curve ? curve : nh_plot_add_curve(&plot, label.data, (int)plot.curve_count);
        add_point(curve, g, -1, (int64_t)t->nodes);
    }
    nh_plot_to_html(&plot, s->out);
}

static int slowest_first(const void *a, const void *b)
{
    return NH_COMPARE((*(const nh_study_table *const *)a)->busbw_GBs,
                      (*(const nh_study_table *const *)b)->busbw_GBs);
}

static void add_fleet_chart(const section *s, const nh_study_group *g)
{
    NH_AUTO_FREE const nh_study_table **sorted = nh_calloc(g->table_count, sizeof(void *));
    NH_AUTO(nh_text) text = {0};
    size_t count = 0;
    for (size_t i = 0; i < g->table_count; i++)
        if (g->tables[i].busbw_GBs >= 0)
            sorted[count++] = &g->tables[i];
    nh_sort((void *)sorted, count, sizeof(void *), slowest_first);
    nh_text_printf(&text, "%s%sAgainst the median of %.4g GB/s at ",
                   s->one_folder ? "" : g->tables->folder, s->one_folder ? "" : ": ", g->busbw_GBs);
    nh_text_add_size(&text, g->size_bytes);
    if (count > BARS_DRAWN)
        nh_text_printf(&text, ", the slowest %d of %zu", BARS_DRAWN, count);
    count = NH_MIN(count, BARS_DRAWN);
    nh_figure_open(s->out, text.data, s->stamp, NH_FIGURE_WIDTH, (int)(count + 2) * BAR_HEIGHT);
    for (size_t i = 0; i < count; i++) {
        double share = sorted[i]->busbw_GBs / g->busbw_GBs;
        double y = (double)(i + 2) * BAR_HEIGHT;
        nh_text_clear(&text);
        nh_text_printf(&text, "%.*s%s", LABEL_BYTES, sorted[i]->hosts,
                       strlen(sorted[i]->hosts) > LABEL_BYTES ? "..." : "");
        nh_figure_text(s->out, BAR_LEFT - 5, y, "end", text.data);
        nh_text_printf(
            s->out,
            "<g class=\"s%d\"><polyline style=\"stroke-width:8\" points=\"%g,%g %.1f,%g\"/></g>",
            share < NH_STUDY_SLOW_SHARE, BAR_LEFT, y - 4,
            BAR_LEFT + BAR_WIDTH * fmin(share, 1.1) / 1.1, y - 4);
        nh_text_clear(&text);
        nh_text_printf(&text, "%.1f%%", 100 * share);
        nh_figure_text(s->out, NH_FIGURE_WIDTH - 5, y, "end", text.data);
    }
    nh_text_add(s->out, "</svg></figure>\n");
}

void nh_study_charts(const nh_study *study, nh_text *out)
{
    const nh_study_group *last = study->groups + study->group_count;
    section s = {.end = study->groups, .stamp = study->simulated ? "SIMULATED" : "", .out = out};
    while (s.end < last) {
        for (s.first = s.end;
             s.end < last && strcmp(s.end->tables->collective, s.first->tables->collective) == 0;)
            s.end++;
        s.one_folder = strcmp(s.first->tables->folder, s.end[-1].tables->folder) == 0;
        nh_text_add(out, "<h2>");
        nh_text_add_xml(out, s.first->tables->collective);
        nh_text_add(out, "</h2>\n<div class=\"charts\">\n");
        add_size_charts(&s);
        add_node_chart(&s);
        int charts = 0;
        for (const nh_study_group *g = s.first; g < s.end; g++)
            if (g->has_fleet && g->busbw_GBs > 0 && charts++ < CHARTS_OF_A_KIND)
                add_fleet_chart(&s, g);
        nh_text_add(out, "</div>\n");
    }
}
