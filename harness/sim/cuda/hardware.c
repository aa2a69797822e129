/* NVML and sysfs under the model: each GPU shares a PCIe switch with one adapter. Without the
 * model nothing can be read. */
#include "base/hardware_source.h"
#include "sim/cuda/fabric.h"
#include "sim/cuda/sim.h"
#include "sim/settings.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOT_SUPPORTED 3
#define FIRST_BLACKWELL_FIELD 200

static int init(void)
{
    return nh_sim_has(NH_SIM_FABRIC_MODEL) ? 0 : NOT_SUPPORTED;
}

static int find(const char *pci, void **device)
{
    *device = (void *)pci;
    return 0;
}

static int read_fields(void *device, int count, nh_nvml_field *fields)
{
    (void)device;
    for (nh_nvml_field *f = fields; f < fields + count; f++) {
        f->type = 3;
        f->result = f->id >= FIRST_BLACKWELL_FIELD ? NOT_SUPPORTED : 0;
        f->value.wide = f->id == NH_NVML_SWITCH_LINKS        ? NH_SIM_NVLINKS
                        : f->id == NH_NVML_LINK_SPEED_COMMON ? NH_SIM_NVLINK_MBS
                                                             : 0;
    }
    return 0;
}

static int read_link_state(void *device, unsigned link, int *active)
{
    (void)device;
    *active = 1;
    return link < NH_SIM_NVLINKS ? 0 : NOT_SUPPORTED;
}

static bool answer_for(nh_sysfs_request request, const char *path, char *answer, size_t size)
{
    static const char *const files[][2] = {{"*_link_width", "16"},
                                           {"*/max_link_speed", "32.0 GT/s PCIe"},
                                           {"*/state", "4: ACTIVE"},
                                           {"*/counters/*", "0"}};
    static int flaps;
    if (!nh_sim_has(NH_SIM_FABRIC_MODEL))
        return false;
    const char *adapter = strstr(path, "mlx5_");
    if (request == NH_SYSFS_LIST) {
        size_t used = 0;
        for (int i = 0; used < size && i < nh_sim_setting(NH_SIM_ENV_GPUS, 0); i++)
            used += (size_t)snprintf(answer + used, size - used, "mlx5_%d,", i);
    } else if (request == NH_SYSFS_RESOLVE) {
        long bus = adapter ? strtol(adapter + strlen("mlx5_"), NULL, 10) + 1
                           : strtol(strchr(path, ':') + 1, NULL, 16);
        snprintf(answer, size, "/sys/devices/pci%lx/port/switch/%s", bus, adapter ? "nic" : "gpu");
    } else if (strstr(path, "/rate")) {
        snprintf(answer, size, "%g Gb/sec (4X NDR)", NH_SIM_NIC_GBITS);
    } else if (strstr(path, "link_downed") && nh_sim_fault(NH_INJECT_FLAPPING_PORT, "ncclSend")) {
        snprintf(answer, size, "%d", flaps++);
    } else {
        for (size_t i = 0; i < sizeof(files) / sizeof(files[0]); i++)
            if (fnmatch(files[i][0], path, 0) == 0)
                snprintf(answer, size, "%s\n", files[i][1]);
    }
    return *answer;
}

const nh_hardware_source NH_SIM_HARDWARE = {{init, find, read_fields, read_link_state}, answer_for};
