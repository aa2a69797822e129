/* Numbers in CSV cells, as tools and spreadsheets write them in any locale. "1,234" has two
 * readings, so a cell is first parsed both ways; the file's other numbers then say which holds. */
#ifndef NH_TABLE_CSV_NUMBER_H
#define NH_TABLE_CSV_NUMBER_H

#include "base/text.h"

typedef struct {
    double readings[2]; /* if the decimal mark is '.', and if it is ','; NaN where impossible */
    char mark;          /* the last of those in the cell, or 0 */
    bool whole;
} nh_csv_number;

/* What the numbers of one file have shown so far. */
typedef struct {
    char delimiter;
    char decimal_mark; /* 0 until a number has only one reading */
    size_t line;       /* of that number */
} nh_csv_numbers;

/* The number times ten to `exponent`. `whole` says that the quantity has no fraction, which rules
 * out "4.096" as a decimal and "2.68E+08" for its lost digits. Returns false if it is no number. */
bool nh_csv_number_parse(const char *text, int exponent, bool whole, nh_csv_number *number);
bool nh_csv_number_is_ambiguous(const nh_csv_number *number);
void nh_csv_numbers_observe(nh_csv_numbers *numbers, const nh_csv_number *number, size_t line);
/* Fails if the number contradicts the file's decimal mark, or if nothing settles its reading. The
 * message goes on from "the number ...". */
bool nh_csv_number_value(const nh_csv_numbers *numbers, const nh_csv_number *number, double *value,
                         nh_error *error);

#endif
