#include "table/csv_cell.h"

#include "base/number.h"
#include "table/csv_write.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static bool parse_bool(const char *cell, int64_t *value)
{
    bool yes = strcasecmp(cell, "true") == 0 || strcmp(cell, "1") == 0;
    *value = yes;
    return yes || strcasecmp(cell, "false") == 0 || strcmp(cell, "0") == 0;
}

/* Thousands separators are refused, not guessed at: 1,234 and 1.234 each have two readings. */
static bool parse_real(const char *cell, nh_csv_numbers *numbers, double *value)
{
    const char *mark = strpbrk(cell, ".,");
    if (!mark)
        return nh_parse_real(cell, value);
    if (numbers->decimal_mark && numbers->decimal_mark != *mark)
        return false;
    char plain[64];
    if (*mark == ',') {
        if (!numbers->comma_is_decimal || strlen(cell) >= sizeof(plain))
            return false;
        snprintf(plain, sizeof(plain), "%s", cell);
        plain[mark - cell] = '.';
    }
    if (!nh_parse_real(*mark == ',' ? plain : cell, value))
        return false;
    numbers->decimal_mark = *mark;
    return true;
}

/* "4.0" and "4.00" are whole numbers. "4.000" may be thousands, and "2.68E+08" has lost digits. */
static bool parse_whole(const char *cell, nh_csv_numbers *numbers, int64_t *value)
{
    if (nh_parse_int(cell, value))
        return true;
    const char *mark = strpbrk(cell, ".,");
    double real;
    if (!mark || strlen(mark) == 4 || strpbrk(cell, "eE") || !parse_real(cell, numbers, &real) ||
        real != floor(real) || fabs(real) > 0x1p53)
        return false;
    *value = (int64_t)real;
    return true;
}

bool nh_csv_parse_cell(const nh_column *column, const char *cell, nh_csv_numbers *numbers,
                       nh_value *value, nh_error *error)
{
    const char *wanted = "";
    value->present = true;
    switch (column->type) {
    case NH_TYPE_TEXT:
        value->text = cell + (cell[0] == '\'' && cell[1] && strchr(NH_CSV_FORMULA_STARTS, cell[1]));
        return true;
    case NH_TYPE_BOOL:
    case NH_TYPE_BIT:
        if (parse_bool(cell, &value->integer))
            return true;
        wanted = "true, false, 1 or 0";
        break;
    case NH_TYPE_INT:
        if (parse_whole(cell, numbers, &value->integer))
            return true;
        wanted = "a whole number with all its digits and no thousands separators";
        break;
    case NH_TYPE_REAL:
        if (parse_real(cell, numbers, &value->real))
            return true;
        wanted = "a number without thousands separators, and one decimal mark throughout the file";
        break;
    }
    return nh_error_set(error, "%s is '%.60s'; expected %s", column->name, cell, wanted);
}
