#include "reduce/ledger.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static const char *text_of(const nh_value *value)
{
    return value->present ? value->text : "";
}

static uint64_t hash_key(const nh_row *row)
{
    uint64_t hash = NH_HASH_START + row->table;
    const nh_column *column = nh_schemas[row->table].columns;
    for (const nh_value *value = row->values; column->name; column++, value++) {
        if (!(column->flags & NH_COLUMN_KEY))
            continue;
        if (column->type == NH_TYPE_TEXT)
            hash = nh_hash(hash, text_of(value), strlen(text_of(value)));
        else
            hash = nh_hash(hash, &value->integer, sizeof(value->integer));
    }
    return hash;
}

static int compare_keys(const nh_row *a, const nh_row *b)
{
    int order = NH_COMPARE(a->table, b->table);
    const nh_column *columns = nh_schemas[a->table].columns;
    for (int i = 0; !order && columns[i].name; i++) {
        if (columns[i].flags & NH_COLUMN_KEY)
            order = columns[i].type == NH_TYPE_TEXT
                        ? strcmp(text_of(&a->values[i]), text_of(&b->values[i]))
                        : NH_COMPARE(a->values[i].integer, b->values[i].integer);
    }
    return order;
}

static nh_entry **find_slot(const nh_ledger *ledger, const nh_row *row, uint64_t hash)
{
    for (uint64_t probe = hash;; probe++) {
        nh_entry **slot = &ledger->slots[probe & (ledger->slot_count - 1)];
        if (!*slot || ((*slot)->hash == hash && compare_keys(&(*slot)->row, row) == 0))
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

static void merge(nh_entry *entry, const nh_row *row, int rank, bool correct)
{
    const nh_rank_set *speakers = correct && !entry->wrong.count ? &entry->seen : &entry->wrong;
    bool speaks = (!correct || !entry->wrong.count) &&
                  (!speakers->count || rank < nh_rank_set_next(speakers, 0));
    const nh_column *columns = nh_schemas[row->table].columns;
    for (int i = 0; columns[i].name; i++) {
        nh_value *into = &entry->row.values[i];
        const nh_value *value = &row->values[i];
        if (columns[i].flags & NH_COLUMN_KEY)
            continue;
        if (columns[i].type == NH_TYPE_TEXT) {
            if (speaks && into->present)
                free((char *)into->text);
            if (speaks)
                *into = (nh_value){.present = value->present,
                                   .text = value->present ? nh_strdup(value->text) : NULL};
        } else if (i == 0) {
            *into = speaks ? *value : *into;
        } else if (value->present) {
            merge_number(&columns[i], into, value);
        }
    }
}

const nh_tally *nh_ledger_tally(const nh_ledger *ledger, const char *case_name)
{
    for (size_t i = 0; i < ledger->tally_count; i++)
        if (strcmp(ledger->tallies[i].case_name, case_name) == 0)
            return &ledger->tallies[i];
    return NULL;
}

static void count_row(nh_ledger *ledger, const nh_row *row, int rank)
{
    const char *case_name = nh_row_text(row, "case");
    if (!*case_name)
        return;
    nh_tally *tally = (nh_tally *)nh_ledger_tally(ledger, case_name);
    if (!tally) {
        tally = NH_APPEND(ledger->tallies, ledger->tally_count);
        tally->case_name = nh_strdup(case_name);
    }
    while (tally->rank_count <= (size_t)rank)
        *NH_APPEND(tally->unfound, tally->rank_count) = 0;
    tally->unfound[rank] += row->table == NH_TABLE_CASES ? (int32_t)nh_row_int(row, "rows") : -1;
}

static void keep_each(nh_entry *entry, const nh_row *row, int rank)
{
    const nh_column *columns = nh_schemas[row->table].columns;
    for (int i = 0; columns[i].name; i++) {
        if (!(columns[i].flags & NH_COLUMN_EACH))
            continue;
        while (entry->each_count <= (size_t)rank)
            *NH_APPEND(entry->each, entry->each_count) = 0;
        entry->each[rank] = row->values[i].real;
    }
}

void nh_ledger_add(nh_ledger *ledger, const nh_row *row)
{
    bool per_rank = row->table < NH_RANK_TABLE_COUNT;
    int rank = per_rank ? (int)row->values[0].integer : 0;
    bool correct = nh_row_is_correct(row);

    if (2 * ledger->entry_count >= ledger->slot_count)
        grow_slots(ledger);
    uint64_t hash = hash_key(row);
    nh_entry **slot = find_slot(ledger, row, hash);
    if (*slot) {
        merge(*slot, row, rank, correct);
    } else {
        *slot = nh_calloc(1, sizeof(nh_entry));
        **slot =
            (nh_entry){.row = nh_row_copy(row), .hash = hash, .arrival = ledger->entry_count++};
    }
    if (!nh_rank_set_add(&(*slot)->seen, rank))
        nh_rank_set_add(&(*slot)->repeated, rank);
    if (!correct)
        nh_rank_set_add(&(*slot)->wrong, rank);

    keep_each(*slot, row, rank);
    ledger->has_table[row->table] = true;
    if (!per_rank)
        return;
    count_row(ledger, row, rank);
    nh_rank_set_add(&ledger->ranks, rank);
    const char *backend = nh_row_text(row, "backend");
    if (*backend)
        nh_rank_set_add(strcmp(backend, "gpu") == 0 ? &ledger->gpu_ranks : &ledger->sim_ranks,
                        rank);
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

bool nh_entry_is_whole(const nh_entry *entry, int rank_count)
{
    return entry->seen.count == rank_count && nh_rank_set_next(&entry->seen, rank_count) < 0 &&
           !entry->repeated.count;
}

bool nh_entry_is_sound(const nh_entry *entry, int rank_count)
{
    return nh_entry_is_whole(entry, rank_count) && !entry->wrong.count;
}

void nh_ledger_free(nh_ledger *ledger)
{
    for (size_t i = 0; i < ledger->slot_count; i++) {
        nh_entry *entry = ledger->slots[i];
        if (!entry)
            continue;
        nh_row_free(&entry->row);
        nh_rank_set_free(&entry->seen);
        nh_rank_set_free(&entry->repeated);
        nh_rank_set_free(&entry->wrong);
        free(entry->each);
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
