/* How the simulator is told what to be: the environment, read at its first call. */
#ifndef NH_SIM_SETTINGS_H
#define NH_SIM_SETTINGS_H

#include "base/sim_markers.h"

#define NH_SIM_ENV_FAULTS "NH_SIM_FAULTS" /* fault specs, separated by semicolons */
#define NH_SIM_ENV_RANK "NH_SIM_RANK"     /* what a fault's rank= refers to */
#define NH_SIM_ENV_NCCL "NH_SIM_NCCL"     /* the release to pose as, as a version code */
#define NH_SIM_ENV_GPUS "NH_SIM_GPUS"     /* GPUs per host */
#define NH_SIM_ENV_MEMORY "NH_SIM_MIB"    /* of each GPU */
#define NH_SIM_ENV_HOST "NH_SIM_HOST"     /* the host to pose as */
#define NH_SIM_ENV_JOB "NH_SIM_JOB"       /* processes with the same value share the GPUs */
#define NH_SIM_ENV_FABRIC "NH_SIM_FABRIC" /* the sum of the values below */
#define NH_SIM_ENV_LEAVES "NH_SIM_LEAVES" /* switches that the hosts are under, in turn */
#define NH_SIM_ENV_SKIP_KERNELS "NH_SIM_SKIP_KERNELS" /* 1: unknown kernels do nothing */

enum {
    NH_SIM_FABRIC_NVSWITCH = 1,
    NH_SIM_FABRIC_MULTICAST = 2,
    NH_SIM_FABRIC_IB = 4,
    NH_SIM_FABRIC_SHARP = 8, /* the launcher then names a plugin in NCCL_NET_PLUGIN */
    NH_SIM_FABRIC_ONE_NIC = 16,
    NH_SIM_FABRIC_RAILS = 32, /* the NICs of one host cannot reach each other */
    NH_SIM_FABRIC_IBEXT = 64, /* these two have a plugin too */
    NH_SIM_FABRIC_FASTRAK = 128,
    NH_SIM_FABRIC_MODEL = 256, /* its rates show in NVML, sysfs and the times of events */
};

/* Of the model: a thousandth of an H100 node with NDR InfiniBand. */
#define NH_SIM_NVLINKS 18
#define NH_SIM_NVLINK_MBS 27
#define NH_SIM_NIC_GBITS 0.4

#define NH_SIM_HOST_FORMAT "sim-host%d"

#define NH_SIM_DEFAULT_NCCL 22809
#define NH_SIM_DEFAULT_GPUS 8
#define NH_SIM_MAX_GPUS 1024
#define NH_SIM_MOST_MIB 16384
/* A context and two communicators, which take no memory of the host. */
#define NH_SIM_UNBACKED_MIB 1536

#endif
