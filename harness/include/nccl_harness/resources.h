/* Communicators, streams and device memory. The case owns them, so an early return leaks nothing:
 * after a pass they are destroyed with every code checked, and otherwise aborted. */
#ifndef NCCL_HARNESS_RESOURCES_H
#define NCCL_HARNESS_RESOURCES_H

#include <nccl_harness/case.h>

/* On all ranks: a blocking communicator, in their order. Skips under NCCL_COMM_BLOCKING=0. */
NH_API nh_status nh_comm_create(nh_case *c, ncclComm_t *comm);
/* On all ranks: the same new id, for a case that calls NCCL's init itself. */
NH_API nh_status nh_unique_id(nh_case *c, ncclUniqueId *id);
/* Hands the case a communicator from NCCL's init or split. NULL is ignored. */
NH_API void nh_comm_adopt(nh_case *c, ncclComm_t comm);
/* Takes a communicator back, before the case destroys or aborts it. Its buffers from nh_alloc_for
 * are deregistered. */
NH_API void nh_comm_disown(nh_case *c, ncclComm_t comm);
/* Polls the async error until it is no longer ncclInProgress, and notes the number of polls. */
NH_API nh_status nh_comm_poll(nh_case *c, ncclComm_t comm, ncclResult_t *state);

/* The case's own stream. It does not wait for the default stream. */
NH_API cudaStream_t nh_stream(const nh_case *c);
/* A further stream of the same kind, which the case owns. */
NH_API nh_status nh_stream_create(nh_case *c, cudaStream_t *stream);
/* In place of cudaStreamSynchronize: also ends on an async error, and when a peer fails. */
NH_API nh_status nh_wait(nh_case *c, cudaStream_t stream);

/* The same without sleeping, for a wait that the host's clock times. */
NH_API nh_status nh_spin(nh_case *c, cudaStream_t stream);
/* New events, which the case owns. The array of them lasts until the next call. */
NH_API nh_status nh_events_create(nh_case *c, size_t count, const cudaEvent_t **events);
/* Starts to capture the stream's work into a graph. */
NH_API nh_status nh_graph_begin(nh_case *c, cudaStream_t stream);
/* Ends the capture, and gives a graph that lasts until the next capture. */
NH_API nh_status nh_graph_end(nh_case *c, cudaGraphExec_t *graph);

/* A run of elements in device memory. This struct will not change. */
typedef struct {
    void *data;
    size_t count;
    ncclDataType_t type;
} nh_array;

/* A new array, poisoned and ready for any stream. */
NH_API nh_status nh_alloc(nh_case *c, ncclDataType_t type, size_t count, nh_array *array);
/* Waits for the case's streams, and frees an array. Fails unless it is from nh_alloc. */
NH_API nh_status nh_free(nh_case *c, nh_array array);
/* A view of `count` elements from `first` on, which must lie within the array. */
NH_API nh_array nh_slice(nh_array array, size_t first, size_t count);
/* The size of the array's elements, in all. */
NH_API size_t nh_array_bytes(nh_array array);
/* The bytes that the case's arrays hold now. */
NH_API size_t nh_held_bytes(const nh_case *c);

typedef enum { NH_REGISTER_NONE, NH_REGISTER_LOCAL, NH_REGISTER_SYMMETRIC } nh_registration;
/* On all ranks: memory from NCCL's allocator, where it has one, until the case ends. Skips if the
 * release lacks the kind of registration. */
NH_API nh_status nh_alloc_for(nh_case *c, ncclComm_t comm, size_t size_bytes,
                              nh_registration registration, void **data);

#endif
