#ifndef NH_TABLE_CSV_WRITE_H
#define NH_TABLE_CSV_WRITE_H

#include "table/row.h"

/* Text that starts with one of these gets a leading apostrophe, so a spreadsheet does not run it.
 * The reader takes it off again. */
#define NH_CSV_FORMULA_STARTS "=+-@'"

/* One cell. */
void nh_csv_add_text(nh_text *csv, const char *text);
void nh_csv_add_header(nh_text *csv, const nh_table *table);
void nh_csv_add_row(nh_text *csv, const nh_row *row);
/* A whole file, less the optional columns that no row fills. */
void nh_csv_add_table(nh_text *csv, const nh_table *table, const nh_rows *rows);

#endif
