#include "reduce/path_figures.h"

#include "base/memory.h"
#include "reduce/figures.h"
#include "table/launch.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    nh_table to;
    nh_table from;
    const char *only_case;
} merges[] = {
    {NH_TABLE_NVLS_CAPABILITY, NH_TABLE_CAPABILITY, NULL},
    {NH_TABLE_PLUGIN_SYMBOLS, NH_TABLE_SYMBOLS, NULL},
    {NH_TABLE_PLUGIN_RUNTIME, NH_TABLE_PLUGINS, NULL},
    {NH_TABLE_NEGATIVE_CONTROL_MEASUREMENTS, NH_TABLE_OFFLOAD_TIMINGS, "offload/control"},
    {NH_TABLE_NEGATIVE_CONTROL_PATHS, NH_TABLE_CONTROL_PATHS, NULL},
    {NH_TABLE_FORCED_ALGORITHM_FALLBACK, NH_TABLE_FORCED, NULL},
    {NH_TABLE_OFFLOAD_SOURCE_MODEL, NH_TABLE_SCENARIOS, NULL},
    {NH_TABLE_PAIR_TRIALS, NH_TABLE_TRIALS, NULL},
    {NH_TABLE_PAIR_VERDICTS, NH_TABLE_HOSTS, NULL},
};

static void add_merged(const nh_summary *summary, const nh_merged_row *merged, nh_table to,
                       nh_rows *rows)
{
    const nh_row *from = &merged->row;
    if (!nh_schemas[from->table]->sparse && !nh_merged_row_is_whole(merged, summary->rank_count))
        return;
    nh_row row = nh_row_carry_over(to, from);
    nh_row_set_text(&row, "case", nh_row_text(from, "name"));
    nh_row_set_text(&row, "launch", nh_launch_label(nh_row_text(from, "case")));
    double ranks = summary->rank_count;
    double time_us = nh_row_real(from, "time_us");
    double bus_bytes = (double)nh_row_int(from, "size_bytes") * 2 * (ranks - 1) / ranks;
    nh_row_set_real(&row, "busbw_GBs", time_us > 0 ? bus_bytes / time_us / 1e3 : 0);
    nh_rows_add(rows, &row);
}

/* In the order in which the cases ran. */
static void merge(const nh_merged_row *const *merged_rows, size_t count, const nh_summary *summary,
                  nh_table from, const char *only_case, nh_table to, nh_rows *rows)
{
    size_t first = 0;
    while (first < count && merged_rows[first]->row.table != from)
        first++;
    for (size_t c = 0; first < count && c < summary->case_count; c++) {
        const char *name = summary->cases[c].name;
        if (only_case && !nh_is_launch_of(name, only_case))
            continue;
        for (size_t i = first; i < count && merged_rows[i]->row.table == from; i++)
            if (strcmp(nh_row_text(&merged_rows[i]->row, "case"), name) == 0)
                add_merged(summary, merged_rows[i], to, rows);
    }
}

static int by_config_then_size(const void *a, const void *b)
{
    const nh_row *x = *(const nh_row *const *)a;
    const nh_row *y = *(const nh_row *const *)b;
    int order = strcmp(nh_row_text(x, "config"), nh_row_text(y, "config"));
    return order ? order : NH_COMPARE(nh_row_int(x, "size_bytes"), nh_row_int(y, "size_bytes"));
}

static nh_stats stats_of_column(const nh_row *const *rows, size_t count, const char *column)
{
    double *values = nh_calloc(count, sizeof(double));
    for (size_t i = 0; i < count; i++)
        values[i] = nh_row_real(rows[i], column);
    nh_stats stats = nh_stats_of(values, count);
    free(values);
    return stats;
}

static void add_medians(const nh_rows *samples, nh_table to, nh_rows *medians)
{
    const nh_row **sound = nh_calloc(samples->count, sizeof(nh_row *));
    size_t count = 0;
    for (const nh_row *row = samples->items; row < samples->items + samples->count; row++)
        if (!nh_row_int(row, "wrong") && !nh_row_int(row, "in_place_wrong"))
            sound[count++] = row;
    nh_sort(sound, count, sizeof(nh_row *), by_config_then_size);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_config_then_size(&sound[first], &sound[end]) == 0)
            end++;
        nh_stats time = stats_of_column(sound + first, end - first, "time_us");
        nh_row row = nh_row_carry_over(to, sound[first]);
        nh_row_set_int(&row, "samples", (int64_t)time.count);
        nh_row_set_real(&row, "median_time_us", time.median);
        nh_row_set_real(&row, "cv_percent", time.cv_percent);
        nh_row_set_real(&row, "median_busbw_GBs",
                        stats_of_column(sound + first, end - first, "busbw_GBs").median);
        nh_rows_add(medians, &row);
    }
    free(sound);
}

const nh_row *nh_ring_beside(const nh_summary *summary, const nh_row *speed)
{
    const nh_rows *rows = &summary->tables[NH_TABLE_OFFLOAD_SPEED];
    for (const nh_row *ring = rows->items; ring < rows->items + rows->count; ring++)
        if (strcmp(nh_row_text(ring, "config"), "Ring") == 0 &&
            nh_row_real(ring, "median_time_us") > 0 &&
            nh_row_int(ring, "size_bytes") == nh_row_int(speed, "size_bytes"))
            return ring;
    return NULL;
}

static void add_speeds(const nh_merged_row *const *merged_rows, size_t count, nh_summary *summary)
{
    nh_rows samples = {0};
    nh_rows *speeds = &summary->tables[NH_TABLE_OFFLOAD_SPEED];
    merge(merged_rows, count, summary, NH_TABLE_OFFLOAD_TIMINGS, "offload/speed",
          NH_TABLE_NEGATIVE_CONTROL_MEASUREMENTS, &samples);
    add_medians(&samples, NH_TABLE_OFFLOAD_SPEED, speeds);
    nh_rows_free(&samples);
    for (nh_row *row = speeds->items; row < speeds->items + speeds->count; row++) {
        const nh_row *ring = nh_ring_beside(summary, row);
        if (ring)
            nh_row_set_real(row, "time_over_ring",
                            nh_row_real(row, "median_time_us") /
                                nh_row_real(ring, "median_time_us"));
    }
}

void nh_path_figures_derive(const nh_merged_row *const *merged_rows, size_t count,
                            nh_summary *summary)
{
    for (size_t m = 0; m < NH_COUNT(merges); m++) {
        nh_rows *rows = &summary->tables[merges[m].to];
        merge(merged_rows, count, summary, merges[m].from, merges[m].only_case, merges[m].to, rows);
        for (size_t i = 0; summary->row_index->has_table[merges[m].to] && i < count; i++)
            if (merged_rows[i]->row.table == merges[m].to) /* an input of a recorded run */
                nh_rows_add(rows, &merged_rows[i]->row);
    }
    add_medians(&summary->tables[NH_TABLE_NEGATIVE_CONTROL_MEASUREMENTS],
                NH_TABLE_NEGATIVE_CONTROL_SUMMARY,
                &summary->tables[NH_TABLE_NEGATIVE_CONTROL_SUMMARY]);
    add_speeds(merged_rows, count, summary);
}
