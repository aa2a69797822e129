/* A finding about one table, while it is being written. */
#ifndef NH_ANALYZE_SENTENCE_H
#define NH_ANALYZE_SENTENCE_H

#include "analyze/analysis.h"

typedef struct {
    nh_analysis *analysis;
    size_t index;
    const nh_launch_info *source;
    const nh_table_analysis *table;
    nh_text line;
} nh_sentence;

nh_sentence nh_sentence_about(nh_analysis *analysis, size_t index);
/* Whether the row has one of the chosen sizes. */
bool nh_sentence_covers(const nh_sentence *w, size_t row);
/* "Process 5 (node1)", or "Ranks 4-7" if their hosts differ or are unknown. */
void nh_sentence_add_processes(nh_sentence *w, const nh_rank_set *processes);
/* " at 8 B, 16 B", or " at 9 sizes from 8 B to 1 MiB". Frees `sizes`. */
void nh_sentence_add_sizes(nh_sentence *w, int64_t *sizes, size_t count);
/* Ends the line with this, makes it a finding, and begins the next. */
void nh_sentence_end(nh_sentence *w, const char *format, ...) NH_PRINTF(2, 3);

/* The case, or the program and its place among several tables. */
void nh_text_add_table_name(nh_text *text, const nh_analysis *analysis, size_t table);

#endif
