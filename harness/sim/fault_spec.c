#include "sim/fault_spec.h"

#include "base/memory.h"
#include "base/number.h"

#include <stdlib.h>
#include <string.h>

typedef enum { AT_ANY, AT_NCCL, AT_TRANSFER, AT_DEFAULT_ONLY } reach;

#define KIND(id, ...) {__VA_ARGS__},
static const struct {
    const char *name;
    const char *call;
    reach reach;
    const char *value_key;
    int64_t value;
} kinds[] = {NH_INJECTIONS(KIND)};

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
    "cudaDeviceGetPCIBusId",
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
    NH_AUTO(nh_text) names = {0};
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
    bool in_kernel = fault->kind >= NH_INJECT_CORRUPT && fault->kind <= NH_INJECT_STALL;
    bool has_peer =
        fault->kind == NH_INJECT_SLOW_NET || fault->kind == NH_INJECT_SLOW_LINK || in_kernel;
    const char *place_key = fault->kind == NH_INJECT_SLOW_RAIL     ? "rail"
                            : fault->kind == NH_INJECT_SLOW_UPLINK ? "leaf"
                                                                   : NULL;
    int64_t *field = strcmp(key, "rank") == 0                       ? &fault->rank
                     : strcmp(key, "host") == 0                     ? &fault->host
                     : has_peer && strcmp(key, "peer") == 0         ? &fault->peer
                     : in_kernel && strcmp(key, "least-ranks") == 0 ? &fault->least_ranks
                     : place_key && strcmp(key, place_key) == 0     ? &fault->place
                     : strcmp(key, "nth") == 0                      ? &fault->nth
                     : strcmp(key, "every") == 0                    ? &fault->every
                     : value_key && strcmp(key, value_key) == 0     ? &fault->value
                                                                    : NULL;
    if (!field)
        return nh_error_set(error, "unknown key '%s'; %s takes rank, host, call, nth, every%s%s%s",
                            key, kinds[fault->kind].name,
                            in_kernel           ? ", peer, least-ranks"
                            : has_peer          ? ", peer"
                            : !place_key        ? ""
                            : *place_key == 'r' ? ", rail"
                                                : ", leaf",
                            value_key ? ", " : "", value_key ? value_key : "");
    int least = field == &fault->nth || field == &fault->every || field == &fault->value;
    if (!nh_parse_int(value, field) || *field < least || *field > INT32_MAX)
        return nh_error_set(error, "%s takes a whole number from %d up, not '%s'", key, least,
                            value);
    return true;
}

bool nh_injection_parse(const char *spec, nh_injection *fault, nh_error *error)
{
    NH_AUTO_FREE char *copy = nh_strdup(spec);
    char *rest = copy;
    bool ok = parse_kind(strsep(&rest, ":"), fault, error);
    while (ok && rest)
        ok = parse_setting(strsep(&rest, ",:"), fault, error);
    return ok;
}
