/* The fill and verify kernels, and their arguments. */
#ifndef NH_KERNELS_KERNELS_H
#define NH_KERNELS_KERNELS_H

#include "kernels/pattern.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zeroed before a verify. */
typedef struct {
    unsigned long long count;
    unsigned long long inverted_first; /* the complement of the lowest wrong offset */
} nh_mismatches;

typedef struct {
    void *data; /* aligned to its element */
    uint64_t count;
    nh_mismatches *mismatches; /* verify only */
    nh_formula formula;
} nh_kernel_args;

cudaError_t nh_launch_fill(const nh_kernel_args *args, cudaStream_t stream);
cudaError_t nh_launch_verify(const nh_kernel_args *args, cudaStream_t stream);

/* The same bodies compiled as C, over host memory: what the simulator launches. */
void nh_fill_on_host(const nh_kernel_args *args, unsigned block_count, unsigned thread_count);
void nh_verify_on_host(const nh_kernel_args *args, unsigned block_count, unsigned thread_count);

#ifdef __cplusplus
}
#endif

#endif
