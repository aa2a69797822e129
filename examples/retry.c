#include "retry.h"

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <unistd.h>

#define POLL_US 1000

/* cudaStreamSynchronize would never return if a peer had died. */
static ncclResult_t await(ncclComm_t comm, cudaStream_t stream, int polls)
{
    for (int poll = 0; poll < polls; poll++) {
        cudaError_t work = cudaStreamQuery(stream);
        ncclResult_t async = ncclSuccess;
        ncclResult_t asked = ncclCommGetAsyncError(comm, &async);
        if (asked != ncclSuccess || async != ncclSuccess)
            return asked != ncclSuccess ? asked : async;
        if (work != cudaErrorNotReady)
            return work == cudaSuccess ? ncclSuccess : ncclUnhandledCudaError;
        usleep(POLL_US);
    }
    return ncclRemoteError;
}

static ncclResult_t attempt(const retry_job *job, const float *in, float *out, size_t count,
                            cudaStream_t stream)
{
    ncclComm_t comm;
    ncclResult_t result = ncclCommInitRank(&comm, job->rank_count, job->share_id(), job->rank);
    if (result != ncclSuccess)
        return result;
    result = ncclAllReduce(in, out, count, ncclFloat32, ncclSum, comm, stream);
    if (result == ncclSuccess)
        result = await(comm, stream, job->polls);
    if (result == ncclSuccess)
        return ncclCommDestroy(comm);
    ncclCommAbort(comm); /* Destroy would wait for the peers */
    return result;
}

static bool is_transient(ncclResult_t result)
{
    return result == ncclSystemError || result == ncclRemoteError;
}

ncclResult_t sum_with_retry(const retry_job *job, const float *in, float *out, size_t count,
                            cudaStream_t stream)
{
    ncclResult_t result = attempt(job, in, out, count, stream);
    for (int made = 1; made < job->attempts && is_transient(result); made++)
        result = attempt(job, in, out, count, stream);
    return result;
}
