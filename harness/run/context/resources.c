#include "base/memory.h"
#include "base/thread.h"
#include "journal/journal.h"
#include "kernels/formula.h"
#include "run/context/context.h"

#include <stdlib.h>
#include <string.h>

#define ALIGNMENT_COUNT 4
#define SCRATCH_STRIDE 256

nh_status nh_unique_id(nh_case *c, ncclUniqueId *id)
{
    if (nh_rank(c) == 0)
        NH_NCCL(c, ncclGetUniqueId(id));
    return nh_broadcast(c, id, sizeof(*id), 0);
}

void nh_comm_adopt(nh_case *c, ncclComm_t comm)
{
    if (comm)
        *NH_APPEND(c->comms, c->comm_count) = comm;
}

void nh_comm_disown(nh_case *c, ncclComm_t comm)
{
    const char *function;
    if (comm)
        nh_nccl_buffers_deregister(c, comm, &function);
    size_t kept = 0;
    for (size_t i = 0; i < c->comm_count; i++)
        if (c->comms[i] != comm)
            c->comms[kept++] = c->comms[i];
    c->comm_count = kept;
}

nh_status nh_comm_create(nh_case *c, ncclComm_t *comm)
{
    ncclUniqueId id;
    NH_TRY(nh_unique_id(c, &id));
    ncclComm_t made = NULL;
    ncclResult_t result = ncclCommInitRank(&made, nh_rank_count(c), id, nh_rank(c));
    if (result == ncclSuccess || result == ncclInProgress)
        nh_comm_adopt(c, made);
    const char *forced = getenv("NCCL_COMM_BLOCKING");
    if (made && forced && strcmp(forced, "0") == 0) {
        /* The init goes on in the background, although ncclCommInitRank returns success. */
        NH_TRY(nh_comm_poll(c, made, &result));
        if (result == ncclSuccess)
            return nh_skip(c, "NCCL_COMM_BLOCKING=0 rules out a blocking communicator");
    }
    NH_TRY(nh_check_nccl(c, "ncclCommInitRank", result, ncclSuccess, false));
    *comm = made;
    return NH_OK;
}

nh_status nh_stream_create(nh_case *c, cudaStream_t *stream)
{
    NH_CUDA(c, cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
    *NH_APPEND(c->streams, c->stream_count) = *stream;
    return NH_OK;
}

nh_status nh_events_create(nh_case *c, size_t count, const cudaEvent_t **events)
{
    for (size_t i = 0; i < count; i++) {
        cudaEvent_t event;
        NH_CUDA(c, cudaEventCreate(&event));
        *NH_APPEND(c->events, c->event_count) = event;
    }
    *events = c->events + c->event_count - count;
    return NH_OK;
}

/* cudaFree waits for the device, where no cancellation reaches it. */
static nh_status wait_for_streams(nh_case *c)
{
    for (size_t i = 0; i < c->stream_count; i++)
        NH_TRY(nh_wait(c, c->streams[i]));
    return NH_OK;
}

nh_status nh_free(nh_case *c, nh_array array)
{
    size_t i = 0;
    while (i < c->array_count && c->arrays[i].data != array.data)
        i++;
    NH_ASSERT(c, i < c->array_count,
              "nh_free: the array is not from nh_alloc, or is freed already");
    NH_TRY(wait_for_streams(c));
    c->arrays[i] = c->arrays[--c->array_count];
    NH_CUDA(c, cudaFree(array.data));
    return NH_OK;
}

nh_status nh_resources_open(nh_case *c)
{
    nh_context_pass_over_warning();
    NH_CUDA(c, cudaSetDevice(c->assignment.device));
    cudaStream_t stream;
    NH_TRY(nh_stream_create(c, &stream));
    const cudaEvent_t *events;
    NH_TRY(nh_events_create(c, 3, &events));
    void *scratch;
    NH_CUDA(c, cudaMalloc(&scratch, (size_t)2 * SCRATCH_STRIDE));
    c->mismatches = scratch;
    c->alignment = (nh_array){
        .data = (char *)scratch + SCRATCH_STRIDE, .count = ALIGNMENT_COUNT, .type = ncclInt32};
    return nh_data_self_test(c);
}

/* Gives back everything, and keeps the first error and its function. */
static cudaError_t release_cuda(nh_case *c, const char **function)
{
    cudaError_t first = cudaSuccess;
#define RELEASE(call)                                                                              \
    do {                                                                                           \
        cudaError_t error = (call);                                                                \
        if (first == cudaSuccess && (first = error) != cudaSuccess)                                \
            *function = #call;                                                                     \
    } while (0)
    for (; c->array_count; c->array_count--)
        RELEASE(cudaFree(c->arrays[c->array_count - 1].data));
    if (c->mismatches)
        RELEASE(cudaFree(c->mismatches));
    c->mismatches = NULL;
    for (; c->event_count; c->event_count--)
        RELEASE(cudaEventDestroy(c->events[c->event_count - 1]));
    if (c->spare_stream)
        RELEASE(cudaStreamDestroy(c->spare_stream));
    c->spare_stream = NULL;
    for (; c->stream_count; c->stream_count--)
        RELEASE(cudaStreamDestroy(c->streams[c->stream_count - 1]));
#undef RELEASE
    return first;
}

bool nh_resources_are_idle(nh_case *c)
{
    bool idle = !c->provoked && !c->captured_stream && nh_journal_group_depth() == 0;
    for (size_t i = 0; idle && i < c->stream_count; i++)
        idle = cudaStreamQuery(c->streams[i]) == cudaSuccess;
    for (size_t i = 0; idle && i < c->comm_count; i++) {
        ncclResult_t state;
        idle = ncclCommGetAsyncError(c->comms[i], &state) == ncclSuccess && state == ncclSuccess;
    }
    return idle;
}

nh_status nh_resources_close(nh_case *c)
{
    NH_ASSERT(c, nh_journal_group_depth() == 0, "the case returned with a group still open");
    NH_TRY(wait_for_streams(c));
    /* Destroy can wait for peers, so no rank starts while another might yet fail. */
    NH_TRY(nh_barrier(c));
    NH_TRY(nh_graph_close(c));
    const char *function = "";
    ncclResult_t result = nh_nccl_buffers_deregister(c, NULL, &function);
    NH_TRY(nh_check_nccl(c, function, result, ncclSuccess, false));
    while (c->comm_count)
        NH_NCCL(c, ncclCommDestroy(c->comms[--c->comm_count]));
    NH_TRY(nh_check_nccl(c, "ncclMemFree", nh_nccl_buffers_free(c), ncclSuccess, false));
    cudaError_t error = release_cuda(c, &function);
    return nh_check_cuda(c, function, error);
}

/* NCCL cannot cancel a group, but it drops one in which a call has failed. */
static void drop_open_group(void)
{
    if (nh_journal_group_depth())
        ncclAllReduce(NULL, NULL, 0, ncclInt8, ncclSum, NULL, NULL);
    for (int depth = nh_journal_group_depth(); depth > 0; depth--)
        ncclGroupEnd();
}

typedef struct {
    ncclComm_t comm;
    int device;
    pthread_t thread;
    bool started;
} aborter;

static void *abort_comm(void *argument)
{
    aborter *a = argument;
    cudaSetDevice(a->device);
    ncclCommAbort(a->comm);
    return NULL;
}

/* All at once: Abort waits for the communicator's kernel, which may be queued behind the
 * spinning kernel of another. */
static void abort_comms(nh_case *c)
{
    NH_AUTO_FREE aborter *aborters = nh_calloc(c->comm_count, sizeof(aborter));
    for (size_t i = 0; i < c->comm_count; i++) {
        aborter *a = &aborters[i];
        *a = (aborter){.comm = c->comms[i], .device = c->assignment.device};
        a->started = i + 1 < c->comm_count && nh_thread_create(&a->thread, abort_comm, a) == 0;
        if (!a->started)
            abort_comm(a);
    }
    for (size_t i = 0; i < c->comm_count; i++)
        if (aborters[i].started)
            pthread_join(aborters[i].thread, NULL);
    c->comm_count = 0;
}

void nh_resources_abandon(nh_case *c)
{
    if (c->blocked)
        return; /* NCCL 2.22 crashes on an Abort beside a blocked call */
    nh_journal_announce(NULL, NULL);
    drop_open_group();
    nh_graph_abandon(c);
    const char *function;
    nh_nccl_buffers_deregister(c, NULL, &function);
    abort_comms(c); /* first, or cudaFree would wait for a spinning kernel */
    nh_nccl_buffers_free(c);
    release_cuda(c, &function);
}
