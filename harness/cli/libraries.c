#include "cli/libraries.h"

#include "base/files.h"
#include "base/memory.h"
#include "run/options.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *nh_own_file(const char *relative_path, nh_error *error)
{
    char *program = realpath("/proc/self/exe", NULL);
    if (!program) {
        nh_error_set(error, "cannot find this program through /proc: %s", strerror(errno));
        return NULL;
    }
    nh_text path = {0};
    nh_text_printf(&path, "%.*s/" NH_BIN_TO_LIB "/%s", (int)(strrchr(program, '/') - program),
                   program, relative_path);
    char *found = realpath(path.data, NULL);
    if (!found)
        nh_error_set(error, "%s is missing from this installation: %s", path.data, strerror(errno));
    nh_text_free(&path);
    free(program);
    return found;
}

static void append_to(const char *variable, const char *item)
{
    const char *before = getenv(variable);
    nh_text value = {0};
    nh_text_printf(&value, "%s%s%s", before ? before : "", before && *before ? ":" : "", item);
    setenv(variable, value.data, 1);
    nh_text_free(&value);
}

/* Takes over `path`, which is absolute or NULL. */
static bool preload(char *path, const char *expect_variable, nh_error *error)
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
        append_to("LD_PRELOAD", name);
        name[-1] = '\0';
        append_to("LD_LIBRARY_PATH", path);
    } else if (ok) {
        append_to("LD_PRELOAD", path);
    }
    free(path);
    return ok;
}

/* The loader skips a file that is no library, and dies of one that is cut short. */
static bool is_whole_library(const char *path)
{
    FILE *file = fopen(path, "rbe");
    Elf64_Ehdr header;
    struct stat info;
    bool whole = file && fread(&header, sizeof(header), 1, file) == 1 &&
                 fstat(fileno(file), &info) == 0 && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                 header.e_type == ET_DYN && header.e_shoff <= (uint64_t)info.st_size;
    if (file)
        fclose(file);
    return whole;
}

static char *find_nccl(const char *given, nh_error *error)
{
    static const char *const places[] = {"libnccl.so.2", "lib/libnccl.so.2", "lib64/libnccl.so.2"};
    char *found = NULL;
    for (size_t i = 0; !found && i < NH_COUNT(places); i++) {
        char *path = nh_path_join(given, places[i]);
        found = realpath(path, NULL);
        free(path);
    }
    found = found ? found : realpath(given, NULL);
    if (!found) {
        nh_error_set(error, "--nccl %s: %s", given, strerror(errno));
    } else if (!is_whole_library(found)) {
        nh_error_set(
            error, "--nccl %s is neither a whole shared library nor a directory with libnccl.so.2",
            given);
        free(found);
        found = NULL;
    }
    return found;
}

bool nh_libraries_choose(bool sim, const char *nccl, nh_error *error)
{
    unsetenv(NH_ENV_EXPECT_NCCL);
    unsetenv(NH_ENV_EXPECT_CUDART);
    if (!preload(nh_own_file(NH_JOURNAL_FILE, error), NULL, error))
        return false;
    if ((nccl || sim) &&
        !preload(nccl ? find_nccl(nccl, error) : nh_own_file(NH_SIM_NCCL_FILE, error),
                 NH_ENV_EXPECT_NCCL, error))
        return false;
    return !sim || preload(nh_own_file(NH_SIM_CUDART_FILE, error), NH_ENV_EXPECT_CUDART, error);
}
