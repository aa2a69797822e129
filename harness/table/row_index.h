/* Merges rows over ranks as they come, so memory grows with the keys and not with the rows.
 * The result does not depend on the order of arrival. A zeroed row index is empty. */
#ifndef NH_TABLE_ROW_INDEX_H
#define NH_TABLE_ROW_INDEX_H

#include "table/merged_row.h"

/* Per rank, the rows that a case says it made, less those found. */
typedef struct {
    char *case_name;
    int64_t *unfound;
    size_t rank_count;
} nh_row_count;

typedef struct {
    nh_merged_row **slots; /* open addressing; slot_count is a power of two */
    size_t slot_count;
    size_t merged_count;
    nh_merged_row *latest; /* took the latest row */
    nh_row_count *row_counts;
    size_t case_count;
    bool keeps_entry_times; /* set before the first row, for `analyze` */
    nh_rank_set ranks;
    nh_rank_set sim_ranks; /* ranks with a row from that backend */
    nh_rank_set gpu_ranks;
    bool has_table[NH_MAX_TABLES];
    nh_strings file_problems;
    bool unreadable; /* one of the file problems is more than a cut */
} nh_row_index;

/* The row has passed nh_row_check. */
void nh_row_index_add(nh_row_index *row_index, const nh_row *row);
/* The merged rows by table, and then by key or, for a per-run table, in file order. The caller
 * frees the array. */
const nh_merged_row **nh_row_index_sorted(const nh_row_index *row_index);
/* NULL if no row names the case. */
const nh_row_count *nh_row_index_row_count(const nh_row_index *row_index, const char *case_name);
/* The merged row with the key of `key`, or NULL. */
const nh_merged_row *nh_row_index_find(const nh_row_index *row_index, const nh_row *key);
void nh_row_index_free(nh_row_index *row_index);

#endif
