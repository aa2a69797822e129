#include "report/charts.h"

#include "base/memory.h"
#include "base/number.h"
#include "report/heat_grid.h"

#include <string.h>

typedef struct {
    const nh_run *run;
    const nh_launch_info *launch;
    const nh_series *series;
    double unevenness;
} candidate;

static bool is_like(const nh_series *series, const nh_series *like)
{
    return series->iteration_count && series->table == like->table &&
           strcmp(series->key.case_name, like->key.case_name) == 0 &&
           (like->table ? strcmp(series->key.form, like->key.form) == 0
                        : series->placement == like->placement);
}

static void consider(candidate *best, candidate next, const double *times)
{
    double sum = 0;
    double longest = 0;
    for (size_t rank = 0; rank < next.series->rank_count; rank++) {
        sum += times[rank];
        longest = NH_MAX(longest, times[rank]);
    }
    next.unevenness = sum > 0 ? longest / sum : 0;
    int order =
        best->series ? NH_COMPARE(next.series->key.size_bytes, best->series->key.size_bytes) : 1;
    if (order > 0 || (order == 0 && next.unevenness > best->unevenness))
        *best = next;
}

static candidate choose(const nh_summary *summary, const nh_series *like)
{
    candidate best = {0};
    for (size_t v = 0; v < summary->variant_count; v++) {
        const nh_run *run = summary->variants[v].runs;
        for (const nh_launch_info *launch = run->launches;
             launch < run->launches + run->launch_count; launch++) {
            const nh_series *all = run->series + launch->first_series;
            for (const nh_series *s = all; s < all + launch->series_count; s++)
                for (size_t i = 0; is_like(s, like) && i < (s->table ? s->iteration_count : 1); i++)
                    consider(&best, (candidate){run, launch, s, 0},
                             s->table ? s->iterations[i].values : s->loop.values);
        }
    }
    return best;
}

static void draw(nh_heat_grid *grid, const candidate *chosen, const nh_summary *summary,
                 nh_text *out)
{
    if (*chosen->launch->launch)
        nh_text_printf(&grid->title, ", launch %s", chosen->launch->launch);
    nh_heat_grid_to_html(grid, summary, out);
}

void nh_heat_maps(const nh_summary *summary, const nh_series *like, const char *label, nh_text *out)
{
    candidate best = choose(summary, like);
    if (!best.series)
        return;
    const nh_table *table = like->table;
    nh_heat_grid grid = {.across = !table              ? "iteration"
                                   : table->sample < 0 ? "sample"
                                                       : table->columns[table->sample].name};
    nh_text_printf(&grid.title, "%s%sime by rank and %s", label, *label ? ": t" : "T", grid.across);
    if (!table || table->size >= 0) {
        nh_text_add(&grid.title, " at ");
        nh_text_add_size(&grid.title, best.series->key.size_bytes);
    }
    for (size_t i = 0; i < best.series->largest_count; i++)
        NH_APPEND(grid.columns, grid.column_count)->times = best.series->iterations[i].values;
    draw(&grid, &best, summary, out);

    grid = (nh_heat_grid){.across = "size in bytes", .by_size = true};
    nh_text_add(&grid.title, "Time by rank and size");
    const nh_series *all = best.run->series + best.launch->first_series;
    for (const nh_series *s = all;
         !table && summary->rank_count > 1 && s < all + best.launch->series_count; s++)
        if (is_like(s, like))
            *NH_APPEND(grid.columns, grid.column_count) =
                (nh_heat_column){s->loop.values, s->key.size_bytes};
    draw(&grid, &best, summary, out);
}
