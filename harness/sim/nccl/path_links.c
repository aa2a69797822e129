/* The transport between two ranks, and its lines in the log. */
#include "sim/cuda/fabric.h"
#include "sim/nccl/comm.h"

#include <stdlib.h>
#include <string.h>

/* NULL for ranks that only the network joins. NCCL counts those as on different nodes. */
const char *nh_local_transport(ncclComm_t comm, int a, int b)
{
    if (comm->segment.participants[a].host != comm->segment.participants[b].host)
        return NULL;
    if (nh_sim_has(NH_SIM_FABRIC_NVSWITCH) && !nh_sim_setting("NCCL_P2P_DISABLE", 0))
        return "P2P/CUMEM";
    return nh_sim_setting("NCCL_SHM_DISABLE", 0) ? NULL : "SHM/direct/direct";
}

static bool uses_gpudirect(ncclComm_t comm)
{
    const char *level = getenv("NCCL_NET_GDR_LEVEL");
    return nh_sim_has(NH_SIM_FABRIC_MODEL) && strcmp(comm->route.network, "Socket") != 0 &&
           !(level && (strcmp(level, "0") == 0 || strcmp(level, "LOC") == 0));
}

static void log_link(ncclComm_t comm, int from, int to)
{
    const nh_sim_participant *participants = comm->segment.participants;
    const char *local = nh_local_transport(comm, from, to);
    if (!local)
        nh_sim_info(NH_LOG_INIT | NH_LOG_NET, "Channel 00/0 : %d[%d] -> %d[%d] [%s] via NET/%s/0%s",
                    from, participants[from].gpu, to, participants[to].gpu,
                    from == comm->rank ? "send" : "receive", comm->route.network,
                    uses_gpudirect(comm) ? "/GDRDMA" : "");
    else if (from == comm->rank)
        nh_sim_info(NH_LOG_INIT, "Channel 00%s : %d[%d] -> %d[%d] via %s",
                    *local == 'P' ? "/0" : "", from, participants[from].gpu, to,
                    participants[to].gpu, local);
}

bool nh_route_crosses_rails(ncclComm_t comm)
{
    if (!nh_sim_has(NH_SIM_FABRIC_RAILS) || nh_local_transport(comm, comm->rank, comm->rank))
        return false;
    int neighbours = 0;
    for (int rank = 0; rank < comm->size; rank++)
        neighbours +=
            comm->segment.participants[rank].host == comm->segment.participants[comm->rank].host;
    return neighbours > 1 && neighbours < comm->size;
}

void nh_route_log_channels(ncclComm_t comm)
{
    log_link(comm, (comm->rank + comm->size - 1) % comm->size, comm->rank);
    log_link(comm, comm->rank, (comm->rank + 1) % comm->size);
    nh_sim_info(NH_LOG_INIT, "Connected all rings");
}
