#include "base/number.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool nh_parse_int(const char *string, int64_t *value)
{
    bool negative = *string == '-';
    const char *at = string + (negative || *string == '+');
    uint64_t magnitude = 0;
    do {
        if (*at < '0' || *at > '9' || magnitude > INT64_MAX / 10)
            return false;
        magnitude = magnitude * 10 + (uint64_t)(*at - '0');
    } while (*++at);
    if (magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *value = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}

bool nh_parse_real(const char *string, double *value)
{
    return nh_parse_real_bytes(string, strlen(string), value);
}

bool nh_parse_size(const char *string, int64_t *bytes)
{
    static const char units[] = "KMGkmg";
    char digits[32];
    size_t length = strspn(string, "0123456789.");
    double number;
    snprintf(digits, sizeof(digits), "%.*s", (int)NH_MIN(length, sizeof(digits) - 1), string);
    if (length >= sizeof(digits) || !nh_parse_real(digits, &number))
        return false;
    const char *rest = string + length;
    const char *unit = *rest ? strchr(units, *rest) : NULL;
    number = ldexp(number, unit ? 10 * (1 + (int)(unit - units) % 3) : 0);
    rest += unit != NULL;
    bool known = !*rest || strcasecmp(rest, "B") == 0 || (unit && strcasecmp(rest, "iB") == 0);
    if (!known || number > 0x1p53 || (!unit && number != floor(number)))
        return false;
    *bytes = (int64_t)number;
    return true;
}

void nh_text_add_real(nh_text *text, double value)
{
    size_t start = text->length;
    for (int digits = 15; digits <= 17; digits++) {
        text->length = start;
        nh_text_printf(text, "%.*g", digits, value);
        if (strtod_l(text->data + start, NULL, nh_c_locale()) == value)
            break;
    }
    if (!strpbrk(text->data + start, ".en"))
        nh_text_add(text, ".0");
}

void nh_text_add_size(nh_text *text, int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    int unit = 0;
    for (; unit < 3 && bytes && bytes % 1024 == 0; unit++)
        bytes /= 1024;
    nh_text_printf(text, "%" PRId64 " %s", bytes, units[unit]);
}
