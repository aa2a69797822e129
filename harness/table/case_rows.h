/* The ledger's entries, sorted into the cases that they speak for. Private to reduce/. */
#ifndef NH_TABLE_CASE_ROWS_H
#define NH_TABLE_CASE_ROWS_H

#include "reduce/summary.h"

typedef struct {
    char *name;
    bool planned;
    const nh_entry *outcomes[NH_OUTCOME_COUNT]; /* from the cases table */
    const nh_entry **entries;                   /* from the other tables, in key order */
    size_t entry_count;
    nh_strings gaps; /* rows that are missing, repeated or unplanned */
    nh_rank_set gap_ranks;
} nh_evidence;

typedef struct {
    nh_evidence *cases;
    size_t count;
} nh_evidence_list;

/* Finds a case, or adds it. The pointer lasts until the next call. */
nh_evidence *nh_evidence_for(nh_evidence_list *list, const char *name);
/* Names a row by its key, as in "timings row (size_bytes=1024, mode=direct, cycle=3)". */
void nh_text_add_row_key(nh_text *text, const nh_row *row);
/* Records "<what> on <ranks>", unless `ranks` is empty. */
void nh_evidence_add_gap(nh_evidence *evidence, const char *what, const nh_rank_set *ranks);
/* Records the ranks that lack the entry's row, if `need_all`, and those that repeat it. */
void nh_evidence_check_entry(nh_evidence *evidence, const nh_entry *entry, int rank_count,
                             bool need_all);
void nh_evidence_free(nh_evidence_list *list);

#endif
