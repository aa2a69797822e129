/* The progress files of a job, cut down to what each rank waits for. */
#ifndef NH_DIAGNOSE_PROGRESS_READ_H
#define NH_DIAGNOSE_PROGRESS_READ_H

#include "diagnose/journal_set.h"

typedef enum {
    NH_WAIT_FOR_DATA,   /* a receive, which has nothing that the GPU could take */
    NH_WAIT_FOR_ROOM,   /* a send, whose peer has posted no receive */
    NH_WAIT_IN_FLIGHT,  /* a send that the adapter has */
    NH_WAIT_TO_BE_READ, /* data that arrived, and that the GPU has not taken */
    NH_WAIT_KINDS,
} nh_wait_kind;

typedef struct {
    nh_wait_kind kind;
    int peer;
    int channel;
} nh_network_wait;

typedef struct {
    uint64_t comm;
    int rank;
    int job_rank;
    char host[sizeof(((nh_writer *)0)->host)];
    double stalled_s; /* from its process's last event to its last sign of life */
    bool alive;
    bool inside;         /* a kernel */
    bool queued;         /* its kernel has not begun */
    bool process_inside; /* on any communicator */
    nh_network_wait *waits;
    size_t wait_count;
} nh_rank_progress;

typedef struct {
    nh_rank_progress *ranks; /* by communicator and rank */
    size_t count;
    size_t file_count;
} nh_job_progress;

bool nh_job_progress_read(const nh_journal_set *journals, nh_job_progress *job, nh_error *error);
void nh_job_progress_free(nh_job_progress *job);

#endif
