/* The rows of all ranks that share a key. */
#ifndef NH_TABLE_MERGED_ROW_H
#define NH_TABLE_MERGED_ROW_H

#include "base/rank_set.h"
#include "table/row.h"

/* When a rank began the work that was timed. */
typedef struct {
    double entry_us; /* NAN if it was not recorded */
    double error_us;
    double idle_us; /* infinite where the ranks were aligned first */
} nh_entry_time;

typedef struct nh_merged_row {
    struct nh_merged_row *follower; /* took the row after this one's latest */
    size_t row_count;               /* the index of its case's, if it names one */
    double *each;                   /* by rank, for a table with such a column */
    nh_entry_time *entry_times;     /* likewise, if the index keeps them */
    size_t each_count;
    size_t each_capacity;
    nh_rank_set seen;
    nh_rank_set wrong;
    nh_row row; /* numbers merged; rank and text from the lowest rank, a false row first */
    nh_rank_set repeated;
    uint64_t hash;
    size_t arrival;
} nh_merged_row;

/* Whether each of `rank_count` ranks has exactly one row in it. */
bool nh_merged_row_is_whole(const nh_merged_row *merged, int rank_count);

/* These are for the row index. A merged row starts zeroed. */
bool nh_merged_row_has_key(const nh_merged_row *merged, const nh_row *row);
void nh_merged_row_add(nh_merged_row *merged, const nh_row *row, bool keep_entry_time);
void nh_merged_row_free(nh_merged_row *merged);

#endif
