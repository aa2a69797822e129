#include "report/heat_map.h"

#include "base/memory.h"
#include "base/number.h"
#include "formats/sweep_lines.h"
#include "report/heat_grid.h"
#include "table/launch.h"

typedef struct {
    const char *case_name; /* with its launch */
    int64_t size_bytes;
    int64_t line;
    double unevenness;
} candidate;

static void consider(candidate *best, const char *case_name, int64_t line,
                     const nh_merged_row *merged)
{
    double sum = 0;
    double longest = 0;
    for (size_t rank = 0; rank < merged->each_count; rank++) {
        sum += merged->each[rank];
        longest = NH_MAX(longest, merged->each[rank]);
    }
    candidate next = {.case_name = case_name,
                      .size_bytes = nh_row_int(&merged->row, "size_bytes"),
                      .line = line,
                      .unevenness = sum > 0 ? longest / sum : 0};
    if (!best->case_name || next.size_bytes > best->size_bytes ||
        (next.size_bytes == best->size_bytes && next.unevenness > best->unevenness))
        *best = next;
}

static void add_title(nh_heat_grid *grid, const char *words, const candidate *chosen)
{
    nh_text_add(&grid->title, words);
    if (!grid->by_size)
        nh_text_add_size(&grid->title, chosen->size_bytes);
    if (*nh_launch_label(chosen->case_name))
        nh_text_printf(&grid->title, ", launch %s", nh_launch_label(chosen->case_name));
}

void nh_heat_maps_of_sweep(const nh_summary *summary, const char *case_name, bool in_place,
                           nh_text *out)
{
    candidate best = {0};
    nh_sweep_view view;
    const nh_merged_row *merged;
    for (size_t i = 0; i < summary->case_count; i++) {
        const char *name = summary->cases[i].name;
        if (nh_is_launch_of(name, case_name) &&
            nh_sweep_open(summary->plan, summary->row_index, name, &view))
            for (int64_t line = 0; (merged = nh_sweep_merged(&view, line, in_place)); line++)
                consider(&best, name, line, merged);
    }
    if (!best.case_name || !nh_sweep_open(summary->plan, summary->row_index, best.case_name, &view))
        return;

    nh_heat_grid grid = {.across = "iteration"};
    add_title(&grid, "Time by rank and iteration at ", &best);
    while ((merged = nh_sweep_iteration(&view, best.line, in_place, (int64_t)grid.column_count)))
        *NH_APPEND(grid.columns, grid.column_count) = merged;
    nh_heat_grid_to_html(&grid, summary, out);

    grid = (nh_heat_grid){.across = "size in bytes", .by_size = true};
    add_title(&grid, "Time by rank and size", &best);
    while (summary->rank_count > 1 &&
           (merged = nh_sweep_merged(&view, (int64_t)grid.column_count, in_place)))
        *NH_APPEND(grid.columns, grid.column_count) = merged;
    nh_heat_grid_to_html(&grid, summary, out);
}

static const nh_merged_row *find_cycle(const nh_summary *summary, const char *case_name,
                                       int64_t size_bytes, int64_t cycle)
{
    nh_row key = {.table = nh_built_in("timings")};
    nh_row_set_text(&key, "case", summary->plan->native ? case_name : "");
    nh_row_set_int(&key, "size_bytes", size_bytes);
    nh_row_set_text(&key, "mode", "direct");
    nh_row_set_int(&key, "cycle", cycle);
    const nh_merged_row *merged = nh_row_index_find(summary->row_index, &key);
    return merged && nh_merged_row_is_whole(merged, summary->rank_count) ? merged : NULL;
}

void nh_heat_map_of_cycles(const nh_summary *summary, const char *case_name, nh_text *out)
{
    const nh_rows *rows = &summary->tables[nh_built_in("timing_summary")->index];
    int64_t largest = 0;
    for (size_t i = 0; i < rows->count; i++)
        largest = NH_MAX(largest, nh_row_int(&rows->items[i], "size_bytes"));
    candidate best = {0};
    const nh_merged_row *merged;
    for (size_t i = 0; i < summary->case_count; i++) {
        const char *name = summary->cases[i].name;
        for (int64_t cycle = 0; nh_is_launch_of(name, case_name) &&
                                (merged = find_cycle(summary, name, largest, cycle));
             cycle++)
            consider(&best, name, cycle, merged);
    }
    if (!best.case_name)
        return;
    nh_heat_grid grid = {.across = "cycle"};
    add_title(&grid, "AR: time by rank and cycle at ", &best);
    while ((merged = find_cycle(summary, best.case_name, largest, (int64_t)grid.column_count)))
        *NH_APPEND(grid.columns, grid.column_count) = merged;
    nh_heat_grid_to_html(&grid, summary, out);
}
