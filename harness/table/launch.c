#include "table/launch.h"

#include "base/number.h"

#include <limits.h>
#include <string.h>

nh_launch_id nh_launch_of(const char *case_name)
{
    nh_launch_id id = {.case_length = strlen(case_name), .number = 1};
    const char *at = strchr(case_name, '@');
    const char *dot = at ? strrchr(at, '.') : NULL;
    int64_t number;
    if (!dot || dot == at + 1 || dot - at > NH_VARIANT_NAME_SIZE ||
        !nh_parse_int(dot + 1, &number) || number < 1 || number > INT_MAX)
        return id;
    id.case_length = (size_t)(at - case_name);
    memcpy(id.variant, at + 1, (size_t)(dot - at - 1));
    id.number = (int)number;
    return id;
}

bool nh_is_launch_of(const char *case_name, const char *base)
{
    size_t length = nh_launch_of(case_name).case_length;
    return length == strlen(base) && memcmp(case_name, base, length) == 0;
}

const char *nh_launch_label(const char *case_name)
{
    nh_launch_id id = nh_launch_of(case_name);
    return case_name + id.case_length + (*id.variant != '\0');
}
