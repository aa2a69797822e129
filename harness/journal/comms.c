#include "journal/comms.h"

#include "base/memory.h"
#include "journal/next.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct comm {
    struct comm *next;
    ncclComm_t handle;
    uint64_t identity;
    int rank;
    int size; /* 0 until NCCL has been asked */
    uint64_t collectives;
    uint32_t *transfers; /* sends to each peer, then receives from each */
} comm;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static comm *comms;

static comm **find(ncclComm_t handle)
{
    comm **link = &comms;
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

static void set_size(comm *c, int rank, int size)
{
    c->rank = rank;
    c->size = size;
    c->transfers = nh_calloc(2 * (size_t)size, sizeof(uint32_t));
}

static void add(ncclComm_t handle, uint64_t identity, int rank, int size)
{
    comm *c = nh_calloc(1, sizeof(*c));
    *c = (comm){.handle = handle, .identity = identity, .collectives = 1};
    if (size > 0)
        set_size(c, rank, size);
    pthread_mutex_lock(&lock);
    comm **last = &comms;
    while (*last)
        last = &(*last)->next;
    *last = c;
    pthread_mutex_unlock(&lock);
}

void nh_comms_add(ncclComm_t handle, const nh_call *init)
{
    add(handle, init->comm, init->comm_rank, init->comm_size);
}

void nh_comms_add_child(ncclComm_t handle_or_null, uint64_t identity)
{
    add(handle_or_null, identity, 0, 0);
}

void nh_comms_remove(ncclComm_t handle)
{
    pthread_mutex_lock(&lock);
    comm **link = find(handle);
    comm *c = handle ? *link : NULL;
    if (c) {
        *link = c->next;
        free(c->transfers);
        free(c);
    }
    pthread_mutex_unlock(&lock);
}

static comm *resolve(ncclComm_t handle, bool may_ask)
{
    comm *c = *find(handle);
    if (!c && (c = *find(NULL)))
        c->handle = handle;
    int rank;
    int size;
    if (c && !c->size && may_ask && NH_NEXT(ncclCommUserRank)(handle, &rank) == ncclSuccess &&
        NH_NEXT(ncclCommCount)(handle, &size) == ncclSuccess)
        set_size(c, rank, size);
    return c;
}

static uint32_t *transfer_counter(const comm *c, const nh_call *call)
{
    if (call->root < 0 || call->root >= c->size)
        return NULL;
    return &c->transfers[call->root + (call->function == NH_FN_RECV ? c->size : 0)];
}

void nh_comms_number(ncclComm_t handle, nh_call *call)
{
    pthread_mutex_lock(&lock);
    comm *c = handle ? resolve(handle, call->function != NH_FN_ABORT) : NULL;
    if (c) {
        call->comm = c->identity;
        call->comm_rank = c->rank;
        call->comm_size = c->size;
        if (!nh_call_is_transfer(call))
            call->sequence = c->collectives++;
        else if (transfer_counter(c, call))
            call->sequence = (*transfer_counter(c, call))++;
    }
    pthread_mutex_unlock(&lock);
}

void nh_comms_unnumber(ncclComm_t handle, const nh_call *call)
{
    pthread_mutex_lock(&lock);
    comm *c = handle ? *find(handle) : NULL;
    if (c && !nh_call_is_transfer(call))
        c->collectives = call->sequence;
    else if (c && transfer_counter(c, call))
        *transfer_counter(c, call) = (uint32_t)call->sequence;
    pthread_mutex_unlock(&lock);
}
