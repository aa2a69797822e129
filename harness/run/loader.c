#include "run/loader.h"

#include "base/elf_file.h"
#include "base/files.h"
#include "base/memory.h"
#include "run/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void nh_loader_append(const char *variable, const char *item)
{
    const char *before = getenv(variable);
    NH_AUTO(nh_text) value = {0};
    nh_text_printf(&value, "%s%s%s", before ? before : "", before && *before ? ":" : "", item);
    setenv(variable, value.data, 1);
}

bool nh_loader_preload(char *path, const char *expect_variable, nh_error *error)
{
    if (!path)
        return false;
    char *name = strrchr(path, '/') + 1;
    bool ok = !strpbrk(path, ":;") && !strchr(name, ' ');
    if (!ok)
        nh_error_set(error,
                     "the loader cannot take %s: no colon or semicolon in the path, nor a space in "
                     "the file name",
                     path);
    if (ok && expect_variable)
        setenv(expect_variable, path, 1);
    /* LD_PRELOAD is split at spaces too, but the search path is not. */
    if (ok && strchr(path, ' ')) {
        nh_loader_append("LD_PRELOAD", name);
        name[-1] = '\0';
        nh_loader_append("LD_LIBRARY_PATH", path);
    } else if (ok) {
        nh_loader_append("LD_PRELOAD", path);
    }
    free(path);
    return ok;
}

char *nh_loader_find_nccl(const char *given, nh_error *error)
{
    static const char *const places[] = {"libnccl.so.2", "lib/libnccl.so.2", "lib64/libnccl.so.2"};
    char *found = NULL;
    for (size_t i = 0; !found && i < NH_COUNT(places); i++) {
        NH_AUTO_FREE char *path = nh_path_join(given, places[i]);
        found = realpath(path, NULL);
    }
    found = found ? found : realpath(given, NULL);
    if (!found) {
        nh_error_set(error, "--nccl %s: %s", given, strerror(errno));
    } else if (!nh_elf_is_whole_library(found)) {
        nh_error_set(
            error, "--nccl %s is neither a whole shared library nor a directory with libnccl.so.2",
            given);
        free(found);
        found = NULL;
    }
    return found;
}

static void drop_item(const char *variable, const char *item)
{
    const char *value = getenv(variable);
    NH_AUTO(nh_strings) items = {0};
    nh_strings_split(&items, value ? value : "", ':');
    unsetenv(variable);
    for (size_t i = 0; i < items.count; i++)
        if (strcmp(items.items[i], item) != 0)
            nh_loader_append(variable, items.items[i]);
}

bool nh_loader_replace_nccl(const char *given, nh_error *error)
{
    char *path = nh_loader_find_nccl(given, error);
    if (!path)
        return false;
    const char *chosen = getenv(NH_ENV_EXPECT_NCCL);
    if (chosen)
        drop_item("LD_PRELOAD", strchr(chosen, ' ') ? basename(chosen) : chosen);
    /* Such a library is found by its name, so its folder must come before the old one's. */
    if (strchr(path, ' ')) {
        const char *search = getenv("LD_LIBRARY_PATH");
        NH_AUTO(nh_text) value = {0};
        nh_text_printf(&value, "%.*s%s%s", (int)(basename(path) - path - 1), path,
                       search && *search ? ":" : "", search ? search : "");
        setenv("LD_LIBRARY_PATH", value.data, 1);
    }
    return nh_loader_preload(path, NH_ENV_EXPECT_NCCL, error);
}
