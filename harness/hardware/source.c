#include "hardware/hardware.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/sim_markers.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>

static bool read_sysfs(nh_sysfs_request request, const char *path, char *answer, size_t size)
{
    NH_AUTO(nh_text) whole = {0};
    NH_AUTO(nh_text) found = {0};
    nh_text_printf(&whole, "/sys/%s%s", path, request == NH_SYSFS_LIST ? "/*" : "");
    if (request == NH_SYSFS_RESOLVE) {
        NH_AUTO_FREE char *target = realpath(whole.data, NULL);
        nh_text_add(&found, target ? target : "");
    } else if (request == NH_SYSFS_LIST) {
        glob_t names = {0};
        glob(whole.data, 0, NULL, &names);
        for (size_t i = 0; i < names.gl_pathc; i++)
            nh_text_printf(&found, "%s,", strrchr(names.gl_pathv[i], '/') + 1);
        globfree(&names);
    } else {
        nh_error error;
        if (!nh_read_text_file(whole.data, size, &found, &error))
            return false;
    }
    snprintf(answer, size, "%s", nh_text_str(&found));
    return found.length;
}

nh_hardware_source nh_hardware_source_open(void)
{
    const nh_hardware_source *simulated = dlsym(RTLD_DEFAULT, NH_NAME_OF(NH_SIM_HARDWARE));
    if (simulated)
        return *simulated;
    nh_hardware_source source = {.sysfs = read_sysfs};
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return source;
    *(void **)&source.nvml.init = dlsym(library, "nvmlInit_v2");
    *(void **)&source.nvml.find = dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2");
    *(void **)&source.nvml.fields = dlsym(library, "nvmlDeviceGetFieldValues");
    *(void **)&source.nvml.link_state = dlsym(library, "nvmlDeviceGetNvLinkState");
    return source;
}
