/* Counting kernels with CUPTI, which is loaded only here and stays attached to the process. */
#include "base/memory.h"
#include "run/context/context.h"

#ifdef NH_HAVE_CUPTI
#include <cupti.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define BUFFER_BYTES ((size_t)1 << 20)
#define CUPTI(function) ((__typeof__(&(function)))dlsym(library, #function))

/* CUPTI's callbacks take no argument of ours, and may come on its own thread. */
static void *library;
static bool attached;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static nh_kernel_count *kernels;
static size_t kernel_count;
static size_t dropped_count;

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = nh_calloc(BUFFER_BYTES, 1);
    *size = BUFFER_BYTES;
    *most_records = 0;
}

/* NCCL brings the C++ runtime with it, and so the demangler. */
static char *readable_name(const char *name)
{
    char *(*demangle)(const char *, char *, size_t *, int *) =
        dlsym(RTLD_DEFAULT, "__cxa_demangle");
    int status;
    char *readable = demangle ? demangle(name, NULL, NULL, &status) : NULL;
    return readable ? readable : nh_strdup(name);
}

/* Later versions of the record only append to this one. */
static void count_kernel(const CUpti_ActivityKernel9 *record)
{
    char *name = readable_name(record->name ? record->name : "");
    size_t i = 0;
    while (i < kernel_count && strcmp(kernels[i].name, name) != 0)
        i++;
    if (i == kernel_count)
        NH_APPEND(kernels, kernel_count)->name = name;
    else
        free(name);
    kernels[i].launches++;
    kernels[i].total_ns += record->end > record->start ? record->end - record->start : 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t valid_size)
{
    (void)size;
    size_t dropped = 0;
    pthread_mutex_lock(&lock);
    for (CUpti_Activity *record = NULL;
         CUPTI(cuptiActivityGetNextRecord)(buffer, valid_size, &record) == CUPTI_SUCCESS;)
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            count_kernel((const CUpti_ActivityKernel9 *)record);
    CUPTI(cuptiActivityGetNumDroppedRecords)(context, stream, &dropped);
    dropped_count += dropped;
    pthread_mutex_unlock(&lock);
    free(buffer);
}

static void CUPTIAPI ignore(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void *details)
{
    (void)data;
    (void)domain;
    (void)id;
    (void)details;
}

static bool load(nh_text *cause)
{
    static const char *const folders[] = {"", NH_CUPTI_PREFIX "/lib64/", NH_CUPTI_PREFIX "/lib/"};
    const char *chosen = getenv("NH_CUPTI");
    if (chosen)
        library = dlopen(chosen, RTLD_NOW);
    else if (dlsym(RTLD_DEFAULT, "cuptiSubscribe"))
        library = dlopen(NULL, RTLD_NOW);
    for (size_t i = 0; !chosen && !library && i < NH_COUNT(folders); i++) {
        nh_text_clear(cause);
        nh_text_printf(cause, "%slibcupti.so.%d", folders[i], CUDART_VERSION / 1000);
        library = dlopen(cause->data, RTLD_NOW);
    }
    nh_text_clear(cause);
    nh_text_add(cause, library ? "the library has no cuptiSubscribe" : dlerror());
    return library && CUPTI(cuptiSubscribe);
}

static nh_status skip_for(nh_case *c, const char *function, CUptiResult result)
{
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return nh_skip(c, "another profiler is attached, and CUPTI allows only one");
    return result == CUPTI_SUCCESS
               ? NH_OK
               : nh_skip(c, "CUPTI cannot trace here: %s gave error %d", function, (int)result);
}

static nh_status attach(nh_case *c)
{
    NH_AUTO(nh_text) cause = {0};
    bool loaded = load(&cause);
    if (!loaded)
        nh_skip(c, "CUPTI was not found (%s); set NH_CUPTI to its path", cause.data);
    if (!loaded)
        return NH_SKIPPED;
    /* Tracing needs no subscription, but that is how CUPTI tells of another profiler. */
    CUpti_SubscriberHandle subscriber;
    NH_TRY(skip_for(c, "cuptiSubscribe", CUPTI(cuptiSubscribe)(&subscriber, ignore, NULL)));
    NH_TRY(skip_for(c, "cuptiActivityRegisterCallbacks",
                    CUPTI(cuptiActivityRegisterCallbacks)(lend_buffer, take_buffer)));
    attached = true;
    return NH_OK;
}

nh_status nh_trace_begin(nh_case *c, const char *range, cudaStream_t stream)
{
    NH_ASSERT(c, c->item->def.flags & NH_CASE_ISOLATED,
              "nh_trace_begin needs a case with NH_CASE_ISOLATED");
    c->spoilt = true;
    NH_TRY(nh_wait(c, stream));
    if (!attached)
        NH_TRY(attach(c));
    for (; kernel_count; kernel_count--)
        free((char *)kernels[kernel_count - 1].name);
    NH_TRY(skip_for(c, "cuptiActivityEnable",
                    CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)));
    nvtxRangePushA(range);
    return nh_barrier(c);
}

nh_status nh_trace_end(nh_case *c, cudaStream_t stream, const nh_kernel_count **counts,
                       size_t *count)
{
    NH_ASSERT(c, attached, "nh_trace_end without nh_trace_begin");
    NH_TRY(nh_wait(c, stream));
    NH_CUDA(c, cudaStreamSynchronize(stream)); /* idle by now; CUPTI completes records here */
    nvtxRangePop();
    NH_TRY(skip_for(c, "cuptiActivityDisable",
                    CUPTI(cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)));
    NH_TRY(skip_for(c, "cuptiActivityFlushAll",
                    CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)));
    pthread_mutex_lock(&lock);
    *counts = kernels;
    *count = kernel_count;
    size_t dropped = dropped_count;
    pthread_mutex_unlock(&lock);
    return dropped ? nh_skip(c, "CUPTI dropped %zu records", dropped) : NH_OK;
}
#else
nh_status nh_trace_begin(nh_case *c, const char *range, cudaStream_t stream)
{
    (void)range;
    (void)stream;
    return nh_skip(c, "built without CUPTI: cupti.h or nvtx3/nvToolsExt.h was not found");
}

nh_status nh_trace_end(nh_case *c, cudaStream_t stream, const nh_kernel_count **counts,
                       size_t *count)
{
    *counts = NULL;
    *count = 0;
    return nh_trace_begin(c, "", stream);
}
#endif
