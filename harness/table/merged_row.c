#include "table/merged_row.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

bool nh_merged_row_is_whole(const nh_merged_row *merged, int rank_count)
{
    return merged->seen.count == rank_count && nh_rank_set_next(&merged->seen, rank_count) < 0 &&
           !merged->repeated.count;
}

bool nh_merged_row_is_sound(const nh_merged_row *merged, int rank_count)
{
    return nh_merged_row_is_whole(merged, rank_count) && !merged->wrong.count;
}

nh_merge_layout nh_merge_layout_of(nh_table table)
{
    nh_merge_layout layout = {.case_name = nh_column_find(table, "case"),
                              .backend = nh_column_find(table, "backend"),
                              .each = -1};
    const nh_column *columns = nh_schemas[table]->columns;
    for (int i = 0; columns[i].name; i++) {
        layout.all |= 1U << i;
        layout.keys |= columns[i].flags & NH_COLUMN_KEY ? 1U << i : 0;
        layout.texts |= columns[i].type == NH_TYPE_TEXT ? 1U << i : 0;
        layout.has_verdict |= (columns[i].flags & NH_COLUMN_VERDICT) != 0;
        layout.each = columns[i].flags & NH_COLUMN_EACH ? i : layout.each;
    }
    return layout;
}

/* Removes the lowest bit, and returns its place. */
static int take_bit(unsigned *bits)
{
    int place = __builtin_ctz(*bits);
    *bits &= *bits - 1;
    return place;
}

bool nh_merged_row_has_key(const nh_merged_row *merged, const nh_merge_layout *layout,
                           const nh_row *row)
{
    if (merged->row.table != row->table)
        return false;
    for (unsigned keys = layout->keys; keys;) {
        int i = take_bit(&keys);
        const nh_value *a = &merged->row.values[i];
        const nh_value *b = &row->values[i];
        if (layout->texts >> i & 1 ? strcmp(nh_value_text(a), nh_value_text(b)) != 0
                                   : a->integer != b->integer)
            return false;
    }
    return true;
}

static void merge_number(const nh_column *column, nh_value *into, const nh_value *value)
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

static void merge(const nh_merge_layout *layout, nh_merged_row *merged, const nh_row *row,
                  bool correct)
{
    bool lower = nh_row_rank(row) < nh_row_rank(&merged->row);
    bool speaks = merged->wrong.count ? !correct && lower : !correct || lower;
    nh_value *into = merged->row.values;
    const nh_value *values = row->values;
    unsigned columns_merged = layout->all & ~layout->keys;
    const unsigned first = 1; /* the rank, in a table that has one */
    for (unsigned numbers = columns_merged & ~layout->texts & ~first; numbers;) {
        int i = take_bit(&numbers);
        if (values[i].present)
            merge_number(&nh_schemas[row->table]->columns[i], &into[i], &values[i]);
    }
    if (!speaks)
        return;
    if (columns_merged & ~layout->texts & first)
        into[0] = values[0];
    for (unsigned texts = columns_merged & layout->texts; texts;) {
        int i = take_bit(&texts);
        if (into[i].present)
            free((char *)into[i].text);
        into[i] = (nh_value){.present = values[i].present,
                             .text = values[i].present ? nh_strdup(values[i].text) : NULL};
    }
}

static void store_held_values(nh_merged_row *merged)
{
    size_t end = (size_t)merged->held_from + (size_t)merged->held_count;
    size_t old = merged->each_capacity;
    if (end > old) {
        merged->each_capacity = NH_MAX(2 * old, end);
        merged->each = nh_realloc(merged->each, merged->each_capacity, sizeof(double));
        memset(merged->each + old, 0, (merged->each_capacity - old) * sizeof(double));
    }
    merged->each_count = NH_MAX(merged->each_count, end);
    memcpy(merged->each + merged->held_from, merged->held,
           (size_t)merged->held_count * sizeof(double));
}

void nh_merged_row_store_held(nh_merged_row *merged, const nh_merge_layout *layout)
{
    for (int rank = merged->held_from; rank < merged->held_from + merged->held_count; rank++)
        if (!nh_rank_set_add(&merged->seen, rank))
            nh_rank_set_add(&merged->repeated, rank);
    if (merged->held_count && layout->each >= 0)
        store_held_values(merged);
    merged->held_count = 0;
}

void nh_merged_row_add(nh_merged_row *merged, const nh_merge_layout *layout, const nh_row *row)
{
    int rank = nh_row_rank(row);
    bool correct = !layout->has_verdict || nh_row_is_correct(row);
    if (merged->seen.count || merged->held_count)
        merge(layout, merged, row, correct);
    else
        merged->row = nh_row_copy(row);
    if (!correct)
        nh_rank_set_add(&merged->wrong, rank);

    /* A rank's rows each go to another merged row, whose `seen` and `each` are on pages of their
     * own. Storing several ranks at once saves most of those misses. */
    if (merged->held_count == NH_HELD_RANKS || rank != merged->held_from + merged->held_count) {
        nh_merged_row_store_held(merged, layout);
        merged->held_from = rank;
    }
    merged->held[merged->held_count++] = layout->each < 0 ? 0 : row->values[layout->each].real;
}

void nh_merged_row_free(nh_merged_row *merged)
{
    nh_row_free(&merged->row);
    nh_rank_set_free(&merged->seen);
    nh_rank_set_free(&merged->repeated);
    nh_rank_set_free(&merged->wrong);
    free(merged->each);
}
