#include "analyze/sentence.h"

#include "base/number.h"

#include <string.h>

/* Changes of protocol cost up to about a fifth on healthy hardware. */
#define CLIFF_RATIO 0.7

static bool follows(const nh_row_analysis *row)
{
    return row->size_bytes > row[-1].size_bytes && row[-1].figures.algbw_GBs > 0 &&
           row->figures.algbw_GBs > 0 && strcmp(row->mode, row[-1].mode) == 0 &&
           strcmp(row->call.type, row[-1].call.type) == 0 &&
           strcmp(row->call.redop, row[-1].call.redop) == 0;
}

/* From the time, since small sizes print their bandwidth with one digit. */
static double rate(const nh_row_analysis *row)
{
    return (double)row->size_bytes / row->figures.time_us;
}

static bool other_placement_falls(const nh_sentence *w, const nh_row_analysis *row)
{
    const nh_series *all = w->analysis->source.series;
    if (all[row->series].placement == NH_NO_PLACEMENT)
        return false;
    int step = all[row->series].placement == NH_OUT_OF_PLACE ? 1 : -1;
    const nh_series *now = all + row->series + step;
    const nh_series *before = all + row[-1].series + step;
    return before >= all && now < all + w->analysis->source.series_count &&
           now->key.size_bytes == row->size_bytes && before->key.size_bytes == row[-1].size_bytes &&
           (double)row->size_bytes / now->figures.time_us <
               CLIFF_RATIO * (double)row[-1].size_bytes / before->figures.time_us;
}

/* A cliff shows in the next size too, or in the other placement. One slow cell is a blip. */
void nh_find_cliffs(nh_analysis *analysis)
{
    for (size_t t = 0; t < analysis->table_count; t++) {
        nh_sentence w = nh_sentence_about(analysis, t);
        for (size_t r = 1; !w.source->simulated && r < w.table->row_count; r++) {
            const nh_row_analysis *row = &w.table->rows[r];
            double limit = CLIFF_RATIO * rate(row - 1);
            if (!nh_sentence_covers(&w, r) || !follows(row) || !(rate(row) < limit))
                continue;
            bool lasts = r + 1 < w.table->row_count && follows(row + 1) && rate(row + 1) < limit;
            if (!lasts && !other_placement_falls(&w, row))
                continue;
            nh_text_printf(&w.line, "A cliff: the bandwidth falls by %.0f%% from ",
                           100 * (1 - rate(row) / rate(row - 1)));
            nh_text_add_size(&w.line, row[-1].size_bytes);
            nh_text_add(&w.line, " to ");
            nh_text_add_size(&w.line, row->size_bytes);
            nh_sentence_end(
                &w,
                " (algbw %.4g to %.4g GB/s). Try other NCCL_ALGO and NCCL_PROTO settings there.",
                row[-1].figures.algbw_GBs, row->figures.algbw_GBs);
        }
    }
}
