/* Gives each communicator an identity that all its ranks share, and finds it by its handle. */
#ifndef NH_JOURNAL_COMMS_H
#define NH_JOURNAL_COMMS_H

#include "journal/ring.h"

#include <nccl.h>

typedef struct {
    uint64_t next;  /* sequence number */
    nh_call *kept;  /* among the ring's routes */
    uint64_t stamp; /* of its newest call, by which it knows that `kept` is still its own */
    uint32_t digest;
} nh_channel_count;

/* One rank of a communicator. Never freed, so that calls can look for theirs without a lock. */
typedef struct nh_comm {
    struct nh_comm *_Atomic next_in_bucket;
    struct nh_comm *next;
    _Atomic ncclComm_t handle;
    nh_ring *ring;
    nh_comm_facts *facts; /* in `ring`, or else `spare` */
    nh_channel_count collectives;
    nh_channel_count *transfers; /* two for each peer */
    uint32_t peer_count;
    uint32_t teardowns;
    bool live;
    bool grouped;                /* its init waits for the end of a group */
    atomic_bool described;       /* NCCL has been asked for its rank, size and device */
    atomic_bool expects_child;   /* whose handle NCCL has yet to write */
    const ncclComm_t *handle_at; /* in such a child: where */
    uint64_t origin;
    uint64_t occurrence;
    nh_comm_facts spare;
} nh_comm;

/* `facts->identity` is what the ranks have in common; if it recurs, as under NCCL_COMM_ID, each
 * use gets an identity of its own. `ring` may be NULL. */
nh_comm *nh_comms_open(nh_ring *ring, const nh_comm_facts *facts);
/* Takes the handle from `where`: now, or for the child of a grouped or nonblocking split, once it
 * is there. */
void nh_comms_bind(nh_comm *comm, const ncclComm_t *where);
void nh_comms_close(nh_comm *comm);
nh_comm *nh_comms_of_call(const nh_call *call);
/* For a communicator whose init is over, as far as the program knows. */
void nh_comms_describe(nh_comm *comm);
/* After the program has seen that nothing is in progress on the communicator. Asks NCCL nothing,
 * since a watchdog's thread gets here too. */
void nh_comms_idle(nh_comm *comm);
/* Concludes the inits, splits and teardowns of the group that `end` has closed. */
void nh_comms_end_group(const nh_call *end, ncclResult_t result);
/* Before `ring` is unmapped. */
void nh_comms_leave_ring(const nh_ring *ring);
/* In the child of a fork, where no communicator is usable. */
void nh_comms_forget(void);

#define NH_BUCKET_BITS 12
extern nh_comm *_Atomic nh_buckets[1 << NH_BUCKET_BITS] __attribute__((visibility("hidden")));

static inline nh_comm *_Atomic *nh_bucket_of(ncclComm_t handle)
{
    return &nh_buckets[(uintptr_t)handle * UINT64_C(0x9e3779b97f4a7c15) >> (64 - NH_BUCKET_BITS)];
}

/* Without the lock, it may miss a communicator while another is closed. */
static inline nh_comm *nh_comms_look_up(ncclComm_t handle)
{
    nh_comm *comm = *nh_bucket_of(handle);
    while (comm && comm->handle != handle)
        comm = comm->next_in_bucket;
    return comm;
}

/* With the lock, and among the children that have no handle yet. */
nh_comm *nh_comms_search(ncclComm_t handle);

/* NULL for a handle that no journalled call made. */
static inline nh_comm *nh_comms_find(ncclComm_t handle)
{
    nh_comm *comm = handle ? nh_comms_look_up(handle) : NULL;
    return comm || !handle ? comm : nh_comms_search(handle);
}

#endif
