#include "table/csv_cell.h"

#include "base/memory.h"
#include "base/number.h"
#include "table/csv_name.h"
#include "table/csv_write.h"

#include <math.h>
#include <string.h>

/* A spreadsheet saves the two words in its own language. */
static bool parse_bool(const char *cell, int64_t *value)
{
    static const char *const words[][2] = {
        {"false", "true"},      {"no", "yes"},     {"falsch", "wahr"}, {"faux", "vrai"},
        {"falso", "verdadero"}, {"falso", "vero"}, {"onwaar", "waar"}, {"falso", "verdadeiro"}};
    for (*value = 0; *value < 2; ++*value) {
        if (cell[0] == '0' + *value && !cell[1])
            return true;
        for (size_t i = 0; i < NH_COUNT(words); i++)
            if (nh_csv_same_name(cell, words[i][*value]))
                return true;
    }
    return false;
}

bool nh_csv_cell_number(const nh_column_def *column, const char *cell, nh_csv_number *number)
{
    return (column->type == NH_TYPE_INT || column->type == NH_TYPE_REAL) &&
           nh_csv_number_parse(cell, 0, column->type == NH_TYPE_INT, number);
}

static bool parse_number(const nh_column_def *column, const char *cell,
                         const nh_csv_numbers *numbers, nh_value *value, nh_error *error)
{
    bool whole = column->type == NH_TYPE_INT;
    nh_csv_number number;
    double real = 0;
    bool parsed = nh_csv_cell_number(column, cell, &number);
    if (parsed && !nh_csv_number_value(numbers, &number, &real, error))
        return nh_error_set(error, "%s is '%.60s', which %s", column->name, cell, error->message);
    if (!parsed || (whole && (real != floor(real) || fabs(real) > 0x1p53)))
        return nh_error_set(error, "%s is '%.60s'; expected %s", column->name, cell,
                            whole ? "a whole number with all its digits" : "a number");
    if (whole)
        value->integer = (int64_t)real;
    else
        value->real = real;
    return true;
}

__attribute__((noinline)) static bool parse_any_spelling(const nh_column_def *column,
                                                         const char *cell,
                                                         const nh_csv_numbers *numbers,
                                                         nh_value *value, nh_error *error)
{
    if (column->type == NH_TYPE_BOOL || column->type == NH_TYPE_BIT)
        return parse_bool(cell, &value->integer) ||
               nh_error_set(error, "%s is '%.60s'; expected true, false, 1 or 0", column->name,
                            cell);
    return parse_number(column, cell, numbers, value, error);
}

/* As the harness writes it, millions of times in a large sweep. */
static bool parse_own_spelling(nh_column_type type, const char *cell, char decimal_mark,
                               nh_value *value)
{
    switch (type) {
    case NH_TYPE_TEXT:
        value->text = cell + (cell[0] == '\'' && cell[1] && strchr(NH_CSV_FORMULA_STARTS, cell[1]));
        return true;
    case NH_TYPE_INT:
        return nh_parse_int(cell, &value->integer);
    case NH_TYPE_REAL:
        return decimal_mark == '.' && nh_parse_real(cell, &value->real);
    default:
        value->integer = *cell == 't';
        return strcmp(cell, value->integer ? "true" : "false") == 0;
    }
}

bool nh_csv_parse_cells(const nh_csv_record *record, const int *cell_of,
                        const nh_csv_numbers *numbers, nh_row *row, nh_error *error)
{
    const nh_column_def *column = row->table->columns;
    for (nh_value *value = row->values; column->name; column++, value++) {
        const char *cell = nh_csv_cell(record, *cell_of++);
        *value = (nh_value){.present = *cell != '\0'};
        if (*cell && !parse_own_spelling(column->type, cell, numbers->decimal_mark, value) &&
            !parse_any_spelling(column, cell, numbers, value, error))
            return false;
    }
    return true;
}
