#include "reduce/figures.h"

#include "base/memory.h"
#include "base/number.h"
#include "formats/sweep_lines.h"
#include "table/launch.h"

#include <stdlib.h>
#include <string.h>

const char *nh_launch_label(const char *case_name)
{
    nh_launch_id id = nh_launch_of(case_name);
    return case_name + id.case_length + (*id.variant != '\0');
}

static const char *launch_of(const nh_row *row)
{
    return nh_launch_label(nh_row_text(row, "case"));
}

static void add_row(nh_summary *summary, nh_row *row, const nh_row *from)
{
    nh_row_set_text(row, "launch", launch_of(from));
    if (strcmp(summary->backend, "unknown") != 0) {
        nh_row_set_int(row, "meaningful", summary->meaningful);
        nh_row_set_text(row, "backend", summary->backend);
    }
    nh_rows_add(&summary->tables[row->table], row);
}

static void add_copy(nh_summary *summary, nh_table table, const nh_row *from)
{
    nh_row row = nh_row_carry_over(table, from);
    add_row(summary, &row, from);
}

static void add_kernels(nh_summary *summary, const nh_merged_row *const *merged_rows, size_t count,
                        bool direct)
{
    for (size_t i = 0; i < count; i++) {
        const nh_row *from_row = &merged_rows[i]->row;
        if (from_row->table != NH_TABLE_KERNELS ||
            (strcmp(nh_row_text(from_row, "mode"), "direct") == 0) != direct ||
            !nh_merged_row_is_whole(merged_rows[i], summary->rank_count))
            continue;
        nh_row row = nh_row_carry_over(NH_TABLE_KERNEL_SUMMARY, from_row);
        double launches = (double)nh_row_int(from_row, "kernel_instances");
        nh_row_set_real(&row, "average_ns",
                        launches > 0 ? (double)nh_row_int(from_row, "total_time_ns") / launches
                                     : 0);
        add_row(summary, &row, from_row);
    }
}

static void add_sweep(nh_summary *summary, const char *case_name)
{
    nh_sweep_view view;
    nh_sweep_line line;
    if (!nh_sweep_open(summary->plan, summary->row_index, case_name, &view))
        return;
    for (int64_t number = 0; nh_sweep_line_at(&view, number, &line); number++) {
        for (const nh_sweep_result *result = line.results; result < line.results + 2; result++) {
            nh_row row = nh_row_carry_over(NH_TABLE_SWEEP_SUMMARY, result->row);
            nh_row_set_real(&row, "time_us", result->time_us);
            nh_row_set_real(&row, "algbw_GBs", result->algbw_GBs);
            nh_row_set_real(&row, "busbw_GBs", result->busbw_GBs);
            add_row(summary, &row, result->row);
        }
    }
}

static void add_completion_cycle(nh_summary *summary, const nh_row *from_row,
                                 nh_completion *completion)
{
    nh_row row = {.table = NH_TABLE_COMPLETION_CYCLES};
    nh_row_set_int(&row, "cycle", nh_row_int(from_row, "cycle"));
    nh_row_set_real(&row, "max_host_us", nh_row_real(from_row, "host_us"));
    nh_row_set_real(&row, "max_device_us", nh_row_real(from_row, "device_us"));
    int64_t ready = nh_row_int(from_row, "event_ready_after_group_end");
    nh_row_set_int(&row, "events_ready_immediately", ready);
    add_row(summary, &row, from_row);
    completion->launch = launch_of(from_row);
    completion->variant = nh_row_text(from_row, "variant");
    completion->ready_count += ready;
}

static nh_stats column_stats(const nh_rows *rows, size_t first, const char *column)
{
    double *values = nh_calloc(rows->count - first, sizeof(double));
    for (size_t i = first; i < rows->count; i++)
        values[i - first] = nh_row_real(&rows->items[i], column);
    nh_stats stats = nh_stats_of(values, rows->count - first);
    free(values);
    return stats;
}

static void add_memory_mode(nh_summary *summary, const nh_row *from_row)
{
    nh_row row = {.table = NH_TABLE_MEMORY_SUMMARY};
    nh_row_set_text(&row, "mode", nh_row_text(from_row, "mode"));
    nh_row_set_real(&row, "steady_MiB_max_rank",
                    (double)nh_row_int(from_row, "steady_delta_bytes") / (double)NH_MIB);
    nh_row_set_real(&row, "peak_MiB_max_rank",
                    (double)nh_row_int(from_row, "peak_delta_bytes") / (double)NH_MIB);
    add_row(summary, &row, from_row);
}

/* Returns the median, or 0 if the mode has no sound cycle among the merged rows of one size. */
static double add_timing(nh_summary *summary, const nh_merged_row *const *merged_rows, size_t count,
                         const char *mode, double direct_median_us)
{
    double *values = nh_calloc(count, sizeof(double));
    size_t cycles = 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(nh_row_text(&merged_rows[i]->row, "mode"), mode) == 0 &&
            nh_merged_row_is_sound(merged_rows[i], summary->rank_count))
            values[cycles++] = nh_row_real(&merged_rows[i]->row, "duration_us");
    nh_stats stats = nh_stats_of(values, cycles);
    free(values);
    if (!cycles)
        return 0;

    int64_t size_bytes = nh_row_int(&merged_rows[0]->row, "size_bytes");
    nh_row row = {.table = NH_TABLE_TIMING_SUMMARY};
    nh_row_set_int(&row, "size_bytes", size_bytes);
    nh_row_set_text(&row, "mode", mode);
    nh_row_set_int(&row, "cycles", (int64_t)cycles);
    nh_row_set_real(&row, "median_us", stats.median);
    nh_row_set_real(&row, "p95_us", stats.p95);
    nh_row_set_real(&row, "cv_percent", stats.cv_percent);
    if (stats.median > 0)
        nh_row_set_real(&row, "payload_GBs", (double)size_bytes / stats.median / 1e3);
    if (direct_median_us > 0)
        nh_row_set_real(&row, "decomposed_over_direct", stats.median / direct_median_us);
    add_row(summary, &row, &merged_rows[0]->row);
    return stats.median;
}

/* Takes the timings of one size from the front of `merged_rows`, and returns how many those were.
 */
static size_t add_size(nh_summary *summary, const nh_merged_row *const *merged_rows, size_t count)
{
    int64_t size_bytes = nh_row_int(&merged_rows[0]->row, "size_bytes");
    size_t end = 1;
    while (end < count && merged_rows[end]->row.table == NH_TABLE_TIMINGS &&
           nh_row_int(&merged_rows[end]->row, "size_bytes") == size_bytes)
        end++;
    double direct_median_us = add_timing(summary, merged_rows, end, "direct", 0);
    const char *previous = "direct";
    for (size_t i = 0; i < end; i++) {
        const char *mode = nh_row_text(&merged_rows[i]->row, "mode");
        if (strcmp(mode, previous) != 0 && strcmp(mode, "direct") != 0)
            add_timing(summary, merged_rows, end, mode,
                       strcmp(mode, "decomposed") == 0 ? direct_median_us : 0);
        previous = mode;
    }
    return end;
}

static void derive_launch(const nh_merged_row *const *merged_rows, size_t count,
                          nh_summary *summary)
{
    const nh_rows *cycles = &summary->tables[NH_TABLE_COMPLETION_CYCLES];
    size_t first_cycle = cycles->count;
    nh_completion completion = {0};
    for (size_t i = 0; i < count; i++) {
        const nh_row *row = &merged_rows[i]->row;
        bool sound = nh_merged_row_is_sound(merged_rows[i], summary->rank_count);
        if (row->table == NH_TABLE_TIMINGS)
            i += add_size(summary, merged_rows + i, count - i) - 1;
        else if (row->table == NH_TABLE_ORDERING || row->table == NH_TABLE_FAILURE_SUMMARY)
            add_copy(summary, NH_TABLE_FAILURE_SUMMARY, row);
        else if (row->table == NH_TABLE_KERNEL_SUMMARY)
            add_copy(summary, NH_TABLE_KERNEL_SUMMARY, row);
        else if (sound && row->table == NH_TABLE_MEMORY)
            add_memory_mode(summary, row);
        else if (sound && strcmp(nh_row_text(row, "kind"), "completion") == 0)
            add_completion_cycle(summary, row, &completion);
    }
    add_kernels(summary, merged_rows, count, true);
    add_kernels(summary, merged_rows, count, false);
    completion.host_us = column_stats(cycles, first_cycle, "max_host_us");
    completion.device_us = column_stats(cycles, first_cycle, "max_device_us");
    if (completion.host_us.count)
        *NH_APPEND(summary->completions, summary->completion_count) = completion;
}

typedef struct {
    nh_launch_id id;
    const nh_merged_row **merged_rows;
    size_t count;
} launch_merged_rows;

static int compare_launches(const void *a, const void *b)
{
    const nh_launch_id *x = a;
    const nh_launch_id *y = b;
    int order = strcmp(x->variant, y->variant);
    return order ? order : NH_COMPARE(x->number, y->number);
}

void nh_figures_derive(const nh_merged_row *const *merged_rows, size_t count, nh_summary *summary)
{
    launch_merged_rows *launches = NULL;
    size_t launch_count = 0;
    for (size_t i = 0; i < count; i++) {
        nh_launch_id id = nh_launch_of(nh_row_text(&merged_rows[i]->row, "case"));
        size_t at = 0;
        while (at < launch_count && compare_launches(&launches[at].id, &id) != 0)
            at++;
        if (at == launch_count)
            NH_APPEND(launches, launch_count)->id = id;
        *NH_APPEND(launches[at].merged_rows, launches[at].count) = merged_rows[i];
    }
    nh_sort(launches, launch_count, sizeof(*launches), compare_launches);
    for (size_t i = 0; i < launch_count; i++) {
        derive_launch(launches[i].merged_rows, launches[i].count, summary);
        free(launches[i].merged_rows);
    }
    free(launches);
    for (size_t i = 0; i < summary->case_count; i++)
        add_sweep(summary, summary->cases[i].name);
}
