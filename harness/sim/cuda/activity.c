/* The little of CUPTI that counts kernels. */
#include "base/clock.h"
#include "base/memory.h"
#include "sim/cuda/sim.h"

#ifdef NH_HAVE_CUPTI
#include <cupti.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef CUpti_ActivityKernel9 kernel_record;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool enabled;
static atomic_bool subscribed;
static kernel_record *records;
static size_t record_count;
static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc complete_buffer;

void nh_sim_kernel_ran(const char *name, double start_s)
{
    if (!enabled)
        return;
    pthread_mutex_lock(&lock);
    *NH_APPEND(records, record_count) =
        (kernel_record){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                        .name = name,
                        .start = (uint64_t)(start_s * 1e9),
                        .end = (uint64_t)(nh_now_s() * 1e9)};
    pthread_mutex_unlock(&lock);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    (void)callback;
    CUptiResult result = (CUptiResult)nh_sim_enter(__func__);
    *subscriber = userdata;
    return result || !atomic_exchange(&subscribed, true)
               ? result
               : CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete)
{
    request_buffer = request;
    complete_buffer = complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    CUptiResult result = (CUptiResult)nh_sim_enter(__func__);
    enabled = !result && kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    return result;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    enabled = enabled && kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    (void)flag;
    if (!request_buffer)
        return CUPTI_ERROR_INVALID_OPERATION;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < record_count; i++) { /* a buffer for each: callers must expect several */
        uint8_t *buffer;
        size_t size;
        size_t most;
        request_buffer(&buffer, &size, &most);
        memcpy(buffer, &records[i], sizeof(kernel_record));
        complete_buffer(NULL, 0, buffer, size, sizeof(kernel_record));
    }
    free(records);
    records = NULL;
    record_count = 0;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(kernel_record) : buffer;
    if (next >= buffer + validBufferSizeBytes)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    (void)context;
    (void)streamId;
    *dropped = 0;
    return CUPTI_SUCCESS;
}
#else
void nh_sim_kernel_ran(const char *name, double start_s)
{
    (void)name;
    (void)start_s;
}
#endif
