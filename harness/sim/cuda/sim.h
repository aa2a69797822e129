/* What the CUDA stand-in offers to its own files and to the NCCL stand-in. */
#ifndef NH_SIM_CUDA_SIM_H
#define NH_SIM_CUDA_SIM_H

#include "sim/fault_spec.h"

#include <cuda_runtime_api.h>

#define NH_SIM_THREADS_PER_BLOCK 1024

/* faults.c */

/* A setting from sim/settings.h. */
int64_t nh_sim_setting(const char *name, int64_t fallback);
/* The fault of this kind that strikes this call, or NULL. Counts the call. */
const nh_injection *nh_sim_fault(nh_injection_kind kind, const char *function);
/* Any rank's faults, up to a NULL. */
const nh_injection *nh_sim_fault_at(size_t index);
uint64_t nh_sim_host_hash(void);
int nh_sim_host_number(void);

/* device.c */

/* Every simulated function starts here, and may hang or crash here. Returns an injected code. */
int nh_sim_enter(const char *function);
int64_t nh_sim_device_bytes(void);
/* Takes bytes from a device, or gives them back if negative. Fails if it has too few. */
bool nh_sim_reserve(int device, int64_t bytes);
int64_t nh_sim_taken_bytes(int device);
/* Records an error for cudaGetLastError, and returns it. */
cudaError_t nh_sim_result(cudaError_t result);
/* nh_sim_enter for a call that needs a context, which it creates. */
cudaError_t nh_sim_enter_context(const char *function);
/* As after a kernel's bad access: every later call fails. */
void nh_sim_break_context(cudaError_t error);
cudaError_t nh_sim_context_error(void);
/* The host's number for this thread's device, whatever CUDA_VISIBLE_DEVICES hides; or -1. */
int nh_sim_physical_device(void);
int nh_sim_current_device(void);
/* cudaSetDevice for the simulator's own use, with no checks. */
void nh_sim_use_device(int device);
cudaError_t nh_sim_check_device(int device);
/* The host's number for a device that passes that check. */
int nh_sim_device_number(int device);
int nh_sim_compute_major(void);

#define NH_SIM_CHECK(call)                                                                         \
    do {                                                                                           \
        cudaError_t error_ = (call);                                                               \
        if (error_ != cudaSuccess)                                                                 \
            return nh_sim_result(error_);                                                          \
    } while (0)
#define NH_SIM_REQUIRE(condition) NH_SIM_CHECK((condition) ? cudaSuccess : cudaErrorInvalidValue)

/* memory.c */

/* Where the bytes behind a device pointer really are; NULL unless one allocation holds them all. */
void *nh_sim_translate(const void *pointer, size_t size);

/* Plain host memory is cudaMemoryTypeUnregistered. `device` may be NULL. */
enum cudaMemoryType nh_sim_memory_type(const void *pointer, int *device);

/* stream.c */

/* A point in a stream. The zeroed mark has always been reached. */
typedef struct {
    cudaStream_t stream;
    uint64_t ticket;
} nh_sim_mark;

bool nh_sim_stream_is_valid(cudaStream_t stream);
/* The stream that a valid handle means on a device; NULL if it is another device's. */
cudaStream_t nh_sim_stream_on(cudaStream_t stream, int device);
cudaStream_t nh_sim_stream_create(bool blocking);
/* False for a stream that was never created. */
bool nh_sim_stream_release(cudaStream_t stream);
/* Runs `work` on the stream's thread, after all that is queued. `work` owns `argument`. */
nh_sim_mark nh_sim_enqueue(cudaStream_t stream, void (*work)(void *), void *argument);
nh_sim_mark nh_sim_stream_end(cudaStream_t stream);
/* Later work in the stream waits for the mark. */
void nh_sim_stream_follow(cudaStream_t stream, nh_sim_mark mark);
/* No stream of this process runs anything from now on. */
void nh_sim_freeze(void);
bool nh_sim_reached(nh_sim_mark mark);
void nh_sim_wait(nh_sim_mark mark);
void nh_sim_wait_for_device(int device);

/* event.c */

/* Under the model, events read a clock that only this moves. */
void nh_sim_spend(double duration_s);

/* graph.c */

typedef struct {
    void (*launch)(void *argument, cudaStream_t stream);
    void (*destroy)(void *argument);
    void *argument;
} nh_sim_node;

/* nh_sim_enter_context for a call that takes a stream. */
cudaError_t nh_sim_enter_stream(const char *function, cudaStream_t stream);
bool nh_sim_is_capturing(cudaStream_t stream);
/* Adds to the graph that the stream is capturing. */
void nh_sim_capture(cudaStream_t stream, nh_sim_node node);

/* activity.c */

/* Tells CUPTI's client of a kernel that ends now. `name` must last. */
void nh_sim_kernel_ran(const char *name, double start_s);

#endif
