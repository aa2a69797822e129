#include "table/row_index.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define CACHE_LINE_BYTES 64

static uint64_t hash_key(const nh_row *row)
{
    uint64_t hash = NH_HASH_START + row->table;
    const nh_column *column = nh_schemas[row->table]->columns;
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

static int compare_keys(const nh_row *a, const nh_row *b)
{
    int order = NH_COMPARE(a->table, b->table);
    const nh_column *columns = nh_schemas[a->table]->columns;
    for (int i = 0; !order && columns[i].name; i++) {
        if (columns[i].flags & NH_COLUMN_KEY)
            order = columns[i].type == NH_TYPE_TEXT
                        ? strcmp(nh_value_text(&a->values[i]), nh_value_text(&b->values[i]))
                        : NH_COMPARE(a->values[i].integer, b->values[i].integer);
    }
    return order;
}

static bool has_key(const nh_ledger *ledger, const nh_entry *entry, const nh_row *row)
{
    return nh_entry_has_key(entry, &ledger->layouts[entry->row.table], row);
}

static nh_entry **find_slot(const nh_ledger *ledger, const nh_row *row, uint64_t hash)
{
    for (uint64_t probe = hash;; probe++) {
        nh_entry **slot = &ledger->slots[probe & (ledger->slot_count - 1)];
        if (!*slot || ((*slot)->hash == hash && has_key(ledger, *slot, row)))
            return slot;
    }
}

static void grow_slots(nh_ledger *ledger)
{
    nh_entry **old = ledger->slots;
    size_t old_count = ledger->slot_count;
    ledger->slot_count = old_count ? 2 * old_count : 256;
    ledger->slots = nh_calloc(ledger->slot_count, sizeof(nh_entry *));
    for (size_t i = 0; i < old_count; i++)
        if (old[i])
            *find_slot(ledger, &old[i]->row, old[i]->hash) = old[i];
    free(old);
}

const nh_tally *nh_ledger_tally(const nh_ledger *ledger, const char *case_name)
{
    for (size_t i = 0; i < ledger->tally_count; i++)
        if (strcmp(ledger->tallies[i].case_name, case_name) == 0)
            return &ledger->tallies[i];
    return NULL;
}

static const char *text_at(const nh_row *row, int index)
{
    return index < 0 ? "" : nh_value_text(&row->values[index]);
}

static size_t tally_for(nh_ledger *ledger, const char *case_name)
{
    const nh_tally *tally = nh_ledger_tally(ledger, case_name);
    if (tally)
        return (size_t)(tally - ledger->tallies);
    NH_APPEND(ledger->tallies, ledger->tally_count)->case_name = nh_strdup(case_name);
    return ledger->tally_count - 1;
}

static void count_row(nh_ledger *ledger, const nh_entry *entry, const nh_row *row)
{
    const nh_entry_layout *layout = &ledger->layouts[row->table];
    int rank = nh_row_rank(row);
    nh_rank_set_add(&ledger->ranks, rank);
    const char *backend = text_at(row, layout->backend);
    if (*backend)
        nh_rank_set_add(strcmp(backend, "gpu") == 0 ? &ledger->gpu_ranks : &ledger->sim_ranks,
                        rank);
    if (!*text_at(row, layout->case_name))
        return;
    nh_tally *tally = &ledger->tallies[entry->tally];
    while (tally->rank_count <= (size_t)rank)
        *NH_APPEND(tally->unfound, tally->rank_count) = 0;
    int64_t made = row->table == NH_TABLE_CASES ? nh_row_int(row, "rows") : -1;
    tally->unfound[rank] += NH_MAX(NH_MIN(made, INT32_MAX), INT32_MIN);
}

static nh_entry *new_entry(nh_ledger *ledger, const nh_row *row, uint64_t hash)
{
    nh_entry *entry = nh_calloc(1, sizeof(nh_entry));
    entry->hash = hash;
    entry->arrival = ledger->entry_count++;
    const char *case_name = text_at(row, ledger->layouts[row->table].case_name);
    if (*case_name && row->table < NH_RANK_TABLE_COUNT)
        entry->tally = tally_for(ledger, case_name);
    return entry;
}

static nh_entry *entry_for(nh_ledger *ledger, const nh_row *row)
{
    /* All ranks write the same keys in the same order, so most rows need no hash. */
    nh_entry *expected = ledger->latest ? ledger->latest->follower : NULL;
    if (expected && has_key(ledger, expected, row))
        return ledger->latest = expected;

    if (2 * ledger->entry_count >= ledger->slot_count)
        grow_slots(ledger);
    uint64_t hash = hash_key(row);
    nh_entry **slot = find_slot(ledger, row, hash);
    if (!*slot)
        *slot = new_entry(ledger, row, hash);
    if (ledger->latest)
        ledger->latest->follower = *slot;
    return ledger->latest = *slot;
}

void nh_ledger_add(nh_ledger *ledger, const nh_row *row)
{
    nh_entry_layout *layout = &ledger->layouts[row->table];
    if (!ledger->has_table[row->table])
        *layout = nh_entry_layout_of(row->table);
    ledger->has_table[row->table] = true;

    nh_entry *entry = entry_for(ledger, row);
    for (size_t at = 0; entry->follower && at < sizeof(nh_entry); at += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)entry->follower + at); /* while the next row is parsed */
    nh_entry_add(entry, layout, row);
    if (!ledger->in_batch)
        nh_entry_store_held(entry, layout);
    if (row->table < NH_RANK_TABLE_COUNT)
        count_row(ledger, entry, row);
}

void nh_ledger_begin_batch(nh_ledger *ledger)
{
    ledger->in_batch = true;
}

void nh_ledger_end_batch(nh_ledger *ledger)
{
    for (size_t i = 0; i < ledger->slot_count; i++)
        if (ledger->slots[i])
            nh_entry_store_held(ledger->slots[i], &ledger->layouts[ledger->slots[i]->row.table]);
    ledger->in_batch = false;
}

static int compare_entries(const void *a, const void *b)
{
    const nh_entry *x = *(const nh_entry *const *)a;
    const nh_entry *y = *(const nh_entry *const *)b;
    if (x->row.table == y->row.table && x->row.table >= NH_RANK_TABLE_COUNT)
        return NH_COMPARE(x->arrival, y->arrival);
    return compare_keys(&x->row, &y->row);
}

const nh_entry **nh_ledger_sorted(const nh_ledger *ledger)
{
    const nh_entry **entries = nh_calloc(ledger->entry_count, sizeof(nh_entry *));
    size_t count = 0;
    for (size_t i = 0; i < ledger->slot_count; i++)
        if (ledger->slots[i])
            entries[count++] = ledger->slots[i];
    nh_sort(entries, count, sizeof(nh_entry *), compare_entries);
    return entries;
}

const nh_entry *nh_ledger_find(const nh_ledger *ledger, const nh_row *key)
{
    return ledger->slot_count ? *find_slot(ledger, key, hash_key(key)) : NULL;
}

void nh_ledger_free(nh_ledger *ledger)
{
    for (size_t i = 0; i < ledger->slot_count; i++) {
        nh_entry *entry = ledger->slots[i];
        if (!entry)
            continue;
        nh_entry_free(entry);
        free(entry);
    }
    for (size_t i = 0; i < ledger->tally_count; i++) {
        free(ledger->tallies[i].case_name);
        free(ledger->tallies[i].unfound);
    }
    free(ledger->slots);
    free(ledger->tallies);
    nh_rank_set_free(&ledger->ranks);
    nh_rank_set_free(&ledger->sim_ranks);
    nh_rank_set_free(&ledger->gpu_ranks);
    nh_strings_free(&ledger->file_problems);
    *ledger = (nh_ledger){0};
}
