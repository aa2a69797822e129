#include "sim/fault_spec.h"

#include "base/memory.h"
#include "base/number.h"

#include <stdlib.h>
#include <string.h>

typedef enum { AT_ANY, AT_NCCL, AT_TRANSFER, AT_DEFAULT_ONLY } reach;

static const struct {
    const char *name;
    const char *call; /* the default */
    const char *value_key;
    int64_t value;
    reach reach;
} kinds[NH_INJECT_KIND_COUNT] = {
    [NH_INJECT_ERROR] = {.name = "error", .call = "collective", .value_key = "code", .value = 3},
    [NH_INJECT_SWALLOW] = {.name = "swallow", .call = "ncclGroupEnd", .reach = AT_NCCL},
    [NH_INJECT_HANG] = {.name = "hang", .call = "collective"},
    [NH_INJECT_CRASH] = {.name = "crash", .call = "collective"},
    [NH_INJECT_KILL] = {.name = "kill", .call = "collective"},
    [NH_INJECT_SLOW] = {.name = "slow", .call = "collective", .value_key = "ms", .value = 100},
    [NH_INJECT_CORRUPT] = {.name = "corrupt", .call = "collective", .reach = AT_TRANSFER},
    [NH_INJECT_CLOBBER] = {.name = "clobber", .call = "collective", .reach = AT_TRANSFER},
    [NH_INJECT_OVERRUN] = {.name = "overrun", .call = "collective", .reach = AT_TRANSFER},
    [NH_INJECT_DROP] = {.name = "drop", .call = "collective", .reach = AT_TRANSFER},
    [NH_INJECT_SWAP] = {.name = "swap", .call = "collective", .reach = AT_TRANSFER},
    [NH_INJECT_STALE] = {.name = "stale", .call = "collective", .reach = AT_TRANSFER},
    [NH_INJECT_UNORDERED] = {.name = "unordered", .call = "collective", .reach = AT_TRANSFER},
    [NH_INJECT_EXTRA_KERNEL] = {.name = "extra-kernel", .call = "collective", .reach = AT_TRANSFER},
    [NH_INJECT_OLD_GPU] = {.name = "old-gpu",
                           .call = "cudaDeviceGetAttribute",
                           .reach = AT_DEFAULT_ONLY},
    [NH_INJECT_STALL] = {.name = "stall", .call = "collective", .reach = AT_TRANSFER},
    [NH_INJECT_LEAK] = {.name = "leak", .call = "teardown", .value_key = "mib", .value = 8},
    [NH_INJECT_NEIGHBOUR] = {.name = "neighbour",
                             .call = "cudaMemGetInfo",
                             .reach = AT_DEFAULT_ONLY},
    [NH_INJECT_EARLY_LAUNCH] = {.name = "early-launch",
                                .call = "ncclGroupEnd",
                                .reach = AT_DEFAULT_ONLY},
    [NH_INJECT_MISMATCH_ERROR] = {.name = "mismatch-error",
                                  .call = "collective",
                                  .reach = AT_DEFAULT_ONLY},
    [NH_INJECT_MISMATCH_GARBAGE] = {.name = "mismatch-garbage",
                                    .call = "collective",
                                    .reach = AT_DEFAULT_ONLY},
    [NH_INJECT_EXCLUSIVE] = {.name = "exclusive",
                             .call = "cudaSetDevice",
                             .reach = AT_DEFAULT_ONLY},
    [NH_INJECT_OLD_DRIVER] = {.name = "old-driver",
                              .call = "cudaDriverGetVersion",
                              .reach = AT_DEFAULT_ONLY},
    [NH_INJECT_NO_MULTICAST] = {.name = "no-multicast",
                                .call = "cudaDeviceGetAttribute",
                                .reach = AT_DEFAULT_ONLY},
    [NH_INJECT_OLD_PLUGIN_ABI] = {.name = "old-plugin-abi",
                                  .call = "init",
                                  .reach = AT_DEFAULT_ONLY},
    [NH_INJECT_OFFLOAD_SETUP] = {.name = "offload-setup", .call = "init", .reach = AT_DEFAULT_ONLY},
    [NH_INJECT_IDLE_OFFLOAD] = {.name = "idle-offload",
                                .call = "collective",
                                .reach = AT_DEFAULT_ONLY},
    [NH_INJECT_STRAY_OFFLOAD] = {.name = "stray-offload",
                                 .call = "collective",
                                 .reach = AT_DEFAULT_ONLY},
    [NH_INJECT_SLOW_NET] = {.name = "slow-net",
                            .call = "collective",
                            .value_key = "ms",
                            .value = 100,
                            .reach = AT_DEFAULT_ONLY},
};

#define INITS                                                                                      \
    "ncclCommInitRank", "ncclCommInitRankConfig", "ncclCommInitAll", "ncclCommInitRankScalable"
#define TEARDOWNS "ncclCommFinalize", "ncclCommDestroy", "ncclCommAbort"
#define COLLECTIVES                                                                                \
    "ncclAllReduce", "ncclReduceScatter", "ncclAllGather", "ncclBroadcast", "ncclReduce",          \
        "ncclSend", "ncclRecv", "ncclAlltoAll", "ncclGather", "ncclScatter"

const char *const nh_fault_functions[] = {
    INITS,
    TEARDOWNS,
    COLLECTIVES,
    "ncclGetVersion",
    "ncclGetUniqueId",
    "ncclCommSplit",
    "ncclCommGetAsyncError",
    "ncclCommCount",
    "ncclCommUserRank",
    "ncclCommCuDevice",
    "ncclGroupStart",
    "ncclGroupEnd",
    "cudaGetDeviceCount",
    "cudaGetDevice",
    "cudaSetDevice",
    "cudaGetDeviceProperties",
    "cudaDriverGetVersion",
    "cudaRuntimeGetVersion",
    "cudaDeviceSynchronize",
    "cudaMalloc",
    "cudaFree",
    "cudaMallocHost",
    "cudaHostAlloc",
    "cudaMallocManaged",
    "cudaFreeHost",
    "cudaMemcpyPeer",
    "cudaMemcpyPeerAsync",
    "cudaStreamCreateWithPriority",
    "cudaLaunchHostFunc",
    "cudaMemGetInfo",
    "cudaMemcpy",
    "cudaMemcpyAsync",
    "cudaMemset",
    "cudaMemsetAsync",
    "cudaStreamCreate",
    "cudaStreamCreateWithFlags",
    "cudaStreamDestroy",
    "cudaStreamQuery",
    "cudaStreamSynchronize",
    "cudaStreamWaitEvent",
    "cudaEventCreate",
    "cudaEventCreateWithFlags",
    "cudaEventDestroy",
    "cudaEventRecord",
    "cudaEventQuery",
    "cudaEventSynchronize",
    "cudaEventElapsedTime",
    "cudaLaunchKernel",
    "cudaDeviceGetAttribute",
    "cudaStreamBeginCapture",
    "cudaStreamEndCapture",
    "cudaGraphInstantiate",
    "cudaGraphLaunch",
    "cudaGraphDestroy",
    "cudaGraphExecDestroy",
    "ncclMemAlloc",
    "ncclMemFree",
    "ncclCommRegister",
    "ncclCommDeregister",
    "ncclCommWindowRegister",
    "ncclCommWindowDeregister",
    "ncclRedOpCreatePreMulSum",
    "ncclRedOpDestroy",
#ifdef NH_HAVE_CUPTI
    "cuptiSubscribe",
    "cuptiActivityEnable",
#endif

    NULL,
};

static const char *const phases[] = {"init", "collective", "teardown", NULL};
static const char *const *const phase_functions[] = {
    (const char *const[]){INITS, NULL},
    (const char *const[]){COLLECTIVES, NULL},
    (const char *const[]){TEARDOWNS, NULL},
};

static const char *lookup(const char *const *names, const char *name)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names;
}

bool nh_injection_covers(const nh_injection *fault, const char *function)
{
    for (size_t i = 0; phases[i]; i++)
        if (strcmp(fault->call, phases[i]) == 0 && lookup(phase_functions[i], function))
            return true;
    return strcmp(fault->call, function) == 0;
}

static bool parse_kind(const char *name, nh_injection *fault, nh_error *error)
{
    nh_text names = {0};
    nh_injection_kind kind = 0;
    for (; kind < NH_INJECT_KIND_COUNT && strcmp(kinds[kind].name, name) != 0; kind++)
        nh_text_printf(&names, "%s%s", kind ? ", " : "", kinds[kind].name);
    if (kind == NH_INJECT_KIND_COUNT)
        nh_error_set(error, "unknown kind '%s'; the kinds are %s", name, names.data);
    else
        *fault = (nh_injection){.kind = kind,
                                .call = kinds[kind].call,
                                .rank = -1,
                                .host = -1,
                                .peer = -1,
                                .value = kinds[kind].value};
    nh_text_free(&names);
    return kind < NH_INJECT_KIND_COUNT;
}

static bool parse_call(const char *name, nh_injection *fault, nh_error *error)
{
    const char *call =
        lookup(phases, name) ? lookup(phases, name) : lookup(nh_fault_functions, name);
    if (!call)
        return nh_error_set(
            error, "call is init, collective, teardown or a simulated function, not '%s'", name);
    bool usual = strcmp(call, kinds[fault->kind].call) == 0;
    reach limit = kinds[fault->kind].reach;
    if (!usual && (limit == AT_DEFAULT_ONLY || (limit == AT_NCCL && strncmp(call, "cu", 2) == 0) ||
                   (limit == AT_TRANSFER && !nh_injection_covers(fault, call))))
        return nh_error_set(error, "%s cannot strike at %s", kinds[fault->kind].name, call);
    fault->call = call;
    return true;
}

static bool parse_setting(char *setting, nh_injection *fault, nh_error *error)
{
    const char *key = strsep(&setting, "=");
    const char *value = setting ? setting : "";
    const char *value_key = kinds[fault->kind].value_key;
    if (strcmp(key, "call") == 0)
        return parse_call(value, fault, error);
    bool has_peer = fault->kind == NH_INJECT_SLOW_NET;
    int64_t *field = strcmp(key, "rank") == 0                   ? &fault->rank
                     : strcmp(key, "host") == 0                 ? &fault->host
                     : has_peer && strcmp(key, "peer") == 0     ? &fault->peer
                     : strcmp(key, "nth") == 0                  ? &fault->nth
                     : value_key && strcmp(key, value_key) == 0 ? &fault->value
                                                                : NULL;
    if (!field)
        return nh_error_set(error, "unknown key '%s'; %s takes rank, host, call, nth%s%s%s", key,
                            kinds[fault->kind].name, has_peer ? ", peer" : "",
                            value_key ? ", " : "", value_key ? value_key : "");
    int least = field == &fault->nth || field == &fault->value;
    if (!nh_parse_int(value, field) || *field < least || *field > INT32_MAX)
        return nh_error_set(error, "%s takes a whole number from %d up, not '%s'", key, least,
                            value);
    return true;
}

bool nh_injection_parse(const char *spec, nh_injection *fault, nh_error *error)
{
    char *copy = nh_strdup(spec);
    char *rest = copy;
    bool ok = parse_kind(strsep(&rest, ":"), fault, error);
    while (ok && rest)
        ok = parse_setting(strsep(&rest, ",:"), fault, error);
    free(copy);
    return ok;
}
