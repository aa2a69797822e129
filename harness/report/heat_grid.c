#include "report/heat_grid.h"

#include "base/memory.h"
#include "report/document.h"
#include "report/plot.h"
#include "report/wording.h"
#include "results/devices.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_ROWS 64
#define MAX_COLUMNS 100
#define VALUES_FOR_A_MEDIAN 1021
#define WIDTH 600
#define LEFT 66.0
#define RIGHT (WIDTH - 14.0)
#define TOP 20.0
#define LABELS 8

/* A time over the median falls in the first level that it is below. */
static const struct {
    double below;
    const char *label;
} levels[] = {{0.8, "-20%"}, {0.95, "-5%"}, {1.05, "median"}, {1.1, "+5%"},
              {1.2, "+10%"}, {1.5, "+20%"}, {2, "+50%"},      {INFINITY, "2x"}};

typedef struct {
    size_t ranks;
    size_t ranks_per_row;
    size_t rows;
    size_t per_column;
    size_t columns;
    double *ratios;       /* row by row: of those in the bin, the furthest from 1 */
    double *sums_by_rank; /* of all its ratios */
} bins;

static double median_of(const nh_heat_column *columns, size_t column_count, size_t ranks)
{
    size_t total = column_count * ranks;
    size_t count = NH_MIN(total, VALUES_FOR_A_MEDIAN);
    NH_AUTO_FREE double *values = nh_calloc(count, sizeof(double));
    for (size_t i = 0; i < count; i++) {
        size_t at = i * total / count;
        values[i] = columns[at / ranks].times[at % ranks];
    }
    return nh_median(values, count);
}

static double distance_from_one(double ratio)
{
    return ratio >= 1 ? ratio : 1 / fmax(ratio, 1e-9);
}

/* An extreme and not a mean, so that one slow rank among thousands stays in the picture. */
static bins fill_bins(const nh_heat_grid *grid, size_t ranks)
{
    bins b = {.ranks = ranks,
              .ranks_per_row = (ranks + MAX_ROWS - 1) / MAX_ROWS,
              .per_column = (grid->column_count + MAX_COLUMNS - 1) / MAX_COLUMNS};
    b.rows = (ranks + b.ranks_per_row - 1) / b.ranks_per_row;
    b.columns = (grid->column_count + b.per_column - 1) / b.per_column;
    b.ratios = nh_calloc(b.rows * b.columns, sizeof(double));
    b.sums_by_rank = nh_calloc(ranks, sizeof(double));
    for (size_t i = 0; i < b.rows * b.columns; i++)
        b.ratios[i] = 1;
    double median = grid->by_size ? 0 : median_of(grid->columns, grid->column_count, ranks);
    for (size_t column = 0; column < grid->column_count; column++) {
        if (grid->by_size)
            median = median_of(grid->columns + column, 1, ranks);
        for (size_t rank = 0; rank < ranks; rank++) {
            double ratio = median > 0 ? grid->columns[column].times[rank] / median : 1;
            double *bin = &b.ratios[rank / b.ranks_per_row * b.columns + column / b.per_column];
            *bin = distance_from_one(ratio) > distance_from_one(*bin) ? ratio : *bin;
            b.sums_by_rank[rank] += ratio;
        }
    }
    return b;
}

static size_t level_of(double ratio)
{
    size_t level = 0;
    while (level + 1 < NH_COUNT(levels) && ratio >= levels[level].below)
        level++;
    return level;
}

/* One path for each colour, in which neighbours of a row are one stroke. */
static void add_cells(const bins *b, double row_height, nh_text *out)
{
    nh_text paths[NH_COUNT(levels)] = {0};
    for (size_t row = 0; row < b->rows; row++) {
        const double *ratios = b->ratios + row * b->columns;
        for (size_t start = 0, end = 0; start < b->columns; start = end) {
            size_t level = level_of(ratios[start]);
            while (end < b->columns && level_of(ratios[end]) == level)
                end++;
            nh_text_printf(&paths[level], "M%zu %zuh%zu", start, row, end - start);
        }
    }
    nh_text_printf(out, "\n<g class=\"heat\" transform=\"translate(%g %g) scale(%g %g)\">", LEFT,
                   TOP + row_height / 2, (RIGHT - LEFT) / (double)b->columns, row_height);
    for (size_t level = 0; level < NH_COUNT(levels); level++) {
        if (paths[level].length)
            nh_text_printf(out, "<path class=\"h%zu\" d=\"%s\"/>", level, paths[level].data);
        nh_text_free(&paths[level]);
    }
    nh_text_add(out, "</g>\n");
}

static void add_labels(const nh_heat_grid *grid, const bins *b, double row_height, nh_text *out)
{
    NH_AUTO(nh_text) label = {0};
    double bottom = TOP + (double)b->rows * row_height;
    nh_figure_text(out, LEFT - 5, 12, "end", b->ranks_per_row > 1 ? "ranks" : "rank");
    for (size_t row = 0; row<b->rows; row += b->rows> 16 ? LABELS : 1) {
        size_t first = row * b->ranks_per_row;
        nh_text_clear(&label);
        nh_text_printf(&label, "%zu", first);
        if (b->ranks_per_row > 1)
            nh_text_printf(&label, "-%zu", NH_MIN(first + b->ranks_per_row, b->ranks) - 1);
        nh_figure_text(out, LEFT - 5, TOP + ((double)row + 0.5) * row_height + 4, "end",
                       label.data);
    }
    for (size_t column = 0; column < b->columns;
         column += (b->columns + LABELS + 1) / (LABELS + 2)) {
        nh_text_clear(&label);
        if (grid->by_size)
            nh_text_add_short_size(&label,
                                   (double)grid->columns[column * b->per_column].size_bytes);
        else
            nh_text_printf(&label, "%zu", column * b->per_column);
        nh_figure_text(out, LEFT + ((double)column + 0.5) * (RIGHT - LEFT) / (double)b->columns,
                       bottom + 14, "middle", label.data);
    }
    nh_figure_text(out, (LEFT + RIGHT) / 2, bottom + 29, "middle", grid->across);
}

static void add_extremes(const bins *b, const nh_summary *summary, nh_text *out)
{
    size_t extremes[2] = {0};
    double mean = 0;
    for (size_t rank = 0; rank < b->ranks; rank++) {
        mean += b->sums_by_rank[rank] / (double)b->ranks;
        extremes[0] = b->sums_by_rank[rank] > b->sums_by_rank[extremes[0]] ? rank : extremes[0];
        extremes[1] = b->sums_by_rank[rank] < b->sums_by_rank[extremes[1]] ? rank : extremes[1];
    }
    NH_AUTO_FREE nh_device *facts = nh_devices_read(summary->plan->manifest, summary->rank_count);
    NH_AUTO(nh_text) note = {0};
    for (int i = 0; i < 2; i++) {
        const char *host = facts[extremes[i]].host;
        nh_text_printf(&note, "%s: rank %zu%s%s, %+.1f%%. ", i ? "Shortest" : "Longest on average",
                       extremes[i], *host ? " on " : "", host,
                       mean > 0 ? 100 * (b->sums_by_rank[extremes[i]] / mean - 1) : 0);
    }
    if (b->ranks_per_row > 1 || b->per_column > 1)
        nh_text_printf(&note, "A cell shows the most extreme of its %zu times.",
                       b->ranks_per_row * b->per_column);
    nh_text_add(out, "<p class=\"keys\">");
    nh_text_add_xml(out, note.data);
    nh_text_add(out, "</p>");
}

static void draw(const nh_heat_grid *grid, const nh_summary *summary, nh_text *out)
{
    bins b = fill_bins(grid, (size_t)summary->rank_count);
    double row_height = b.rows > 16 ? 256.0 / MAX_ROWS : b.rows > 8 ? 13 : 18;
    nh_figure_open(out, grid->title.data, nh_chart_stamp(summary), WIDTH,
                   (int)(TOP + (double)b.rows * row_height) + 34);
    add_cells(&b, row_height, out);
    add_labels(grid, &b, row_height, out);
    nh_text_add(out, "\n</svg><p class=\"keys\">");
    for (size_t level = 0; level < NH_COUNT(levels); level++) {
        char class_name[8];
        snprintf(class_name, sizeof(class_name), "h%zu", level);
        nh_figure_add_key(out, class_name, levels[level].label);
    }
    nh_text_add(out, "</p>");
    if (b.ranks > 1)
        add_extremes(&b, summary, out);
    nh_text_add(out, "</figure>\n");
    free(b.ratios);
    free(b.sums_by_rank);
}

void nh_heat_grid_to_html(nh_heat_grid *grid, const nh_summary *summary, nh_text *out)
{
    if (grid->column_count)
        draw(grid, summary, out);
    nh_text_free(&grid->title);
    free(grid->columns);
}
