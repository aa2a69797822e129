#include "report/comparison.h"

#include "base/memory.h"
#include "report/plot.h"
#include "report/report.h"
#include "report/wording.h"

#include <string.h>

#define CHARTS_DRAWN 48

static bool in_one_chart(const nh_cell *a, const nh_cell *b)
{
    return a->ranks == b->ranks && a->nodes == b->nodes && a->key.metric == b->key.metric &&
           strcmp(a->key.case_name, b->key.case_name) == 0;
}

static void add_chart(const nh_comparison *c, const nh_cell *first, const nh_cell *end,
                      nh_text *out)
{
    NH_AUTO(nh_text) title = {0};
    nh_text_printf(&title, c->by_ranks ? "%s, %zu ranks" : "%s", first->key.case_name,
                   first->ranks);
    nh_plot plot = {.title = title.data,
                    .unit = "time ratio",
                    .stamp = c->simulated ? "SIMULATED" : "",
                    .logarithmic = true,
                    .margin = nh_margin_limit(c->rules)};
    for (const nh_cell *cell = first; cell < end; cell++) {
        nh_curve *curve = nh_plot_curve_named(&plot, cell->key.form);
        if ((!curve && plot.curve_count == NH_PLOT_COLOURS) || !(cell->ratio > 0) ||
            !cell->key.size_bytes)
            continue;
        curve = curve ? curve : nh_plot_add_curve(&plot, cell->key.form, (int)plot.curve_count);
        *NH_APPEND(curve->points, curve->count) =
            (nh_point){cell->key.size_bytes, cell->ratio, cell->corrected.low, cell->corrected.high,
                       cell->verdict == NH_CELL_REGRESSED};
    }
    nh_plot_to_html(&plot, out);
}

void nh_comparison_to_html(const nh_comparison *c, nh_text *out)
{
    NH_AUTO(nh_text) verdict = {0};
    nh_text_add_comparison(&verdict, c);
    nh_page_begin(verdict.data, out);
    nh_document document = {0};
    nh_document_add(&document, NH_BLOCK_PARAGRAPH, "%s", verdict.data);
    nh_sections_comparison(c, NH_NOTABLE_CELLS, &document);
    nh_page_add(out, &document, false);
    nh_text_add(out, "<div class=\"charts\">\n");
    for (size_t first = 0, end = 0, charts = 0; first < c->cell_count && charts < CHARTS_DRAWN;
         first = end) {
        while (end < c->cell_count && in_one_chart(&c->cells[first], &c->cells[end]))
            end++;
        if (c->cells[first].key.metric == NH_METRIC_TIME_US) {
            add_chart(c, c->cells + first, c->cells + end, out);
            charts++;
        }
    }
    nh_text_add(out, "</div>\n");
    nh_sections_comparison(c, NH_ALL_CELLS, &document);
    nh_page_add(out, &document, true);
    nh_text_add(out, "</body>\n</html>\n");
}
