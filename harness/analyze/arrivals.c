#include "analyze/arrivals.h"

#include "analyze/suspects.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct nh_span {
    size_t first;
    size_t count;
};

/* The lateness in all samples of a table. */
typedef struct nh_arrivals {
    nh_grid lateness;
    double *duration_us;   /* each sample's median */
    struct nh_span *spans; /* by row: its samples of the chosen placement */
    size_t span_count;
} nh_arrivals;

/* How late is more than a healthy host's jitter. */
typedef struct {
    double steady_us;
    double certain_us;
    double once_us;
} patience;

static const patience dedicated = {.steady_us = 10, .certain_us = 5e3, .once_us = 1e3};
static const patience time_sliced = {
    .steady_us = NH_SHARED_STEADY_US, .certain_us = 90e3, .once_us = NH_SHARED_ONCE_US};

/* The least that the clocks' errors allow, behind the median rank. A rank that was still busy with
 * its last iteration was slow and not late, so only the time that its stream stood idle counts. */
static void fill_lateness(const nh_entry_time *ranks, size_t count, double *lateness)
{
    for (size_t p = 0; p < count; p++)
        lateness[p] = ranks[p].entry_us + ranks[p].error_us;
    double median_us = nh_lower_median(lateness, count);
    for (size_t p = 0; p < count; p++)
        lateness[p] = fmin(ranks[p].entry_us - ranks[p].error_us - median_us, ranks[p].idle_us);
}

void nh_arrivals_add(nh_table_analysis *table, const nh_rank_values *ranks, size_t rank_count,
                     size_t row, bool chosen)
{
    for (size_t p = 0; p < rank_count; p++)
        if (!ranks->entry_times || isnan(ranks->entry_times[p].entry_us))
            return;
    if (!table->arrivals)
        table->arrivals = nh_calloc(1, sizeof(nh_arrivals));
    nh_arrivals *arrivals = table->arrivals;
    nh_grid *grid = &arrivals->lateness;
    grid->processes = rank_count;
    size_t sample = grid->iterations++;
    grid->cells = nh_grow(grid->cells, sample, grid->processes * sizeof(double));
    arrivals->duration_us = nh_grow(arrivals->duration_us, sample, sizeof(double));
    double *cells = nh_grid_at(grid, sample, 0);
    for (size_t p = 0; p < grid->processes; p++)
        cells[p] = ranks->values[p];
    arrivals->duration_us[sample] = nh_lower_median(cells, grid->processes);
    fill_lateness(ranks->entry_times, grid->processes, cells);

    while (arrivals->span_count <= row)
        (void)NH_APPEND(arrivals->spans, arrivals->span_count);
    struct nh_span *span = &arrivals->spans[row];
    if (chosen && span->count++ == 0)
        span->first = sample;
}

static double typical_duration(const nh_arrivals *arrivals, struct nh_span span)
{
    NH_AUTO_FREE double *copy = nh_calloc(span.count, sizeof(double));
    memcpy(copy, arrivals->duration_us + span.first, span.count * sizeof(double));
    return nh_order_statistic(copy, span.count, (span.count - 1) / 4);
}

static nh_steady_rule rule_for(double typical_us, const patience *limits)
{
    return (nh_steady_rule){.sign = 1,
                            .floor_us = fmax(limits->steady_us, NH_NOTABLE_SHARE * typical_us),
                            .certain_us = limits->certain_us};
}

/* Names the rank if it reaches the floor in at least `needed` samples. */
static void add_if_late(const nh_grid *lateness, size_t rank, double floor_us, size_t needed,
                        nh_suspects *late)
{
    NH_AUTO_FREE double *hits = NULL;
    size_t count = 0;
    for (size_t i = 0; i < lateness->iterations; i++)
        if (*nh_grid_at(lateness, i, rank) >= floor_us)
            *NH_APPEND(hits, count) = *nh_grid_at(lateness, i, rank);
    if (count && count >= needed)
        nh_suspects_add(late, (nh_suspect){.process = (int)rank,
                                           .by_us = nh_lower_median(hits, count),
                                           .iterations = count,
                                           .log_chance = -INFINITY});
}

static void settle_row(const nh_arrivals *arrivals, struct nh_span span, const nh_suspects *always,
                       const patience *limits, nh_row_analysis *row)
{
    nh_grid lateness = {.cells = nh_grid_at(&arrivals->lateness, span.first, 0),
                        .processes = arrivals->lateness.processes,
                        .iterations = span.count};
    double typical_us = typical_duration(arrivals, span);
    nh_steady_rule rule = rule_for(typical_us, limits);
    nh_suspects *late = &row->suspects[NH_LATE];
    row->measured = true;
    *late = (nh_suspects){.items = late->items, .iterations = span.count};
    for (size_t i = 0; i < always->count; i++)
        if (nh_is_significant(always->items[i].log_chance, 1))
            add_if_late(&lateness, (size_t)always->items[i].process, rule.floor_us,
                        (span.count + 1) / 2, late);
    if (span.count > 1)
        nh_find_steady(&lateness, rule, late);
    for (size_t rank = 0; rank < lateness.processes; rank++)
        add_if_late(&lateness, rank, fmax(limits->once_us, typical_us / 2), 1, late);
}

/* A row may have a single sample, so the table as a whole is asked first. */
void nh_arrivals_settle(nh_table_analysis *table, bool shared)
{
    nh_arrivals *arrivals = table->arrivals;
    if (!arrivals)
        return;
    const patience *limits = shared ? &time_sliced : &dedicated;
    struct nh_span whole = {.count = arrivals->lateness.iterations};
    nh_suspects always = {0};
    if (whole.count > 1)
        nh_find_steady(&arrivals->lateness, rule_for(typical_duration(arrivals, whole), limits),
                       &always);
    for (size_t r = 0; r < arrivals->span_count; r++)
        if (arrivals->spans[r].count)
            settle_row(arrivals, arrivals->spans[r], &always, limits, &table->rows[r]);
    free(always.items);
    free(arrivals->lateness.cells);
    free(arrivals->duration_us);
    free(arrivals->spans);
    free(arrivals);
    table->arrivals = NULL;
}
