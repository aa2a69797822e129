#include "run/libraries.h"

#include "base/files.h"
#include "base/memory.h"
#include "run/loader.h"
#include "run/options.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The command, or the library in a user's own program. The loader gives the former no name. */
static char *own_module(void)
{
    static const char anchor;
    Dl_info info;
    struct link_map *module = NULL;
    dladdr1(&anchor, &info, (void **)&module, RTLD_DL_LINKMAP);
    return realpath(module && *module->l_name ? module->l_name : "/proc/self/exe", NULL);
}

static char *own_path(const char *folder, const char *name)
{
    NH_AUTO_FREE char *module = own_module();
    nh_text path = {0};
    if (module)
        nh_text_append(&path, module, (size_t)(basename(module) - module));
    nh_text_printf(&path, NH_BIN_TO_LIB "/%s%s", folder, name);
    return path.data;
}

char *nh_private_path(const char *name)
{
    return own_path(NH_PRIVATE_DIR "/", name);
}

char *nh_own_file(const char *relative_path, nh_error *error)
{
    NH_AUTO_FREE char *path = own_path("", relative_path);
    char *found = *path == '/' ? realpath(path, NULL) : NULL;
    if (*path != '/')
        nh_error_set(error, "cannot find this program through /proc");
    else if (!found)
        nh_error_set(error, "%s is missing from this installation: %s", path, strerror(errno));
    return found;
}

bool nh_libraries_choose(bool sim, const char *nccl, nh_error *error)
{
    unsetenv(NH_ENV_EXPECT_NCCL);
    unsetenv(NH_ENV_EXPECT_CUDART);
    if (!nh_loader_preload(nh_own_file(NH_JOURNAL_FILE, error), NULL, error))
        return false;
    if ((nccl || sim) && !nh_loader_preload(nccl ? nh_loader_find_nccl(nccl, error)
                                                 : nh_own_file(NH_SIM_NCCL_FILE, error),
                                            NH_ENV_EXPECT_NCCL, error))
        return false;
    return !sim ||
           nh_loader_preload(nh_own_file(NH_SIM_CUDART_FILE, error), NH_ENV_EXPECT_CUDART, error);
}
