#include "report/sections.h"

#include "base/memory.h"
#include "base/number.h"
#include "nccl/collectives.h"
#include "report/wording.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static int by_figure(const void *a, const void *b)
{
    const nh_row *x = &(*(const nh_merged_row *const *)a)->row;
    const nh_row *y = &(*(const nh_merged_row *const *)b)->row;
    int order = strverscmp(nh_row_text(x, "case"), nh_row_text(y, "case"));
    if (!order)
        order = strcmp(nh_row_text(x, "name"), nh_row_text(y, "name"));
    if (!order)
        order = NH_COMPARE(nh_row_int(x, "size_bytes"), nh_row_int(y, "size_bytes"));
    return order ? order : strcmp(nh_row_text(x, "unit"), nh_row_text(y, "unit"));
}

/* Takes the samples of one figure from the front of `merged_rows`, and returns how many those were.
 */
static size_t add_figure(nh_strings *cells, const nh_merged_row *const *merged_rows,
                         size_t available)
{
    NH_AUTO_FREE double *highest = NULL;
    size_t count = 0;
    double lowest = INFINITY;
    while (count < available && by_figure(merged_rows, merged_rows + count) == 0) {
        const nh_merged_row *merged = merged_rows[count];
        *NH_APPEND(highest, count) = nh_row_real(&merged->row, "value");
        NH_EACH_RANK (rank, &merged->seen)
            lowest = fmin(lowest, merged->each[rank]);
    }
    nh_stats stats = nh_stats_of(highest, count);

    const nh_row *row = &merged_rows[0]->row;
    NH_AUTO(nh_text) size = {0};
    if (nh_row_int(row, "size_bytes"))
        nh_text_add_size(&size, nh_row_int(row, "size_bytes"));
    nh_strings_add(cells, nh_row_text(row, "case"));
    nh_strings_add(cells, nh_row_text(row, "name"));
    nh_strings_add(cells, size.length ? size.data : "-");
    nh_strings_add(cells, nh_row_text(row, "unit"));
    nh_strings_printf(cells, "%zu", count);
    nh_strings_printf(cells, "%.6g", stats.median);
    nh_strings_printf(cells, "%.6g", stats.p95);
    nh_strings_printf(cells, "%.6g", lowest);
    return count;
}

void nh_sections_measurements(const nh_summary *summary, nh_document *document)
{
    if (!summary->row_index->has_table[nh_built_in("measurements")->index])
        return;
    NH_AUTO_FREE const nh_merged_row **merged_rows = nh_row_index_sorted(summary->row_index);
    size_t count = 0;
    for (size_t i = 0; i < summary->row_index->merged_count; i++)
        if (merged_rows[i]->row.table == nh_built_in("measurements") &&
            !nh_collective_swept_by(nh_row_text(&merged_rows[i]->row, "case")) &&
            nh_summary_passed(summary, nh_row_text(&merged_rows[i]->row, "case")))
            merged_rows[count++] = merged_rows[i];
    nh_sort(merged_rows, count, sizeof(const nh_merged_row *), by_figure);
    if (count) {
        nh_document_add(document, NH_BLOCK_HEADING, "Measurements%s", nh_summary_caveat(summary));
        nh_strings *cells = nh_document_table(document, "llrlrrrr",
                                              "case,name,size,unit,samples,median,P95,lowest");
        for (size_t at = 0; at < count;)
            at += add_figure(cells, merged_rows + at, count - at);
        nh_document_add(document, NH_BLOCK_PARAGRAPH,
                        "Each sample is the largest value that any rank recorded. The last column "
                        "is the lowest value of any rank.");
    }
}

/* Takes the cycles of one launch from the front of `rows`, and returns how many those were. */
static size_t add_interval(nh_strings *cells, const nh_row *rows, size_t available, bool launches,
                           const char *name, const char *column, double *median)
{
    NH_AUTO_FREE double *values = nh_calloc(available, sizeof(double));
    size_t count = 0;
    for (; count < available &&
           strcmp(nh_row_text(rows + count, "launch"), nh_row_text(rows, "launch")) == 0;
         count++)
        values[count] = nh_row_real(rows + count, column);
    nh_stats stats = nh_stats_of(values, count);
    if (launches)
        nh_strings_add(cells, nh_row_text(rows, "launch"));
    nh_strings_add(cells, name);
    nh_strings_printf(cells, "%zu", count);
    nh_strings_printf(cells, "%.3f", stats.median);
    nh_strings_printf(cells, "%.3f", stats.p95);
    nh_strings_printf(cells, "%.2f%%", stats.cv_percent);
    *median = stats.median;
    return count;
}

static const char *completion_payload(const nh_row_index *row_index)
{
    NH_AUTO_FREE const nh_merged_row **merged_rows = nh_row_index_sorted(row_index);
    const nh_table *group = nh_built_in("group");
    size_t i = 0;
    while (merged_rows[i]->row.table != group ||
           !nh_row_matches(&merged_rows[i]->row, "kind=completion"))
        i++;
    const char *payload = nh_row_text(&merged_rows[i]->row, "variant");
    return payload;
}

void nh_sections_completion(const nh_summary *summary, nh_document *document)
{
    const nh_rows *rows = &summary->tables[nh_built_in("completion_cycles")->index];
    if (!rows->count)
        return;
    bool launches = nh_row_has(&rows->items[rows->count - 1], "launch");
    nh_document_add(document, NH_BLOCK_HEADING, "GroupEnd against device completion%s",
                    nh_summary_caveat(summary));
    nh_strings *cells =
        nh_document_table(document, launches ? "llrrrr" : "lrrrr", launches ? "launch" : "");
    nh_strings_split(cells, "interval,cycles,median us,P95 us,CV", ',');
    double host_us = 0;
    double device_us = 0;
    size_t launch_count = 0;
    for (size_t at = 0; at < rows->count; launch_count++) {
        add_interval(cells, rows->items + at, rows->count - at, launches,
                     "host: GroupStart to GroupEnd", "max_host_us", &host_us);
        at += add_interval(cells, rows->items + at, rows->count - at, launches,
                           "device: between CUDA events", "max_device_us", &device_us);
    }
    int64_t ready_count = 0;
    for (size_t i = 0; i < rows->count; i++)
        ready_count += nh_row_int(&rows->items[i], "events_ready_immediately");
    nh_document_add(document, NH_BLOCK_PARAGRAPH,
                    "%s: the end event was ready straight after GroupEnd in %" PRId64
                    "/%zu samples.",
                    completion_payload(summary->row_index), ready_count,
                    rows->count * (size_t)summary->rank_count);
    if (launch_count == 1 && host_us > 0)
        nh_document_add(document, NH_BLOCK_PARAGRAPH,
                        "The median device time is %.2f times the median host time.",
                        device_us / host_us);
}

void nh_sections_sweeps(const nh_summary *summary, nh_document *document)
{
    static const char *const texts[] = {"type", "redop", "placement"};
    static const char *const figures[] = {"time_us", "algbw_GBs", "busbw_GBs"};
    const nh_rows *rows = &summary->tables[nh_built_in("sweep_summary")->index];
    nh_strings *cells = NULL;
    NH_AUTO(nh_text) size = {0};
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
}
