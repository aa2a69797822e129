/* A rank's journal: a ring of calls in a mapped file, so that the supervisor can read it while
 * the case hangs, and it outlives a kill. */
#ifndef NH_JOURNAL_RING_H
#define NH_JOURNAL_RING_H

#include "journal/call.h"

#include <stdatomic.h>

#define NH_RING_VERSION 1
#define NH_RING_CAPACITY 4096

typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t call_size;
    uint32_t capacity;
    int32_t rank;
    _Atomic uint64_t head;  /* calls so far; call i is at i % capacity */
    _Atomic uint64_t waits; /* waits begun plus waits ended: odd while the case waits for the GPU */
    _Atomic int32_t thread; /* the case's thread id */
    uint32_t simulated;
    char reserved[16];
    nh_call calls[NH_RING_CAPACITY];
} nh_ring;

/* Fails if the file exists. */
nh_ring *nh_ring_create(const char *path, int rank, bool simulated, nh_error *error);
nh_ring *nh_ring_open(const char *path, nh_error *error);
void nh_ring_close(nh_ring *ring);

/* Returns the call's position, for nh_ring_at. */
static inline uint64_t nh_ring_append(nh_ring *ring, const nh_call *call)
{
    uint64_t position = atomic_fetch_add_explicit(&ring->head, 1, memory_order_relaxed);
    ring->calls[position % NH_RING_CAPACITY] = *call;
    return position;
}

/* NULL once the call has been overwritten. */
static inline nh_call *nh_ring_at(nh_ring *ring, uint64_t position)
{
    uint64_t age = atomic_load_explicit(&ring->head, memory_order_relaxed) - position;
    return age <= NH_RING_CAPACITY ? &ring->calls[position % NH_RING_CAPACITY] : NULL;
}

/* Appends to `bytes` the newest calls from position `from` on, `limit` at most.
 * Returns whether older ones were left out. */
bool nh_ring_copy(const nh_ring *ring, uint64_t from, size_t limit, nh_text *bytes);

#endif
