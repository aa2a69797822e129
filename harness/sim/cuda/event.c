/* An event is a mark in a stream, and the time at which the stream's thread got there. */
#include "base/clock.h"
#include "base/memory.h"
#include "sim/cuda/fabric.h"
#include "sim/cuda/sim.h"
#include "sim/settings.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Shared by the event and the queued job, either of which may go first. */
typedef struct {
    double time_s;
    atomic_int holders;
} stamp;

struct CUevent_st {
    nh_sim_mark mark;
    stamp *stamp; /* NULL until recorded */
    bool timed;
};

#define EVENT_NS 1000

static _Atomic int64_t modelled_ns;

void nh_sim_spend(double duration_s)
{
    modelled_ns += (int64_t)(duration_s * 1e9);
}

static void release(stamp *s)
{
    if (s && atomic_fetch_sub(&s->holders, 1) == 1)
        free(s);
}

static void take_time(void *argument)
{
    stamp *s = argument;
    s->time_s = nh_sim_has(NH_SIM_FABRIC_MODEL)
                    ? (double)atomic_fetch_add(&modelled_ns, EVENT_NS) / 1e9
                    : nh_now_s();
    release(s);
}

static cudaError_t enter(const char *function, cudaEvent_t event, cudaStream_t stream)
{
    NH_SIM_CHECK(nh_sim_enter_stream(function, stream));
    return event ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

static cudaError_t create(const char *function, cudaEvent_t *event, unsigned flags)
{
    NH_SIM_CHECK(nh_sim_enter_context(function));
    *event = nh_calloc(1, sizeof(**event));
    (*event)->timed = !(flags & cudaEventDisableTiming);
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return create(__func__, event, cudaEventDefault);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    return create(__func__, event, flags);
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    NH_SIM_CHECK(enter(__func__, event, NULL));
    release(event->stamp);
    free(event);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    NH_SIM_CHECK(enter(__func__, event, stream));
    release(event->stamp);
    event->stamp = nh_calloc(1, sizeof(stamp));
    atomic_init(&event->stamp->holders, 2);
    event->mark = nh_sim_enqueue(stream, take_time, event->stamp);
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    NH_SIM_CHECK(enter(__func__, event, NULL));
    return nh_sim_reached(event->mark) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    NH_SIM_CHECK(enter(__func__, event, NULL));
    nh_sim_wait(event->mark);
    return nh_sim_result(nh_sim_context_error());
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    NH_SIM_CHECK(enter("cudaEventElapsedTime", start, NULL));
    if (!end || !start->stamp || !end->stamp || !start->timed || !end->timed)
        return nh_sim_result(cudaErrorInvalidResourceHandle);
    if (!nh_sim_reached(start->mark) || !nh_sim_reached(end->mark))
        return cudaErrorNotReady;
    *ms = (float)((end->stamp->time_s - start->stamp->time_s) * 1e3);
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    NH_SIM_CHECK(enter(__func__, event, stream));
    NH_SIM_REQUIRE(flags == 0);
    nh_sim_stream_follow(stream, event->mark);
    return cudaSuccess;
}
