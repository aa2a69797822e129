#include "cli/commands.h"

#include "base/elf_file.h"
#include "base/files.h"
#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool can_run(const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return false;
    errno = EISDIR;
    return !S_ISDIR(info.st_mode) && access(path, X_OK) == 0;
}

char *nh_program_find(const char *name, nh_error *error)
{
    if (strchr(name, '/')) {
        if (can_run(name))
            return nh_strdup(name);
        nh_error_set(error, "cannot run %s: %s", name, strerror(errno));
        return NULL;
    }
    const char *search = getenv("PATH");
    NH_AUTO_FREE char *folders = nh_strdup(search ? search : "/usr/bin:/bin");
    char *found = NULL;
    for (char *rest = folders, *folder; !found && (folder = strsep(&rest, ":"));) {
        found = nh_path_join(*folder ? folder : ".", name);
        if (!can_run(found)) {
            free(found);
            found = NULL;
        }
    }
    if (!found)
        nh_error_set(error, "cannot run %s: it is not on the PATH", name);
    return found;
}

/* A stripped program still holds NCCL's kernels and its messages. One that names the shared library
 * may define NCCL's functions only to load it late. */
static bool has_static_nccl(const nh_elf *elf)
{
    return !nh_elf_symbol(elf, "nccl[A-Z]*", false) &&
           (nh_elf_symbol(elf, "ncclGetUniqueId", true) ||
            (nh_elf_has_section(elf, ".nv_fatbin") && nh_elf_holds_text(elf, "NCCL WARN"))) &&
           !nh_elf_holds_text(elf, "libnccl.so");
}

static bool check_for_simulator(const nh_elf *elf, const char *path, nh_error *error)
{
    const char *runtime = nh_elf_needed(elf, "libcudart.so");
    if (runtime && strcmp(runtime, NH_CUDART_SONAME) != 0)
        return nh_error_set(error,
                            "%s needs %s, but this simulator stands in for " NH_CUDART_SONAME
                            ". Build the two with one major release of CUDA",
                            path, runtime);
    const char *driver_call = nh_elf_symbol(elf, "cu[A-Z]*", false);
    if (nh_elf_needed(elf, "libcuda.so"))
        return nh_error_set(error,
                            "%s links the CUDA driver%s%s, which the simulator does not support",
                            path, driver_call ? " for " : "", driver_call ? driver_call : "");
    return true;
}

static bool changes_identity(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && ((info.st_mode & S_ISUID && info.st_uid != getuid()) ||
                                      (info.st_mode & S_ISGID && info.st_gid != getgid()));
}

bool nh_program_check(const char *path, bool sim, nh_error *error)
{
    nh_elf elf;
    if (!nh_elf_open(path, &elf))
        return true;
    bool ok = true;
    if (has_static_nccl(&elf))
        ok = nh_error_set(error,
                          "%s has a static NCCL, whose calls cannot be intercepted. Link it with "
                          "-lnccl in place of -lnccl_static",
                          path);
    else if (changes_identity(path))
        ok = nh_error_set(
            error, "%s is set-user-ID or set-group-ID, so the loader preloads nothing", path);
    else if (!nh_elf_is_dynamic(
                 &elf)) /* it may be a launcher, and its children get the libraries */
        nh_complain("%s is linked statically, so only the programs that it starts are affected",
                    path);
    else if (sim)
        ok = check_for_simulator(&elf, path, error);
    nh_elf_close(&elf);
    return ok;
}
