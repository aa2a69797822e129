#include "reduce/figures.h"

#include "base/memory.h"
#include "base/number.h"
#include "reduce/sweep.h"

#include <stdlib.h>
#include <string.h>

static void add_row(nh_summary *summary, nh_row *row)
{
    if (strcmp(summary->backend, "unknown") != 0) {
        nh_row_set_int(row, "meaningful", summary->meaningful);
        nh_row_set_text(row, "backend", summary->backend);
    }
    nh_rows_add(&summary->tables[row->table], row);
}

/* Carries the columns that two tables share by name. */
static nh_row carry_over(nh_table table, const nh_row *from)
{
    nh_row row = {.table = table};
    for (int i = 0; i < nh_column_count(table); i++) {
        int source = nh_column_find(from->table, nh_schemas[table].columns[i].name);
        if (source >= 0)
            row.values[i] = from->values[source];
    }
    return row;
}

static void add_copy(nh_summary *summary, nh_table table, const nh_row *from)
{
    nh_row row = carry_over(table, from);
    add_row(summary, &row);
}

static void add_kernels(nh_summary *summary, const nh_entry *const *entries, size_t count,
                        bool direct)
{
    for (size_t i = 0; i < count; i++) {
        const nh_row *merged = &entries[i]->row;
        if (merged->table != NH_TABLE_KERNELS ||
            (strcmp(nh_row_text(merged, "mode"), "direct") == 0) != direct ||
            !nh_entry_is_whole(entries[i], summary->rank_count))
            continue;
        nh_row row = carry_over(NH_TABLE_KERNEL_SUMMARY, merged);
        double launches = (double)nh_row_int(merged, "kernel_instances");
        nh_row_set_real(&row, "average_ns",
                        launches > 0 ? (double)nh_row_int(merged, "total_time_ns") / launches : 0);
        add_row(summary, &row);
    }
}

static void add_sweep(nh_summary *summary, const char *case_name)
{
    nh_sweep_view view;
    nh_sweep_line line;
    if (!nh_sweep_open(summary->plan, summary->ledger, case_name, &view))
        return;
    for (int64_t number = 0; nh_sweep_line_at(&view, number, &line); number++) {
        for (const nh_sweep_result *result = line.results; result < line.results + 2; result++) {
            nh_row row = carry_over(NH_TABLE_SWEEP_SUMMARY, result->row);
            nh_row_set_real(&row, "time_us", result->time_us);
            nh_row_set_real(&row, "algbw_GBs", result->algbw_GBs);
            nh_row_set_real(&row, "busbw_GBs", result->busbw_GBs);
            add_row(summary, &row);
        }
    }
}

static void add_completion_cycle(nh_summary *summary, const nh_row *merged)
{
    nh_row row = {.table = NH_TABLE_COMPLETION_CYCLES};
    nh_row_set_int(&row, "cycle", nh_row_int(merged, "cycle"));
    nh_row_set_real(&row, "max_host_us", nh_row_real(merged, "host_us"));
    nh_row_set_real(&row, "max_device_us", nh_row_real(merged, "device_us"));
    int64_t ready = nh_row_int(merged, "event_ready_after_group_end");
    nh_row_set_int(&row, "events_ready_immediately", ready);
    add_row(summary, &row);
    summary->completion.variant = nh_row_text(merged, "variant");
    summary->completion.ready_count += ready;
}

static nh_stats column_stats(const nh_rows *rows, const char *column)
{
    double *values = nh_calloc(rows->count, sizeof(double));
    for (size_t i = 0; i < rows->count; i++)
        values[i] = nh_row_real(&rows->items[i], column);
    nh_stats stats = nh_stats_of(values, rows->count);
    free(values);
    return stats;
}

static void add_memory_mode(nh_summary *summary, const nh_row *merged)
{
    nh_row row = {.table = NH_TABLE_MEMORY_SUMMARY};
    nh_row_set_text(&row, "mode", nh_row_text(merged, "mode"));
    nh_row_set_real(&row, "steady_MiB_max_rank",
                    (double)nh_row_int(merged, "steady_delta_bytes") / (double)NH_MIB);
    nh_row_set_real(&row, "peak_MiB_max_rank",
                    (double)nh_row_int(merged, "peak_delta_bytes") / (double)NH_MIB);
    add_row(summary, &row);
}

/* Returns the median, or 0 if the mode has no sound cycle among the entries of one size. */
static double add_timing(nh_summary *summary, const nh_entry *const *entries, size_t count,
                         const char *mode, double direct_median_us)
{
    double *values = nh_calloc(count, sizeof(double));
    size_t cycles = 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(nh_row_text(&entries[i]->row, "mode"), mode) == 0 &&
            nh_entry_is_sound(entries[i], summary->rank_count))
            values[cycles++] = nh_row_real(&entries[i]->row, "duration_us");
    nh_stats stats = nh_stats_of(values, cycles);
    free(values);
    if (!cycles)
        return 0;

    int64_t size_bytes = nh_row_int(&entries[0]->row, "size_bytes");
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
    add_row(summary, &row);
    return stats.median;
}

/* Takes the timings of one size from the front of `entries`, and returns how many those were. */
static size_t add_size(nh_summary *summary, const nh_entry *const *entries, size_t count)
{
    int64_t size_bytes = nh_row_int(&entries[0]->row, "size_bytes");
    size_t end = 1;
    while (end < count && entries[end]->row.table == NH_TABLE_TIMINGS &&
           nh_row_int(&entries[end]->row, "size_bytes") == size_bytes)
        end++;
    double direct_median_us = add_timing(summary, entries, end, "direct", 0);
    const char *previous = "direct";
    for (size_t i = 0; i < end; i++) {
        const char *mode = nh_row_text(&entries[i]->row, "mode");
        if (strcmp(mode, previous) != 0 && strcmp(mode, "direct") != 0)
            add_timing(summary, entries, end, mode,
                       strcmp(mode, "decomposed") == 0 ? direct_median_us : 0);
        previous = mode;
    }
    return end;
}

void nh_figures_derive(const nh_entry *const *entries, size_t count, nh_summary *summary)
{
    for (size_t i = 0; i < count; i++) {
        const nh_row *row = &entries[i]->row;
        bool sound = nh_entry_is_sound(entries[i], summary->rank_count);
        if (row->table == NH_TABLE_TIMINGS)
            i += add_size(summary, entries + i, count - i) - 1;
        else if (row->table == NH_TABLE_ORDERING || row->table == NH_TABLE_FAILURE_SUMMARY)
            add_copy(summary, NH_TABLE_FAILURE_SUMMARY, row);
        else if (row->table == NH_TABLE_KERNEL_SUMMARY)
            add_copy(summary, NH_TABLE_KERNEL_SUMMARY, row);
        else if (sound && row->table == NH_TABLE_MEMORY)
            add_memory_mode(summary, row);
        else if (sound && strcmp(nh_row_text(row, "kind"), "completion") == 0)
            add_completion_cycle(summary, row);
    }
    add_kernels(summary, entries, count, true);
    add_kernels(summary, entries, count, false);
    for (size_t i = 0; i < summary->case_count; i++)
        add_sweep(summary, summary->cases[i].name);
    const nh_rows *cycles = &summary->tables[NH_TABLE_COMPLETION_CYCLES];
    summary->completion.host_us = column_stats(cycles, "max_host_us");
    summary->completion.device_us = column_stats(cycles, "max_device_us");
}
