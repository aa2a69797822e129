/* A call that is meant to go wrong, under a watchdog. */
#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "run/context/context.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ncclResult_t (*call)(const void *);
    int device;
    cudaError_t selection; /* of the device: its failure is no answer from the call */
    ncclResult_t code;
    atomic_bool begun;
    atomic_bool returned;
    max_align_t argument[];
} attempt;

static void *make_call(void *argument)
{
    attempt *a = argument;
    a->selection = cudaSetDevice(a->device);
    a->begun = true;
    a->code = a->selection == cudaSuccess ? a->call(a->argument) : ncclUnhandledCudaError;
    a->returned = true;
    return NULL;
}

static nh_watch_result look(nh_case *c, const attempt *a, cudaStream_t stream, ncclResult_t *code)
{
    if (!a->returned)
        return NH_WATCH_BLOCKED;
    cudaError_t state = cudaStreamQuery(stream);
    *code = a->code != ncclSuccess ? a->code : nh_context_async_error(c);
    if (*code == ncclSuccess && state != cudaSuccess && state != cudaErrorNotReady)
        *code = ncclUnhandledCudaError;
    return *code != ncclSuccess   ? NH_WATCH_ERROR
           : state == cudaSuccess ? NH_WATCH_COMPLETED
                                  : NH_WATCH_HUNG;
}

nh_status nh_watch(nh_case *c, ncclResult_t (*call)(const void *), const void *argument,
                   size_t size, cudaStream_t stream, double watchdog_s, nh_watch_result *result,
                   ncclResult_t *code)
{
    NH_ASSERT(c, c->item->def.flags & NH_CASE_ISOLATED,
              "nh_watch needs a case with NH_CASE_ISOLATED");
    attempt *a = nh_calloc(1, sizeof(attempt) + size);
    a->call = call;
    a->device = c->assignment.device;
    memcpy(a->argument, argument, size);
    nh_ring_touch(c->ring); /* the call may time itself */
    pthread_t thread;
    if (nh_thread_create(&thread, make_call, a) != 0) {
        free(a);
        return nh_fail(c, "nh_watch cannot start a thread");
    }
    c->provoked = c->spoilt = true;
    watchdog_s = NH_MIN(watchdog_s, nh_job_timeout_s(c->job, c->item) / 2);

    nh_status status = NH_OK;
    double since_s = nh_now_s();
    *code = ncclSuccess;
    for (bool expired = false; status == NH_OK && !expired;) {
        since_s = a->begun ? since_s : nh_now_s();
        expired = nh_now_s() - since_s > watchdog_s;
        *result = look(c, a, stream, code);
        if (*result == NH_WATCH_COMPLETED || *result == NH_WATCH_ERROR)
            break;
        status = nh_context_pause(c, since_s);
    }
    if (*result == NH_WATCH_BLOCKED) {
        c->blocked = true;
        return status; /* the thread keeps `a` until the worker is replaced */
    }
    pthread_join(thread, NULL);
    if (status == NH_OK)
        status = nh_check_cuda(c, "cudaSetDevice", a->selection);
    free(a);
    return status;
}
