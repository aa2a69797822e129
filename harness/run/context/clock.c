/* Entry times on rank 0's clock. All of this happens between samples, never in one. */
#include "run/context/clock.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/memory.h"
#include "run/context/context.h"

#include <math.h>
#include <sys/stat.h>

#define ROUNDS 4

struct nh_clock {
    bool is_reference; /* this rank reads the very clock that rank 0 does */
    bool all_are;
    nh_clock_offset offset;
    nh_interval anchor; /* when, by the host's clock, the GPU passed the anchor event */
};

nh_interval nh_offset_at(const nh_clock_offset *offset, double at_us)
{
    double drift_us = NH_CLOCK_DRIFT * fabs(at_us - offset->at_us);
    return (nh_interval){offset->bounds.low_us - drift_us, offset->bounds.high_us + drift_us};
}

/* Nobody leaves a barrier before everybody has entered it. */
void nh_offset_narrow(nh_clock_offset *offset, nh_interval own, nh_interval reference)
{
    double drift_us = NH_CLOCK_DRIFT * (own.high_us - own.low_us);
    nh_interval seen = {reference.low_us - own.high_us - drift_us,
                        reference.high_us - own.low_us + drift_us};
    nh_interval known = nh_offset_at(offset, own.high_us);
    nh_interval both = {fmax(known.low_us, seen.low_us), fmin(known.high_us, seen.high_us)};
    /* They can be apart only if a clock was slewed faster than any drifts. */
    *offset = (nh_clock_offset){both.low_us <= both.high_us ? both : seen, own.high_us};
}

/* Through NCCL, whose barrier is the tighter by far; without `comm` through the supervisor, which a
 * rank that is late for every collective cannot loosen. */
static nh_status measure_offset(nh_case *c, ncclComm_t comm, cudaStream_t stream)
{
    nh_interval own[ROUNDS];
    nh_interval reference[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        own[i].low_us = nh_host_us();
        NH_TRY(comm ? nh_align(c, comm, stream) : nh_barrier(c));
        own[i].high_us = nh_host_us();
        reference[i] = own[i];
    }
    NH_TRY(nh_broadcast(c, reference, sizeof(reference), 0));
    for (int i = 0; i < ROUNDS; i++)
        nh_offset_narrow(&c->clock->offset, own[i], reference[i]);
    return NH_OK;
}

/* Processes of one boot and time namespace share the monotonic clock. 0 if that is not known. */
static uint64_t clock_identity(void)
{
    NH_AUTO(nh_text) boot = {0};
    nh_error error;
    struct stat space = {0};
    stat("/proc/self/ns/time", &space); /* a kernel without them has one for all */
    uint64_t identity = nh_read_text_file("/proc/sys/kernel/random/boot_id", 64, &boot, &error)
                            ? nh_hash(NH_HASH_START + space.st_ino, boot.data, boot.length)
                            : 0;
    return identity;
}

static nh_status meet_clocks(nh_case *c)
{
    struct nh_clock *clock = c->clock = nh_calloc(1, sizeof(*clock));
    clock->offset.bounds = (nh_interval){-INFINITY, INFINITY};
    uint64_t own = c->job->options.sim_hosts > 1 ? 0 : clock_identity();
    uint64_t reference = own;
    NH_TRY(nh_broadcast(c, &reference, sizeof(reference), 0));
    NH_TRY(measure_offset(c, NULL, NULL));
    /* Machines restored from one snapshot have one identity, but not one clock. */
    nh_interval bounds = clock->offset.bounds;
    clock->is_reference =
        nh_rank(c) == 0 || (own && own == reference && bounds.low_us <= 0 && bounds.high_us >= 0);
    int64_t all = clock->is_reference;
    NH_TRY(nh_minimum(c, &all));
    clock->all_are = all;
    return NH_OK;
}

/* The timer's end event is free once the timer has been read. */
static cudaEvent_t anchor_event(const nh_case *c)
{
    return c->events[1];
}

nh_status nh_clock_sync(nh_case *c, ncclComm_t comm, cudaStream_t stream)
{
    nh_interval anchor = {.low_us = nh_host_us()};
    NH_CUDA(c, cudaEventRecord(anchor_event(c), stream));
    NH_TRY(nh_spin(c, stream));
    anchor.high_us = nh_host_us();
    if (!c->clock)
        NH_TRY(meet_clocks(c));
    if (!c->clock->all_are)
        NH_TRY(measure_offset(c, comm, stream));
    c->clock->anchor = anchor;
    return NH_OK;
}

nh_status nh_arrival_of(nh_case *c, double issued_us, cudaEvent_t start, nh_arrival *arrival)
{
    NH_ASSERT(c, c->clock, "nh_arrival_of without nh_clock_sync");
    nh_interval entry = {issued_us, issued_us};
    double idle_us = 0;
    if (start) {
        float ago_ms;
        NH_CUDA(c, cudaEventElapsedTime(&ago_ms, start, anchor_event(c)));
        double ago_us = (double)ago_ms * 1e3;
        nh_interval ready = {c->clock->anchor.low_us - ago_us * (1 + NH_CLOCK_DRIFT),
                             c->clock->anchor.high_us - ago_us * (1 - NH_CLOCK_DRIFT)};
        entry = (nh_interval){fmax(issued_us, ready.low_us), fmax(issued_us, ready.high_us)};
        idle_us = fmax(issued_us - ready.high_us, 0);
    }
    if (!c->clock->is_reference) {
        nh_interval offset = nh_offset_at(&c->clock->offset, entry.low_us);
        entry = (nh_interval){entry.low_us + offset.low_us, entry.high_us + offset.high_us};
    }
    *arrival = (nh_arrival){.entry_us = fmax((entry.low_us + entry.high_us) / 2, 0),
                            .error_us = (entry.high_us - entry.low_us) / 2,
                            .idle_us = idle_us};
    return NH_OK;
}

nh_status nh_timer_arrival(nh_case *c, ncclComm_t comm, nh_arrival *arrival)
{
    NH_ASSERT(c, c->timer_rounds, "nh_timer_arrival without nh_timer_start");
    NH_TRY(nh_clock_sync(c, comm, c->timed_stream));
    return nh_arrival_of(c, c->timer_issued_us, c->events[0], arrival);
}
