#include "run/libraries.h"

#include "base/memory.h"
#include "base/text.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define UNDER_PREFIX "/lib*/python3*/*-packages"

/* For each of the variable's folders, a pattern for the packages at `below` it. */
static void add_patterns(nh_strings *patterns, const char *variable, const char *below)
{
    const char *value = getenv(variable);
    NH_AUTO(nh_strings) folders = {0};
    nh_strings_split(&folders, value ? value : "", ':');
    for (size_t i = 0; i < folders.count; i++) {
        NH_AUTO(nh_text) pattern = {0};
        for (const char *at = folders.items[i]; *at; at++)
            nh_text_printf(&pattern, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
        nh_strings_printf(patterns, "%s%s", pattern.data, below);
    }
}

char *nh_nccl_wheel_find(void)
{
    NH_AUTO(nh_strings) patterns = {0};
    add_patterns(&patterns, "PYTHONPATH", "");
    add_patterns(&patterns, "VIRTUAL_ENV", UNDER_PREFIX);
    add_patterns(&patterns, "CONDA_PREFIX", UNDER_PREFIX);
    add_patterns(&patterns, "HOME", "/.local" UNDER_PREFIX);
    add_patterns(&patterns, "PATH", "/.." UNDER_PREFIX);
    add_patterns(&patterns, "HOME", "/.pyenv/versions/*" UNDER_PREFIX);
    nh_strings_split(&patterns,
                     "/usr/local" UNDER_PREFIX ":/usr" UNDER_PREFIX ":/opt/*" UNDER_PREFIX, ':');
    char *found = NULL;
    for (size_t i = 0; !found && i < patterns.count; i++) {
        NH_AUTO(nh_text) pattern = {0};
        glob_t matches = {0};
        nh_text_printf(&pattern, "%s/nvidia/nccl/lib/libnccl.so.2", patterns.items[i]);
        if (glob(pattern.data, 0, NULL, &matches) == 0)
            found = nh_strdup(matches.gl_pathv[0]);
        globfree(&matches);
    }
    return found;
}
