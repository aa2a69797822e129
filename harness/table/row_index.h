/* Merges rows over ranks as they come, so memory grows with the keys and not with the rows.
 * The result does not depend on the order of arrival. A zeroed ledger is empty. */
#ifndef NH_TABLE_ROW_INDEX_H
#define NH_TABLE_ROW_INDEX_H

#include "table/merged_row.h"

/* Per rank, the rows that a case says it made, less those found. */
typedef struct {
    char *case_name;
    int64_t *unfound;
    size_t rank_count;
} nh_tally;

typedef struct {
    nh_entry **slots; /* open addressing; slot_count is a power of two */
    size_t slot_count;
    size_t entry_count;
    nh_entry *latest; /* took the latest row */
    nh_tally *tallies;
    size_t tally_count;
    bool in_batch;
    nh_rank_set ranks;
    nh_rank_set sim_ranks; /* ranks with a row from that backend */
    nh_rank_set gpu_ranks;
    bool has_table[NH_TABLE_COUNT];
    nh_entry_layout layouts[NH_TABLE_COUNT]; /* of the tables that it has */
    nh_strings file_problems;
    bool unreadable; /* one of the file problems is more than a cut */
} nh_ledger;

/* The row has passed nh_row_check. */
void nh_ledger_add(nh_ledger *ledger, const nh_row *row);
/* Many ranks' rows are added faster between these two calls. Meanwhile an entry's `seen`,
 * `repeated` and `each` lag behind. */
void nh_ledger_begin_batch(nh_ledger *ledger);
void nh_ledger_end_batch(nh_ledger *ledger);
/* The entries by table, and then by key or, for a per-run table, in file order. The caller frees
 * the array. */
const nh_entry **nh_ledger_sorted(const nh_ledger *ledger);
/* NULL if no row names the case. */
const nh_tally *nh_ledger_tally(const nh_ledger *ledger, const char *case_name);
/* The entry with the key of `key`, or NULL. */
const nh_entry *nh_ledger_find(const nh_ledger *ledger, const nh_row *key);
void nh_ledger_free(nh_ledger *ledger);

#endif
