/* Communicators, streams and device memory. The case owns them, so an early return leaks nothing:
 * after a pass they are destroyed with every code checked, and otherwise aborted. */
#ifndef NCCL_HARNESS_RESOURCES_H
#define NCCL_HARNESS_RESOURCES_H

#include <nccl_harness/case.h>

/* A blocking communicator over all ranks, in their order. */
NH_API nh_status nh_comm_create(nh_case *c, ncclComm_t *comm);
/* For a case that calls NCCL's init or split itself: the same new id on every rank, and the
 * handing over of the result. NULL is ignored. */
NH_API nh_status nh_unique_id(nh_case *c, ncclUniqueId *id);
NH_API void nh_comm_adopt(nh_case *c, ncclComm_t comm);
/* Takes a communicator back, before the case destroys or aborts it. Its buffers from nh_alloc_for
 * are deregistered. */
NH_API void nh_comm_disown(nh_case *c, ncclComm_t comm);
/* Polls the async error until it is no longer ncclInProgress, and notes the number of polls. */
NH_API nh_status nh_comm_poll(nh_case *c, ncclComm_t comm, ncclResult_t *state);

/* The case's own stream. It and any further ones do not wait for the default stream. */
NH_API cudaStream_t nh_stream(const nh_case *c);
NH_API nh_status nh_stream_create(nh_case *c, cudaStream_t *stream);
/* In place of cudaStreamSynchronize: also ends on an async error, and when a peer fails. */
NH_API nh_status nh_wait(nh_case *c, cudaStream_t stream);

/* The same without sleeping, for a wait that the host's clock times. */
NH_API nh_status nh_spin(nh_case *c, cudaStream_t stream);
/* The array lasts until the next call. */
NH_API nh_status nh_events_create(nh_case *c, size_t count, const cudaEvent_t **events);
/* Captures the stream's work into a graph, which lasts until the next capture. */
NH_API nh_status nh_graph_begin(nh_case *c, cudaStream_t stream);
NH_API nh_status nh_graph_end(nh_case *c, cudaGraphExec_t *graph);

/* A run of elements in device memory. This struct will not change. */
typedef struct {
    void *data;
    size_t count;
    ncclDataType_t type;
} nh_array;

/* New arrays are poisoned, and ready for any stream. */
NH_API nh_status nh_alloc(nh_case *c, ncclDataType_t type, size_t count, nh_array *array);
NH_API nh_status nh_free(nh_case *c, nh_array array);
NH_API nh_array nh_slice(nh_array array, size_t first, size_t count);
NH_API size_t nh_array_bytes(nh_array array);
/* The bytes that the case's arrays hold now. */
NH_API size_t nh_held_bytes(const nh_case *c);

typedef enum { NH_REGISTER_NONE, NH_REGISTER_LOCAL, NH_REGISTER_SYMMETRIC } nh_registration;
/* On all ranks: memory from NCCL's allocator, where it has one, until the case ends. Skips if the
 * release lacks the kind of registration. */
NH_API nh_status nh_alloc_for(nh_case *c, ncclComm_t comm, size_t size_bytes,
                              nh_registration registration, void **data);

#endif
