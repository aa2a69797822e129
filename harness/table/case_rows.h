/* The row index's merged rows, sorted into the cases that they speak for. */
#ifndef NH_TABLE_CASE_ROWS_H
#define NH_TABLE_CASE_ROWS_H

#include "table/merged_row.h"
#include "table/outcome.h"

typedef struct {
    char *name;
    bool planned;
    const nh_merged_row *outcomes[NH_OUTCOME_COUNT]; /* from the cases table */
    const nh_merged_row **merged_rows;               /* from the other tables, in key order */
    size_t merged_count;
    nh_strings gaps; /* rows that are missing, repeated or unplanned */
    nh_rank_set gap_ranks;
} nh_case_rows;

typedef struct {
    nh_case_rows *cases;
    size_t count;
} nh_case_rows_list;

/* Finds a case, or adds it. The pointer lasts until the next call. */
nh_case_rows *nh_case_rows_for(nh_case_rows_list *list, const char *name);
/* Names a row by its key, as in "timings row (size_bytes=1024, mode=direct, cycle=3)". */
void nh_text_add_row_key(nh_text *text, const nh_row *row);
/* Records "<what> on <ranks>", unless `ranks` is empty. */
void nh_case_rows_add_gap(nh_case_rows *case_rows, const char *what, const nh_rank_set *ranks);
/* Records the ranks that lack this row, if `need_all`, and those that repeat it. */
void nh_case_rows_check_merged(nh_case_rows *case_rows, const nh_merged_row *merged, int rank_count,
                               bool need_all);
void nh_case_rows_free(nh_case_rows_list *list);

#endif
