#include "run/select.h"

#include "base/memory.h"
#include "base/program.h"

#include <fnmatch.h>
#include <string.h>

static bool selects(const char *pattern, const char *name)
{
    return strcmp(pattern, "all") == 0 ||
           fnmatch(pattern, name, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

/* A case, a suite, or a case without its suite. */
static bool refuse(const char *pattern, const nh_strings *names, nh_error *error)
{
    NH_AUTO(nh_strings) words = {0};
    NH_AUTO(nh_strings) meanings = {0};
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        int suite = (int)strcspn(name, "/");
        nh_strings_add(&words, name);
        nh_strings_add(&meanings, name);
        nh_strings_printf(&words, "%.*s", suite, name);
        nh_strings_printf(&meanings, "%.*s", suite, name);
        nh_strings_add(&words, name + suite + (name[suite] != '\0'));
        nh_strings_add(&meanings, name);
    }
    const char *nearest = nh_strings_nearest(&words, pattern);
    NH_AUTO(nh_text) guesses = {0};
    for (size_t i = 0; nearest && i < words.count; i++)
        if (strcmp(words.items[i], nearest) == 0 &&
            !strstr(nh_text_str(&guesses), meanings.items[i]))
            nh_text_printf(&guesses, "%s%s", guesses.length ? " or " : "did you mean ",
                           meanings.items[i]);
    return nh_error_set(error, "no case matches '%s'; %s%s`%s` shows them, as suite/case", pattern,
                        nh_text_str(&guesses), nearest ? "? " : "",
                        nh_own_program ? "--list" : "nccl-harness list");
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
            return refuse(patterns->items[p], names, error);
    }
    return true;
}
