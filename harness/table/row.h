/* One typed row of a table, and its form on the way from a case to rank 0. */
#ifndef NH_TABLE_ROW_H
#define NH_TABLE_ROW_H

#include "base/text.h"
#include "table/table_set.h"

#include <stdint.h>

typedef struct {
    bool present;
    union {
        int64_t integer; /* booleans too */
        double real;
        const char *text;
    };
} nh_value;

/* Text is borrowed, except in a row made by nh_row_copy. */
typedef struct {
    const nh_table *table;
    nh_value values[NH_MAX_COLUMNS];
} nh_row;

static inline const char *nh_value_text(const nh_value *value)
{
    return value->present ? value->text : "";
}

/* Of a column that holds no text. */
static inline double nh_row_number(const nh_row *row, int column)
{
    const nh_value *value = &row->values[column];
    return row->table->columns[column].type == NH_TYPE_REAL ? value->real : (double)value->integer;
}

/* A table without a rank column counts as rank 0. The row has passed nh_row_check. */
static inline int nh_row_rank(const nh_row *row)
{
    return row->table->per_rank ? (int)row->values[0].integer : 0;
}

/* Setting a column that the table lacks does nothing. Reading one gives 0 or "". */
void nh_row_set_int(nh_row *row, const char *column, int64_t value);
void nh_row_set_real(nh_row *row, const char *column, double value);
void nh_row_set_text(nh_row *row, const char *column, const char *value);
bool nh_row_has(const nh_row *row, const char *column);
int64_t nh_row_int(const nh_row *row, const char *column);
double nh_row_real(const nh_row *row, const char *column);
const char *nh_row_text(const nh_row *row, const char *column);

/* Whether the row has every value that its table requires, each in range. */
bool nh_row_check(const nh_row *row, nh_error *error);
/* By table, and then by the columns that have a bit in `keys`. */
int nh_row_order(const nh_row *a, const nh_row *b, unsigned keys);
/* Whether no verdict column is false. */
bool nh_row_is_correct(const nh_row *row);

/* Whether the row meets conditions such as "a=1,b!=text", which nh_table_make has checked. */
bool nh_row_matches(const nh_row *row, const char *conditions);
/* A row of `table`, with the values of the columns that the two share by name. */
nh_row nh_row_carry_over(const nh_table *table, const nh_row *from);
nh_row nh_row_copy(const nh_row *row);
void nh_row_free(nh_row *copy);

/* Packing cleans text as the CSV writer does, so a row is the same by either route. */
void nh_row_pack(const nh_row *row, nh_text *bytes);
/* The row borrows its text from `bytes`. */
bool nh_row_unpack(const nh_table_set *tables, const char *bytes, size_t size, nh_row *row);

/* A list that owns copies of its rows. */
typedef struct {
    nh_row *items;
    size_t count;
} nh_rows;

void nh_rows_add(nh_rows *rows, const nh_row *row);
void nh_rows_free(nh_rows *rows);

#endif
