#include "analyze/suspects.h"

#include "analyze/waits.h"
#include "base/memory.h"
#include "nccl/collectives.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SLOW_US 2.0
#define LATE_US 10.0
#define WAIT_US 25.0

static nh_durations durations_of(const nh_series *s, size_t skipped)
{
    size_t count = s->iteration_count - skipped;
    nh_durations d = {.excess = {.cells = nh_calloc(count * s->rank_count, sizeof(double)),
                                 .processes = s->rank_count,
                                 .iterations = count},
                      .median_us = nh_calloc(count, sizeof(double))};
    NH_AUTO_FREE double *scratch = nh_calloc(NH_MAX(count, s->rank_count), sizeof(double));
    for (size_t i = 0; i < count; i++) {
        double *cells = nh_grid_at(&d.excess, i, 0);
        for (size_t p = 0; p < s->rank_count; p++)
            scratch[p] = cells[p] = s->iterations[skipped + i].values[p];
        d.median_us[i] = nh_lower_median(scratch, s->rank_count);
        for (size_t p = 0; p < s->rank_count; p++)
            cells[p] -= d.median_us[i];
    }
    memcpy(scratch, d.median_us, count * sizeof(double));
    d.typical_us = nh_order_statistic(scratch, count, (count - 1) / 4);
    return d;
}

/* A root does other work than its peers, and need not wait for them. */
static bool has_root(const nh_launch_info *source, const nh_series *series)
{
    const nh_collective *known = nh_collective_named(source->collective);
    return known ? known->rooted : !*source->collective && series->call.root >= 0;
}

void nh_suspect_from_durations(const nh_launch_info *source, const nh_series *samples,
                               nh_row_analysis *row)
{
    size_t skipped = (size_t)source->skipped_iterations;
    if (samples->rank_count < 2 || skipped + 2 > samples->iteration_count ||
        has_root(source, samples))
        return;
    bool shared = source->simulated || source->shared_gpu;
    nh_durations d = durations_of(samples, skipped);
    double notable_us = NH_MAX(NH_NOTABLE_SHARE * d.typical_us, shared ? NH_SHARED_STEADY_US : 0);
    nh_find_steady(&d.excess,
                   (nh_steady_rule){
                       .sign = 1, .floor_us = NH_MAX(SLOW_US, notable_us), .certain_us = INFINITY},
                   &row->suspects[NH_SLOW]);
    nh_find_steady(&d.excess,
                   (nh_steady_rule){
                       .sign = -1, .floor_us = NH_MAX(LATE_US, notable_us), .certain_us = INFINITY},
                   &row->suspects[NH_LATE]);
    for (size_t i = 0; i < row->suspects[NH_SLOW].count; i++)
        row->suspects[NH_SLOW].items[i].typical_us = d.typical_us;
    /* The barrier before the loop always lets someone into the first iteration last. */
    row->waits = nh_find_waits(&d, skipped ? 0 : 1, shared ? NH_SHARED_ONCE_US : WAIT_US);
    free(d.excess.cells);
    free(d.median_us);
}

static void keep_significant(nh_suspects *suspects, size_t tries)
{
    size_t kept = 0;
    for (size_t i = 0; i < suspects->count; i++)
        if (nh_is_significant(suspects->items[i].log_chance, tries))
            suspects->items[kept++] = suspects->items[i];
    suspects->count = kept;
}

void nh_settle_suspects(nh_table_analysis *table)
{
    for (size_t r = 0; r < table->row_count; r++) {
        nh_row_analysis *row = &table->rows[r];
        for (int kind = 0; kind < NH_SUSPECT_KINDS; kind++)
            keep_significant(&row->suspects[kind], table->row_count);
        /* With half of the ranks late, the median does not wait, and those that do look slow. */
        if (row->measured && 2 * row->suspects[NH_LATE].count >= row->process_count)
            row->suspects[NH_SLOW].count = 0;
    }
    nh_settle_waits(table);
}

void nh_suspects_free(nh_row_analysis *row)
{
    for (int kind = 0; kind < NH_SUSPECT_KINDS; kind++)
        free(row->suspects[kind].items);
    nh_waits_free(row->waits);
}
