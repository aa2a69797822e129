#include "report/matrix.h"

#include "base/memory.h"
#include "report/document.h"
#include "report/wording.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MOST_BINS 96
#define MOST_LABELS 32
#define MOST_IN_TEXT 24
#define MOST_GROUP_LINES 16
#define SIDE_PX 512.0
#define LARGEST_CELL_PX 48.0
#define LABEL_PX 120
#define LABEL_BYTES 18
#define UNTRIED (-1.0F)

static const struct {
    float below;
    const char *tone;
    const char *key;
} shades[] = {{1e-9F, "h7", "broke"},     {0.4F, "h6", "under 40%"},
              {0.7F, "h5", "40 to 70%"},  {0.82F, "h4", "70 to 82%"},
              {0.92F, "h3", "82 to 92%"}, {INFINITY, "h1", "92% or more"}};

typedef struct {
    const char *name;
    int group;
    int host;
} place;

typedef struct {
    place *order;
    int count;
    int bins;
    float *cells; /* the worst pair of each, by its best load; 0 if a load broke */
} matrix;

static void matrix_free(matrix *m)
{
    free(m->order);
    free(m->cells);
}

static int by_group(const void *a, const void *b)
{
    const place *x = a;
    const place *y = b;
    return x->group != y->group ? NH_COMPARE(x->group, y->group) : strverscmp(x->name, y->name);
}

typedef struct {
    int low;
    int high;
    float share;
} host_pair;

/* Of a pair, a broken load comes first, and then the best. */
static int by_pair(const void *a, const void *b)
{
    const host_pair *x = a;
    const host_pair *y = b;
    return x->low != y->low                 ? NH_COMPARE(x->low, y->low)
           : x->high != y->high             ? NH_COMPARE(x->high, y->high)
           : x->share <= 0 || y->share <= 0 ? NH_COMPARE(x->share, y->share)
                                            : NH_COMPARE(y->share, x->share);
}

static int bin_of(const matrix *m, int position)
{
    return (int)((int64_t)position * m->bins / m->count);
}

static matrix matrix_of(const nh_cluster *c, const nh_cluster_findings *findings)
{
    matrix m = {.order = nh_calloc((size_t)c->host_count, sizeof(place)),
                .count = c->host_count,
                .bins = NH_MIN(c->host_count, MOST_BINS)};
    NH_AUTO_FREE int *positions = nh_calloc((size_t)m.count, sizeof(int));
    for (int host = 0; host < m.count; host++)
        m.order[host] = (place){c->hosts[host].name, findings->groups[host], host};
    nh_sort(m.order, (size_t)m.count, sizeof(place), by_group);
    for (int i = 0; i < m.count; i++)
        positions[m.order[i].host] = i;
    NH_AUTO_FREE host_pair *host_pairs = NULL;
    size_t count = 0;
    for (size_t i = 0; i < c->load_count; i++) {
        if (!nh_load_is_pair(&c->loads[i]) || c->loads[i].result == NH_TRIAL_VOID)
            continue;
        int a = positions[c->loads[i].hosts[0]];
        int b = positions[c->loads[i].hosts[1]];
        *NH_APPEND(host_pairs, count) =
            (host_pair){NH_MIN(a, b), NH_MAX(a, b), findings->shares[i]};
    }
    if (!count)
        return m;
    nh_sort(host_pairs, count, sizeof(host_pair), by_pair);
    m.cells = nh_calloc((size_t)m.bins * (size_t)m.bins, sizeof(float));
    for (int i = 0; i < m.bins * m.bins; i++)
        m.cells[i] = UNTRIED;
    for (const host_pair *p = host_pairs; p < host_pairs + count; p++) {
        int a = bin_of(&m, p->low);
        int b = bin_of(&m, p->high);
        if ((p == host_pairs || p[-1].low != p->low || p[-1].high != p->high) &&
            (m.cells[a * m.bins + b] < 0 || p->share < m.cells[a * m.bins + b]))
            m.cells[a * m.bins + b] = m.cells[b * m.bins + a] = p->share;
    }
    return m;
}

static void add_labels(const matrix *m, double cell_px, nh_text *out)
{
    int step = (m->count + MOST_LABELS - 1) / MOST_LABELS;
    int lines = 0;
    for (int i = 0; i < m->count; i++) {
        double at_px = LABEL_PX + cell_px * bin_of(m, i);
        if (i && m->order[i].group != m->order[i - 1].group && lines++ < MOST_GROUP_LINES)
            nh_text_printf(out, "<path class=\"axis\" d=\"M%.1f %dv%.1fM%d %.1fh%.1f\"/>", at_px,
                           LABEL_PX, cell_px * m->bins, LABEL_PX, at_px, cell_px * m->bins);
        const char *name = m->order[i].name;
        size_t cut = strlen(name) > LABEL_BYTES ? strlen(name) - LABEL_BYTES : 0;
        for (int top = 0; top < 2 && i % step == 0; top++) {
            nh_text_printf(out,
                           top ? "<text transform=\"rotate(-90)\" x=\"-%d\" y=\"%.1f\">"
                               : "<text text-anchor=\"end\" x=\"%d\" y=\"%.1f\">",
                           LABEL_PX - 5, at_px + cell_px / 2 + 4);
            nh_text_add_xml(out, name + cut);
            nh_text_add(out, "</text>");
        }
    }
}

void nh_matrix_to_html(const nh_cluster *cluster, const nh_cluster_findings *findings,
                       const char *caveat, nh_text *out)
{
    NH_AUTO(matrix) m = matrix_of(cluster, findings);
    if (!m.cells)
        return;
    double cell_px = fmin(SIDE_PX / m.bins, LARGEST_CELL_PX);
    double whole_px = LABEL_PX + cell_px * m.bins + 4;
    nh_text_printf(out,
                   "<h2>Host by host</h2>\n<div class=\"charts\"><figure><figcaption>Each pair's "
                   "worst bandwidth, in percent of what other pairs reach%s</figcaption>"
                   "<svg role=\"img\" aria-label=\"host by host\" width=\"%.0f\" viewBox=\"0 0 "
                   "%.0f %.0f\" class=\"matrix\">\n",
                   caveat, whole_px, whole_px, whole_px);
    for (int i = 0; i < m.bins * m.bins; i++) {
        if (m.cells[i] < 0)
            continue;
        size_t shade = 0;
        while (m.cells[i] >= shades[shade].below)
            shade++;
        int row = i / m.bins;
        double x_px = LABEL_PX + cell_px * (i % m.bins);
        double y_px = LABEL_PX + cell_px * row;
        nh_text_printf(out,
                       "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>",
                       shades[shade].tone, x_px, y_px, cell_px * 0.95, cell_px * 0.95);
        if (m.count <= MOST_IN_TEXT && shade)
            nh_text_printf(out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%.0f</text>",
                           shade < 3 ? "cell strong" : "cell", x_px + cell_px * 0.475,
                           y_px + cell_px / 2 + 3, 100 * (double)m.cells[i]);
    }
    add_labels(&m, cell_px, out);
    nh_text_add(out, "</svg><div class=\"keys\">");
    for (size_t i = NH_COUNT(shades); i--;)
        nh_text_printf(out, "<span><i class=\"%s\"></i>%s</span>", shades[i].tone, shades[i].key);
    nh_text_add(out,
                "<span>A blank pair was not tried. Lines divide the groups at a boundary.</span>");
    if (m.bins < m.count)
        nh_text_printf(out,
                       "<span>A cell shows the worst pair among about %d hosts each way.</span>",
                       (m.count + m.bins / 2) / m.bins);
    nh_text_add(out, "</div></figure></div>\n");
}

void nh_matrix_to_text(const nh_cluster *cluster, const nh_cluster_findings *findings, nh_text *out)
{
    NH_AUTO(matrix) m = matrix_of(cluster, findings);
    if (!m.cells || m.count > MOST_IN_TEXT)
        return;
    nh_text_add(out, "\nEach pair's worst bandwidth, in percent of what other pairs reach. An x "
                     "marks a pair that failed.\n    ");
    for (int b = 0; b < m.count; b++)
        nh_text_printf(out, "%4d", b + 1);
    for (int a = 0; a < m.count; a++) {
        nh_text_printf(out, "\n%4d", a + 1);
        for (const float *cell = m.cells + (size_t)a * (size_t)m.count;
             cell < m.cells + (size_t)(a + 1) * (size_t)m.count; cell++)
            nh_text_printf(out,
                           *cell > 0   ? "%4.0f"
                           : *cell < 0 ? "   ."
                                       : "   x",
                           100 * (double)*cell);
        nh_text_add(out, "  ");
        nh_text_add_clean(out, m.order[a].name);
    }
    nh_text_add(out, "\n");
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const place *)a)->name, ((const place *)b)->name);
}

void nh_matrix_of_summary_to_html(const nh_summary *summary, nh_text *out)
{
    const nh_rows *nodes = &summary->tables[nh_built_in("check_nodes")->index];
    const nh_rows *trials = &summary->tables[nh_built_in("check_trials")->index];
    if (!nodes->count)
        return;
    NH_AUTO(nh_cluster) c = {.hosts = nh_calloc(nodes->count, sizeof(nh_cluster_host)),
                             .host_count = (int)nodes->count};
    NH_AUTO(nh_cluster_findings) findings = {.shares = nh_calloc(trials->count, sizeof(float)),
                                             .groups = nh_calloc(nodes->count, sizeof(int))};
    NH_AUTO_FREE place *index = nh_calloc(nodes->count, sizeof(place));
    for (int host = 0; host < c.host_count; host++) {
        index[host] = (place){.name = nh_row_text(&nodes->items[host], "host"), .host = host};
        NH_COPY_TEXT(c.hosts[host].name, index[host].name);
        findings.groups[host] = (int)nh_row_int(&nodes->items[host], "group");
    }
    nh_sort(index, nodes->count, sizeof(place), by_name);
    for (const nh_row *row = trials->items; row < trials->items + trials->count; row++) {
        const place *a = bsearch(&(place){.name = nh_row_text(row, "host")}, index, nodes->count,
                                 sizeof(place), by_name);
        const place *b = bsearch(&(place){.name = nh_row_text(row, "peer")}, index, nodes->count,
                                 sizeof(place), by_name);
        if (!a || !b ||
            strcmp(nh_row_text(row, "result"), nh_trial_result_name(NH_TRIAL_VOID)) == 0)
            continue;
        findings.shares[c.load_count] = (float)fmin(nh_row_real(row, "of_peers_percent") / 100, 9);
        *NH_APPEND(c.loads, c.load_count) = (nh_load){.hosts = {a->host, b->host}};
    }
    nh_matrix_to_html(&c, &findings, nh_summary_caveat(summary), out);
}
