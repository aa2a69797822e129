/* Reads a table from CSV text, knowing it by its header. */
#ifndef NH_TABLE_CSV_READ_H
#define NH_TABLE_CSV_READ_H

#include "table/csv_scan.h"
#include "table/row.h"

typedef struct {
    /* The row's text lasts only for the call. */
    void (*row)(void *context, const nh_row *row);
    /* The row is left out, and reading goes on. */
    void (*fault)(void *context, nh_csv_fault fault, size_t line, const char *cause);
    void *context;
    const nh_table_set *tables; /* or NULL */
    const nh_table *expected;   /* by the file's name, and tried first; or NULL */
} nh_csv_sink;

/* Returns false, with what is wrong, if no header of a known table is near the top. */
bool nh_csv_read(const char *csv, size_t size, const nh_csv_sink *sink, nh_error *error);

#endif
