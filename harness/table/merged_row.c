#include "table/merged_row.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool nh_merged_row_is_whole(const nh_merged_row *merged, int rank_count)
{
    return merged->seen.count == rank_count && nh_rank_set_next(&merged->seen, rank_count) < 0 &&
           !merged->repeated.count;
}

/* Removes the lowest bit, and returns its place. */
static int take_bit(unsigned *bits)
{
    int place = __builtin_ctz(*bits);
    *bits &= *bits - 1;
    return place;
}

bool nh_merged_row_has_key(const nh_merged_row *merged, const nh_row *row)
{
    if (merged->row.table != row->table)
        return false;
    for (unsigned keys = row->table->keys; keys;) {
        int i = take_bit(&keys);
        const nh_value *a = &merged->row.values[i];
        const nh_value *b = &row->values[i];
        if (row->table->texts >> i & 1 ? strcmp(nh_value_text(a), nh_value_text(b)) != 0
                                       : a->integer != b->integer)
            return false;
    }
    return true;
}

static void merge_number(const nh_column_def *column, nh_value *into, const nh_value *value)
{
    if (!into->present)
        *into = *value;
    else if (column->type == NH_TYPE_REAL)
        into->real = NH_MAX(into->real, value->real);
    else if (column->flags & NH_COLUMN_SUM)
        into->integer = (int64_t)((uint64_t)into->integer + (uint64_t)value->integer);
    else if (column->flags & NH_COLUMN_VERDICT)
        into->integer &= value->integer;
    else
        into->integer = NH_MAX(into->integer, value->integer);
}

static void merge(nh_merged_row *merged, const nh_row *row, bool correct)
{
    bool lower = nh_row_rank(row) < nh_row_rank(&merged->row);
    bool speaks = merged->wrong.count ? !correct && lower : !correct || lower;
    nh_value *into = merged->row.values;
    const nh_value *values = row->values;
    unsigned columns_merged = ((1U << row->table->column_count) - 1) & ~row->table->keys;
    const unsigned first = 1; /* the rank, in a table that has one */
    for (unsigned numbers = columns_merged & ~row->table->texts & ~first; numbers;) {
        int i = take_bit(&numbers);
        if (values[i].present)
            merge_number(&row->table->columns[i], &into[i], &values[i]);
    }
    if (!speaks)
        return;
    if (columns_merged & ~row->table->texts & first)
        into[0] = values[0];
    for (unsigned texts = columns_merged & row->table->texts; texts;) {
        int i = take_bit(&texts);
        if (into[i].present)
            free((char *)into[i].text);
        into[i] = (nh_value){.present = values[i].present,
                             .text = values[i].present ? nh_strdup(values[i].text) : NULL};
    }
}

static double real_or(const nh_row *row, const char *column, double absent)
{
    int index = nh_column_find(row->table, column);
    return index > 0 && row->table->columns[index].type == NH_TYPE_REAL &&
                   row->values[index].present
               ? row->values[index].real
               : absent;
}

static void keep_each(nh_merged_row *merged, const nh_row *row, size_t rank, bool keep_entry_time)
{
    size_t old = merged->each_capacity;
    if (rank >= old) {
        merged->each_capacity = NH_MAX(2 * old, rank + 1);
        merged->each = nh_realloc(merged->each, merged->each_capacity, sizeof(double));
        memset(merged->each + old, 0, (merged->each_capacity - old) * sizeof(double));
        if (keep_entry_time)
            merged->entry_times =
                nh_realloc(merged->entry_times, merged->each_capacity, sizeof(nh_entry_time));
    }
    merged->each_count = NH_MAX(merged->each_count, rank + 1);
    merged->each[rank] = row->values[row->table->each].real;
    if (keep_entry_time)
        merged->entry_times[rank] = (nh_entry_time){.entry_us = real_or(row, "entry_us", NAN),
                                                    .error_us = real_or(row, "clock_error_us", 0),
                                                    .idle_us = real_or(row, "idle_us", INFINITY)};
}

void nh_merged_row_add(nh_merged_row *merged, const nh_row *row, bool keep_entry_time)
{
    int rank = nh_row_rank(row);
    bool correct = nh_row_is_correct(row);
    if (merged->seen.count)
        merge(merged, row, correct);
    else
        merged->row = nh_row_copy(row);
    if (!correct)
        nh_rank_set_add(&merged->wrong, rank);
    if (!nh_rank_set_add(&merged->seen, rank))
        nh_rank_set_add(&merged->repeated, rank);
    if (row->table->each >= 0)
        keep_each(merged, row, (size_t)rank, keep_entry_time);
}

void nh_merged_row_free(nh_merged_row *merged)
{
    nh_row_free(&merged->row);
    nh_rank_set_free(&merged->seen);
    nh_rank_set_free(&merged->repeated);
    nh_rank_set_free(&merged->wrong);
    free(merged->each);
    free(merged->entry_times);
}
