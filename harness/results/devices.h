/* Where a rank or a process ran. */
#ifndef NH_RESULTS_DEVICES_H
#define NH_RESULTS_DEVICES_H

#include "table/manifest.h"

#include <stdint.h>

/* Empty or 0 where the source does not say. */
typedef struct {
    char host[128];
    char pci[24];
    char uuid[48];
    char gpu[128];
    int64_t rank;  /* in the text of nccl-tests, which may not list all */
    int64_t group; /* of NCCL_TESTS_SPLIT */
    int64_t pid;
    int64_t device;
} nh_device;

/* From the manifest's rank.N lines: one for each rank, for the caller to free. */
nh_device *nh_devices_read(const nh_manifest *manifest, int64_t rank_count);

#endif
