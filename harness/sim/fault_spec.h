/* The grammar of --sim-fault: KIND[:KEY=VALUE,...]. docs/simulator.md describes each kind. */
#ifndef NH_SIM_FAULT_SPEC_H
#define NH_SIM_FAULT_SPEC_H

#include "base/text.h"

#include <stdint.h>

/* The name, the default call, where else it may strike, and the key and default of its value.
 * Those from CORRUPT to STALL strike a kernel, and those from SLOW_NIC on need the model. */
/* clang-format off */
#define NH_INJECTIONS(X) \
    X(ERROR, "error", "collective", AT_ANY, "code", 3) \
    X(SWALLOW, "swallow", "ncclGroupEnd", AT_NCCL, NULL, 0) \
    X(HANG, "hang", "collective", AT_ANY, NULL, 0) \
    X(CRASH, "crash", "collective", AT_ANY, NULL, 0) \
    X(KILL, "kill", "collective", AT_ANY, NULL, 0) \
    X(SLOW, "slow", "collective", AT_ANY, "ms", 100) \
    X(CORRUPT, "corrupt", "collective", AT_TRANSFER, NULL, 0) \
    X(CLOBBER, "clobber", "collective", AT_TRANSFER, NULL, 0) \
    X(OVERRUN, "overrun", "collective", AT_TRANSFER, NULL, 0) \
    X(DROP, "drop", "collective", AT_TRANSFER, NULL, 0) \
    X(SWAP, "swap", "collective", AT_TRANSFER, NULL, 0) \
    X(STALE, "stale", "collective", AT_TRANSFER, NULL, 0) \
    X(UNORDERED, "unordered", "collective", AT_TRANSFER, NULL, 0) \
    X(EXTRA_KERNEL, "extra-kernel", "collective", AT_TRANSFER, NULL, 0) \
    X(STALL, "stall", "collective", AT_TRANSFER, NULL, 0) \
    X(STALL_STREAM, "stall-stream", "cudaLaunchKernel", AT_DEFAULT_ONLY, NULL, 0) \
    X(FREEZE, "freeze", "collective", AT_TRANSFER, NULL, 0) \
    X(LEAK, "leak", "teardown", AT_ANY, "mib", 8) \
    X(NEIGHBOUR, "neighbour", "cudaMemGetInfo", AT_DEFAULT_ONLY, NULL, 0) \
    X(EARLY_LAUNCH, "early-launch", "ncclGroupEnd", AT_DEFAULT_ONLY, NULL, 0) \
    X(MISMATCH_ERROR, "mismatch-error", "collective", AT_DEFAULT_ONLY, NULL, 0) \
    X(MISMATCH_GARBAGE, "mismatch-garbage", "collective", AT_DEFAULT_ONLY, NULL, 0) \
    X(EXCLUSIVE, "exclusive", "cudaSetDevice", AT_DEFAULT_ONLY, NULL, 0) \
    X(OLD_GPU, "old-gpu", "cudaDeviceGetAttribute", AT_DEFAULT_ONLY, NULL, 0) \
    X(OLD_DRIVER, "old-driver", "cudaDriverGetVersion", AT_DEFAULT_ONLY, NULL, 0) \
    X(NO_MULTICAST, "no-multicast", "cudaDeviceGetAttribute", AT_DEFAULT_ONLY, NULL, 0) \
    X(OLD_PLUGIN_ABI, "old-plugin-abi", "init", AT_DEFAULT_ONLY, NULL, 0) \
    X(OFFLOAD_SETUP, "offload-setup", "init", AT_DEFAULT_ONLY, NULL, 0) \
    X(IDLE_OFFLOAD, "idle-offload", "collective", AT_DEFAULT_ONLY, NULL, 0) \
    X(STRAY_OFFLOAD, "stray-offload", "collective", AT_DEFAULT_ONLY, NULL, 0) \
    X(SLOW_NET, "slow-net", "collective", AT_DEFAULT_ONLY, "ms", 100) \
    X(SLOW_NIC, "slow-nic", "collective", AT_DEFAULT_ONLY, "percent", 50) \
    X(SLOW_NVLINK, "slow-nvlink", "collective", AT_DEFAULT_ONLY, "percent", 50) \
    X(SLOW_LINK, "slow-link", "collective", AT_DEFAULT_ONLY, "percent", 50) \
    X(SLOW_RAIL, "slow-rail", "collective", AT_DEFAULT_ONLY, "percent", 50) \
    X(SLOW_UPLINK, "slow-uplink", "collective", AT_DEFAULT_ONLY, "percent", 50) \
    X(FLAPPING_PORT, "flapping-port", "collective", AT_DEFAULT_ONLY, NULL, 0)
/* clang-format on */
#define NH_INJECTION_ID(id, ...) NH_INJECT_##id,
typedef enum { NH_INJECTIONS(NH_INJECTION_ID) NH_INJECT_KIND_COUNT } nh_injection_kind;

typedef struct {
    nh_injection_kind kind;
    const char *call;    /* a function, or "init", "collective" or "teardown" */
    int64_t rank;        /* -1 for every rank */
    int64_t host;        /* of --sim-hosts; -1 for every host */
    int64_t peer;        /* a host that the communicator must reach; -1 for any */
    int64_t nth;         /* which matching call in each process, from 1; 0 for all */
    int64_t every;       /* every Nth matching call; 0 for all */
    int64_t least_ranks; /* of a communicator that it strikes */
    int64_t place;       /* rail= or leaf= */
    int64_t value;       /* code=, ms=, mib= or percent= */
} nh_injection;

bool nh_injection_parse(const char *spec, nh_injection *fault, nh_error *error);
bool nh_injection_covers(const nh_injection *fault, const char *function);

/* The functions that a fault can name, up to a NULL. */
extern const char *const nh_fault_functions[];

#endif
