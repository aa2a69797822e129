#include "run/select.h"

#include "base/program.h"

#include <fnmatch.h>
#include <string.h>

static bool selects(const char *pattern, const char *name)
{
    return strcmp(pattern, "all") == 0 ||
           fnmatch(pattern, name, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

bool nh_select(const nh_strings *patterns, const nh_strings *names, bool *selected, nh_error *error)
{
    for (size_t i = 0; i < names->count; i++)
        selected[i] = patterns->count == 0;
    for (size_t p = 0; p < patterns->count; p++) {
        bool any = false;
        for (size_t i = 0; i < names->count; i++)
            if (selects(patterns->items[p], names->items[i]))
                selected[i] = any = true;
        if (!any)
            return nh_error_set(error, "no case matches '%s'; `%s` shows them, as suite/case",
                                patterns->items[p],
                                nh_own_program ? "--list" : "nccl-harness list");
    }
    return true;
}
