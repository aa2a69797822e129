#include "journal/recorder.h"

#include "base/memory.h"
#include "journal/comms.h"
#include "journal/journal.h"
#include "journal/next.h"

#include <stdlib.h>

static nh_ring *_Atomic attached;

static _Thread_local struct {
    bool inside;
    int depth;
    uint32_t groups;
    nh_guard_fn *guard;
    void *guard_context;
    nh_operation *held;
    size_t held_count;
} self;

void nh_journal_attach(nh_ring *ring)
{
    attached = ring;
}

void nh_journal_guard(nh_guard_fn *guard, void *context)
{
    self.guard = guard;
    self.guard_context = context;
}

int nh_journal_group_depth(void)
{
    return self.depth;
}

bool nh_recorder_is_nested(void)
{
    return self.inside;
}

uint64_t nh_recorder_enter(nh_call *call)
{
    nh_ring *ring = attached;
    self.inside = true;
    call->group = self.depth ? self.groups : 0;
    return ring ? nh_ring_append(ring, call) : 0;
}

static void conclude(uint64_t position, nh_call_state state, ncclResult_t result)
{
    nh_ring *ring = attached;
    nh_call *call = ring ? nh_ring_at(ring, position) : NULL;
    if (call) {
        call->result = (int32_t)result;
        call->state = (uint16_t)state;
    }
}

ncclResult_t nh_recorder_leave(uint64_t position, ncclResult_t result)
{
    conclude(position, NH_CALL_RETURNED, result);
    self.inside = false;
    return result;
}

/* NCCL cannot cancel a call, so it gets the held ones only if the guard agrees. Returns the
 * first error. */
static ncclResult_t release_held(void)
{
    nh_call *calls = nh_calloc(self.held_count, sizeof(nh_call));
    for (size_t i = 0; i < self.held_count; i++)
        calls[i] = self.held[i].call;
    bool agreed = !self.guard || self.guard(self.guard_context, calls, self.held_count);
    free(calls);

    ncclResult_t first_error = agreed ? ncclSuccess : ncclInvalidUsage;
    for (size_t i = 0; i < self.held_count; i++) {
        const nh_operation *operation = &self.held[agreed ? i : self.held_count - 1 - i];
        ncclResult_t result = agreed ? operation->forward(operation) : ncclInvalidUsage;
        if (!agreed)
            nh_comms_unnumber(operation->comm, &operation->call);
        conclude(operation->position, agreed ? NH_CALL_RETURNED : NH_CALL_REJECTED, result);
        if (first_error == ncclSuccess)
            first_error = result;
    }
    free(self.held);
    self.held = NULL;
    self.held_count = 0;
    return first_error;
}

ncclResult_t nh_recorder_submit(nh_operation *operation)
{
    if (self.inside)
        return operation->forward(operation);
    nh_comms_number(operation->comm, &operation->call);
    operation->position = nh_recorder_enter(&operation->call);
    if (!self.guard)
        return nh_recorder_leave(operation->position, operation->forward(operation));

    *NH_APPEND(self.held, self.held_count) = *operation;
    if (self.depth)
        return nh_recorder_leave(operation->position, ncclSuccess);
    ncclResult_t result = release_held();
    self.inside = false;
    return result;
}

ncclResult_t nh_recorder_group_start(nh_call *call)
{
    self.groups += self.depth++ == 0;
    uint64_t position = nh_recorder_enter(call);
    ncclResult_t result = NH_NEXT(ncclGroupStart)();
    self.depth -= result != ncclSuccess;
    return nh_recorder_leave(position, result);
}

ncclResult_t nh_recorder_group_end(nh_call *call)
{
    uint64_t position = nh_recorder_enter(call);
    ncclResult_t held_result = self.depth == 1 && self.held_count ? release_held() : ncclSuccess;
    self.depth -= self.depth > 0;
    ncclResult_t result = NH_NEXT(ncclGroupEnd)();
    return nh_recorder_leave(position, held_result == ncclSuccess ? result : held_result);
}
