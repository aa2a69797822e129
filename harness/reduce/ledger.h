/* Merges rows over ranks as they come, so memory grows with the keys and not with the rows.
 * The result does not depend on the order of arrival. A zeroed ledger is empty. */
#ifndef NH_REDUCE_LEDGER_H
#define NH_REDUCE_LEDGER_H

#include "base/rank_set.h"
#include "table/row.h"

/* The rows of all ranks that share a key. A table without a rank column counts as rank 0. */
typedef struct {
    nh_row row; /* numbers merged; rank and text from the lowest rank, a false row first */
    nh_rank_set seen;
    nh_rank_set repeated;
    nh_rank_set wrong;
    double *each; /* by rank, for a table with such a column */
    size_t each_count;
    uint64_t hash;
    size_t arrival;
} nh_entry;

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
    nh_tally *tallies;
    size_t tally_count;
    nh_rank_set ranks;
    nh_rank_set sim_ranks; /* ranks with a row from that backend */
    nh_rank_set gpu_ranks;
    bool has_table[NH_TABLE_COUNT];
    nh_strings file_problems;
    bool unreadable; /* one of the file problems is more than a cut */
} nh_ledger;

/* The row has passed nh_row_check. */
void nh_ledger_add(nh_ledger *ledger, const nh_row *row);
/* The entries by table, and then by key or, for a per-run table, in file order. The caller frees
 * the array. */
const nh_entry **nh_ledger_sorted(const nh_ledger *ledger);
/* NULL if no row names the case. */
const nh_tally *nh_ledger_tally(const nh_ledger *ledger, const char *case_name);
/* The entry with the key of `key`, or NULL. */
const nh_entry *nh_ledger_find(const nh_ledger *ledger, const nh_row *key);
/* Whether each of `rank_count` ranks has exactly one row in the entry. */
bool nh_entry_is_whole(const nh_entry *entry, int rank_count);
/* And whether all of those are correct. */
bool nh_entry_is_sound(const nh_entry *entry, int rank_count);
void nh_ledger_free(nh_ledger *ledger);

#endif
