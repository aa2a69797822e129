/* A profiler plugin for NCCL that keeps a progress file. A handle is a number and no pointer, since
 * NCCL uses an event's handle after it has stopped, and passes those of other processes under PXN.
 */
#include "base/clock.h"
#include "base/launcher.h"
#include "base/text.h"
#include "journal/profiler_abi.h"
#include "journal/progress_file.h"
#include "journal/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEARTBEAT_S 0.25
#define EXPORTED __attribute__((visibility("default")))

typedef enum { COMM = 1, OPERATION, KERNEL, NETWORK_OP, STEP } handle_kind;
enum { KIND_BITS = 4, INDEX_BITS = 12, SUCCESS = 0, SYSTEM_ERROR = 2 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static nh_progress_file *file;

static void *handle_of(handle_kind kind, size_t index, uint64_t number)
{
    uintptr_t bits = (number << INDEX_BITS | index) << KIND_BITS | kind;
    return (void *)bits; /* NOLINT(performance-no-int-to-ptr) */
}

static bool is_kind(const void *handle, handle_kind kind)
{
    return ((uintptr_t)handle & ((1 << KIND_BITS) - 1)) == kind;
}

static size_t index_of(const void *handle)
{
    return (uintptr_t)handle >> KIND_BITS & ((1 << INDEX_BITS) - 1);
}

static uint64_t number_of(const void *handle)
{
    return (uintptr_t)handle >> (KIND_BITS + INDEX_BITS);
}

static void stamp(_Atomic int64_t *time_ns)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    atomic_store_explicit(time_ns, now.tv_sec * INT64_C(1000000000) + now.tv_nsec,
                          memory_order_relaxed);
}

static void *beat(void *argument)
{
    for (nh_progress_file *own = argument;; nh_sleep_s(HEARTBEAT_S))
        stamp(&own->alive_ns);
    return NULL;
}

/* The program's signals must not land on this thread. */
static void start_heartbeat(void)
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&thread, NULL, beat, file) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void create_file(void)
{
    const char *directory = getenv(NH_ENV_TRACE);
    nh_text path = {0};
    nh_text_printf(&path, "%s/%d-XXXXXX" NH_PROGRESS_SUFFIX, directory ? directory : ".",
                   (int)getpid());
    int fd = mkostemps(path.data, (int)strlen(NH_PROGRESS_SUFFIX), O_CLOEXEC);
    int cause = fd < 0 || fchmod(fd, 0644) ? errno : posix_fallocate(fd, 0, sizeof(*file));
    void *mapped =
        cause ? MAP_FAILED : mmap(NULL, sizeof(*file), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    file = mapped == MAP_FAILED ? NULL : mapped;
    if (file) {
        file->version = NH_PROGRESS_VERSION;
        file->rank = nh_launcher_rank(false);
        nh_writer_describe_self(&file->writer);
        atomic_thread_fence(memory_order_release);
        memcpy(file->magic, NH_PROGRESS_MAGIC, sizeof(file->magic));
        start_heartbeat();
    } else {
        nh_complain("cannot make %s: %s. The process goes on without it", path.data,
                    strerror(cause ? cause : errno));
    }
    if (fd >= 0)
        close(fd);
    nh_text_free(&path);
}

/* After an error, NCCL goes on without the plugin for this communicator. */
static int open_comm(void **context, int *mask, uint64_t hash, int rank, bool sees_kernels)
{
    pthread_mutex_lock(&lock);
    if (!file || file->writer.pid != getpid())
        create_file();
    size_t index = 0;
    while (file && index < NH_PROGRESS_COMMS && file->comms[index].in_use)
        index++;
    bool opened = file && index < NH_PROGRESS_COMMS;
    if (opened) {
        file->comms[index] = (nh_comm_progress){
            .hash = hash, .rank = rank, .in_use = true, .sees_kernels = sees_kernels};
        *context = handle_of(COMM, index, 0);
        *mask = NH_PROFILE_COLLECTIVE | NH_PROFILE_TRANSFER | NH_PROFILE_PROXY_OP |
                NH_PROFILE_PROXY_STEP | (sees_kernels ? NH_PROFILE_KERNEL_CHANNEL : 0);
    }
    pthread_mutex_unlock(&lock);
    return opened ? SUCCESS : SYSTEM_ERROR;
}

/* An abort closes a communicator with its kernels open, and that is the state to keep. */
static int close_comm(void *context)
{
    nh_comm_progress *comm = &file->comms[index_of(context)];
    if (!comm->open_channels && (!comm->sees_kernels || comm->started == comm->issued))
        comm->in_use = false;
    return SUCCESS;
}

static void *start_kernel(const void *operation)
{
    nh_comm_progress *comm = &file->comms[index_of(operation)];
    comm->open_channels++;
    if (number_of(operation) > comm->started)
        comm->started = number_of(operation);
    return handle_of(KERNEL, index_of(operation), 0);
}

static void *start_network_op(const nh_profiler_event *event)
{
    static _Atomic size_t next;
    for (size_t tried = 0; tried < NH_PROGRESS_OPS; tried++) {
        size_t index = next++ % NH_PROGRESS_OPS;
        nh_network_progress *op = &file->ops[index];
        if (atomic_exchange(&op->in_use, true))
            continue;
        op->peer = event->proxy_op.peer;
        op->comm = (uint32_t)index_of(event->parent);
        op->channel = event->proxy_op.channel;
        op->is_send = event->proxy_op.is_send != 0;
        return handle_of(NETWORK_OP, index, 0);
    }
    return NULL;
}

/* `transfer` counts only in an event of that type. One to self, or of nothing, has no kernel. */
static void *start(void *context, const nh_profiler_event *event,
                   const nh_profiler_transfer *transfer)
{
    stamp(&file->changed_ns);
    if (event->type == NH_PROFILE_COLLECTIVE || event->type == NH_PROFILE_TRANSFER) {
        nh_comm_progress *comm = &file->comms[index_of(context)];
        bool empty = event->type == NH_PROFILE_TRANSFER &&
                     (transfer->peer == comm->rank || !transfer->count);
        return empty ? NULL : handle_of(OPERATION, index_of(context), ++comm->issued);
    }
    if (event->type == NH_PROFILE_KERNEL_CHANNEL && is_kind(event->parent, OPERATION))
        return start_kernel(event->parent);
    if (event->type == NH_PROFILE_PROXY_OP && event->proxy_op.pid == file->writer.pid &&
        is_kind(event->parent, OPERATION))
        return start_network_op(event);
    if (event->type == NH_PROFILE_PROXY_STEP && is_kind(event->parent, NETWORK_OP))
        return handle_of(STEP, index_of(event->parent), (unsigned)event->step % NH_PROGRESS_STEPS);
    return NULL;
}

static int record_state(void *handle, int state, void *arguments __attribute__((unused)))
{
    if (is_kind(handle, STEP)) {
        stamp(&file->changed_ns);
        file->ops[index_of(handle)].steps[number_of(handle)] = (uint8_t)state;
    }
    return SUCCESS;
}

static int stop(void *handle)
{
    stamp(&file->changed_ns);
    if (is_kind(handle, KERNEL))
        file->comms[index_of(handle)].open_channels--;
    if (is_kind(handle, NETWORK_OP)) {
        memset(file->ops[index_of(handle)].steps, 0, NH_PROGRESS_STEPS);
        file->ops[index_of(handle)].in_use = false;
    }
    return record_state(handle, 0, NULL);
}

static int start_v4(void *context, void **handle, nh_profiler_event *event)
{
    *handle = start(context, event, &event->transfer);
    return SUCCESS;
}

/* Only the events tell which communicator this is. */
static int start_before_v4(void *context, void **handle, nh_profiler_event *event)
{
    if (event->type == NH_PROFILE_COLLECTIVE || event->type == NH_PROFILE_TRANSFER) {
        file->comms[index_of(context)].hash = event->before_v4.comm_hash;
        file->comms[index_of(context)].rank = event->rank;
    }
    *handle = start(context, event, &event->before_v4.transfer);
    return SUCCESS;
}

static int init_v4(void **context, int *mask, const char *name __attribute__((unused)),
                   uint64_t hash, int nodes __attribute__((unused)),
                   int ranks __attribute__((unused)), int rank,
                   void *logger __attribute__((unused)))
{
    return open_comm(context, mask, hash, rank, true);
}

static int init_v3(void **context, int *mask)
{
    return open_comm(context, mask, 0, -1, true);
}

static int init_v2(void **context, int *mask)
{
    return open_comm(context, mask, 0, -1, false);
}

#define PLUGIN(...)                                                                                \
    {                                                                                              \
        .name = "nccl-harness", .stop = stop, .record_state = record_state,                        \
        .finalize = close_comm, __VA_ARGS__                                                        \
    }
EXPORTED const nh_profiler ncclProfiler_v4 = PLUGIN(.init = init_v4, .start = start_v4);
EXPORTED const nh_profiler ncclProfiler_v3 =
    PLUGIN(.init_before_v4 = init_v3, .start = start_before_v4);
EXPORTED const nh_profiler ncclProfiler_v2 =
    PLUGIN(.init_before_v4 = init_v2, .start = start_before_v4);
