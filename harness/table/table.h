/* A table's declaration, checked and worked out for the code that handles its rows. */
#ifndef NH_TABLE_TABLE_H
#define NH_TABLE_TABLE_H

#include "base/text.h"

#include <nccl_harness/table.h>

#define NH_MAX_COLUMNS 20

typedef enum {
    NH_COPY,
    NH_MIB_OF,
    NH_QUOTIENT,
    NH_BUSBW,
    NH_COUNT_OF,
    NH_MEDIAN,
    NH_P95,
    NH_CV, /* these four take rows together */
    NH_ALGBW,
    NH_RATIO,
    NH_RATIO_OF_OTHERS, /* and these read the summary's own columns */
} nh_operation_kind;

typedef struct {
    nh_operation_kind kind;
    int of; /* these two are columns, or -1 */
    int with;
    const char *reference; /* "KEY=VALUE" of a ratio */
} nh_formula_step;

typedef struct nh_table {
    nh_table_def def; /* its columns are those below */
    size_t index;     /* in its set */
    bool per_rank;    /* the first column is then the rank */
    const struct nh_table *source;
    bool has_statistics;
    /* Columns, or -1. */
    int case_name;
    int backend;
    int each;
    int size;
    int sample;
    /* A bit for each column. */
    unsigned keys;
    unsigned texts;
    unsigned verdicts;
    unsigned figures; /* times and memory */
    int column_count;
    nh_column_def columns[NH_MAX_COLUMNS + 1]; /* ends at a null name */
    nh_formula_step steps[NH_MAX_COLUMNS];
} nh_table;

/* Borrows the texts of `def`. `source` is NULL for a table of ranks. */
bool nh_table_make(const nh_table_def *def, const nh_table *source, nh_table *table,
                   nh_error *error);
/* The index of a column, or -1. */
int nh_column_find(const nh_table *table, const char *name);

#endif
