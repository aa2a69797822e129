#include "analyze/analysis.h"

#include "analyze/sentence.h"
#include "base/memory.h"

#include <math.h>

static void report_wrong_data(nh_sentence *w, int placement)
{
    int64_t *sizes = NULL;
    size_t count = 0;
    int64_t most = 0;
    const nh_series *all = w->analysis->source.series + w->source->first_series;
    for (const nh_series *series = all; series < all + w->source->series_count; series++) {
        if (series->placement != placement || series->figures.wrong <= 0)
            continue;
        most = NH_MAX(most, series->figures.wrong);
        *NH_APPEND(sizes, count) = series->key.size_bytes;
    }
    if (!count)
        return;
    nh_text_printf(&w->line, "Wrong data %s", placement ? "in place" : "out of place");
    nh_sentence_add_sizes(w, sizes, count);
    nh_sentence_end(w, ": up to %lld wrong in a row of the table.", (long long)most);
}

static bool report_floor(nh_analysis *analysis, nh_sentence *w)
{
    double peak_GBs = 0;
    for (const nh_row_analysis *row = w->table->rows; row < w->table->rows + w->table->row_count;
         row++)
        if (nh_analysis_selects(analysis, row->size_bytes))
            peak_GBs = fmax(peak_GBs, row->figures.busbw_GBs);
    if (peak_GBs >= analysis->options.floor_GBs)
        return false;
    nh_sentence_end(w, "Too slow: " NH_BELOW_FLOOR ".", peak_GBs, analysis->options.floor_GBs);
    nh_text_add(&nh_faults_add(&analysis->faults, "unknown", "slow")->evidence,
                analysis->findings.items[analysis->findings.count - 1]);
    return true;
}

/* A sound input says so, and says what it could not check. */
static void report_soundness(nh_analysis *analysis)
{
    size_t rows = 0;
    size_t checked = 0;
    for (size_t i = 0; i < analysis->table_count; i++) {
        const nh_table_analysis *table = &analysis->tables[i];
        rows += table->row_count;
        for (size_t r = 0; r < table->row_count; r++)
            checked += table->rows[r].figures.wrong == 0;
    }
    if (checked == rows)
        nh_strings_add(&analysis->findings, "The run is complete, and no data was wrong.");
    else
        nh_strings_printf(&analysis->findings,
                          "The run is complete and reports no failure, but %zu of %zu rows give no "
                          "count of wrong elements.",
                          rows - checked, rows);
}

bool nh_find_faults(nh_analysis *analysis)
{
    bool found = false;
    for (size_t i = 0; i < analysis->table_count; i++) {
        nh_sentence w = nh_sentence_about(analysis, i);
        size_t before = analysis->findings.count;
        for (int placement = 0; placement < NH_PLACEMENTS; placement++)
            report_wrong_data(&w, placement);
        size_t wrong_end = analysis->findings.count;
        for (int placement = 0; placement < NH_PLACEMENTS; placement++) {
            if (w.source->inconsistent[placement])
                nh_sentence_end(&w,
                                "Inconsistent: in %zu of %zu %s rows, times_us is not the maximum "
                                "of the processes' times.",
                                w.source->inconsistent[placement], w.source->checked[placement],
                                placement ? "in-place" : "out-of-place");
        }
        if (w.source->failure.length)
            nh_sentence_end(&w, "The program reported a failure: %s", w.source->failure.data);
        if (w.source->cut.length)
            nh_sentence_end(&w, "Cut short, with %zu complete rows: %s.", w.table->row_count,
                            w.source->cut.data);
        found |= analysis->findings.count > before;
        /* A table does not tell where wrong data came from, nor who failed first. */
        for (size_t line = before; !analysis->run_directory && line < analysis->findings.count;
             line++) {
            const char *finding = analysis->findings.items[line];
            const char *cause = line < wrong_end           ? "wrong-data"
                                : w.source->failure.length ? "error"
                                                           : "incomplete";
            nh_text_add(&nh_faults_add(&analysis->faults, "unknown", cause)->evidence, finding);
        }
        found |= report_floor(analysis, &w);
        if (w.source->note.length)
            nh_sentence_end(&w, "NCCL's last message: %s", w.source->note.data);
    }
    if (!found && !analysis->exit_code)
        report_soundness(analysis);
    return found;
}
