/* One GPU and the adapters nearest to it, read without privileges. */
#ifndef NH_HARDWARE_HARDWARE_H
#define NH_HARDWARE_HARDWARE_H

#include "base/hardware_source.h"

#include <stdint.h>

/* Any number below that cannot be read. */
#define NH_UNKNOWN (-1)
#define NH_COUNTER_COUNT 21

typedef struct {
    const char *name;
    const char *part;
    bool fatal;     /* a rise is a fault, and not a warning */
    unsigned field; /* of NVML; or 0, and the name is a file of the port */
} nh_counter_kind;

extern const nh_counter_kind nh_counter_kinds[NH_COUNTER_COUNT];

typedef struct {
    double width;
    double max_width;
    double max_GTs;
} nh_pcie_link;

typedef struct {
    int64_t nvlinks; /* that are active */
    int64_t nvlink_MBs;
    int64_t switch_links;
    nh_pcie_link pcie;

    char nics[256]; /* active, between commas */
    int nic_count;
    bool nics_share_switch; /* with the GPU, so that nothing between them is slower */
    double nic_Gbs;         /* of all together */
    double nic_GBs;         /* what NCCL can have of that, through their PCIe links */
    nh_pcie_link nic_pcie;  /* of the one that has lost most width */
    char down_nic[64];      /* as near as those or nearer, and not active */

    int64_t counters[NH_COUNTER_COUNT];
} nh_hardware;

/* This machine's, or the simulator's if that is loaded. NVML's functions are NULL if it is not
 * installed. They can block on a sick GPU. */
nh_hardware_source nh_hardware_source_open(void);
/* `pci` is as in "0000:1b:00.0", and `wanted` as NCCL_IB_HCA, or NULL. */
void nh_hardware_read(const nh_hardware_source *source, const char *pci, const char *wanted,
                      nh_hardware *hardware);
/* 0 if unknown. */
double nh_pcie_GBs(const nh_pcie_link *link);

#endif
