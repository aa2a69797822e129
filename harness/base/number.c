#include "base/number.h"

#include "base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static locale_t c_locale;

static void create_c_locale(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t nh_c_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_c_locale);
    return c_locale;
}

bool nh_parse_int(const char *string, int64_t *value)
{
    const char *digits = string + (*string == '-' || *string == '+');
    if (*digits < '0' || *digits > '9')
        return false;
    char *end;
    errno = 0;
    int64_t parsed = strtoll(string, &end, 10);
    if (errno || *end)
        return false;
    *value = parsed;
    return true;
}

bool nh_parse_real(const char *string, double *value)
{
    if (!*string || string[strspn(string, "0123456789+-.eE")])
        return false;
    char *end;
    double parsed = strtod_l(string, &end, nh_c_locale());
    if (*end || !isfinite(parsed))
        return false;
    *value = parsed;
    return true;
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
