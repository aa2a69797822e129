#include "base/clock.h"
#include "run/context/context.h"

int nh_warmups(const nh_case *c)
{
    return (int)c->job->options.warmups;
}

int nh_cycles(const nh_case *c)
{
    return (int)c->job->options.cycles;
}

size_t nh_size_count(const nh_case *c)
{
    return c->job->options.size_count;
}

size_t nh_size_bytes(const nh_case *c, size_t index)
{
    return index < nh_size_count(c) ? (size_t)c->job->options.sizes[index] : 0;
}

const nh_sweep_options *nh_sweep(const nh_case *c)
{
    return &c->job->options.sweep.settings;
}

double nh_host_us(void)
{
    return nh_now_s() * 1e6;
}

/* The supervisor's barrier leaves ranks further apart than a small collective takes. */
nh_status nh_timer_start(nh_case *c, ncclComm_t comm, cudaStream_t stream)
{
    int rank;
    nh_ring_touch(c->ring);
    NH_NCCL(c, ncclCommUserRank(comm, &rank));
    NH_NCCL(c, ncclCommCount(comm, &c->timed_ranks));
    c->timed_stream = stream;
    nh_array a = c->alignment;
    NH_TRY(nh_fill(c, a, nh_input_of(++c->timer_rounds, rank), stream));
    NH_NCCL(c, ncclAllReduce(a.data, a.data, a.count, a.type, ncclSum, comm, stream));
    NH_CUDA(c, cudaEventRecord(c->events[0], stream));
    return NH_OK;
}

nh_status nh_align(nh_case *c, ncclComm_t comm, cudaStream_t stream)
{
    nh_ring_touch(c->ring);
    nh_array a = c->alignment;
    ncclResult_t result = ncclAllReduce(a.data, a.data, a.count, a.type, ncclSum, comm, stream);
    if (result != ncclInvalidUsage)
        NH_TRY(nh_check_nccl(c, "ncclAllReduce", result, ncclSuccess, false));
    NH_TRY(nh_spin(c, stream));
    /* NCCL_ALGO can name an algorithm that has no AllReduce, such as PAT. */
    return result == ncclInvalidUsage ? nh_barrier(c) : NH_OK;
}

nh_status nh_timer_stop(nh_case *c, bool *ready)
{
    NH_ASSERT(c, c->timer_rounds, "nh_timer_stop without nh_timer_start");
    NH_CUDA(c, cudaEventRecord(c->events[1], c->timed_stream));
    c->timer_issued_us = nh_host_us();
    if (!ready)
        return NH_OK;
    cudaError_t state = cudaEventQuery(c->events[1]);
    *ready = state == cudaSuccess;
    return state == cudaErrorNotReady ? NH_OK : nh_check_cuda(c, "cudaEventQuery", state);
}

nh_status nh_timer_read(nh_case *c, double *duration_us)
{
    NH_TRY(nh_wait(c, c->timed_stream));
    float duration_ms;
    NH_CUDA(c, cudaEventElapsedTime(&duration_ms, c->events[0], c->events[1]));
    *duration_us = (double)duration_ms * 1e3;
    return nh_verify(c, "the AllReduce that aligns the ranks", c->alignment,
                     nh_reduction_of(c->timer_rounds, ncclSum, c->timed_ranks), c->timed_stream);
}
