/* Sequence numbers. NCCL lets one thread at a time call on a communicator, so they need no lock.
 * Inline, as all of this is on the path of every call. */
#ifndef NH_JOURNAL_NUMBERING_H
#define NH_JOURNAL_NUMBERING_H

#include "journal/comms.h"

/* Where a caller passes a constant, the compiler drops the code for the other kinds. */
typedef enum { NH_KIND_OTHER, NH_KIND_COLLECTIVE, NH_KIND_TRANSFER } nh_call_kind;

static inline nh_call_kind nh_kind_of(const nh_call *call)
{
    return nh_call_is_transfer(call)    ? NH_KIND_TRANSFER
           : nh_call_is_operation(call) ? NH_KIND_COLLECTIVE
                                        : NH_KIND_OTHER;
}

_Static_assert(NH_FN_SEND % 2 != NH_FN_RECV % 2, "they tell a peer's two channels apart");

/* NULL for a teardown, and for a peer that does not exist. */
static inline nh_channel_count *nh_channel_of(nh_comm *comm, const nh_call *call, nh_call_kind kind)
{
    if (kind != NH_KIND_TRANSFER)
        return kind == NH_KIND_COLLECTIVE ? &comm->collectives : NULL;
    size_t peer = (uint32_t)call->root;
    return peer < comm->peer_count ? &comm->transfers[2 * peer + call->function % 2] : NULL;
}

/* Over the fields that a call shares with its counterparts. */
static inline uint32_t nh_next_digest(const nh_call *call, nh_call_kind kind)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t digest = ((call->digest + call->count * odd) ^ (uint32_t)call->type) * odd;
    if (kind == NH_KIND_COLLECTIVE) {
        digest = (digest ^ call->function) * odd;
        digest = (digest ^ ((uint64_t)(uint32_t)call->op << 32 | (uint32_t)call->root)) * odd;
    }
    return (uint32_t)(digest >> 32);
}

/* Fills the call's communicator fields, takes its sequence number, and returns its channel. */
static inline nh_channel_count *nh_comms_number(nh_comm *comm, nh_call *call, nh_call_kind kind)
{
    if (kind != NH_KIND_OTHER && !comm->described)
        nh_comms_describe(comm);
    call->comm = comm->facts->identity;
    call->comm_rank = comm->facts->rank;
    call->comm_size = comm->facts->size;
    nh_channel_count *channel = nh_channel_of(comm, call, kind);
    if (channel) {
        call->sequence = channel->next++;
        call->digest = channel->digest;
        channel->digest = nh_next_digest(call, kind);
    } else if (kind == NH_KIND_OTHER) {
        call->sequence = comm->collectives.next + comm->teardowns++;
    }
    return channel;
}

/* Stores a stamped call where it outlives the ring, and returns the place or NULL. When the table
 * of routes is full, the channel that came first loses its entry. */
static inline nh_call *nh_comms_keep(nh_comm *comm, nh_channel_count *channel, const nh_call *call,
                                     nh_call_kind kind)
{
    nh_ring *ring = comm->ring;
    nh_call *place = &comm->facts->teardown;
    if (kind == NH_KIND_COLLECTIVE) {
        place = &comm->facts->last;
        comm->facts->collectives = comm->collectives.next;
    } else if (kind == NH_KIND_TRANSFER) {
        if (!channel || !ring)
            return NULL;
        if (!channel->kept || channel->kept->stamp != channel->stamp)
            channel->kept = &ring->routes[ring->route_head++ % NH_RING_ROUTES];
        channel->stamp = call->stamp;
        place = channel->kept;
    }
    nh_call_store(place, call);
    return place;
}

/* Gives an operation's number back, and marks the copy kept. Go from the newest to the oldest. */
static inline void nh_comms_unnumber(nh_comm *comm, const nh_call *call, nh_call_state state)
{
    nh_channel_count *channel = nh_channel_of(comm, call, nh_kind_of(call));
    if (!channel)
        return;
    channel->next = call->sequence;
    channel->digest = call->digest;
    nh_comm_facts *facts = comm->facts;
    facts->collectives = comm->collectives.next;
    nh_call *kept = &facts->last;
    if (nh_call_is_transfer(call)) {
        facts->flags |= NH_COMM_UNCOUNTED;
        kept = comm->ring ? channel->kept : NULL;
    }
    if (kept && kept->stamp == call->stamp)
        kept->state = (uint16_t)state;
}

#endif
