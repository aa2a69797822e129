#include "analyze/analysis.h"

#include "analyze/figures.h"
#include "analyze/grid.h"
#include "analyze/sentence.h"
#include "base/hash.h"
#include "base/memory.h"

#include <math.h>

#define LINES_PER_KIND 4

/* One process's part in a table. Those that stand out in the same rows share a line. */
typedef struct {
    int process;
    uint64_t rows_hash;
    size_t row_count;
} record;

static int most_rows_first(const void *a, const void *b)
{
    const record *x = a;
    const record *y = b;
    return x->row_count != y->row_count ? NH_COMPARE(y->row_count, x->row_count)
                                        : NH_COMPARE(x->rows_hash, y->rows_hash);
}

typedef struct {
    int64_t *sizes;
    size_t size_count;
    double least_us;
    double most_us;
    double most_share; /* of the time of a process that is not slow */
    size_t hits;
    size_t iterations;
    bool measured;
} extent;

static extent extent_of(const nh_sentence *w, nh_suspect_kind kind, const nh_rank_set *processes)
{
    extent e = {.least_us = INFINITY};
    for (size_t r = 0; r < w->table->row_count; r++) {
        const nh_row_analysis *row = &w->table->rows[r];
        size_t hits = 0;
        for (size_t i = 0; nh_sentence_covers(w, r) && i < row->suspects[kind].count; i++) {
            const nh_suspect *s = &row->suspects[kind].items[i];
            if (!nh_rank_set_has(processes, s->process))
                continue;
            e.least_us = fmin(e.least_us, s->by_us);
            e.most_us = fmax(e.most_us, s->by_us);
            e.most_share = fmax(e.most_share, s->by_us / s->typical_us);
            hits = NH_MAX(hits, s->iterations);
        }
        if (!hits)
            continue;
        *NH_APPEND(e.sizes, e.size_count) = w->table->rows[r].size_bytes;
        e.hits += hits;
        e.iterations += row->suspects[kind].iterations;
        e.measured |= row->measured;
    }
    return e;
}

static void report_group(nh_sentence *w, nh_suspect_kind kind, const nh_rank_set *processes)
{
    static const char *const verbs[NH_SUSPECT_KINDS][2] = {
        [NH_LATE] = {" arrives late", " arrive late"}, [NH_SLOW] = {" is slow", " are slow"}};
    extent e = extent_of(w, kind, processes);
    nh_sentence_add_processes(w, processes);
    nh_text_add(&w->line, verbs[kind][processes->count > 1]);
    nh_sentence_add_sizes(w, e.sizes, e.size_count);
    nh_text_printf(&w->line, ": by %.1f", e.least_us);
    if (e.most_us - e.least_us >= 0.1)
        nh_text_printf(&w->line, " to %.1f", e.most_us);
    nh_text_add(&w->line, " us");
    if (kind == NH_SLOW && isfinite(e.most_share))
        nh_text_printf(&w->line, " (%s%.0f%%)", e.size_count > 1 ? "up to " : "",
                       100 * e.most_share);
    bool ambiguous = !e.measured && 2 * (size_t)processes->count == w->table->process_count;
    nh_sentence_end(w, ", in %zu of %zu samples%s.", e.hits, e.iterations,
                    kind == NH_SLOW ? (ambiguous ? "; or else the other half arrives late" : "")
                    : e.measured    ? "; measured from entry times"
                                    : "; inferred, since the others wait");
}

static size_t report_suspects(nh_sentence *w, nh_suspect_kind kind)
{
    size_t count = w->table->process_count;
    NH_AUTO_FREE record *records = nh_calloc(count, sizeof(record));
    for (size_t r = 0; r < w->table->row_count; r++) {
        const nh_suspects *suspects = &w->table->rows[r].suspects[kind];
        for (size_t i = 0; nh_sentence_covers(w, r) && i < suspects->count; i++) {
            record *own = &records[suspects->items[i].process];
            *own = (record){.process = suspects->items[i].process,
                            .rows_hash = nh_hash(own->rows_hash + NH_HASH_START, &r, sizeof(r)),
                            .row_count = own->row_count + 1};
        }
    }
    nh_sort(records, count, sizeof(record), most_rows_first);
    size_t lines = 0;
    for (size_t first = 0, end = 0; first < count && records[first].row_count; first = end) {
        NH_AUTO(nh_rank_set) group = {0};
        bool the_rest = ++lines == LINES_PER_KIND;
        for (; end < count && records[end].row_count &&
               (the_rest || most_rows_first(&records[first], &records[end]) == 0);
             end++)
            nh_rank_set_add(&group, records[end].process);
        report_group(w, kind, &group);
    }
    return lines;
}

static int lone_process(const nh_row_analysis *row, const nh_spike *spike)
{
    return spike->processes.count == 1 && row->process_count > 1
               ? nh_rank_set_next(&spike->processes, 0)
               : -1;
}

/* A process that is slow throughout has its own line. */
static bool is_slow(const nh_row_analysis *row, int process)
{
    const nh_suspects *slow = &row->suspects[NH_SLOW];
    for (size_t i = 0; i < slow->count; i++)
        if (slow->items[i].process == process)
            return true;
    return false;
}

static void report_spiky(nh_sentence *w, int process)
{
    int64_t *sizes = NULL;
    size_t count = 0;
    double most = 0;
    for (size_t r = 0; r < w->table->row_count; r++) {
        const nh_row_analysis *row = &w->table->rows[r];
        for (size_t i = 0; nh_sentence_covers(w, r) && i < row->spike_count; i++) {
            if (lone_process(row, &row->spikes[i]) != process || is_slow(row, process))
                continue;
            *NH_APPEND(sizes, count) = w->table->rows[r].size_bytes;
            most = fmax(most, row->spikes[i].max_us / row->figures.avg_us);
        }
    }
    NH_AUTO(nh_rank_set) alone = {0};
    nh_rank_set_add(&alone, process);
    nh_sentence_add_processes(w, &alone);
    nh_text_add(&w->line, " spikes alone");
    nh_sentence_add_sizes(w, sizes, count);
    nh_sentence_end(w, ": in %zu iterations, up to %.1f times the mean.", count, most);
}

/* Names those with more lone spikes than their share, and counts the other spikes. */
static size_t report_spikes(nh_sentence *w)
{
    size_t processes = w->table->process_count;
    NH_AUTO_FREE size_t *alone = nh_calloc(processes, sizeof(size_t));
    size_t lone = 0;
    size_t everywhere = 0;
    for (size_t r = 0; r < w->table->row_count; r++) {
        const nh_row_analysis *row = &w->table->rows[r];
        for (size_t i = 0; nh_sentence_covers(w, r) && i < row->spike_count; i++) {
            int process = lone_process(row, &row->spikes[i]);
            everywhere += (size_t)row->spikes[i].processes.count == row->process_count;
            if (process >= 0 && !is_slow(row, process)) {
                alone[process]++;
                lone++;
            }
        }
    }
    size_t lines = 0;
    bool shared = w->source->simulated || w->source->shared_gpu;
    for (size_t p = 0; !shared && p < processes && lines < LINES_PER_KIND; p++) {
        if (nh_is_significant(nh_log_chance(lone, alone[p], -log((double)processes)), processes)) {
            report_spiky(w, (int)p);
            lines++;
        }
    }
    if (everywhere)
        nh_sentence_end(w, "Every %s spikes at once in %zu iteration%s.",
                        nh_analysis_noun(w->analysis), everywhere, everywhere > 1 ? "s" : "");
    return lines;
}

static void report_first_iterations(nh_sentence *w)
{
    int64_t *sizes = NULL;
    size_t count = 0;
    double most = 0;
    for (size_t r = 0; r < w->table->row_count; r++) {
        double ratio = nh_sentence_covers(w, r) ? nh_first_ratio(&w->table->rows[r]) : 0;
        most = fmax(most, ratio);
        if (ratio > NH_FLAGGED_RATIO)
            *NH_APPEND(sizes, count) = w->table->rows[r].size_bytes;
    }
    if (!count)
        return;
    nh_text_add(&w->line, "The first iteration is slow");
    nh_sentence_add_sizes(w, sizes, count);
    nh_sentence_end(w, ": up to %.1f times the others.", most);
}

static bool can_tell(const nh_sentence *w)
{
    for (size_t r = 0; r < w->table->row_count; r++)
        if (nh_sentence_covers(w, r) && w->table->rows[r].suspects[NH_LATE].iterations)
            return true;
    return false;
}

void nh_find_stragglers(nh_analysis *analysis)
{
    size_t named = 0;
    size_t told = 0;
    for (size_t i = 0; i < analysis->table_count; i++) {
        nh_sentence w = nh_sentence_about(analysis, i);
        told += can_tell(&w);
        named += report_suspects(&w, NH_LATE);
        named += report_suspects(&w, NH_SLOW);
        named += report_spikes(&w);
        report_first_iterations(&w);
    }
    if (!named && told)
        nh_strings_printf(&analysis->findings, "No %s stands out as late or slow%s.",
                          nh_analysis_noun(analysis),
                          told < analysis->table_count ? ", in the tables that can tell" : "");
    else if (!named)
        nh_strings_add(&analysis->findings,
                       "The input has no times for single ranks, so a late or slow rank cannot be "
                       "found. For that, give a run directory, or nccl-tests' JSON of a collective "
                       "without a root, from several processes with -I 1.");
}
