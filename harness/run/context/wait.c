/* Waiting by polling, so that an error or a peer's failure ends the wait. */
#include "base/clock.h"
#include "run/context/context.h"

#include <sched.h>

#define SPINS_PER_CANCEL_CHECK 64

ncclResult_t nh_context_async_error(nh_case *c)
{
    for (size_t i = 0; i < c->comm_count; i++) {
        ncclResult_t state = ncclSuccess;
        ncclResult_t result = ncclCommGetAsyncError(c->comms[i], &state);
        if (result != ncclSuccess || (state != ncclSuccess && state != ncclInProgress))
            return result != ncclSuccess ? result : state;
    }
    return ncclSuccess;
}

static nh_status poll_stream(nh_case *c, cudaStream_t stream, bool spin)
{
    double since_s = nh_now_s();
    for (unsigned polls = 1;; polls++) {
        cudaError_t error = cudaStreamQuery(stream);
        if (!c->provoked)
            NH_TRY(nh_check_nccl(c, "ncclCommGetAsyncError", nh_context_async_error(c), ncclSuccess,
                                 false));
        if (error != cudaErrorNotReady)
            return nh_check_cuda(c, "cudaStreamQuery", error);
        nh_progress_tell(c);
        if (!spin)
            NH_TRY(nh_context_pause(c, since_s));
        else if (polls % SPINS_PER_CANCEL_CHECK == 0 && nh_context_is_cancelled(c))
            return NH_CANCELLED;
        else
            sched_yield();
    }
}

static nh_status wait_for(nh_case *c, cudaStream_t stream, bool spin)
{
    c->ring->waits++;
    nh_status status = poll_stream(c, stream, spin);
    c->ring->waits++;
    if (status == NH_OK && !spin && stream == nh_stream(c)) /* what follows a spin is timed */
        nh_progress_watch(c);
    return status;
}

nh_status nh_spin(nh_case *c, cudaStream_t stream)
{
    return wait_for(c, stream, true);
}

nh_status nh_wait(nh_case *c, cudaStream_t stream)
{
    return wait_for(c, stream, false);
}

static nh_status poll_comm(nh_case *c, ncclComm_t comm, ncclResult_t *state)
{
    double since_s = nh_now_s();
    for (long polls = 1;; polls++) {
        NH_NCCL(c, ncclCommGetAsyncError(comm, state));
        if (*state != ncclInProgress) {
            nh_note(c, "polls=%ld", polls);
            return NH_OK;
        }
        NH_TRY(nh_context_pause(c, since_s));
    }
}

nh_status nh_comm_poll(nh_case *c, ncclComm_t comm, ncclResult_t *state)
{
    c->ring->waits++;
    nh_status status = poll_comm(c, comm, state);
    c->ring->waits++;
    return status;
}
