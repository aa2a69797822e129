/* NCCL loads one profiler plugin, so ours would take the place of a site's. */
#include "cli/commands.h"
#include "journal/profiler_abi.h"
#include "run/libraries.h"
#include "run/settings.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define NEWEST_ABI_SOUGHT 12

static const char *value_of(const nh_strings *settings, const char *name)
{
    for (size_t i = 0; i < settings->count; i++)
        if (strncmp(settings->items[i], name, strlen(name)) == 0 &&
            settings->items[i][strlen(name)] == '=')
            return settings->items[i] + strlen(name) + 1;
    return "";
}

static bool has_profiler(const char *library)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
    bool found = false;
    for (int version = 1; handle && !found && version <= NEWEST_ABI_SOUGHT; version++) {
        char name[32];
        snprintf(name, sizeof(name), "ncclProfiler_v%d", version);
        found = dlsym(handle, name);
    }
    return found;
}

/* Without the variable, NCCL tries the usual name, and then the network plugin's file. */
static void list_candidates(const nh_strings *settings, nh_strings *libraries)
{
    NH_AUTO(nh_strings) networks = {0};
    nh_strings_add(libraries, "libnccl-profiler.so");
    nh_strings_split(&networks, value_of(settings, "NCCL_NET_PLUGIN"), ',');
    if (!networks.count)
        nh_strings_add(libraries, "libnccl-net.so");
    for (size_t i = 0; i < networks.count; i++) {
        nh_strings_add(libraries, networks.items[i]);
        nh_strings_printf(libraries, "libnccl-net-%s.so", networks.items[i]);
    }
}

bool nh_profiler_choose(nh_error *error)
{
    NH_AUTO(nh_strings) settings = {0};
    NH_AUTO(nh_strings) libraries = {0};
    NH_AUTO_FREE char *own = nh_own_file(NH_PROFILER_FILE, error);
    if (!own)
        return false;
    nh_settings_read(&settings);
    const char *other = value_of(&settings, NH_PROFILER_VARIABLE);
    if (!*other)
        list_candidates(&settings, &libraries);
    for (size_t i = 0; !*other && i < libraries.count; i++)
        other = has_profiler(libraries.items[i]) ? libraries.items[i] : "";
    if (*other && strcasecmp(other, "none") != 0 && strcmp(other, own) != 0)
        return nh_error_set(error,
                            "--device-progress would replace the profiler plugin %s, since NCCL "
                            "loads only one. To allow that, set " NH_PROFILER_VARIABLE "=none",
                            other);
    setenv(NH_PROFILER_VARIABLE, own, 1);
    return true;
}
