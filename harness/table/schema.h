/* Every table's columns, declared once for the writer, the reader and docs/tables.md.
 * Stored files must stay readable: only ever append a column, and mark it optional. */
#ifndef NH_TABLE_SCHEMA_H
#define NH_TABLE_SCHEMA_H

#include <stdbool.h>
#include <stddef.h>

#define NH_MAX_COLUMNS 16

typedef enum {
    /* One file per rank. Each starts with `rank` and ends with `backend`. */
    NH_TABLE_CASES,
    NH_TABLE_GROUP,
    NH_TABLE_ORDERING,
    NH_TABLE_CONTRACTS,
    NH_TABLE_TIMINGS,
    NH_TABLE_MEMORY,
    NH_TABLE_KERNELS,
    NH_TABLE_SWEEP,
    NH_TABLE_ITERATIONS,
    /* One file per run. */
    NH_TABLE_COMPLETION_CYCLES,
    NH_TABLE_FAILURE_SUMMARY,
    NH_TABLE_TIMING_SUMMARY,
    NH_TABLE_MEMORY_SUMMARY,
    NH_TABLE_KERNEL_SUMMARY,
    NH_TABLE_SWEEP_SUMMARY,
    NH_TABLE_COUNT,
} nh_table;

#define NH_RANK_TABLE_COUNT NH_TABLE_COMPLETION_CYCLES

typedef enum {
    NH_TYPE_INT,
    NH_TYPE_REAL, /* never negative */
    NH_TYPE_BOOL, /* written as true or false */
    NH_TYPE_BIT,  /* a boolean written as 1 or 0 */
    NH_TYPE_TEXT,
} nh_column_type;

enum {
    NH_COLUMN_KEY = 1 << 0,      /* with the other keys and the rank, identifies a row */
    NH_COLUMN_OPTIONAL = 1 << 1, /* a file may lack the column, and a row the value */
    NH_COLUMN_BLANK = 1 << 2,    /* a row may lack the value */
    NH_COLUMN_SUM = 1 << 3,      /* ranks are merged by sum, not by maximum */
    NH_COLUMN_VERDICT = 1 << 4,  /* false means that a check failed */
    NH_COLUMN_EACH = 1 << 5,     /* the reducer also keeps each rank's value; one a table at most */
    NH_COLUMN_TRISTATE = 1 << 6, /* -1, 0 or 1 */
};

typedef struct {
    const char *name;
    nh_column_type type;
    unsigned flags;
    const char *help;
    const char *alias; /* another name that the reader accepts */
} nh_column;

typedef struct {
    const char *name;
    const char *help;
    nh_column columns[NH_MAX_COLUMNS + 1]; /* ends at a null name */
} nh_schema;

extern const nh_schema nh_schemas[NH_TABLE_COUNT];

int nh_column_count(nh_table table);
/* The index of a column, or -1. */
int nh_column_find(nh_table table, const char *name);
bool nh_table_find(const char *name, nh_table *table);

#endif
