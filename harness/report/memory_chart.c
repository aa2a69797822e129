#include "base/memory.h"
#include "report/charts.h"
#include "report/document.h"
#include "report/plot.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define WIDTH 600
#define LEFT 170.0
#define RIGHT (WIDTH - 100.0)
#define TOP 22
#define BAR 13
#define GAP 9
#define MODES_DRAWN 24

/* A table's first two figures of memory, as a solid bar and a pale one. */
typedef struct {
    const nh_table *table;
    const char *words[2]; /* that end their forms; the same twice if there is one */
} chart;

typedef struct {
    const char *case_name;
    char label[96]; /* its form, less the word */
} bar;

static bool is_figure(const nh_series *series, const bar *b, const char *word)
{
    size_t length = strlen(b->label);
    return series->key.metric == NH_METRIC_MEMORY_MIB &&
           strcmp(series->key.case_name, b->case_name) == 0 &&
           strncmp(series->key.form, b->label, length) == 0 &&
           (!length || series->key.form[length++] == ' ') &&
           strcmp(series->key.form + length, word) == 0;
}

/* The most of any launch; NAN if there is none. */
static double most(const nh_run_set *set, const bar *b, const char *word)
{
    double found = NAN;
    for (const nh_run *run = set->runs; run < set->runs + set->run_count; run++)
        for (const nh_series *s = run->series; s < run->series + run->series_count; s++)
            for (size_t i = 0; is_figure(s, b, word) && i < s->sample_count; i++)
                found = fmax(found, s->samples[i]);
    return found;
}

static int by_label(const void *a, const void *b)
{
    return strcmp(((const bar *)a)->label, ((const bar *)b)->label);
}

static size_t list_bars(const nh_summary *summary, const chart *c, bar bars[MODES_DRAWN])
{
    size_t count = 0;
    for (size_t v = 0; v < summary->variant_count; v++) {
        const nh_run *run = summary->variants[v].runs;
        for (const nh_series *s = run->series;
             s < run->series + run->series_count && count < MODES_DRAWN; s++) {
            bars[count].case_name = s->key.case_name;
            snprintf(bars[count].label, sizeof(bars[count].label), "%.*s",
                     NH_MAX(0, (int)strlen(s->key.form) - (int)strlen(c->words[0]) - 1),
                     s->key.form);
            size_t first = 0;
            while (first <= count && !is_figure(s, &bars[first], c->words[0]))
                first++;
            count += first == count && s->table == c->table && s->sample_count;
        }
    }
    nh_sort(bars, count, sizeof(bar), by_label);
    return count;
}

/* The baseline, if there is one, and then the variants. */
static const nh_run_set *set_at(const nh_summary *summary, size_t index, char class_name[8])
{
    size_t before = summary->baseline->run_count > 0;
    if (index < before)
        snprintf(class_name, 8, "base");
    else
        snprintf(class_name, 8, "s%zu", (index - before) % NH_PLOT_COLOURS);
    return index < before ? summary->baseline : &summary->variants[index - before];
}

static void add_bar(const nh_run_set *set, const char *class_name, const chart *c, const bar *b,
                    double scale, double y, nh_text *out)
{
    double steady = most(set, b, c->words[0]);
    double peak = most(set, b, c->words[1]);
    if (isnan(peak) || isnan(steady))
        return;
    nh_text_printf(out,
                   "<g class=\"%s\"><rect class=\"peak\" x=\"%g\" y=\"%g\" width=\"%.1f\" "
                   "height=\"%d\"/><rect x=\"%g\" y=\"%g\" width=\"%.1f\" height=\"%d\"/></g>",
                   class_name, LEFT, y, peak * scale, BAR - 2, LEFT, y, steady * scale, BAR - 2);
    NH_AUTO(nh_text) label = {0};
    nh_text_printf(&label, c->words[0] == c->words[1] ? "%.0f" : "%.0f / %.0f", steady, peak);
    nh_figure_text(out, LEFT + fmax(steady, peak) * scale + 5, y + BAR - 3, "start", label.data);
}

static void draw(const nh_summary *summary, const chart *c, nh_text *out)
{
    bar bars[MODES_DRAWN];
    size_t count = list_bars(summary, c, bars);
    if (!count)
        return;
    bool two = c->words[0] != c->words[1];
    size_t sets = summary->variant_count + (summary->baseline->run_count > 0);
    char class_name[8];
    double largest = 1;
    for (size_t i = 0; i < count * sets; i++)
        largest = fmax(largest,
                       most(set_at(summary, i % sets, class_name), &bars[i / sets], c->words[1]));

    int pitch = (int)sets * BAR + GAP;
    nh_text_add(out, "<h2>");
    nh_text_add_xml(out, c->table->def.title);
    nh_text_add(out, "</h2>\n<div class=\"charts maps\">\n");
    NH_AUTO(nh_text) text = {0};
    nh_text_add_upper(&text, (char[]){*c->words[0], '\0'});
    nh_text_printf(&text, "%s%s%s MiB, largest of any rank", c->words[0] + (*c->words[0] != '\0'),
                   two ? " / " : "", two ? c->words[1] : "");
    nh_figure_open(out, text.data,
                   strcmp(summary->backend, "sim") == 0 ? nh_chart_stamp(summary) : "", WIDTH,
                   TOP + (int)count * pitch);
    for (size_t m = 0; m < count; m++) {
        double y = TOP + (double)m * pitch;
        nh_figure_text(out, LEFT - 6, y + (double)sets * BAR / 2 + 3, "end",
                       *bars[m].label ? bars[m].label : bars[m].case_name);
        for (size_t i = 0; i < sets; i++) {
            const nh_run_set *set = set_at(summary, i, class_name);
            add_bar(set, class_name, c, &bars[m], (RIGHT - LEFT) / largest, y + (double)i * BAR,
                    out);
        }
    }
    nh_text_add(out, "\n</svg><p class=\"keys\">");
    for (size_t i = 0; i < sets; i++) {
        const nh_run_set *set = set_at(summary, i, class_name);
        nh_figure_add_key(out, class_name, set == summary->baseline ? "baseline" : set->name);
    }
    nh_text_clear(&text);
    if (two)
        nh_text_printf(&text, "solid: %s; pale: %s", c->words[0], c->words[1]);
    nh_text_add(out, "<span>");
    nh_text_add_xml(out, text.data);
    nh_text_add(out, "</span></p></figure>\n</div>\n");
}

void nh_chart_of_memory(const nh_summary *summary, nh_text *out)
{
    chart c;
    for (size_t i = 0; (c.table = nh_table_at(summary->table_set, i)); i++) {
        size_t found = 0;
        for (const nh_column_def *column = c.table->columns; column->name && found < 2; column++)
            if (column->flags & NH_COLUMN_MEMORY)
                c.words[1] = c.words[found++] = column->heading ? column->heading : column->name;
        if (found && c.table->def.title)
            draw(summary, &c, out);
    }
}
