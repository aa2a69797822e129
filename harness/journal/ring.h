/* A process's journal: a ring of calls in a mapped file, so that it can be read while the process
 * hangs, and outlives a kill. Beside the ring is what must outlive its wrapping. */
#ifndef NH_JOURNAL_RING_H
#define NH_JOURNAL_RING_H

#include "journal/call.h"
#include "journal/writer.h"

#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

#define NH_RING_VERSION 1
#define NH_RING_CAPACITY 4096
#define NH_RING_COMMS 512
#define NH_RING_ROUTES 2048
#define NH_RING_MODULES 32
#define NH_RING_SUFFIX ".journal"

/* An executable or a library that made calls. */
typedef struct {
    int64_t size_bytes; /* these two tell whether the file has been rebuilt since */
    int64_t modified_s;
    char path[496];
} nh_module;

typedef enum {
    NH_COMM_READY = 1 << 0, /* its init completed, so every rank joined */
    NH_COMM_CLOSED = 1 << 1,
    NH_COMM_DESTROYED = 1 << 2,
    NH_COMM_EXCUSED = 1 << 3,   /* by a case that passed, whatever it provoked */
    NH_COMM_UNCOUNTED = 1 << 4, /* `routes` may lack the newest call of one of its channels */
} nh_comm_flag;

/* One rank of one communicator. */
typedef struct {
    uint64_t identity;    /* 0 in a free entry */
    uint64_t parent;      /* of a split or a shrink */
    uint64_t collectives; /* the next sequence number */
    uint64_t first_route; /* `route_head` when it was made */
    int32_t rank;         /* these three are -1 until known */
    int32_t size;
    int32_t device;
    int32_t root_rank; /* in its oldest ancestor */
    int32_t parent_rank;
    int32_t color;
    int32_t key;
    _Atomic uint32_t flags;
    nh_call made;
    nh_call last; /* collective */
    nh_call teardown;
} nh_comm_facts;

typedef struct {
    char magic[8]; /* written last */
    uint32_t version;
    uint32_t call_size;
    uint32_t capacity;
    int32_t rank;           /* the launcher's, or -1 */
    _Atomic uint64_t head;  /* calls so far; call i is at i % capacity */
    _Atomic uint64_t waits; /* waits begun plus waits ended: odd while the case waits for the GPU */
    _Atomic int32_t thread; /* the case's thread id */
    uint32_t simulated;
    _Atomic uint64_t route_head;
    _Atomic uint32_t gpu_asked; /* by the member, while it inspects a late case */
    _Atomic uint32_t gpu_state; /* the case's answer: an nh_gpu_state */
    nh_writer writer;
    nh_module modules[NH_RING_MODULES];
    nh_comm_facts comms[NH_RING_COMMS];
    nh_call routes[NH_RING_ROUTES]; /* the newest call of each channel of sends or receives */
    nh_call calls[NH_RING_CAPACITY];
} nh_ring;

/* Fails if the file exists. */
nh_ring *nh_ring_create(const char *path, int rank, bool simulated, nh_error *error);
nh_ring *nh_ring_open(const char *path, nh_error *error);
nh_ring *nh_ring_in_memory(nh_error *error);
void nh_ring_close(nh_ring *ring);
/* Takes now the page faults that later calls would: a mapped file's page faults at its first
 * write, and again after each write-back, for as long as the file system likes. */
void nh_ring_touch(nh_ring *ring);
/* Whether a file of `size` bytes, which starts at `ring`, is a journal that this release reads. */
bool nh_ring_check(const nh_ring *ring, size_t size, const char *path, nh_error *error);

/* The stamp goes first and comes back last, so that a kill leaves no half entry that looks whole.
 */
static inline void nh_call_store(nh_call *to, const nh_call *call)
{
    size_t skipped = offsetof(nh_call, comm);
    to->stamp = 0;
    atomic_thread_fence(memory_order_release);
    memcpy((char *)to + skipped, (const char *)call + skipped, sizeof(nh_call) - skipped);
    atomic_thread_fence(memory_order_release);
    to->stamp = call->stamp;
}

/* Stamps the call, and returns its entry. */
static inline nh_call *nh_ring_append(nh_ring *ring, nh_call *call)
{
    uint64_t position = atomic_fetch_add_explicit(&ring->head, 1, memory_order_relaxed);
    nh_call *entry = &ring->calls[position % NH_RING_CAPACITY];
    call->stamp = position + 1;
    nh_call_store(entry, call);
    return entry;
}

/* NULL once the call has been overwritten, and while it is being written. */
static inline nh_call *nh_ring_at(nh_ring *ring, uint64_t position)
{
    nh_call *call = &ring->calls[position % NH_RING_CAPACITY];
    return call->stamp == position + 1 ? call : NULL;
}

/* Appends to `bytes` the newest calls from position `from` on, `limit` at most.
 * Returns whether older ones were left out. */
bool nh_ring_copy(const nh_ring *ring, uint64_t from, size_t limit, nh_text *bytes);
/* Keeps `diagnose` from reporting on the communicators made from position `from` on. */
void nh_ring_excuse(nh_ring *ring, uint64_t from);

#endif
