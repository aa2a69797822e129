/* How the simulator is told what to be: the environment, read at its first call. */
#ifndef NH_SIM_SETTINGS_H
#define NH_SIM_SETTINGS_H

#define NH_SIM_ENV_FAULTS "NH_SIM_FAULTS" /* fault specs, separated by semicolons */
#define NH_SIM_ENV_RANK "NH_SIM_RANK"     /* what a fault's rank= refers to */
#define NH_SIM_ENV_NCCL "NH_SIM_NCCL"     /* the release to pose as, as a version code */
#define NH_SIM_ENV_GPUS "NH_SIM_GPUS"     /* GPUs per host */
#define NH_SIM_ENV_MEMORY "NH_SIM_MIB"    /* of each GPU */
#define NH_SIM_ENV_HOST "NH_SIM_HOST"     /* the host to pose as */
#define NH_SIM_ENV_JOB "NH_SIM_JOB"       /* processes with the same value share the GPUs */

#define NH_SIM_DEFAULT_NCCL 22809
#define NH_SIM_DEFAULT_GPUS 8
#define NH_SIM_MAX_GPUS 1024
#define NH_SIM_MOST_MIB 16384
/* A context and two communicators, which take no memory of the host. */
#define NH_SIM_UNBACKED_MIB 1536

/* Each stand-in exports one of these, by which it can be told from the real library. */
#define NH_SIM_CUDA_MARKER nh_sim_cuda_marker
#define NH_SIM_NCCL_MARKER nh_sim_nccl_marker

#endif
