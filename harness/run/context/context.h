/* The inside of nh_case. */
#ifndef NH_RUN_CONTEXT_CONTEXT_H
#define NH_RUN_CONTEXT_CONTEXT_H

#include "journal/ring.h"
#include "kernels/kernels.h"
#include "run/channel.h"
#include "run/job.h"

#include <nccl_harness/nccl_harness.h>

typedef struct {
    void *data;
    ncclComm_t comm;
    nh_registration registration;
    void *handle;
} nh_nccl_buffer;

struct nh_case {
    const nh_job *job;
    const nh_job_case *item;
    nh_assignment assignment;
    nh_channel *channel;
    nh_ring *ring;
    uint64_t first_call; /* the ring's position when the case began */
    bool in_worker;
    double started_s;
    uint64_t soak_passes;
    const char *log_path; /* of NCCL's log; empty unless the case keeps it */
    const char *carried;
    size_t carried_size;
    struct nh_path_state *path; /* NULL until nh_path_read */

    nh_status verdict; /* NH_FAILED or NH_SKIPPED once reached */
    nh_text cause;
    nh_text notes;
    nh_text detail;
    nh_symptom symptom;
    int source;
    nh_traffic traffic;
    bool found_wrong; /* by the last comparison */
    bool cancelled;
    bool spoilt;   /* the process is of no use to another case */
    bool provoked; /* nh_watch ran, so communicators and the context may be past saving */
    bool blocked;  /* and its thread is still inside NCCL */

    ncclComm_t *comms;
    size_t comm_count;
    cudaStream_t *streams; /* the first is nh_stream */
    size_t stream_count;
    nh_array *arrays;
    size_t array_count;
    nh_nccl_buffer *nccl_buffers;
    size_t nccl_buffer_count;
    cudaEvent_t *events; /* the first two are the timer's, and the third is progress.c's */
    size_t event_count;
    cudaStream_t captured_stream;
    cudaGraph_t graph;
    cudaGraphExec_t graph_exec;
    nh_mismatches *mismatches; /* on the device, followed by the alignment array */
    nh_array alignment;

    bool marked; /* the third event stands before the first call since the stream was idle */
    cudaStream_t spare_stream;

    cudaStream_t timed_stream;
    int timed_ranks;
    unsigned timer_rounds;
    double timer_issued_us;
    struct nh_clock *clock; /* NULL until nh_clock_sync */

    nh_finding finding;
    nh_finding_reply finding_reply;
    nh_text finding_text;
};

/* Sends a message to the supervisor. */
void nh_context_send(nh_case *c, nh_message_type type, const void *head, size_t head_size,
                     const void *tail, size_t tail_size);
/* Blocks until the other ranks have made the same exchange, or the case is cancelled. */
nh_status nh_context_exchange(nh_case *c, nh_exchange exchange, const void *payload, size_t size,
                              nh_message *reply);
bool nh_context_is_cancelled(nh_case *c);
/* Sleeps between two polls of something awaited since `since_s`. */
nh_status nh_context_pause(nh_case *c, double since_s);
void nh_path_free(nh_case *c);
/* The host memory, once the resources are gone. */
void nh_context_free(nh_case *c);

/* Keeps NCCL's last warning so far from being given as the cause of a later error. */
void nh_context_pass_over_warning(void);
/* The first error on any of the case's communicators. */
ncclResult_t nh_context_async_error(nh_case *c);

/* Selects the GPU, and makes what every case has. */
nh_status nh_resources_open(nh_case *c);
/* Nothing is outstanding or in error, so nh_resources_close would not wait for any work. */
bool nh_resources_are_idle(nh_case *c);
/* After a pass, or a skip on all ranks: gives everything back in order, with every code checked. */
nh_status nh_resources_close(nh_case *c);
/* Otherwise: gives back what is left without waiting for any peer. */
void nh_resources_abandon(nh_case *c);

/* Both end any capture, and destroy the graph. NCCL's teardown waits for that. */
nh_status nh_graph_close(nh_case *c);
void nh_graph_abandon(nh_case *c);
/* Before the teardown of `comm`, or with NULL of all: from 2.24, ncclCommAbort crashes on a buffer
 * that is still registered. Gives the first error, and its function. */
ncclResult_t nh_nccl_buffers_deregister(nh_case *c, ncclComm_t comm, const char **function);
/* After the communicators' teardown. */
ncclResult_t nh_nccl_buffers_free(nh_case *c);

/* A comparison that is only queued, and the count of wrong elements in all those since the last. */
nh_status nh_queue_comparison(nh_case *c, nh_array array, nh_pattern pattern, cudaStream_t stream);
nh_status nh_take_wrong_count(nh_case *c, cudaStream_t stream, uint64_t *wrong);

/* With the case's stream idle: has its next collective marked, for nh_progress_tell. */
void nh_progress_watch(nh_case *c);
/* While waiting for the GPU: tells the member how far it has got, if the member asks. */
void nh_progress_tell(nh_case *c);

/* One rank's part in a trial, in place of the case. */
nh_status nh_trial_run(nh_case *c);
nh_status nh_load_run(nh_case *c);

/* Loads both kernels, and shows that verify tells right data from wrong on this GPU. */
nh_status nh_data_self_test(nh_case *c);

#endif
