/* How far the GPU has got. Ranks that wait in one collective look alike from the host, but a GPU
 * that runs nothing else, or a stream that has not reached the collective, waits for no peer. */
#include "journal/journal.h"
#include "run/context/context.h"

#define MARKER 2 /* among the case's events */

/* A case may test that its stream stays idle within a group, and a graph would capture the event.
 */
static void mark(void *context, void *stream)
{
    nh_case *c = context;
    c->marked =
        stream == nh_stream(c) && c->stream_count == 1 && !nh_journal_group_depth() &&
        !c->captured_stream &&
        nh_check_cuda(c, "cudaEventRecord", cudaEventRecord(c->events[MARKER], stream)) == NH_OK;
}

void nh_progress_watch(nh_case *c)
{
    nh_journal_announce(mark, c);
}

void nh_progress_tell(nh_case *c)
{
    nh_ring *ring = c->ring;
    if (!ring->gpu_asked)
        return;
    if (!ring->gpu_state) {
        ring->gpu_state = NH_GPU_SILENT; /* these calls may not return */
        if ((!c->spare_stream &&
             cudaStreamCreateWithFlags(&c->spare_stream, cudaStreamNonBlocking) != cudaSuccess) ||
            cudaMemsetAsync(c->mismatches + 1, 0, sizeof(*c->mismatches), c->spare_stream) !=
                cudaSuccess)
            cudaGetLastError();
    }
    bool silent = c->spare_stream && cudaStreamQuery(c->spare_stream) == cudaErrorNotReady;
    bool behind = c->marked && cudaEventQuery(c->events[MARKER]) == cudaErrorNotReady;
    ring->gpu_state = silent ? NH_GPU_SILENT : behind ? NH_GPU_BEHIND : NH_GPU_RUNNING;
}
