/* The memory in which a communicator's ranks meet. It is an anonymous file that the unique id
 * leads to, so it needs no room in /dev/shm and is gone when the last rank is. */
#ifndef NH_SIM_NCCL_SEGMENT_H
#define NH_SIM_NCCL_SEGMENT_H

#include <nccl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define NH_STAGE_BYTES ((size_t)512 << 10)
#define NH_MAILBOX_BYTES ((size_t)128 << 10)

/* Only ever rises, and wakes those who wait on it. */
typedef _Atomic uint32_t nh_counter;

/* What must be the same on every rank for a collective to complete. */
typedef struct {
    uint64_t count;
    int32_t function;
    int32_t type;
    int32_t op;
    int32_t root;
} nh_shape;

typedef struct {
    _Atomic int taken;
    _Atomic int left;
    int pid;
    int version;
    uint64_t host;
    int gpu;
    int job_rank; /* these two are what faults refer to */
    int host_number;
    int color; /* these three during a split */
    int key;
    ncclUniqueId child;
    nh_shape shapes[2];
    nh_counter doorbell; /* rung when one of the rank's mailboxes changes */
} nh_sim_participant;

/* From one rank to another. */
typedef struct {
    nh_counter sender_connected;
    nh_counter receiver_connected;
    _Atomic size_t held_bytes;
    size_t message_bytes;
} nh_mailbox;

typedef struct {
    _Atomic int rank_count;
    nh_counter joined;
    nh_counter connected;
    nh_counter host_arrivals;
    nh_counter device_arrivals;
    nh_counter left;
} nh_sim_rendezvous;

typedef struct {
    uint64_t identity;
    size_t size;
    nh_sim_rendezvous *rendezvous;
    nh_sim_participant *participants;
    nh_mailbox *mailboxes; /* [sender * rank_count + receiver] */
    char *stages;          /* two for each rank, then one for results */
    char *mail;
} nh_segment;

ncclResult_t nh_segment_create(ncclUniqueId *id);
ncclResult_t nh_segment_attach(const ncclUniqueId *id, int rank_count, nh_segment *segment);
/* Once every rank has attached, the id's maker need not keep the file open. */
void nh_segment_retire_id(const ncclUniqueId *id);
void nh_segment_detach(nh_segment *segment);

/* Adds one, and wakes the waiters if that makes it `wake_at`, or always if that is 0. */
void nh_counter_raise(nh_counter *counter, uint32_t wake_at);
/* Sleeps until the counter reaches `target`. Returns false if `aborted` is set first. */
bool nh_counter_await(nh_counter *counter, uint32_t target, const atomic_bool *aborted);

#endif
