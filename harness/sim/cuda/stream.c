/* A stream is a queue that a thread drains. Streams are recycled and never freed, so a mark stays
 * valid after its stream is destroyed. */
#include "base/memory.h"
#include "sim/cuda/sim.h"
#include "sim/settings.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct job {
    struct job *next;
    nh_sim_mark after;
    void (*work)(void *);
    void *argument;
} job;

struct CUstream_st {
    struct CUstream_st *next;
    pthread_cond_t has_work;
    job *first;
    job **last;
    uint64_t submitted;
    uint64_t completed;
    int device;
    bool live;
    bool blocking; /* ordered against its device's default stream */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progressed = PTHREAD_COND_INITIALIZER;
static cudaStream_t streams;
static cudaStream_t default_streams[NH_SIM_MAX_GPUS];

static bool frozen;

void nh_sim_freeze(void)
{
    pthread_mutex_lock(&lock);
    frozen = true;
    pthread_mutex_unlock(&lock);
}

static bool reached(nh_sim_mark mark)
{
    return !mark.stream || mark.stream->completed >= mark.ticket;
}

static void wait_locked(nh_sim_mark mark)
{
    while (!reached(mark))
        pthread_cond_wait(&progressed, &lock);
}

static void *drain(void *argument)
{
    cudaStream_t stream = argument;
    pthread_mutex_lock(&lock);
    for (;;) {
        while (!stream->first || frozen)
            pthread_cond_wait(&stream->has_work, &lock);
        job *j = stream->first;
        stream->first = j->next;
        if (!stream->first)
            stream->last = &stream->first;
        wait_locked(j->after);
        pthread_mutex_unlock(&lock);
        if (j->work)
            j->work(j->argument);
        free(j);
        pthread_mutex_lock(&lock);
        stream->completed++;
        pthread_cond_broadcast(&progressed);
    }
    return NULL;
}

static cudaStream_t create_locked(int device, bool blocking)
{
    cudaStream_t stream = streams;
    while (stream && (stream->live || stream->completed < stream->submitted))
        stream = stream->next;
    if (!stream) {
        stream = nh_calloc(1, sizeof(*stream));
        pthread_cond_init(&stream->has_work, NULL);
        stream->last = &stream->first;
        stream->next = streams;
        streams = stream;
        pthread_t thread;
        if (pthread_create(&thread, NULL, drain, stream) != 0) {
            nh_complain("simulator: cannot start a stream's thread");
            abort();
        }
        pthread_detach(thread);
    }
    stream->device = device;
    stream->live = true;
    stream->blocking = blocking;
    return stream;
}

static bool is_implicit(cudaStream_t stream)
{
    return !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

static cudaStream_t resolve_on_locked(cudaStream_t stream, int device)
{
    static _Thread_local cudaStream_t *thread_streams;
    if (!is_implicit(stream))
        return stream;
    bool per_thread = stream == cudaStreamPerThread;
    if (per_thread && !thread_streams)
        thread_streams = nh_calloc(NH_SIM_MAX_GPUS, sizeof(cudaStream_t));
    cudaStream_t *own = per_thread ? &thread_streams[device] : &default_streams[device];
    if (!*own)
        *own = create_locked(device, per_thread);
    return *own;
}

static cudaStream_t resolve_locked(cudaStream_t stream)
{
    return resolve_on_locked(stream, nh_sim_current_device());
}

cudaStream_t nh_sim_stream_on(cudaStream_t stream, int device)
{
    pthread_mutex_lock(&lock);
    stream = resolve_on_locked(stream, device);
    bool belongs = stream->device == device;
    pthread_mutex_unlock(&lock);
    return belongs ? stream : NULL;
}

static nh_sim_mark end_of(cudaStream_t stream)
{
    return (nh_sim_mark){.stream = stream, .ticket = stream ? stream->submitted : 0};
}

static nh_sim_mark push_locked(cudaStream_t stream, job value)
{
    job *j = nh_calloc(1, sizeof(*j));
    *j = value;
    *stream->last = j;
    stream->last = &j->next;
    stream->submitted++;
    pthread_cond_signal(&stream->has_work);
    return end_of(stream);
}

static void follow_locked(cudaStream_t stream, nh_sim_mark mark)
{
    if (mark.stream != stream && !reached(mark))
        push_locked(stream, (job){.after = mark});
}

static void order_against_default(cudaStream_t stream)
{
    cudaStream_t default_stream = default_streams[stream->device];
    if (stream->blocking)
        follow_locked(stream, end_of(default_stream));
    for (cudaStream_t other = streams; stream == default_stream && other; other = other->next)
        if (other->blocking && other->device == stream->device)
            follow_locked(stream, end_of(other));
}

nh_sim_mark nh_sim_enqueue(cudaStream_t stream, void (*work)(void *), void *argument)
{
    pthread_mutex_lock(&lock);
    stream = resolve_locked(stream);
    order_against_default(stream);
    nh_sim_mark mark = push_locked(stream, (job){.work = work, .argument = argument});
    pthread_mutex_unlock(&lock);
    return mark;
}

nh_sim_mark nh_sim_stream_end(cudaStream_t stream)
{
    pthread_mutex_lock(&lock);
    stream = resolve_locked(stream);
    if (stream == default_streams[stream->device])
        order_against_default(stream);
    nh_sim_mark mark = end_of(stream);
    pthread_mutex_unlock(&lock);
    return mark;
}

void nh_sim_stream_follow(cudaStream_t stream, nh_sim_mark mark)
{
    pthread_mutex_lock(&lock);
    follow_locked(resolve_locked(stream), mark);
    pthread_mutex_unlock(&lock);
}

bool nh_sim_stream_is_valid(cudaStream_t stream)
{
    pthread_mutex_lock(&lock);
    cudaStream_t known = streams;
    while (known && known != stream)
        known = known->next;
    bool valid = is_implicit(stream) || (known && known->live);
    pthread_mutex_unlock(&lock);
    return valid;
}

bool nh_sim_reached(nh_sim_mark mark)
{
    pthread_mutex_lock(&lock);
    bool result = reached(mark);
    pthread_mutex_unlock(&lock);
    return result;
}

void nh_sim_wait(nh_sim_mark mark)
{
    pthread_mutex_lock(&lock);
    wait_locked(mark);
    pthread_mutex_unlock(&lock);
}

void nh_sim_wait_for_device(int device)
{
    pthread_mutex_lock(&lock);
    for (cudaStream_t stream = streams; stream; stream = stream->next)
        if (stream->device == device)
            wait_locked(end_of(stream));
    pthread_mutex_unlock(&lock);
}

cudaStream_t nh_sim_stream_create(bool blocking)
{
    pthread_mutex_lock(&lock);
    cudaStream_t stream = create_locked(nh_sim_current_device(), blocking);
    pthread_mutex_unlock(&lock);
    return stream;
}

bool nh_sim_stream_release(cudaStream_t stream)
{
    if (is_implicit(stream))
        return false;
    pthread_mutex_lock(&lock);
    stream->live = false;
    pthread_mutex_unlock(&lock);
    return true;
}
