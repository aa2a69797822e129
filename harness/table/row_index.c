#include "table/row_index.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static uint64_t hash_key(const nh_row *row)
{
    uint64_t hash = NH_HASH_START + row->table->index;
    const nh_column_def *column = row->table->columns;
    for (const nh_value *value = row->values; column->name; column++, value++) {
        if (!(column->flags & NH_COLUMN_KEY))
            continue;
        if (column->type == NH_TYPE_TEXT)
            hash = nh_hash(hash, nh_value_text(value), strlen(nh_value_text(value)));
        else
            hash = nh_hash(hash, &value->integer, sizeof(value->integer));
    }
    return hash;
}

static nh_merged_row **find_slot(const nh_row_index *row_index, const nh_row *row, uint64_t hash)
{
    for (uint64_t probe = hash;; probe++) {
        nh_merged_row **slot = &row_index->slots[probe & (row_index->slot_count - 1)];
        if (!*slot || ((*slot)->hash == hash && nh_merged_row_has_key(*slot, row)))
            return slot;
    }
}

static void grow_slots(nh_row_index *row_index)
{
    NH_AUTO_FREE nh_merged_row **old = row_index->slots;
    size_t old_count = row_index->slot_count;
    row_index->slot_count = old_count ? 2 * old_count : 256;
    row_index->slots = nh_calloc(row_index->slot_count, sizeof(nh_merged_row *));
    for (size_t i = 0; i < old_count; i++)
        if (old[i])
            *find_slot(row_index, &old[i]->row, old[i]->hash) = old[i];
}

const nh_row_count *nh_row_index_row_count(const nh_row_index *row_index, const char *case_name)
{
    for (size_t i = 0; i < row_index->case_count; i++)
        if (strcmp(row_index->row_counts[i].case_name, case_name) == 0)
            return &row_index->row_counts[i];
    return NULL;
}

static const char *text_at(const nh_row *row, int index)
{
    return index < 0 ? "" : nh_value_text(&row->values[index]);
}

static size_t row_count_for(nh_row_index *row_index, const char *case_name)
{
    const nh_row_count *row_count = nh_row_index_row_count(row_index, case_name);
    if (row_count)
        return (size_t)(row_count - row_index->row_counts);
    NH_APPEND(row_index->row_counts, row_index->case_count)->case_name = nh_strdup(case_name);
    return row_index->case_count - 1;
}

static void count_row(nh_row_index *row_index, const nh_merged_row *merged, const nh_row *row)
{
    int rank = nh_row_rank(row);
    nh_rank_set_add(&row_index->ranks, rank);
    const char *backend = text_at(row, row->table->backend);
    if (*backend)
        nh_rank_set_add(strcmp(backend, "gpu") == 0 ? &row_index->gpu_ranks : &row_index->sim_ranks,
                        rank);
    if (!*text_at(row, row->table->case_name))
        return;
    nh_row_count *row_count = &row_index->row_counts[merged->row_count];
    while (row_count->rank_count <= (size_t)rank)
        *NH_APPEND(row_count->unfound, row_count->rank_count) = 0;
    int64_t made = row->table->index == 0 /* cases */ ? nh_row_int(row, "rows") : -1;
    row_count->unfound[rank] += NH_MAX(NH_MIN(made, INT32_MAX), INT32_MIN);
}

static nh_merged_row *new_merged(nh_row_index *row_index, const nh_row *row, uint64_t hash)
{
    nh_merged_row *merged = nh_calloc(1, sizeof(nh_merged_row));
    merged->hash = hash;
    merged->arrival = row_index->merged_count++;
    const char *case_name = text_at(row, row->table->case_name);
    if (*case_name && row->table->per_rank)
        merged->row_count = row_count_for(row_index, case_name);
    return merged;
}

static nh_merged_row *merged_for(nh_row_index *row_index, const nh_row *row)
{
    /* All ranks write the same keys in the same order, so most rows need no hash. */
    nh_merged_row *expected = row_index->latest ? row_index->latest->follower : NULL;
    if (expected && nh_merged_row_has_key(expected, row))
        return row_index->latest = expected;

    if (2 * row_index->merged_count >= row_index->slot_count)
        grow_slots(row_index);
    uint64_t hash = hash_key(row);
    nh_merged_row **slot = find_slot(row_index, row, hash);
    if (!*slot)
        *slot = new_merged(row_index, row, hash);
    if (row_index->latest)
        row_index->latest->follower = *slot;
    return row_index->latest = *slot;
}

void nh_row_index_add(nh_row_index *row_index, const nh_row *row)
{
    row_index->has_table[row->table->index] = true;
    nh_merged_row *merged = merged_for(row_index, row);
    nh_merged_row_add(merged, row, row_index->keeps_entry_times);
    if (row->table->per_rank)
        count_row(row_index, merged, row);
}

static int compare_merged_rows(const void *a, const void *b)
{
    const nh_merged_row *x = *(const nh_merged_row *const *)a;
    const nh_merged_row *y = *(const nh_merged_row *const *)b;
    if (x->row.table == y->row.table && !x->row.table->per_rank)
        return NH_COMPARE(x->arrival, y->arrival);
    return nh_row_order(&x->row, &y->row, x->row.table->keys);
}

const nh_merged_row **nh_row_index_sorted(const nh_row_index *row_index)
{
    const nh_merged_row **merged_rows = nh_calloc(row_index->merged_count, sizeof(nh_merged_row *));
    size_t count = 0;
    for (size_t i = 0; i < row_index->slot_count; i++)
        if (row_index->slots[i])
            merged_rows[count++] = row_index->slots[i];
    nh_sort(merged_rows, count, sizeof(nh_merged_row *), compare_merged_rows);
    return merged_rows;
}

const nh_merged_row *nh_row_index_find(const nh_row_index *row_index, const nh_row *key)
{
    return row_index->slot_count ? *find_slot(row_index, key, hash_key(key)) : NULL;
}

void nh_row_index_free(nh_row_index *row_index)
{
    for (size_t i = 0; i < row_index->slot_count; i++) {
        nh_merged_row *merged = row_index->slots[i];
        if (!merged)
            continue;
        nh_merged_row_free(merged);
        free(merged);
    }
    for (size_t i = 0; i < row_index->case_count; i++) {
        free(row_index->row_counts[i].case_name);
        free(row_index->row_counts[i].unfound);
    }
    free(row_index->slots);
    free(row_index->row_counts);
    nh_rank_set_free(&row_index->ranks);
    nh_rank_set_free(&row_index->sim_ranks);
    nh_rank_set_free(&row_index->gpu_ranks);
    nh_strings_free(&row_index->file_problems);
    *row_index = (nh_row_index){0};
}
