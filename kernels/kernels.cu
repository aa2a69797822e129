#include "kernels/body.h"

extern "C" __global__ void __launch_bounds__(NH_THREADS) nh_fill_kernel(const nh_kernel_args args)
{
    nh_body(&args, true, blockIdx.x, threadIdx.x, threadIdx.x + 1);
}

extern "C" __global__ void __launch_bounds__(NH_THREADS) nh_verify_kernel(const nh_kernel_args args)
{
    nh_body(&args, false, blockIdx.x, threadIdx.x, threadIdx.x + 1);
}

static cudaError_t launch(void (*kernel)(nh_kernel_args), const nh_kernel_args *args,
                          cudaStream_t stream)
{
    void *parameters[] = {const_cast<nh_kernel_args *>(args)};
    return cudaLaunchKernel(reinterpret_cast<const void *>(kernel), dim3(nh_block_count(args)),
                            dim3(NH_THREADS), parameters, 0, stream);
}

cudaError_t nh_launch_fill(const nh_kernel_args *args, cudaStream_t stream)
{
    return launch(nh_fill_kernel, args, stream);
}

cudaError_t nh_launch_verify(const nh_kernel_args *args, cudaStream_t stream)
{
    return launch(nh_verify_kernel, args, stream);
}
