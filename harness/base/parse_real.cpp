/* fast_float, since strtod would take most of the time of `analyze` and `reduce`. */
#include <cmath>
#include <fast_float/fast_float.h>

extern "C" bool nh_parse_real_bytes(const char *bytes, size_t size, double *value)
{
    const char *end = bytes + size;
    double parsed = NAN;
    bytes += size > 1 && bytes[0] == '+' && bytes[1] != '-';
    if (fast_float::from_chars(bytes, end, parsed).ptr != end || !std::isfinite(parsed))
        return false;
    *value = parsed;
    return true;
}

extern "C" __attribute__((flatten)) const char *nh_parse_decimal(const char *bytes, const char *end,
                                                                 double *value)
{
    return fast_float::from_chars(bytes, end, *value, fast_float::fixed).ptr;
}
