/* One merged row of the row index. */
#ifndef NH_TABLE_MERGED_ROW_H
#define NH_TABLE_MERGED_ROW_H

#include "base/rank_set.h"
#include "table/row.h"

#define NH_HELD_RANKS 16

/* The rows of all ranks that share a key. */
typedef struct nh_merged_row {
    nh_row row; /* numbers merged; rank and text from the lowest rank, a false row first */
    nh_rank_set seen;
    nh_rank_set repeated;
    nh_rank_set wrong;
    double *each; /* by rank, for a table with such a column */
    size_t each_count;
    size_t each_capacity;
    uint64_t hash;
    size_t arrival;
    struct nh_merged_row *follower; /* took the row after this merged row's latest */
    size_t row_count;               /* the index of its case's, if it names one */
    int held_from; /* some ranks from this one on are not yet in `seen` and `each` */
    int held_count;
    double held[NH_HELD_RANKS];
} nh_merged_row;

/* Whether each of `rank_count` ranks has exactly one row in the merged row. */
bool nh_merged_row_is_whole(const nh_merged_row *merged, int rank_count);
/* And whether all of those are correct. */
bool nh_merged_row_is_sound(const nh_merged_row *merged, int rank_count);

/* The rest is for the row index. */

/* What a table's schema says of its columns, in the form that each row needs. */
typedef struct {
    int case_name; /* these three are indices, or -1 */
    int backend;
    int each;
    unsigned keys; /* these have a bit for each column */
    unsigned texts;
    unsigned all;
    bool has_verdict;
} nh_merge_layout;

nh_merge_layout nh_merge_layout_of(nh_table table);
/* `layout` is that of the merged row's table, here and below. */
bool nh_merged_row_has_key(const nh_merged_row *merged, const nh_merge_layout *layout,
                           const nh_row *row);
/* The merged row starts zeroed. The row's rank stays held until nh_merged_row_store_held. */
void nh_merged_row_add(nh_merged_row *merged, const nh_merge_layout *layout, const nh_row *row);
void nh_merged_row_store_held(nh_merged_row *merged, const nh_merge_layout *layout);
void nh_merged_row_free(nh_merged_row *merged);

#endif
