/* What NCCL works out at init: the nodes, and whether NVLS and CollNet are to be had. */
#include "sim/nccl/comm.h"
#include "sim/settings.h"

#define INFO(...) nh_sim_info(NH_LOG_INIT, __VA_ARGS__)
#define NVLS_CHANNELS 16

static int count_nodes(ncclComm_t comm)
{
    nh_route *route = &comm->route;
    bool joined = nh_local_transport(comm, 0, 0);
    const nh_sim_participant *participants = comm->segment.participants;
    int local_rank = 0;
    for (int rank = 0; rank < comm->size; rank++) {
        int first = joined ? 0 : rank;
        while (participants[first].host != participants[rank].host)
            first++;
        route->node_count += first == rank;
        bool local =
            joined ? participants[rank].host == participants[comm->rank].host : rank == comm->rank;
        route->local_count += local;
        local_rank += local && rank < comm->rank;
    }
    return local_rank;
}

static ncclResult_t set_up_nvls(ncclComm_t comm)
{
    int version = nh_sim_version();
    int64_t enable = nh_sim_setting("NCCL_NVLS_ENABLE", 2);
    if (!enable || comm->route.local_count < (version >= NH_SIM_NVLS_WITH_TWO_GPUS ? 2 : 3))
        return ncclSuccess;
    bool available = enable == 1 || nh_sim_has_multicast();
    INFO("NVLS multicast support is %savailable on dev %d%s", available ? "" : "not ", comm->device,
         version >= NH_SIM_LOGS_MULTIMEM     ? ", transport enabled, symmetric multimem enabled"
         : version / 100 != NH_SIM_ONLY_2_28 ? ""
         : available                         ? " (NVLS_NCHANNELS 16)"
                                             : " (NVLS_NCHANNELS 0)");
    if (!available || !nh_sim_has(NH_SIM_FABRIC_NVSWITCH) || nh_sim_compute_major() < 9)
        return ncclSuccess;
    if (!nh_sim_has_multicast())
        return nh_sim_refuse(ncclUnhandledCudaError, "Cuda failure 801 'operation not supported'");
    bool one_head = comm->route.node_count > 1 && nh_sim_has(NH_SIM_FABRIC_ONE_NIC);
    comm->route.nvls_heads = one_head ? 1 : comm->route.local_count;
    nh_sim_info(
        NH_LOG_GRAPH,
        "Pattern 5, crossNic 0, nChannels %d, bw 48.000000/48.000000, type NVL/PIX, sameChannels 0",
        comm->route.nvls_heads);
    comm->route.has_nvls = !nh_sim_fault(NH_INJECT_OFFLOAD_SETUP, "ncclCommInitRank");
    if (comm->route.has_nvls || version / 100 == NH_SIM_ONLY_2_28)
        return ncclSuccess;
    return nh_sim_refuse(ncclUnhandledCudaError, "Cuda failure 1 'invalid argument'");
}

static bool has_uneven_nodes(ncclComm_t comm)
{
    const nh_sim_participant *participants = comm->segment.participants;
    for (int a = 0; a < comm->size; a++) {
        int neighbours = 0;
        for (int b = 0; b < comm->size; b++)
            neighbours += participants[a].host == participants[b].host;
        if (neighbours != comm->route.local_count)
            return true;
    }
    return false;
}

static void set_up_collnet(ncclComm_t comm, int local_rank)
{
    nh_route *route = &comm->route;
    int threshold = (int)nh_sim_setting("NCCL_COLLNET_NODE_THRESHOLD", 2);
    if (!route->collnet || nh_sim_setting("NCCL_COLLNET_ENABLE", 0) != 1)
        return;
    if (route->node_count < threshold) {
        INFO("Communicator has %d nodes which is less than CollNet node threshold %d, disabling "
             "CollNet",
             route->node_count, threshold);
        return;
    }
    if (route->local_count > 8 && nh_sim_version() < NH_SIM_COLLNET_BEYOND_8_RANKS)
        return;
    for (int side = 0; local_rank == 0 && side < 2; side++) /* only a node's head connects */
        nh_sim_info(NH_LOG_INIT | NH_LOG_NET, "CollNet 00/%d : %d [%s] via COLLNET/%s/0", side,
                    comm->rank, side ? "send" : "receive", route->collnet);
    route->has_collnet = !nh_sim_fault(NH_INJECT_OFFLOAD_SETUP, "ncclCommInitRank");
    if (!route->has_collnet && local_rank == 0)
        nh_sim_warn("Cannot initialize CollNet, using point-to-point network instead");
}

static void log_milestone(ncclComm_t comm, const char *milestone)
{
    INFO("ncclCommInitRank comm %p rank %d nranks %d cudaDev %d nvmlDev %d busId %x000 commId "
         "0x%llx - Init %s",
         (void *)comm, comm->rank, comm->size, comm->device, comm->device,
         comm->segment.participants[comm->rank].gpu + 1, (unsigned long long)comm->segment.identity,
         milestone);
}

ncclResult_t nh_route_open(ncclComm_t comm)
{
    nh_route *route = &comm->route;
    int version = nh_sim_version();
    INFO("NCCL version %d.%d.%d+cuda%d.%d (simulated)", version / 10000, version / 100 % 100,
         version % 100, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    ncclResult_t result = nh_route_take_network(route);
    if (result != ncclSuccess)
        return result;
    log_milestone(comm, "START");
    int local_rank = count_nodes(comm);
    nh_sim_info(NH_LOG_GRAPH, "=== System : maxBw 24.0 totalBw 24.0 ===");
    nh_sim_info(NH_LOG_GRAPH, "+ PCI[24.0] - GPU/0-%x000 (%d)", comm->device + 1, comm->rank);
    if (nh_sim_has(NH_SIM_FABRIC_NVSWITCH))
        nh_sim_info(NH_LOG_GRAPH, "              + NVL[370.8] - NVS/0-0");
    result = set_up_nvls(comm);
    INFO("comm %p rank %d nRanks %d nNodes %d localRanks %d localRank %d MNNVL 0", (void *)comm,
         comm->rank, comm->size, route->node_count, route->local_count, local_rank);
    if (result != ncclSuccess)
        return result;
    if (version / 100 == NH_SIM_UNEVEN_DEADLOCK && route->has_nvls && has_uneven_nodes(comm)) {
        nh_wait_for_abort(comm); /* 2.31.2 deadlocks */
        return ncclInternalError;
    }
    set_up_collnet(comm, local_rank);
    result = nh_route_read_limits(route);
    if (result != ncclSuccess)
        return result;
    INFO("2 coll channels, 2 collnet channels, %d nvls channels, 2 p2p channels, 2 p2p channels "
         "per peer",
         route->has_nvls ? NVLS_CHANNELS : 0);
    log_milestone(comm, "COMPLETE");
    return ncclSuccess;
}
