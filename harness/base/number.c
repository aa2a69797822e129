#include "base/number.h"

#include "base/memory.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_DIGITS = 18 }; /* that fit in 60 bits */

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

/* The reciprocal is rounded down, and shifted to fill 64 bits. */
#define POWER(p)                                                                                   \
    {                                                                                              \
        (p), (uint64_t)((~(unsigned __int128)0 >> 1) / ((uint64_t)(p) << __builtin_clzll(p)))      \
    }
static const struct {
    uint64_t value;
    uint64_t reciprocal;
} powers[MAX_DIGITS] = {POWER(1),
                        POWER(10),
                        POWER(100),
                        POWER(1000),
                        POWER(10000),
                        POWER(100000),
                        POWER(1000000),
                        POWER(10000000),
                        POWER(100000000),
                        POWER(1000000000),
                        POWER(10000000000),
                        POWER(100000000000),
                        POWER(1000000000000),
                        POWER(10000000000000),
                        POWER(100000000000000),
                        POWER(1000000000000000),
                        POWER(10000000000000000),
                        POWER(100000000000000000)};

/* Takes digits from `at` on, and returns where they end. More than MAX_DIGITS may wrap around. */
static inline const char *add_digits(const char *at, const char *end, uint64_t *number)
{
    for (unsigned digit; at < end && (digit = (unsigned char)*at - (unsigned)'0') <= 9; at++)
        *number = *number * 10 + digit;
    return at;
}

/* The same for eight or more bytes, which must all be digits, a word at a time. */
static inline bool add_many_digits(const char *at, const char *end, uint64_t *number)
{
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    for (ptrdiff_t taken = (end - at - 1) % 8 + 1; at < end; at += taken, taken = 8) {
        uint64_t word;
        memcpy(&word, at, sizeof(word));
        word = le64toh(word) ^ '0' * each_byte;
        if ((word | (word + 6 * each_byte)) & 0xf0 * each_byte) /* a byte is above 9 */
            return false;
        word <<= 8 * (8 - taken);
        /* Neighbours join: into numbers of two digits, of four, and of eight. */
        word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
        word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
        *number = *number * powers[taken].value + (uint32_t)(word * 10000 + (word >> 32));
    }
    return true;
}

/* Divides by multiplying, as Eisel and Lemire do. The true quotient is less than 2 above `bits`, so
 * both round to the same double, unless `bits` is that close to where rounding turns. */
static bool divide(uint64_t digits, ptrdiff_t decimals, double *value)
{
    int shift = __builtin_clzll(digits);
    uint64_t bits =
        (uint64_t)((unsigned __int128)(digits << shift) * powers[decimals].reciprocal >> 64);
    if ((bits + 2) % 512 <= 2)
        return false;
    int exponent = __builtin_clzll(powers[decimals].value) - shift - 62;
    union {
        uint64_t bits;
        double value;
    } scale = {(uint64_t)(1023 + exponent) << 52};
    *value = (double)(int64_t)(bits >> 1 | 1) * scale.value;
    return true;
}

/* Digits with a point or without, as strtod reads them, in a fraction of its time. Leaves the rest
 * to that. */
static bool parse_plain_decimal(const char *bytes, size_t size, double *value)
{
    const char *end = bytes + size;
    uint64_t digits = 0;
    const char *point = add_digits(bytes, end, &digits);
    const char *decimals = point + (point < end && *point == '.');
    if (point == bytes || (point - bytes) + (end - decimals) > MAX_DIGITS)
        return false;
    if (end - decimals >= 8 ? !add_many_digits(decimals, end, &digits)
                            : add_digits(decimals, end, &digits) != end)
        return false;
    if (size > 15 && digits)
        return divide(digits, end - decimals, value);
    /* Both are exact in a double, so the quotient is rounded once. */
    *value = (double)(int64_t)digits / (double)(int64_t)powers[end - decimals].value;
    return true;
}

static bool parse_any_decimal(const char *string, double *value)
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

bool nh_parse_real(const char *string, double *value)
{
    return parse_plain_decimal(string, strlen(string), value) || parse_any_decimal(string, value);
}

bool nh_parse_real_bytes(const char *bytes, size_t size, double *value)
{
    if (parse_plain_decimal(bytes, size, value))
        return true;
    char string[400]; /* the largest double, with decimals */
    if (size >= sizeof(string) || memchr(bytes, '\0', size))
        return false;
    memcpy(string, bytes, size);
    string[size] = '\0';
    return parse_any_decimal(string, value);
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
