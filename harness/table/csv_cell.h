/* Turns the text of one cell into a value, as people and spreadsheets spell it. */
#ifndef NH_TABLE_CSV_CELL_H
#define NH_TABLE_CSV_CELL_H

#include "table/row.h"

/* What the numbers of one file have shown so far. */
typedef struct {
    bool comma_is_decimal; /* the file is not comma-separated, so "1,5" may be a number */
    char decimal_mark;     /* '.' or ',' once one has been seen */
} nh_csv_numbers;

/* `cell` is trimmed and not empty. A text value borrows from it. */
bool nh_csv_parse_cell(const nh_column *column, const char *cell, nh_csv_numbers *numbers,
                       nh_value *value, nh_error *error);

#endif
