/* Where hardware is read from: the little of NVML that is called, declared here so that the build
 * needs no NVML header, and sysfs. The simulator exports its own as NH_SIM_HARDWARE. */
#ifndef NH_BASE_HARDWARE_SOURCE_H
#define NH_BASE_HARDWARE_SOURCE_H

#include "base/text.h"

/* As nvmlFieldValue_t. */
typedef struct {
    unsigned id;
    unsigned scope;
    long long timestamp;
    long long latency_us;
    int type; /* nvmlValueType_t */
    int result;
    union {
        double real;             /* type 0 */
        unsigned plain;          /* 1, and 5 with a sign */
        unsigned long long wide; /* 2 and 3, and 4 with a sign */
        unsigned short narrow;   /* 6 */
    } value;
} nh_nvml_field;

/* NVML_FI_DEV_* */
enum { NH_NVML_LINK_SPEED_COMMON = 90, NH_NVML_SWITCH_LINKS = 147, NH_NVML_LINK_SPEED = 164 };

/* nvmlInit_v2, nvmlDeviceGetHandleByPciBusId_v2, nvmlDeviceGetFieldValues and
 * nvmlDeviceGetNvLinkState. Each returns 0 for success. */
typedef struct {
    int (*init)(void);
    int (*find)(const char *pci, void **device);
    int (*fields)(void *device, int count, nh_nvml_field *fields);
    int (*link_state)(void *device, unsigned link, int *active);
} nh_nvml;

typedef enum { NH_SYSFS_READ, NH_SYSFS_RESOLVE, NH_SYSFS_LIST } nh_sysfs_request;

typedef struct {
    nh_nvml nvml;
    /* For a path below /sys: a file's text, a link's target, or a folder's names between commas. */
    bool (*sysfs)(nh_sysfs_request request, const char *path, char *answer, size_t size);
} nh_hardware_source;

#define NH_SIM_HARDWARE nh_sim_hardware

#endif
