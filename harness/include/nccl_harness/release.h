/* What differs between NCCL releases. This header needs no CUDA. */
#ifndef NCCL_HARNESS_RELEASE_H
#define NCCL_HARNESS_RELEASE_H

#include <nccl_harness/version.h>
#include <stdbool.h>

/* Later releases append traits. */
typedef enum {
    NH_TRAIT_ASYNC_GROUP_END,   /* ncclGroupEnd on a nonblocking communicator returns ncclInProgress
                                 */
    NH_TRAIT_NONBLOCKING_CRASH, /* the call after a nonblocking collective can crash */
    NH_TRAIT_REGISTRATION,      /* has ncclMemAlloc and ncclCommRegister */
    NH_TRAIT_FP8,
    NH_TRAIT_WINDOWS,              /* has ncclCommWindowRegister */
    NH_TRAIT_ALL_TO_ALL,           /* has ncclAlltoAll, ncclGather and ncclScatter */
    NH_TRAIT_LONE_RANK_DROPS_TAIL, /* with one rank, a scaled sum leaves the end of some counts
                                      unwritten */
    NH_TRAIT_UNEVEN_DEADLOCK,      /* an init can deadlock under NVLS if nodes differ in their rank
                                      counts */
    NH_TRAIT_LOGS_ALGORITHMS,      /* its log gives the algorithms and the node count */
    NH_TRAIT_LOGS_COLLNET_ABI,     /* and the CollNet version that it takes from a plugin */
    NH_TRAIT_PLUGIN_BY_FILE_NAME,  /* NCCL_NET_PLUGIN may name a file */
    NH_TRAIT_PLUGIN_LIST,          /* or several plugins */
    NH_TRAIT_COLLNET_NEEDS_FEW_RANKS,  /* no CollNet with more than 8 ranks on a node */
    NH_TRAIT_CHAIN_NEEDS_FEW_RANKS,    /* the same of CollNetChain alone */
    NH_TRAIT_NVLS_WITH_TWO_GPUS,       /* NVLS needs two GPUs on a node, and not three */
    NH_TRAIT_NO_MULTI_NODE_NVLS,       /* no NVLS over multi-node NVLink */
    NH_TRAIT_NVLS_NEEDS_OWN_GPU,       /* no NVLS for ranks that share a GPU */
    NH_TRAIT_NVLS_NEEDS_TWO_NICS,      /* on each node, for NVLS between nodes */
    NH_TRAIT_REFUSES_FORCED_ALGORITHM, /* an impossible NCCL_ALGO gives ncclInvalidUsage */
    NH_TRAIT_FORCED_ALGORITHM_ERROR,   /* it can give ncclInternalError */
} nh_trait;
/* Whether the release with this code from ncclGetVersion has the trait. One that is newer than
 * the library knows is taken as the newest that it knows. */
NH_API bool nh_version_has(int nccl_version, nh_trait trait);

#endif
