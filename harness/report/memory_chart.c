#include "base/memory.h"
#include "report/charts.h"
#include "report/plot.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WIDTH 600
#define LEFT 170.0
#define RIGHT (WIDTH - 100.0)
#define TOP 22
#define BAR 13
#define GAP 9
#define MODES_DRAWN 24

/* The most of any launch; NAN if there is none. */
static double most(const nh_run_set *set, const char *mode, const char *word)
{
    double found = NAN;
    size_t length = strlen(mode);
    for (const nh_sampled_run *run = set->runs; run < set->runs + set->run_count; run++)
        for (const nh_sample *s = run->samples; s < run->samples + run->sample_count; s++)
            if (s->key.metric == NH_METRIC_MEMORY_MIB && strncmp(s->key.form, mode, length) == 0 &&
                strcmp(s->key.form + length, word) == 0)
                found = fmax(found, s->value);
    return found;
}

static void list_modes(const nh_summary *summary, nh_strings *modes)
{
    const nh_rows *rows = &summary->tables[nh_built_in("memory_summary")->index];
    for (size_t i = 0; i < rows->count && modes->count < MODES_DRAWN; i++) {
        const char *mode = nh_row_text(&rows->items[i], "mode");
        size_t at = 0;
        while (at < modes->count && strcmp(modes->items[at], mode) != 0)
            at++;
        if (at == modes->count)
            nh_strings_add(modes, mode);
    }
}

/* The baseline, if there is one, and then the variants. */
static const nh_run_set *set_at(const nh_summary *summary, size_t index, char class_name[8])
{
    size_t before = summary->baseline.run_count > 0;
    if (index < before)
        snprintf(class_name, 8, "base");
    else
        snprintf(class_name, 8, "s%zu", (index - before) % NH_PLOT_COLOURS);
    return index < before ? &summary->baseline : &summary->variants[index - before];
}

static void add_bar(const nh_run_set *set, const char *class_name, const char *mode, double scale,
                    double y, nh_text *out)
{
    double steady = most(set, mode, " steady");
    double peak = most(set, mode, " peak");
    if (isnan(peak) || isnan(steady))
        return;
    nh_text_printf(out,
                   "<g class=\"%s\"><rect class=\"peak\" x=\"%g\" y=\"%g\" width=\"%.1f\" "
                   "height=\"%d\"/><rect x=\"%g\" y=\"%g\" width=\"%.1f\" height=\"%d\"/></g>",
                   class_name, LEFT, y, peak * scale, BAR - 2, LEFT, y, steady * scale, BAR - 2);
    nh_text label = {0};
    nh_text_printf(&label, "%.0f / %.0f", steady, peak);
    nh_figure_text(out, LEFT + fmax(steady, peak) * scale + 5, y + BAR - 3, "start", label.data);
    nh_text_free(&label);
}

void nh_chart_of_memory(const nh_summary *summary, nh_text *out)
{
    nh_strings modes = {0};
    list_modes(summary, &modes);
    if (!modes.count)
        return;
    size_t sets = summary->variant_count + (summary->baseline.run_count > 0);
    char class_name[8];
    double largest = 1;
    for (size_t i = 0; i < modes.count * sets; i++)
        largest = fmax(largest,
                       most(set_at(summary, i % sets, class_name), modes.items[i / sets], " peak"));

    int pitch = (int)sets * BAR + GAP;
    nh_text_add(out, "<h2>Device memory</h2>\n<div class=\"charts maps\">\n");
    nh_figure_open(out, "Steady / peak MiB, on the rank with most",
                   strcmp(summary->backend, "sim") == 0 ? nh_chart_stamp(summary) : "", WIDTH,
                   TOP + (int)modes.count * pitch);
    for (size_t m = 0; m < modes.count; m++) {
        double y = TOP + (double)m * pitch;
        nh_figure_text(out, LEFT - 6, y + (double)sets * BAR / 2 + 3, "end", modes.items[m]);
        for (size_t i = 0; i < sets; i++) {
            const nh_run_set *set = set_at(summary, i, class_name);
            add_bar(set, class_name, modes.items[m], (RIGHT - LEFT) / largest, y + (double)i * BAR,
                    out);
        }
    }
    nh_text_add(out, "\n</svg><p class=\"keys\">");
    for (size_t i = 0; i < sets; i++) {
        const nh_run_set *set = set_at(summary, i, class_name);
        nh_figure_add_key(out, class_name, set == &summary->baseline ? "baseline" : set->name);
    }
    nh_text_add(out, "<span>solid: steady; pale: peak</span></p></figure>\n</div>\n");
    nh_strings_free(&modes);
}
