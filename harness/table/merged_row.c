#include "table/merged_row.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

bool nh_entry_is_whole(const nh_entry *entry, int rank_count)
{
    return entry->seen.count == rank_count && nh_rank_set_next(&entry->seen, rank_count) < 0 &&
           !entry->repeated.count;
}

bool nh_entry_is_sound(const nh_entry *entry, int rank_count)
{
    return nh_entry_is_whole(entry, rank_count) && !entry->wrong.count;
}

nh_entry_layout nh_entry_layout_of(nh_table table)
{
    nh_entry_layout layout = {.case_name = nh_column_find(table, "case"),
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

bool nh_entry_has_key(const nh_entry *entry, const nh_entry_layout *layout, const nh_row *row)
{
    if (entry->row.table != row->table)
        return false;
    for (unsigned keys = layout->keys; keys;) {
        int i = take_bit(&keys);
        const nh_value *a = &entry->row.values[i];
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

static void merge(const nh_entry_layout *layout, nh_entry *entry, const nh_row *row, bool correct)
{
    bool lower = nh_row_rank(row) < nh_row_rank(&entry->row);
    bool speaks = entry->wrong.count ? !correct && lower : !correct || lower;
    nh_value *into = entry->row.values;
    const nh_value *values = row->values;
    unsigned merged = layout->all & ~layout->keys;
    const unsigned first = 1; /* the rank, in a table that has one */
    for (unsigned numbers = merged & ~layout->texts & ~first; numbers;) {
        int i = take_bit(&numbers);
        if (values[i].present)
            merge_number(&nh_schemas[row->table]->columns[i], &into[i], &values[i]);
    }
    if (!speaks)
        return;
    if (merged & ~layout->texts & first)
        into[0] = values[0];
    for (unsigned texts = merged & layout->texts; texts;) {
        int i = take_bit(&texts);
        if (into[i].present)
            free((char *)into[i].text);
        into[i] = (nh_value){.present = values[i].present,
                             .text = values[i].present ? nh_strdup(values[i].text) : NULL};
    }
}

static void store_held_values(nh_entry *entry)
{
    size_t end = (size_t)entry->held_from + (size_t)entry->held_count;
    size_t old = entry->each_capacity;
    if (end > old) {
        entry->each_capacity = NH_MAX(2 * old, end);
        entry->each = nh_realloc(entry->each, entry->each_capacity, sizeof(double));
        memset(entry->each + old, 0, (entry->each_capacity - old) * sizeof(double));
    }
    entry->each_count = NH_MAX(entry->each_count, end);
    memcpy(entry->each + entry->held_from, entry->held, (size_t)entry->held_count * sizeof(double));
}

void nh_entry_store_held(nh_entry *entry, const nh_entry_layout *layout)
{
    for (int rank = entry->held_from; rank < entry->held_from + entry->held_count; rank++)
        if (!nh_rank_set_add(&entry->seen, rank))
            nh_rank_set_add(&entry->repeated, rank);
    if (entry->held_count && layout->each >= 0)
        store_held_values(entry);
    entry->held_count = 0;
}

void nh_entry_add(nh_entry *entry, const nh_entry_layout *layout, const nh_row *row)
{
    int rank = nh_row_rank(row);
    bool correct = !layout->has_verdict || nh_row_is_correct(row);
    if (entry->seen.count || entry->held_count)
        merge(layout, entry, row, correct);
    else
        entry->row = nh_row_copy(row);
    if (!correct)
        nh_rank_set_add(&entry->wrong, rank);

    /* A rank's rows each go to another entry, whose `seen` and `each` are on pages of their own.
     * Storing several ranks at once saves most of those misses. */
    if (entry->held_count == NH_HELD_RANKS || rank != entry->held_from + entry->held_count) {
        nh_entry_store_held(entry, layout);
        entry->held_from = rank;
    }
    entry->held[entry->held_count++] = layout->each < 0 ? 0 : row->values[layout->each].real;
}

void nh_entry_free(nh_entry *entry)
{
    nh_row_free(&entry->row);
    nh_rank_set_free(&entry->seen);
    nh_rank_set_free(&entry->repeated);
    nh_rank_set_free(&entry->wrong);
    free(entry->each);
}
