/* Turns the text of cells into values, as people and spreadsheets spell them. */
#ifndef NH_TABLE_CSV_CELL_H
#define NH_TABLE_CSV_CELL_H

#include "table/csv_number.h"
#include "table/csv_scan.h"
#include "table/row.h"

/* False for a column that holds no numbers, too. */
bool nh_csv_cell_number(const nh_column_def *column, const char *cell, nh_csv_number *number);
/* Sets every column of the row's table. `cell_of` gives each column's cell, or -1. Text values
 * borrow from the record. */
bool nh_csv_parse_cells(const nh_csv_record *record, const int *cell_of,
                        const nh_csv_numbers *numbers, nh_row *row, nh_error *error);

#endif
