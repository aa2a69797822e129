/* The one table of a run with several launches: a row for each size, and a column for each variant.
 */
#include "report/sections.h"

#include "base/memory.h"
#include "base/number.h"

#include <math.h>
#include <string.h>

#define MOST_VARIANTS 16 /* that a table has columns for */

typedef struct {
    const nh_series *series;
    size_t variant;
} launch;

static int by_key(const void *a, const void *b)
{
    const launch *x = a;
    const launch *y = b;
    int order = nh_series_key_order(&x->series->key, &y->series->key);
    return order ? order : NH_COMPARE(x->variant, y->variant);
}

/* The variant's cell against the first variant, if it shows a change. */
static const nh_cell *change_of(const nh_summary *summary, const launch *l)
{
    for (const nh_comparison *c = summary->comparisons;
         c < summary->comparisons + summary->comparison_count; c++) {
        if (c->sets[NH_BASELINE] != summary->variants ||
            c->sets[NH_NEW] != &summary->variants[l->variant])
            continue;
        const nh_cell *cell = nh_comparison_cell(c, &l->series->key);
        if (cell && (cell->verdict == NH_CELL_REGRESSED || cell->verdict == NH_CELL_IMPROVED))
            return cell;
    }
    return NULL;
}

static void add_variant(const nh_summary *summary, const launch *first, const launch *end,
                        const char *usual_algorithm, nh_text *text)
{
    size_t count = (size_t)(end - first);
    NH_AUTO_FREE double *values = nh_calloc(2 * count, sizeof(double));
    double *rates = values + count;
    for (size_t i = 0; i < count; i++) {
        const nh_series *s = first[i].series;
        values[i] = nh_median(s->samples, s->sample_count);
        rates[i] = s->figures.busbw_GBs > 0 ? s->figures.busbw_GBs : 0;
    }
    const nh_series *s = first->series;
    nh_text_printf(text, "%.2f %s", nh_median(values, count), nh_metric_unit(s->key.metric));
    if (nh_median(rates, count) > 0)
        nh_text_printf(text, ", %.3g GB/s", nh_median(rates, count));
    if (*s->algorithm && strcmp(s->algorithm, usual_algorithm) != 0)
        nh_text_printf(text, " by %s", s->algorithm);
    const nh_cell *change = change_of(summary, first);
    if (change)
        nh_text_add(text, change->verdict == NH_CELL_REGRESSED ? ": REGRESSED" : ": improved");
}

static bool is_shown(const nh_summary *summary, const launch *first, const launch *end)
{
    bool shown = nh_is_main_figure(&first->series->key);
    for (; first < end && !shown; first++)
        shown = change_of(summary, first);
    return shown;
}

static void add_fastest(const nh_summary *summary, const nh_series_key *key, nh_text *text)
{
    for (const nh_fastest *f = summary->fastest; f < summary->fastest + summary->fastest_count;
         f++) {
        if (nh_series_key_order(&f->key, key) != 0)
            continue;
        nh_text_add(text, f->variant ? f->variant : "no clear winner");
        if (f->variant) {
            nh_text_add(text, ", and the next is ");
            nh_text_add_change(text, f->next_ratio);
        }
    }
}

static void add_row(const nh_summary *summary, const launch *first, const launch *end,
                    nh_strings *cells)
{
    const nh_series *usual = first->series;
    NH_AUTO(nh_text) text = {0};
    nh_strings_add(cells, usual->key.case_name);
    nh_strings_add(cells, usual->key.form);
    nh_text_add_size(&text, usual->key.size_bytes);
    nh_strings_add(cells, usual->key.size_bytes ? text.data : "-");
    for (size_t variant = 0; variant < NH_MIN(summary->variant_count, MOST_VARIANTS); variant++) {
        const launch *own = first;
        while (first < end && first->variant == variant)
            first++;
        nh_text_clear(&text);
        if (own < first)
            add_variant(summary, own, first, usual->algorithm, &text);
        nh_strings_add(cells, own < first ? text.data : "-");
    }
    nh_text_clear(&text);
    add_fastest(summary, &usual->key, &text);
    if (summary->fastest_count)
        nh_strings_add(cells, text.length ? text.data : "-");
}

static nh_strings *begin(const nh_summary *summary, nh_document *document)
{
    char align[3 + MOST_VARIANTS + 2] = "llr";
    size_t count = NH_MIN(summary->variant_count, MOST_VARIANTS);
    memset(align + 3, 'l', count + (summary->fastest_count > 0));
    nh_document_add(document, NH_BLOCK_HEADING, "The median launch, with its bus bandwidth%s",
                    nh_summary_caveat(summary));
    nh_strings *cells = nh_document_table(document, align, "case,form,size");
    for (size_t i = 0; i < count; i++)
        nh_strings_add(cells, summary->variant_count > 1 ? summary->variants[i].name : "median");
    if (summary->fastest_count)
        nh_strings_add(cells, "fastest");
    return cells;
}

void nh_sections_launches(const nh_summary *summary, nh_document *document)
{
    NH_AUTO_FREE launch *launches = NULL;
    size_t count = 0;
    for (size_t variant = 0; variant < summary->variant_count; variant++) {
        const nh_run *run = summary->variants[variant].runs;
        for (const nh_series *s = run->series; s < run->series + run->series_count; s++)
            if (!s->unproven && s->sample_count)
                *NH_APPEND(launches, count) = (launch){s, variant};
    }
    nh_sort(launches, count, sizeof(launch), by_key);
    nh_strings *cells = NULL;
    for (const launch *first = launches, *end = first; count && first < launches + count;
         first = end) {
        while (end < launches + count &&
               nh_series_key_order(&first->series->key, &end->series->key) == 0)
            end++;
        if (!is_shown(summary, first, end))
            continue;
        cells = cells ? cells : begin(summary, document);
        add_row(summary, first, end, cells);
    }
    if (cells && summary->variant_count > MOST_VARIANTS)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "The other variants are in comparison.csv.");
}
