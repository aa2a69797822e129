#include "reduce/summary_tables.h"

#include "base/memory.h"
#include "base/number.h"
#include "formats/sweep_lines.h"
#include "table/launch.h"

#include <string.h>

/* A row of the source, on its way into a summary. */
typedef struct {
    const nh_row *row;
    const nh_table *summary;
    nh_launch_id launch;
    size_t case_position; /* 0 unless the summary is in case order */
    size_t position;
} source_row;

static int compare_values(const nh_column_def *column, const nh_value *a, const nh_value *b)
{
    if (column->type != NH_TYPE_TEXT)
        return NH_COMPARE(a->integer, b->integer);
    const char *x = nh_value_text(a);
    const char *y = nh_value_text(b);
    int order = column->first ? !strcmp(y, column->first) - !strcmp(x, column->first) : 0;
    return order ? order : strcmp(x, y);
}

static int by_keys(const source_row *x, const source_row *y)
{
    const nh_table *table = x->summary;
    int order = strcmp(x->launch.variant, y->launch.variant);
    order = order ? order : NH_COMPARE(x->launch.number, y->launch.number);
    for (int i = 0; !order && i < table->column_count; i++) {
        int of = table->steps[i].of;
        if (table->keys >> i & 1 && of >= 0 && table->steps[i].kind == NH_COPY)
            order = compare_values(&table->columns[i], &x->row->values[of], &y->row->values[of]);
    }
    return order;
}

static int in_summary_order(const void *a, const void *b)
{
    const source_row *x = a;
    const source_row *y = b;
    int order = NH_COMPARE(x->case_position, y->case_position);
    if (!order && (x->summary->has_statistics || !(x->summary->def.flags & NH_TABLE_IN_CASE_ORDER)))
        order = by_keys(x, y);
    return order ? order : NH_COMPARE(x->position, y->position);
}

static const char *case_of(const nh_row *row)
{
    return row->table->per_rank ? nh_row_text(row, "case") : "";
}

static void offer(const nh_summary *summary, const nh_table *table, const nh_row *row,
                  source_row **taken, size_t *count)
{
    source_row next = {.row = row, .summary = table, .position = *count};
    if (!(table->def.flags & NH_TABLE_NO_LAUNCHES))
        next.launch = nh_launch_of(case_of(row));
    bool by_case = table->def.flags & NH_TABLE_IN_CASE_ORDER && row->table->per_rank;
    while (by_case && next.case_position < summary->case_count &&
           strcmp(summary->cases[next.case_position].name, case_of(row)) != 0)
        next.case_position++;
    if (nh_row_matches(row, table->def.where) &&
        (!by_case || next.case_position < summary->case_count))
        *NH_APPEND(*taken, *count) = next;
}

static double figure_of(const nh_summary *summary, const source_row *from,
                        const nh_formula_step *step)
{
    const nh_row *row = from->row;
    double value = nh_row_number(row, step->of);
    if (step->kind == NH_QUOTIENT)
        return nh_row_number(row, step->with) > 0 ? value / nh_row_number(row, step->with) : 0;
    if (step->kind != NH_BUSBW)
        return step->kind == NH_MIB_OF ? value / (double)NH_MIB : value;
    double bus_bytes = nh_on_bus(nh_collective_named(from->summary->def.collective),
                                 nh_row_number(row, row->table->size), summary->rank_count);
    return value > 0 ? bus_bytes / value / 1e3 : 0;
}

static nh_value evaluate(const nh_summary *summary, const source_row *group, size_t count,
                         const nh_formula_step *step, const nh_row *so_far)
{
    if (step->kind == NH_COUNT_OF)
        return (nh_value){.present = true, .integer = (int64_t)count};
    if (step->kind == NH_COPY)
        return step->of < 0 ? (nh_value){0} : group->row->values[step->of];
    if (step->kind >= NH_ALGBW) { /* a ratio has to wait for the other rows */
        double time_us = nh_row_number(so_far, step->of);
        if (step->kind != NH_ALGBW || time_us <= 0)
            return (nh_value){0};
        return (nh_value){.present = true,
                          .real =
                              nh_row_number(group->row, group->row->table->size) / time_us / 1e3};
    }
    NH_AUTO_FREE double *values = nh_calloc(count, sizeof(double));
    size_t present = 0;
    for (size_t i = 0; i < count; i++)
        if (group[i].row->values[step->of].present)
            values[present++] = figure_of(summary, &group[i], step);
    nh_stats stats = nh_stats_of(values, present);
    return (nh_value){.present = present > 0,
                      .real = step->kind == NH_P95  ? stats.p95
                              : step->kind == NH_CV ? stats.cv_percent
                                                    : stats.median};
}

static void add_row(nh_summary *summary, nh_row *row, const char *case_name)
{
    if (*nh_launch_label(case_name))
        nh_row_set_text(row, "launch", nh_launch_label(case_name));
    if (strcmp(summary->backend, "unknown") != 0) {
        nh_row_set_int(row, "meaningful", summary->meaningful);
        nh_row_set_text(row, "backend", summary->backend);
    }
    nh_rows_add(&summary->tables[row->table->index], row);
}

const nh_row *nh_reference_row(const nh_rows *rows, const nh_row *row, int column)
{
    const nh_table *table = row->table;
    const nh_formula_step *step = &table->steps[column];
    for (const nh_row *other = rows->items; other < rows->items + rows->count; other++) {
        bool fits = nh_row_number(other, step->of) > 0;
        for (int i = 0; fits && i < table->column_count; i++)
            fits = i == step->with || !(table->keys >> i & 1) ||
                   compare_values(&table->columns[i], &row->values[i], &other->values[i]) == 0;
        if (fits && nh_row_matches(other, step->reference))
            return other;
    }
    return NULL;
}

static void add_ratios(nh_rows *rows, const nh_table *table)
{
    for (int i = 0; i < table->column_count; i++) {
        const nh_formula_step *step = &table->steps[i];
        for (nh_row *row = rows->items; step->kind >= NH_RATIO && row < rows->items + rows->count;
             row++) {
            const nh_row *reference = nh_reference_row(rows, row, i);
            if (reference && (reference != row || step->kind == NH_RATIO))
                row->values[i] = (nh_value){.present = true,
                                            .real = nh_row_number(row, step->of) /
                                                    nh_row_number(reference, step->of)};
        }
    }
}

static void derive(const nh_merged_row *const *merged_rows, size_t count, const nh_table *table,
                   nh_summary *summary)
{
    NH_AUTO_FREE source_row *taken = NULL;
    size_t taken_count = 0;
    bool partial =
        table->def.flags & NH_TABLE_KEEPS_PARTIAL || table->source->def.flags & NH_TABLE_SPARSE;
    for (size_t i = 0; table->source->per_rank && i < count; i++) {
        const nh_merged_row *merged = merged_rows[i];
        if (merged->row.table == table->source &&
            (partial || nh_merged_row_is_whole(merged, summary->rank_count)) &&
            (table->def.flags & NH_TABLE_KEEPS_WRONG || !merged->wrong.count))
            offer(summary, table, &merged->row, &taken, &taken_count);
    }
    const nh_rows *earlier = &summary->tables[table->source->index];
    for (size_t i = 0; i < earlier->count; i++)
        offer(summary, table, &earlier->items[i], &taken, &taken_count);
    nh_sort(taken, taken_count, sizeof(*taken), in_summary_order);

    for (size_t first = 0, end; first < taken_count; first = end) {
        for (end = first + 1; table->has_statistics && end < taken_count &&
                              taken[first].case_position == taken[end].case_position &&
                              !by_keys(&taken[first], &taken[end]);)
            end++;
        nh_row row = {.table = table};
        for (int i = 0; i < table->column_count; i++)
            row.values[i] = evaluate(summary, &taken[first], end - first, &table->steps[i], &row);
        add_row(summary, &row, case_of(taken[first].row));
    }
    add_ratios(&summary->tables[table->index], table);

    for (size_t i = 0; summary->row_index->has_table[table->index] && i < count; i++) {
        nh_row input = merged_rows[i]->row; /* of a recorded run */
        if (input.table == table)
            add_row(summary, &input, "");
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
            nh_row row = nh_row_carry_over(nh_built_in("sweep_summary"), result->row);
            nh_row_set_real(&row, "time_us", result->time_us);
            nh_row_set_real(&row, "algbw_GBs", result->algbw_GBs);
            nh_row_set_real(&row, "busbw_GBs", result->busbw_GBs);
            add_row(summary, &row, case_name);
        }
    }
}

void nh_summary_tables_derive(const nh_merged_row *const *merged_rows, size_t count,
                              nh_summary *summary)
{
    const nh_table *table;
    for (size_t i = 0; (table = nh_table_at(summary->table_set, i)); i++)
        if (table->source)
            derive(merged_rows, count, table, summary);
    for (size_t i = 0; i < summary->case_count; i++)
        add_sweep(summary, summary->cases[i].name);
}
