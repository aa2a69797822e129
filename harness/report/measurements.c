#include "report/measurements.h"

#include "base/memory.h"
#include "base/number.h"
#include "report/sections.h"

#include <math.h>
#include <stdlib.h>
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
    double *highest = NULL;
    size_t count = 0;
    double lowest = INFINITY;
    while (count < available && by_figure(merged_rows, merged_rows + count) == 0) {
        const nh_merged_row *merged = merged_rows[count];
        *NH_APPEND(highest, count) = nh_row_real(&merged->row, "value");
        NH_EACH_RANK (rank, &merged->seen)
            lowest = fmin(lowest, merged->each[rank]);
    }
    nh_stats stats = nh_stats_of(highest, count);
    free(highest);

    const nh_row *row = &merged_rows[0]->row;
    nh_text size = {0};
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
    nh_text_free(&size);
    return count;
}

void nh_sections_measurements(const nh_summary *summary, nh_document *document)
{
    if (!summary->row_index->has_table[NH_TABLE_MEASUREMENTS])
        return;
    const nh_merged_row **merged_rows = nh_row_index_sorted(summary->row_index);
    size_t count = 0;
    for (size_t i = 0; i < summary->row_index->merged_count; i++)
        if (merged_rows[i]->row.table == NH_TABLE_MEASUREMENTS &&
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
                        "A sample is its highest rank; the lowest is of any rank and sample.");
    }
    free(merged_rows);
}
