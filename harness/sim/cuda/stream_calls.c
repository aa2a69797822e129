/* The runtime's calls on streams. */
#include "sim/cuda/sim.h"

static cudaError_t create(const char *function, cudaStream_t *stream, unsigned flags)
{
    NH_SIM_CHECK(nh_sim_enter_context(function));
    *stream = nh_sim_stream_create(!(flags & cudaStreamNonBlocking));
    return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream)
{
    return create(__func__, pStream, cudaStreamDefault);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags)
{
    return create(__func__, pStream, flags);
}

/* Every stream has a thread, so there is one priority. */
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned flags, int priority)
{
    (void)priority;
    return create(__func__, pStream, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    if (leastPriority)
        *leastPriority = 0;
    if (greatestPriority)
        *greatestPriority = 0;
    return nh_sim_enter_context(__func__);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void *userData)
{
    NH_SIM_CHECK(nh_sim_enter_stream(__func__, stream));
    NH_SIM_REQUIRE(fn);
    nh_sim_enqueue(stream, fn, userData);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    NH_SIM_CHECK(nh_sim_enter_stream(__func__, stream));
    return nh_sim_result(nh_sim_stream_release(stream) ? cudaSuccess
                                                       : cudaErrorInvalidResourceHandle);
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    NH_SIM_CHECK(nh_sim_enter_stream(__func__, stream));
    return nh_sim_reached(nh_sim_stream_end(stream)) ? nh_sim_result(nh_sim_context_error())
                                                     : cudaErrorNotReady;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    NH_SIM_CHECK(nh_sim_enter_stream(__func__, stream));
    nh_sim_wait(nh_sim_stream_end(stream));
    return nh_sim_result(nh_sim_context_error());
}

cudaError_t cudaDeviceSynchronize(void)
{
    NH_SIM_CHECK(nh_sim_enter_context(__func__));
    nh_sim_wait_for_device(nh_sim_current_device());
    return nh_sim_result(nh_sim_context_error());
}

/* Waits, and gives nothing back: programs call it just before they exit. */
cudaError_t cudaDeviceReset(void)
{
    nh_sim_wait_for_device(nh_sim_current_device());
    return cudaSuccess;
}
