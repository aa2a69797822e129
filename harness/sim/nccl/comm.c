/* A communicator's state, and its end. */
#include "sim/nccl/comm.h"

#include "base/clock.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

ncclResult_t nh_comm_check(ncclComm_t comm)
{
    if (!comm || comm->magic != NH_COMM_MAGIC)
        return nh_sim_refuse(ncclInvalidArgument, "the communicator is %s",
                             comm ? "corrupt" : "NULL");
    return ncclSuccess;
}

ncclResult_t nh_comm_check_ready(ncclComm_t comm)
{
    ncclResult_t result = nh_comm_check(comm);
    if (result == ncclSuccess)
        result = comm->async;
    if (result == ncclInProgress)
        return nh_sim_refuse(ncclInvalidArgument, "the previous operation is still in progress");
    return result;
}

ncclResult_t nh_comm_ruin(ncclComm_t comm, ncclResult_t result)
{
    if (comm && comm->magic == NH_COMM_MAGIC && !comm->blocking)
        comm->async = result;
    return result;
}

ncclResult_t nh_comm_hold(ncclComm_t comm, int64_t bytes)
{
    if (!nh_sim_reserve(comm->device, bytes))
        return nh_sim_refuse(ncclUnhandledCudaError, "out of device memory");
    comm->held_bytes += bytes;
    return ncclSuccess;
}

void nh_comm_free(ncclComm_t comm)
{
    nh_sim_reserve(comm->device, -comm->held_bytes);
    nh_profiler_close(comm);
    nh_route_release_network(&comm->route);
    nh_segment_detach(&comm->segment);
    comm->magic = 0;
    free(comm);
}

static ncclResult_t query(const char *function, ncclComm_t comm, const void *answer)
{
    ncclResult_t result = (ncclResult_t)nh_sim_enter(function);
    if (result == ncclSuccess)
        result = answer ? nh_comm_check(comm) : ncclInvalidArgument;
    return result;
}

static ncclResult_t answer_int(const char *function, ncclComm_t comm, size_t field, int *answer)
{
    ncclResult_t result = query(function, comm, answer);
    if (result == ncclSuccess)
        result = nh_comm_check_ready(comm);
    if (result == ncclSuccess)
        *answer = *(const int *)((const char *)comm + field);
    return nh_sim_leave(function, result);
}

ncclResult_t ncclCommCount(ncclComm_t comm, int *count)
{
    return answer_int(__func__, comm, offsetof(struct ncclComm, size), count);
}

ncclResult_t ncclCommUserRank(ncclComm_t comm, int *rank)
{
    return answer_int(__func__, comm, offsetof(struct ncclComm, rank), rank);
}

ncclResult_t ncclCommCuDevice(ncclComm_t comm, int *device)
{
    return answer_int(__func__, comm, offsetof(struct ncclComm, device), device);
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *asyncError)
{
    ncclResult_t result = query(__func__, comm, asyncError);
    if (result == ncclSuccess) {
        ncclResult_t state = comm->async;
        *asyncError = nh_sim_leave(__func__, state);
    }
    return result;
}

ncclResult_t nh_comm_flush(void *argument)
{
    ncclComm_t comm = argument;
    nh_sim_wait(comm->last_launch);
    return ncclSuccess;
}

/* As in NCCL, a process's last rank does the waiting, so one thread can destroy all in turn. */
static bool is_last_of_process(ncclComm_t comm)
{
    nh_sim_participant *participants = comm->segment.participants;
    participants[comm->rank].left = 1;
    for (int rank = 0, pid = getpid(); rank < comm->size; rank++)
        if (participants[rank].pid == pid && !participants[rank].left)
            return false;
    return true;
}

static void leave(ncclComm_t comm, bool wait_for_peers)
{
    while (comm->host_users || comm->graph_users)
        nh_sleep_s(0.0005);
    nh_comm_flush(comm);
    nh_sim_rendezvous *rendezvous = comm->segment.rendezvous;
    if (rendezvous)
        nh_counter_raise(&rendezvous->left, (uint32_t)comm->size);
    if (rendezvous && is_last_of_process(comm) && wait_for_peers)
        nh_counter_await(&rendezvous->left, (uint32_t)comm->size, &comm->aborted);
    nh_comm_free(comm);
}

void nh_comm_destroy(ncclComm_t comm)
{
    leave(comm, nh_sim_version() >= NH_SIM_DESTROY_WAITS_FOR_PEERS);
}

ncclResult_t ncclCommAbort(ncclComm_t comm)
{
    ncclResult_t injected = (ncclResult_t)nh_sim_enter(__func__);
    if (comm) {
        if (comm->blocking && comm->host_users &&
            nh_sim_version() < NH_SIM_ABORT_BESIDE_BLOCKED_CALL)
            raise(SIGSEGV); /* 2.22 does, while another thread is blocked in a call */
        if (comm->registrations && nh_sim_version() >= NH_SIM_ABORT_CRASH_IF_REGISTERED)
            raise(SIGSEGV); /* NCCL frees its proxy's state before the registrations that use it */
        comm->aborted = true;
        leave(comm, false);
    }
    return nh_sim_leave(__func__, injected);
}
