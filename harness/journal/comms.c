#include "journal/comms.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/rank_set.h"
#include "journal/next.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

/* Closed communicators are remembered for a while, to count the uses of an id. */
#define CLOSED_KEPT 64

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
nh_comm *_Atomic nh_buckets[1 << NH_BUCKET_BITS];
static nh_comm *comms; /* newest first */

static void close_locked(nh_comm *comm)
{
    nh_comm *_Atomic *link = nh_bucket_of(comm->handle);
    while (*link && *link != comm)
        link = &(*link)->next_in_bucket;
    if (*link)
        *link = comm->next_in_bucket;
    comm->handle = NULL;
    comm->handle_at = NULL;
    comm->live = false;
    comm->facts->flags |= NH_COMM_CLOSED;
}

static void bind_locked(nh_comm *comm, ncclComm_t handle)
{
    nh_comm *stale =
        nh_comms_look_up(handle); /* NCCL frees the communicator of an init that fails late */
    if (stale)
        close_locked(stale);
    comm->handle_at = NULL;
    comm->handle = handle;
    comm->next_in_bucket = *nh_bucket_of(handle);
    *nh_bucket_of(handle) = comm;
}

/* How little is lost with an entry: 0 if it is in use. Aborts are what follows a hang. */
static int dispensability(const nh_comm_facts *facts)
{
    if (!facts->identity)
        return 3;
    if (facts->flags & (NH_COMM_DESTROYED | NH_COMM_EXCUSED))
        return 2;
    return facts->flags & NH_COMM_CLOSED ? 1 : 0;
}

static void move_to_spare(nh_comm *comm)
{
    if (comm->ring)
        comm->spare = *comm->facts;
    comm->facts = &comm->spare;
    comm->ring = NULL;
}

static nh_comm_facts *claim_facts(nh_ring *ring)
{
    nh_comm_facts *best = ring->comms;
    for (nh_comm_facts *facts = best; best->identity && facts < ring->comms + NH_RING_COMMS;
         facts++) {
        int gain = dispensability(facts) - dispensability(best);
        /* An entry in use is its thread's to write, without the lock. */
        if (gain > 0 ||
            (gain == 0 && dispensability(facts) && facts->made.stamp < best->made.stamp))
            best = facts;
    }
    if (!dispensability(best))
        return NULL;
    for (nh_comm *comm = comms; comm; comm = comm->next)
        if (comm->facts == best)
            move_to_spare(comm);
    best->identity = 0;
    return best;
}

static nh_comm *recycle(void)
{
    nh_comm **oldest = NULL;
    int closed = 0;
    for (nh_comm **link = &comms; *link; link = &(*link)->next)
        if (!(*link)->live && ++closed > CLOSED_KEPT)
            oldest = link;
    if (!oldest)
        return nh_calloc(1, sizeof(nh_comm));
    nh_comm *comm = *oldest;
    *oldest = comm->next;
    free(comm->transfers);
    return comm;
}

/* Two threads that claim one rank at once are left to collide: that is a finding. */
static uint64_t count_earlier_uses(const nh_comm_facts *facts)
{
    for (const nh_comm *comm = comms; comm; comm = comm->next)
        if (comm->origin == facts->identity && comm->facts->root_rank == facts->root_rank)
            return comm->occurrence + (!comm->live || comm->facts->flags & NH_COMM_READY);
    return 0;
}

static void make_channels(nh_comm *comm)
{
    if (!comm->transfers && comm->facts->size > 0 && comm->facts->size <= NH_MAX_RANKS) {
        comm->transfers = nh_calloc(2 * (size_t)comm->facts->size, sizeof(nh_channel_count));
        comm->peer_count = (uint32_t)comm->facts->size;
    }
}

nh_comm *nh_comms_open(nh_ring *ring, const nh_comm_facts *facts)
{
    pthread_mutex_lock(&lock);
    uint64_t occurrence = count_earlier_uses(facts);
    nh_comm_facts *place = ring ? claim_facts(ring) : NULL;
    nh_comm *comm = recycle();
    *comm = (nh_comm){.next = comms,
                      .ring = place ? ring : NULL,
                      .facts = place ? place : &comm->spare,
                      .collectives = {.next = 1},
                      .live = true,
                      .origin = facts->identity,
                      .occurrence = occurrence,
                      .spare = *facts};
    comms = comm;
    comm->spare.identity = 0;
    comm->spare.collectives = 1;
    comm->spare.first_route = ring ? ring->route_head : 0;
    if (place)
        *place = comm->spare;
    atomic_thread_fence(memory_order_release);
    comm->facts->identity = nh_hash(facts->identity, &occurrence, sizeof(occurrence)) | 1;
    make_channels(comm);
    pthread_mutex_unlock(&lock);
    return comm;
}

void nh_comms_bind(nh_comm *comm, const ncclComm_t *where)
{
    pthread_mutex_lock(&lock);
    if (*where)
        bind_locked(comm, *where);
    else
        comm->handle_at = where;
    pthread_mutex_unlock(&lock);
}

void nh_comms_close(nh_comm *comm)
{
    pthread_mutex_lock(&lock);
    close_locked(comm);
    pthread_mutex_unlock(&lock);
}

/* The program may have freed the place by now, so the kernel reads it. */
static ncclComm_t peek(const ncclComm_t *where)
{
    ncclComm_t handle = NULL;
    struct iovec to = {.iov_base = &handle, .iov_len = sizeof(ncclComm_t)};
    struct iovec from = {.iov_base = (void *)where, .iov_len = sizeof(ncclComm_t)};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) > 0 ? handle : NULL;
}

nh_comm *nh_comms_search(ncclComm_t handle)
{
    pthread_mutex_lock(&lock);
    nh_comm *found = nh_comms_look_up(handle);
    nh_comm *candidate = NULL;
    int candidates = 0;
    for (nh_comm *comm = comms; !found && comm; comm = comm->next) {
        if (comm->handle_at && !comm->grouped) {
            candidate = comm;
            candidates++;
            found = peek(comm->handle_at) == handle ? comm : NULL;
        }
    }
    found = found || candidates != 1 ? found : candidate;
    if (found && !found->handle)
        bind_locked(found, handle);
    pthread_mutex_unlock(&lock);
    return found;
}

nh_comm *nh_comms_of_call(const nh_call *call)
{
    pthread_mutex_lock(&lock);
    nh_comm *comm = comms;
    while (comm && (comm->facts->identity != call->comm || comm->facts->rank != call->comm_rank))
        comm = comm->next;
    pthread_mutex_unlock(&lock);
    return comm;
}

void nh_comms_describe(nh_comm *comm)
{
    nh_comm_facts *facts = comm->facts;
    if (!comm->handle || comm->grouped)
        return;
    int rank = facts->rank;
    int size = facts->size;
    int device;
    if (size < 0 && (NH_NEXT(ncclCommUserRank)(comm->handle, &rank) != ncclSuccess ||
                     NH_NEXT(ncclCommCount)(comm->handle, &size) != ncclSuccess))
        return;
    bool ready = NH_NEXT(ncclCommCuDevice)(comm->handle, &device) == ncclSuccess;
    pthread_mutex_lock(&lock);
    facts->rank = rank;
    facts->size = size;
    facts->device = ready ? device : -1;
    facts->flags |= ready ? NH_COMM_READY : 0;
    make_channels(comm);
    comm->described = ready;
    pthread_mutex_unlock(&lock);
}

void nh_comms_idle(nh_comm *comm)
{
    if (!comm->grouped && !(comm->facts->flags & NH_COMM_READY))
        comm->facts->flags |= NH_COMM_READY;
    if (!comm->expects_child)
        return;
    pthread_mutex_lock(&lock);
    comm->expects_child = false;
    for (nh_comm *child = comms; child; child = child->next) {
        if (!child->handle_at || child->facts->parent != comm->facts->identity ||
            child->facts->parent_rank != comm->facts->rank)
            continue;
        ncclComm_t handle = peek(child->handle_at);
        if (handle)
            bind_locked(child, handle);
    }
    pthread_mutex_unlock(&lock);
}

static bool is_in_group(const nh_call *call, const nh_call *end)
{
    return call->group == end->group && call->thread == end->thread;
}

void nh_comms_end_group(const nh_call *end, ncclResult_t result)
{
    pthread_mutex_lock(&lock);
    for (nh_comm *comm = comms; comm; comm = comm->next) {
        nh_comm_facts *facts = comm->facts;
        if (result == ncclSuccess && facts->teardown.function == NH_FN_DESTROY &&
            is_in_group(&facts->teardown, end))
            facts->flags |= NH_COMM_DESTROYED;
        if (!comm->grouped || !is_in_group(&facts->made, end))
            continue;
        comm->grouped = false;
        if (result == ncclSuccess && comm->handle_at && *comm->handle_at)
            bind_locked(comm, *comm->handle_at);
        if (result == ncclSuccess && comm->handle)
            facts->flags |= NH_COMM_READY;
        if (result != ncclSuccess && result != ncclInProgress && !comm->handle)
            close_locked(comm);
    }
    pthread_mutex_unlock(&lock);
}

void nh_comms_leave_ring(const nh_ring *ring)
{
    pthread_mutex_lock(&lock);
    for (nh_comm *comm = comms; comm; comm = comm->next)
        if (comm->ring == ring)
            move_to_spare(comm);
    pthread_mutex_unlock(&lock);
}

void nh_comms_forget(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    comms = NULL;
    for (size_t i = 0; i < NH_COUNT(nh_buckets); i++)
        nh_buckets[i] = NULL;
}
