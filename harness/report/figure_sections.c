/* The tables of figures, for sections.h. */
#include "base/memory.h"
#include "base/number.h"
#include "report/measurements.h"
#include "report/sections.h"

#include <inttypes.h>
#include <string.h>

static void add_stats(nh_strings *cells, double median, double p95, double cv_percent)
{
    nh_strings_printf(cells, "%.3f", median);
    nh_strings_printf(cells, "%.3f", p95);
    nh_strings_printf(cells, "%.2f%%", cv_percent);
}

/* Rows without a launch sort first. */
static bool has_launches(const nh_rows *rows)
{
    return rows->count && nh_row_has(&rows->items[rows->count - 1], "launch");
}

/* Starts a table of `rows`, with a first column for the launch if they have one. The alignments
 * and headers include that column. */
static nh_strings *start_table(nh_document *document, const nh_rows *rows, const char *align,
                               const char *headers)
{
    if (has_launches(rows))
        return nh_document_table(document, align, headers);
    return nh_document_table(document, align + 1, strchr(headers, ',') + 1);
}

static void add_launch(nh_strings *cells, const nh_rows *rows, const char *launch)
{
    if (has_launches(rows))
        nh_strings_add(cells, launch);
}

static void add_interval(nh_strings *cells, const char *name, const nh_stats *stats)
{
    nh_strings_add(cells, name);
    nh_strings_printf(cells, "%zu", stats->count);
    add_stats(cells, stats->median, stats->p95, stats->cv_percent);
}

static void add_completion(const nh_summary *summary, nh_document *document)
{
    const nh_rows *rows = &summary->tables[NH_TABLE_COMPLETION_CYCLES];
    if (!summary->completion_count)
        return;
    nh_document_add(document, NH_BLOCK_HEADING, "GroupEnd against device completion%s",
                    nh_summary_caveat(summary));
    nh_strings *cells =
        start_table(document, rows, "llrrrr", "launch,interval,cycles,median us,P95 us,CV");
    int64_t ready_count = 0;
    const nh_completion *first = summary->completions;
    for (const nh_completion *each = first; each < first + summary->completion_count; each++) {
        add_launch(cells, rows, each->launch);
        add_interval(cells, "host: GroupStart to GroupEnd", &each->host_us);
        add_launch(cells, rows, each->launch);
        add_interval(cells, "device: between CUDA events", &each->device_us);
        ready_count += each->ready_count;
    }
    nh_document_add(document, NH_BLOCK_PARAGRAPH,
                    "%s: the end event was ready straight after GroupEnd in %" PRId64
                    "/%zu samples.",
                    first->variant, ready_count, rows->count * (size_t)summary->rank_count);
    if (summary->completion_count == 1 && first->host_us.median > 0)
        nh_document_add(document, NH_BLOCK_PARAGRAPH,
                        "Device over host, by medians: %.2fx (descriptive; no baseline).",
                        first->device_us.median / first->host_us.median);
}

/* One sample has a CV of zero and shows nothing about stability. */
static bool is_stable(const nh_row *row)
{
    return nh_row_int(row, "cycles") > 1 && nh_row_real(row, "cv_percent") <= NH_STABLE_CV_PERCENT;
}

static void add_timings(const nh_summary *summary, nh_document *document)
{
    const nh_rows *rows = &summary->tables[NH_TABLE_TIMING_SUMMARY];
    if (!rows->count)
        return;
    nh_document_add(document, NH_BLOCK_HEADING, "AllReduce against ReduceScatter + AllGather%s",
                    nh_summary_caveat(summary));
    nh_strings *cells =
        start_table(document, rows, "lrlrrrrrr",
                    "launch,size,mode,cycles,median us,P95 us,CV,payload GB/s,RS+AG / AR");
    nh_text size = {0};
    bool direct_is_stable = false;
    for (const nh_row *row = rows->items; row < rows->items + rows->count; row++) {
        if (strcmp(nh_row_text(row, "mode"), "direct") == 0)
            direct_is_stable = is_stable(row);
        add_launch(cells, rows, nh_row_text(row, "launch"));
        nh_text_clear(&size);
        nh_text_add_size(&size, nh_row_int(row, "size_bytes"));
        nh_strings_add(cells, size.data);
        nh_strings_add(cells, nh_row_text(row, "mode"));
        nh_strings_printf(cells, "%" PRId64, nh_row_int(row, "cycles"));
        add_stats(cells, nh_row_real(row, "median_us"), nh_row_real(row, "p95_us"),
                  nh_row_real(row, "cv_percent"));
        nh_strings_printf(cells, "%.3f", nh_row_real(row, "payload_GBs"));
        if (!nh_row_has(row, "decomposed_over_direct"))
            nh_strings_add(cells, "-");
        else if (direct_is_stable && is_stable(row))
            nh_strings_printf(cells, "%.3fx", nh_row_real(row, "decomposed_over_direct"));
        else
            nh_strings_add(cells, "unstable");
    }
    nh_text_free(&size);
    nh_document_add(
        document, NH_BLOCK_PARAGRAPH,
        "A cycle is its slowest rank. A ratio needs a CV of at most %.0f%% on both sides.",
        NH_STABLE_CV_PERCENT);
}

static void add_memory(const nh_summary *summary, nh_document *document)
{
    const nh_rows *rows = &summary->tables[NH_TABLE_MEMORY_SUMMARY];
    if (!rows->count)
        return;
    nh_document_add(document, NH_BLOCK_HEADING, "Device memory on the rank with most%s",
                    strcmp(summary->backend, "sim") == 0 ? " (simulated)" : "");
    nh_strings *cells = start_table(document, rows, "llrr", "launch,mode,steady MiB,peak MiB");
    for (const nh_row *row = rows->items; row < rows->items + rows->count; row++) {
        add_launch(cells, rows, nh_row_text(row, "launch"));
        nh_strings_add(cells, nh_row_text(row, "mode"));
        nh_strings_printf(cells, "%.1f", nh_row_real(row, "steady_MiB_max_rank"));
        nh_strings_printf(cells, "%.1f", nh_row_real(row, "peak_MiB_max_rank"));
    }
}

void nh_sections_figures(const nh_summary *summary, nh_document *document)
{
    add_completion(summary, document);
    add_timings(summary, document);
    add_memory(summary, document);
    nh_sections_measurements(summary, document);
}

static void add_ordering(const nh_summary *summary, nh_document *document)
{
    const nh_rows *rows = &summary->tables[NH_TABLE_FAILURE_SUMMARY];
    if (!rows->count)
        return;
    nh_document_add(document, NH_BLOCK_HEADING, "Ordering faults");
    nh_strings *cells =
        start_table(document, rows, "lllrrll", "launch,case,guard,return,seconds,outcome,result");
    for (const nh_row *row = rows->items; row < rows->items + rows->count; row++) {
        add_launch(cells, rows, nh_row_text(row, "launch"));
        nh_strings_add(cells, nh_row_text(row, "label"));
        nh_strings_add(cells, nh_row_text(row, "guard"));
        nh_strings_printf(cells, "%" PRId64, nh_row_int(row, "returncode"));
        nh_strings_printf(cells, "%.3f", nh_row_real(row, "duration_s"));
        nh_strings_add(cells, nh_row_text(row, "outcome"));
        nh_strings_add(cells, nh_row_is_correct(row) ? "as expected" : "NOT AS EXPECTED");
    }
}

static void add_kernels(const nh_summary *summary, nh_document *document)
{
    const nh_rows *rows = &summary->tables[NH_TABLE_KERNEL_SUMMARY];
    if (!rows->count)
        return;
    nh_document_add(document, NH_BLOCK_HEADING, "NCCL kernels%s", nh_summary_caveat(summary));
    nh_strings *cells =
        start_table(document, rows, "llrrl", "launch,mode,launches,average us,kernel");
    for (const nh_row *row = rows->items; row < rows->items + rows->count; row++) {
        add_launch(cells, rows, nh_row_text(row, "launch"));
        nh_strings_add(cells, nh_row_text(row, "mode"));
        nh_strings_printf(cells, "%" PRId64, nh_row_int(row, "kernel_instances"));
        nh_strings_printf(cells, "%.3f", nh_row_real(row, "average_ns") / 1e3);
        nh_strings_add(cells, nh_row_text(row, "kernel_name"));
    }
    nh_document_add(document, NH_BLOCK_PARAGRAPH,
                    "A kernel's name does not tell the algorithm or the protocol.");
}

static void add_sweeps(const nh_summary *summary, nh_document *document)
{
    static const char *const texts[] = {"type", "redop", "placement"};
    static const char *const figures[] = {"time_us", "algbw_GBs", "busbw_GBs"};
    const nh_rows *rows = &summary->tables[NH_TABLE_SWEEP_SUMMARY];
    nh_strings *cells = NULL;
    nh_text size = {0};
    for (const nh_row *row = rows->items; row < rows->items + rows->count; row++) {
        if (!cells || strcmp(nh_row_text(row, "case"), nh_row_text(row - 1, "case")) != 0) {
            nh_document_add(document, NH_BLOCK_HEADING, "%s, %s%s", nh_row_text(row, "case"),
                            nh_row_text(row, "timing"), nh_summary_caveat(summary));
            cells = nh_document_table(
                document, "rrlllrrrr",
                "size,root,type,operator,placement,time us,algbw GB/s,busbw GB/s,wrong");
        }
        nh_text_clear(&size);
        nh_text_add_size(&size, nh_row_int(row, "size_bytes"));
        nh_strings_add(cells, size.data);
        nh_strings_printf(cells, nh_row_int(row, "root") < 0 ? "-" : "%" PRId64,
                          nh_row_int(row, "root"));
        for (size_t i = 0; i < NH_COUNT(texts); i++)
            nh_strings_add(cells, nh_row_text(row, texts[i]));
        for (size_t i = 0; i < NH_COUNT(figures); i++)
            nh_strings_printf(cells, "%.2f", nh_row_real(row, figures[i]));
        nh_strings_printf(cells, nh_row_has(row, "wrong") ? "%" PRId64 : "unchecked",
                          nh_row_int(row, "wrong"));
    }
    nh_text_free(&size);
}

void nh_sections_tables(const nh_summary *summary, nh_document *document)
{
    nh_sections_figures(summary, document);
    add_ordering(summary, document);
    add_kernels(summary, document);
    add_sweeps(summary, document);
}
