/* The algorithm and protocol of each collective. In place of NCCL's cost model, offload is
 * preferred from 2 MiB, and a tree for small AllReduces between nodes. */
#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "sim/nccl/comm.h"

#include <stdlib.h>
#include <string.h>

enum { LL, LL128, SIMPLE };

static const char *const functions[NH_ROUTE_FUNCTIONS] = {"AllReduce", "ReduceScatter", "AllGather",
                                                          "Broadcast", "Reduce"};
static const char *const algorithms[] = {"Tree", "Ring",     "CollNetDirect", "CollNetChain",
                                         "NVLS", "NVLSTree", "PAT",           NULL};
static const char *const protocols[] = {"LL", "LL128", "Simple", NULL};

/* "a,b" or "^a,b". Returns false for an unknown name. */
static bool parse_names(const char *list, const char *const *names, unsigned *mask)
{
    NH_AUTO(nh_strings) words = {0};
    nh_strings_split(&words, list + (*list == '^'), ',');
    bool known = true;
    *mask = 0;
    for (size_t w = 0; w < words.count; w++) {
        size_t i = 0;
        while (names[i] && strcasecmp(names[i], words.items[w]) != 0)
            i++;
        known &= names[i] != NULL;
        *mask |= 1U << i;
    }
    *mask = *list == '^' ? ~*mask : *mask;
    return known;
}

/* From 2.24 a setting has parts such as "allreduce:tree", and an unknown name is an error. */
static ncclResult_t read_limit(const char *variable, const char *const *names, unsigned *masks)
{
    const char *setting = getenv(variable);
    bool strict = nh_sim_version() >= NH_SIM_STRICT_ALGORITHMS;
    bool known = true;
    NH_AUTO(nh_strings) parts = {0};
    nh_strings_split(&parts, setting ? setting : "", strict ? ';' : '\n');
    memset(masks, 0xff, NH_ROUTE_FUNCTIONS * sizeof(*masks));
    for (size_t p = 0; p < parts.count; p++) {
        char *list = parts.items[p];
        const char *function = strict && strchr(list, ':') ? strsep(&list, ":") : NULL;
        unsigned mask;
        known &= parse_names(list, names, &mask);
        for (size_t f = 0; f < NH_ROUTE_FUNCTIONS; f++)
            if (!function || !strcasecmp(function, functions[f]))
                masks[f] = mask;
    }
    if (known || !strict)
        return ncclSuccess;
    return nh_sim_refuse(ncclInvalidUsage, "Unrecognized element token when parsing \"%s\"",
                         setting);
}

ncclResult_t nh_route_read_limits(nh_route *route)
{
    ncclResult_t result = read_limit("NCCL_PROTO", protocols, route->protocols);
    return result == ncclSuccess ? read_limit("NCCL_ALGO", algorithms, route->algorithms) : result;
}

static bool switch_can_reduce(int type, int op)
{
    if (type == ncclFloat32 || type == ncclFloat64)
        return op == ncclSum;
    return nh_type_size(type) > 1 && (op == ncclSum || op == ncclMin || op == ncclMax);
}

static unsigned possible(const nh_route *route, int function, int type, int op)
{
    bool all_reduce = function == NH_TASK_ALL_REDUCE;
    bool several = route->node_count > 1;
    bool nvls = route->has_nvls &&
                (route->nvls_heads > 1 || nh_sim_version() < NH_SIM_NVLS_NEEDS_TWO_NICS) &&
                function <= NH_TASK_ALL_GATHER &&
                (function == NH_TASK_ALL_GATHER || switch_can_reduce(type, op));
    bool collnet = route->has_collnet && all_reduce && op != ncclProd && route->local_count <= 8;
    unsigned mask = 1U << NH_ALGO_RING | (unsigned)all_reduce << NH_ALGO_TREE;
    if (nh_sim_fault(NH_INJECT_IDLE_OFFLOAD, "ncclAllReduce"))
        return mask;
    return mask | (unsigned)(nvls && (!several || collnet)) << NH_ALGO_NVLS |
           (unsigned)(nvls && several && all_reduce) << NH_ALGO_NVLS_TREE |
           (unsigned)collnet << NH_ALGO_COLLNET_CHAIN |
           (unsigned)(collnet && nh_sim_has(NH_SIM_FABRIC_NVSWITCH)) << NH_ALGO_COLLNET_DIRECT;
}

/* -1 if the mask is empty. On one node of up to 4 GPUs, NVLS never pays. */
static int favourite(const nh_route *route, unsigned mask, uint64_t bytes)
{
    bool several_nodes = route->node_count > 1;
    if (bytes < (uint64_t)NH_MIB && several_nodes && mask & 1U << NH_ALGO_TREE)
        return NH_ALGO_TREE;
    bool offloads = bytes >= 2 * (uint64_t)NH_MIB && (several_nodes || route->local_count > 4);
    for (int algorithm = NH_ALGO_NVLS_TREE; offloads && algorithm >= 0; algorithm--)
        if (mask >> algorithm & 1)
            return algorithm;
    return mask & 1U << NH_ALGO_RING ? NH_ALGO_RING : ffs((int)mask) - 1;
}

static void log_choice(ncclComm_t comm, int function, uint64_t bytes, int algorithm, int protocol)
{
    static const char *const logged_algorithms[] = {"TREE",          "RING", "COLLNET_DIRECT",
                                                    "COLLNET_CHAIN", "NVLS", "NVLS_TREE"};
    static const char *const logged_protocols[] = {"LL", "LL128", "SIMPLE"};
    bool shared = function == NH_TASK_REDUCE_SCATTER || function == NH_TASK_ALL_GATHER;
    if (nh_sim_version() < NH_SIM_LOGS_FUNCTIONS)
        nh_sim_info(NH_LOG_TUNING, "%lld Bytes -> Algo %d proto %d time 10.000000",
                    (long long)bytes * (shared ? comm->size : 1), algorithm, protocol);
    else
        nh_sim_info(NH_LOG_TUNING, "%s: %lld Bytes -> Algo %s proto %s channel{Lo..Hi}={0..1}",
                    functions[function], (long long)bytes, logged_algorithms[algorithm],
                    logged_protocols[protocol]);
}

/* NCCL connects for an algorithm when it first uses it. */
static void log_connection(ncclComm_t comm, int algorithm)
{
    nh_route *route = &comm->route;
    if (algorithm >= NH_ALGO_NVLS && !route->nvls_logged)
        nh_sim_info(NH_LOG_INIT, "NVLS comm %p headRank %d nHeads %d buffSize 1048576",
                    (void *)comm, comm->rank % route->local_count, route->local_count);
    route->nvls_logged |= algorithm >= NH_ALGO_NVLS;
    if (algorithm <= NH_ALGO_RING && !route->channels_logged)
        nh_route_log_channels(comm);
    route->channels_logged |= algorithm <= NH_ALGO_RING;
}

static void cross_slow_network(ncclComm_t comm)
{
    const nh_injection *fault = nh_sim_fault(NH_INJECT_SLOW_NET, "ncclAllReduce");
    const nh_sim_participant *participants = comm->segment.participants;
    for (int rank = 0; fault && rank < comm->size; rank++) {
        if (participants[rank].host != participants[comm->rank].host &&
            (fault->peer < 0 || participants[rank].host == nh_sim_hash_of_host(fault->peer))) {
            nh_sleep_s((double)fault->value / 1e3);
            return;
        }
    }
}

ncclResult_t nh_route_choose(ncclComm_t comm, int function, uint64_t bytes, int type, int op)
{
    const nh_route *route = &comm->route;
    unsigned protocol_mask = route->protocols[function];
    unsigned mask = possible(route, function, type, op) & route->algorithms[function];
    if (!(protocol_mask & 1U << SIMPLE))
        mask &= 1U << NH_ALGO_RING | 1U << NH_ALGO_TREE;
    bool large = bytes >= (uint64_t)NH_MIB;
    int algorithm = favourite(route, mask, bytes);
    if (algorithm < 0 && nh_sim_version() >= NH_SIM_STRICT_ALGORITHMS)
        return nh_sim_refuse(ncclInvalidUsage, "%so algorithm/protocol%s available for function %s",
                             nh_sim_version() < NH_SIM_REFUSAL_WITHOUT_PREFIX ? "Error : n" : "N",
                             nh_sim_version() < NH_SIM_REFUSAL_NAMES_KERNEL ? ""
                                                                            : " nor symKernelId",
                             functions[function]);
    if (nh_route_crosses_rails(comm))
        return nh_sim_refuse(ncclRemoteError, "NET : no route between two NICs of this host");
    algorithm = algorithm < 0 ? NH_ALGO_RING : algorithm;
    if (nh_sim_fault(NH_INJECT_STRAY_OFFLOAD, "ncclAllReduce"))
        algorithm = NH_ALGO_NVLS;
    bool simple = algorithm > NH_ALGO_RING || (large && protocol_mask & 1U << SIMPLE);
    int protocol = simple || !(protocol_mask & 3) ? SIMPLE : protocol_mask & 1U << LL ? LL : LL128;
    log_connection(comm, algorithm);
    if (comm->rank == 0)
        log_choice(comm, function, bytes, algorithm, protocol);
    cross_slow_network(comm);
    return ncclSuccess;
}
