#include "journal/recorder.h"

#include "base/memory.h"
#include "journal/journal.h"
#include "journal/next.h"
#include "journal/numbering.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static nh_ring *attached;
static nh_ring *_Atomic current; /* the attached ring, or else the traced process's own */

static _Thread_local struct {
    bool inside;
    bool defers;
    int depth;
    int32_t id;
    uint32_t groups;
    uint64_t group_stamp; /* of the outermost start */
    nh_guard_fn *guard;
    void *guard_context;
    void (*announce)(void *context, void *stream);
    void *announce_context;
    nh_operation *held;
    size_t held_count;
} self;

static void start_afresh(void)
{
    current = attached = NULL;
    self.id = 0;
    nh_comms_forget();
    nh_sites_forget();
    nh_trace_forget();
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, start_afresh);
}

void nh_journal_attach(nh_ring *ring)
{
    if (attached)
        nh_comms_leave_ring(attached);
    nh_sites_forget();
    current = attached = ring;
}

void nh_journal_guard(nh_guard_fn *guard, void *context)
{
    self.guard = guard;
    self.guard_context = context;
}

void nh_journal_announce(void (*announce)(void *context, void *stream), void *context)
{
    self.announce = announce;
    self.announce_context = context;
}

int nh_journal_group_depth(void)
{
    return self.depth;
}

bool nh_recorder_is_nested(void)
{
    return self.inside;
}

bool nh_recorder_defers(void)
{
    return self.defers = self.depth > 0;
}

nh_ring *nh_recorder_ring(void)
{
    nh_ring *ring = current;
    if (!ring && (ring = nh_trace_ring()))
        current = ring;
    return ring;
}

/* The coarse clock is read from memory whatever the machine's clock source, with no system call. */
static int64_t coarse_time_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline void enter(nh_pending *entry, nh_comm *comm, nh_call_kind kind)
{
    nh_call *call = &entry->call;
    self.inside = true;
    if (!self.id)
        self.id = (int32_t)syscall(SYS_gettid);
    call->thread = self.id;
    if (self.depth) {
        call->group = self.groups;
        call->depth =
            (uint16_t)(self.depth - (kind == NH_KIND_OTHER && call->function == NH_FN_GROUP_END));
    }
    nh_channel_count *channel = comm ? nh_comms_number(comm, call, kind) : NULL;
    nh_ring *ring = nh_recorder_ring();
    if (!ring)
        return;
    call->site = nh_sites_encode(ring, call->site);
    call->time_ns = coarse_time_ns();
    entry->in_ring = nh_ring_append(ring, call);
    if (comm)
        entry->kept = nh_comms_keep(comm, channel, call, kind);
}

void nh_recorder_enter(nh_pending *entry, nh_comm *comm)
{
    enter(entry, comm, nh_kind_of(&entry->call));
}

static void update(nh_call *place, uint64_t stamp, nh_call_state state, ncclResult_t result)
{
    if (place && place->stamp == stamp) {
        place->result = (int16_t)result;
        place->state = (uint16_t)state;
    }
}

static void conclude(const nh_pending *entry, nh_call_state state, ncclResult_t result)
{
    update(entry->in_ring, entry->call.stamp, state, result);
    update(entry->kept, entry->call.stamp, state, result);
}

static bool is_refusal(ncclResult_t result)
{
    return result == ncclInvalidArgument || result == ncclInvalidUsage;
}

/* A call that was never launched gives its number back, so that a retry matches the peers'. */
__attribute__((noinline, cold)) static void withdraw(const nh_call *call, nh_call_state state)
{
    nh_comm *comm = call->comm ? nh_comms_of_call(call) : NULL;
    if (comm)
        nh_comms_unnumber(comm, call, state);
}

ncclResult_t nh_recorder_leave(nh_pending *entry, ncclResult_t result)
{
    bool dropped = is_refusal(result) && !self.depth && nh_call_is_operation(&entry->call);
    if (dropped)
        withdraw(&entry->call, NH_CALL_DROPPED);
    conclude(entry, dropped ? NH_CALL_DROPPED : NH_CALL_RETURNED, result);
    self.inside = false;
    return result;
}

__attribute__((noinline, cold)) static void drop_group(const nh_call *end)
{
    nh_ring *ring = nh_recorder_ring();
    for (uint64_t stamp = end->stamp;
         ring && stamp > self.group_stamp && end->stamp - stamp < NH_RING_CAPACITY; stamp--) {
        nh_call *call = nh_ring_at(ring, stamp - 1);
        if (call && call->thread == end->thread && nh_call_is_operation(call) &&
            nh_call_stands(call)) {
            withdraw(call, NH_CALL_DROPPED);
            call->state = NH_CALL_DROPPED;
        }
    }
}

/* NCCL cannot cancel a call, so it gets the held ones only if the guard agrees. Returns the
 * first error. */
__attribute__((noinline)) static ncclResult_t release_held(void)
{
    NH_AUTO_FREE nh_call *calls = nh_calloc(self.held_count, sizeof(nh_call));
    for (size_t i = 0; i < self.held_count; i++)
        calls[i] = self.held[i].entry.call;
    bool agreed = !self.guard || self.guard(self.guard_context, calls, self.held_count);

    ncclResult_t first_error = agreed ? ncclSuccess : ncclInvalidUsage;
    for (size_t i = 0; i < self.held_count; i++) {
        const nh_operation *operation = &self.held[agreed ? i : self.held_count - 1 - i];
        ncclResult_t result = agreed ? operation->forward(operation) : ncclInvalidUsage;
        nh_call_state state = !agreed                             ? NH_CALL_REJECTED
                              : is_refusal(result) && !self.depth ? NH_CALL_DROPPED
                                                                  : NH_CALL_RETURNED;
        if (state != NH_CALL_RETURNED)
            withdraw(&operation->entry.call, state);
        conclude(&operation->entry, state, result);
        if (first_error == ncclSuccess)
            first_error = result;
    }
    for (; self.held_count; self.held_count--)
        free((void *)self.held[self.held_count - 1].config);
    free(self.held);
    self.held = NULL;
    return first_error;
}

__attribute__((noinline)) static ncclResult_t hold(nh_operation *operation)
{
    operation->config = nh_coll_config_copy(operation->config);
    *NH_APPEND(self.held, self.held_count) = *operation;
    if (self.depth)
        return nh_recorder_leave(&operation->entry, ncclSuccess);
    ncclResult_t result = release_held();
    self.inside = false;
    return result;
}

static inline ncclResult_t submit(nh_operation *operation, nh_call_kind kind)
{
    if (self.inside)
        return operation->forward(operation);
    if (self.announce) {
        self.announce(self.announce_context, operation->stream);
        self.announce = NULL;
    }
    enter(&operation->entry, nh_comms_find(operation->comm), kind);
    return self.guard ? hold(operation)
                      : nh_recorder_leave(&operation->entry, operation->forward(operation));
}

__attribute__((flatten)) ncclResult_t nh_recorder_collective(nh_operation *operation)
{
    return submit(operation, NH_KIND_COLLECTIVE);
}

__attribute__((flatten)) ncclResult_t nh_recorder_transfer(nh_operation *operation)
{
    return submit(operation, NH_KIND_TRANSFER);
}

ncclResult_t nh_recorder_group_start(nh_pending *entry)
{
    self.groups += self.depth++ == 0;
    nh_recorder_enter(entry, NULL);
    if (self.depth == 1)
        self.group_stamp = entry->call.stamp;
    ncclResult_t result = NH_NEXT(ncclGroupStart)();
    self.depth -= result != ncclSuccess;
    return nh_recorder_leave(entry, result);
}

ncclResult_t nh_recorder_group_end(nh_pending *entry, ncclResult_t (*end)(void *), void *argument,
                                   bool pretends)
{
    nh_recorder_enter(entry, NULL);
    bool outermost = self.depth == 1;
    ncclResult_t held_result = outermost && self.held_count ? release_held() : ncclSuccess;
    self.depth -= self.depth > 0;
    ncclResult_t result = end(argument);
    if (outermost && (pretends || is_refusal(result)))
        drop_group(&entry->call);
    if (outermost && self.defers) {
        self.defers = false;
        nh_comms_end_group(&entry->call, result);
    }
    return nh_recorder_leave(entry, held_result == ncclSuccess ? result : held_result);
}
