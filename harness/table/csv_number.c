#include "table/csv_number.h"

#include "base/memory.h"
#include "base/number.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define MINUS_SIGN "\xe2\x88\x92"

enum { MAX_NUMBER_BYTES = 96 };

static size_t separator_length(const char *text, char decimal_mark)
{
    /* A space, an apostrophe, and the no-break, narrow and typographic forms of those. */
    static const char *const others[] = {" ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"};
    if (*text == (decimal_mark == '.' ? ',' : '.'))
        return 1;
    for (size_t i = 0; i < NH_COUNT(others); i++)
        if (strncmp(text, others[i], strlen(others[i])) == 0)
            return strlen(others[i]);
    return 0;
}

/* Copies the digits before the decimal mark, if they are grouped properly: by threes, or by twos
 * and a last three as in India. Returns what follows them, or NULL. */
static const char *copy_integer(const char *text, char decimal_mark, char **out)
{
    for (bool first = true;; first = false) {
        size_t digits = strspn(text, DIGITS);
        size_t separator = separator_length(text + digits, decimal_mark);
        bool proper = first ? !separator || (digits && digits <= 3 && *text != '0')
                            : digits == 3 || (digits == 2 && separator);
        if (!proper)
            return NULL;
        *out = mempcpy(*out, text, digits);
        text += digits + separator;
        if (!separator)
            return text;
    }
}

/* Scales in the text, since 57.984 times 1000 is not 57984 in floating point. */
static double read_as(const char *text, char decimal_mark, int exponent, bool whole)
{
    char plain[MAX_NUMBER_BYTES + 16];
    char *out = plain;
    if (*text == '-' || *text == '+') {
        *out++ = *text++;
    } else if (strncmp(text, MINUS_SIGN, strlen(MINUS_SIGN)) == 0) {
        *out++ = '-';
        text += strlen(MINUS_SIGN);
    }
    if (!(text = copy_integer(text, decimal_mark, &out)))
        return NAN;
    size_t decimals = 0;
    if (*text == decimal_mark) {
        decimals = strspn(++text, DIGITS);
        *out++ = '.';
        out = mempcpy(out, text, decimals);
        text += decimals;
    }
    int64_t written = 0;
    if (*text && !((*text == 'e' || *text == 'E') && nh_parse_int(text + 1, &written)))
        return NAN;
    if (written < -999 || written > 999 || (whole && written > (int64_t)decimals))
        return NAN;
    snprintf(out, 16, "e%d", (int)written + exponent);
    double value;
    return nh_parse_real(plain, &value) ? value : NAN;
}

bool nh_csv_number_is_ambiguous(const nh_csv_number *number)
{
    return islessgreater(number->readings[0], number->readings[1]);
}

bool nh_csv_number_parse(const char *text, int exponent, bool whole, nh_csv_number *number)
{
    if (strlen(text) > MAX_NUMBER_BYTES)
        return false;
    *number = (nh_csv_number){.whole = whole};
    for (const char *mark = text; (mark = strpbrk(mark, ".,")); mark++)
        number->mark = *mark;
    double *readings = number->readings;
    readings[0] = read_as(text, '.', exponent, whole);
    readings[1] = number->mark ? read_as(text, ',', exponent, whole) : readings[0];
    if (whole && nh_csv_number_is_ambiguous(number))
        for (int i = 0; i < 2; i++)
            readings[i] = readings[i] == floor(readings[i]) ? readings[i] : NAN;
    return !isnan(readings[0]) || !isnan(readings[1]);
}

void nh_csv_numbers_observe(nh_csv_numbers *numbers, const nh_csv_number *number, size_t line)
{
    if (!numbers->decimal_mark && !isnan(number->readings[0]) != !isnan(number->readings[1])) {
        numbers->decimal_mark = isnan(number->readings[0]) ? ',' : '.';
        numbers->line = line;
    }
}

/* The decimal mark that goes with the delimiter, where the number agrees with that custom. */
static char customary_mark(const nh_csv_numbers *numbers, const nh_csv_number *number)
{
    bool semicolons = numbers->delimiter == ';';
    if (number->whole)
        return number->mark == ',' && numbers->delimiter == ',' ? '.' : '\0';
    if ((number->mark == ',') != semicolons)
        return '\0';
    return number->mark;
}

bool nh_csv_number_value(const nh_csv_numbers *numbers, const nh_csv_number *number, double *value,
                         nh_error *error)
{
    char mark = numbers->decimal_mark;
    if (!mark && !nh_csv_number_is_ambiguous(number))
        mark = isnan(number->readings[0]) ? ',' : '.';
    if (!mark && !(mark = customary_mark(numbers, number)))
        return nh_error_set(error,
                            "may be %.15g or %.15g, and no other number tells whether '%c' marks "
                            "decimals or thousands; save the file without thousands separators, "
                            "or with more decimals",
                            number->readings[0], number->readings[1], number->mark);
    *value = number->readings[mark == ','];
    return !isnan(*value) || nh_error_set(error, "does not fit the decimal mark '%c' of line %zu",
                                          mark, numbers->line);
}
