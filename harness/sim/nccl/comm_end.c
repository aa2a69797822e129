/* The calls that end a communicator, and that a group may defer. */
#include "sim/nccl/comm.h"

ncclResult_t ncclCommFinalize(ncclComm_t comm)
{
    ncclResult_t result = (ncclResult_t)nh_sim_enter(__func__);
    if (!comm)
        return nh_sim_leave(__func__, result);
    if (result == ncclSuccess)
        result = nh_comm_check_ready(comm);
    if (result == ncclSuccess && comm->finalized)
        result = nh_sim_refuse(ncclInvalidArgument, "the communicator is finalized already");
    if (result != ncclSuccess)
        return nh_sim_leave(__func__, nh_comm_ruin(comm, result));
    comm->finalized = true;
    return nh_group_submit((nh_errand){.comm = comm, .work = nh_comm_flush, .argument = comm});
}

ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    ncclResult_t injected = (ncclResult_t)nh_sim_enter(__func__);
    ncclResult_t result = comm ? nh_comm_check_ready(comm) : ncclSuccess;
    if (result != ncclSuccess && nh_sim_version() >= NH_SIM_DESTROY_LEAVES_GROUP_OPEN)
        nh_group_open(); /* NCCL returns without closing its own group */
    if (result == ncclSuccess && comm)
        result = nh_group_submit((nh_errand){.comm = comm});
    return nh_sim_leave(__func__, injected == ncclSuccess ? result : injected);
}
