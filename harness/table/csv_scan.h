/* Splits CSV into records, for every reader. The header decides the delimiter: each line above it
 * is offered split at commas, semicolons, tabs and bars, until the reader accepts one. */
#ifndef NH_TABLE_CSV_SCAN_H
#define NH_TABLE_CSV_SCAN_H

#include "base/input.h"

#define NH_CSV_MAX_CELLS 65536
#define NH_CSV_CUT_CAUSE "the last row is cut short (if it is whole, end it with a line break)"

typedef enum {
    NH_CSV_CUT,     /* the last row stops short */
    NH_CSV_BAD_ROW, /* a row cannot be read */
} nh_csv_fault;

typedef struct {
    size_t line; /* where it starts */
    char delimiter;
    char **cells; /* trimmed; they last for the call */
    int count;
    int filled;        /* up to the last cell that is not empty, which there always is */
    bool unterminated; /* the input ends in it */
    bool ends_quoted;  /* so its last cell is whole, unless a cut split a doubled quote */
} nh_csv_record;

/* Empty records are left out. */
typedef struct {
    bool (*header)(void *context, const nh_csv_record *record);
    /* Returns false to stop the reading. */
    bool (*row)(void *context, const nh_csv_record *record);
    /* For a record that cannot be split, and is left out. Returns false to stop the reading. */
    bool (*fault)(void *context, nh_csv_fault fault, size_t line, const char *cause);
    /* If set, gets the lines that are a tool's remarks, above or among the rows. */
    void (*remark)(void *context, const nh_line *line);
    size_t max_lines_above_header; /* 0 for any number */
    void *context;
    bool columns; /* a table may also be aligned in columns, with a rule of dashes under its header
                   */
} nh_csv_handler;

void nh_csv_scan_text(const char *text, size_t size, const nh_csv_handler *handler);
void nh_csv_scan_input(nh_input *input, const nh_csv_handler *handler);

/* "" beyond either end. */
static inline const char *nh_csv_cell(const nh_csv_record *record, int index)
{
    return index >= 0 && index < record->count ? record->cells[index] : "";
}

#endif
