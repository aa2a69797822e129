/* Kernel launches. nvcc's start-up code registers each kernel by name, and the names of our own
 * kernels lead to their bodies compiled as C. */
#include "base/clock.h"
#include "base/exit_code.h"
#include "base/memory.h"
#include "kernels/kernels.h"
#include "sim/cuda/sim.h"
#include "sim/settings.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef void body_fn(const nh_kernel_args *, unsigned, unsigned);

typedef struct {
    const void *handle;
    const char *name;
    bool skipped;
} kernel;

typedef struct {
    const char *name;
    body_fn *body;
    nh_kernel_args args;
    unsigned blocks;
    unsigned threads;
} launch;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static kernel *kernels;
static size_t kernel_count;

static const char *name_of(const void *handle)
{
    const char *name = "(not registered)";
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < kernel_count; i++)
        if (kernels[i].handle == handle)
            name = kernels[i].name;
    pthread_mutex_unlock(&lock);
    return name;
}

static bool is_first_skip(const void *handle)
{
    bool first = false;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < kernel_count; i++) {
        first |= kernels[i].handle == handle && !kernels[i].skipped;
        kernels[i].skipped |= kernels[i].handle == handle;
    }
    pthread_mutex_unlock(&lock);
    return first;
}

/* Only `exec` has the setting. Its program is ended, since launches often go unchecked. */
static cudaError_t pass_over(const void *handle, const char *name)
{
    int64_t skip = nh_sim_setting(NH_SIM_ENV_SKIP_KERNELS, -1);
    if (skip > 0) {
        if (is_first_skip(handle) && !nh_sim_setting(NH_SIM_ENV_RANK, 0))
            nh_complain("simulator: skipping the kernel %s, so it computes and checks nothing",
                        name);
        return nh_sim_enter_context("cudaLaunchKernel");
    }
    nh_complain("simulator: cannot run the kernel %s%s", name,
                skip ? "" : "; --skip-kernels passes over it");
    if (!skip) {
        fflush(NULL);
        _exit(NH_EXIT_SETUP);
    }
    return nh_sim_result(cudaErrorInvalidDeviceFunction);
}

static void run(void *argument)
{
    NH_AUTO_FREE launch *l = argument;
    double start_s = nh_now_s();
    nh_kernel_args *args = &l->args;
    unsigned size = args->formula.size;
    bool aligned = (uintptr_t)args->data % size == 0;
    args->data = nh_sim_translate(args->data, args->count * size);
    args->mismatches = nh_sim_translate(args->mismatches, sizeof(nh_mismatches));
    if ((args->count && (!args->data || !aligned)) ||
        (l->body == nh_verify_on_host && !args->mismatches))
        nh_sim_break_context(cudaErrorIllegalAddress);
    else
        l->body(args, l->blocks, l->threads);
    nh_sim_kernel_ran(l->name, start_s);
}

static void never_end(void *argument)
{
    (void)argument;
    for (;;)
        pause();
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream)
{
    (void)sharedMem;
    const char *name = name_of(func);
    body_fn *body = strcmp(name, "nh_fill_kernel") == 0     ? nh_fill_on_host
                    : strcmp(name, "nh_verify_kernel") == 0 ? nh_verify_on_host
                                                            : NULL;
    if (!body)
        return pass_over(func, name);
    NH_SIM_CHECK(nh_sim_enter_stream(__func__, stream));
    if (!gridDim.x || !blockDim.x || blockDim.x > NH_SIM_THREADS_PER_BLOCK)
        return nh_sim_result(cudaErrorInvalidConfiguration);
    launch *l = nh_calloc(1, sizeof(*l));
    *l = (launch){.name = name,
                  .body = body,
                  .args = *(nh_kernel_args *)args[0],
                  .blocks = gridDim.x,
                  .threads = blockDim.x};
    if (nh_sim_fault(NH_INJECT_STALL_STREAM, __func__))
        nh_sim_enqueue(stream, never_end, NULL);
    nh_sim_enqueue(stream, run, l);
    return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func, void **args)
{
    return cudaLaunchKernel(func, config->gridDim, config->blockDim, args, config->dynamicSmemBytes,
                            config->stream);
}

/* The runtime's private entry points that nvcc's output calls, from crt/host_runtime.h and
 * crt/device_functions.h. */
/* NOLINTBEGIN(bugprone-reserved-identifier,misc-unused-parameters,readability-non-const-parameter)
 */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static _Thread_local struct {
    dim3 grid;
    dim3 block;
    size_t shared_bytes;
    cudaStream_t stream;
} configuration;

void **__cudaRegisterFatBinary(void *binary)
{
    return binary;
}

void __cudaRegisterFatBinaryEnd(void **binary)
{
}

void __cudaUnregisterFatBinary(void **binary)
{
}

char __cudaInitModule(void **binary)
{
    return 1;
}

void __cudaRegisterFunction(void **binary, const char *handle, char *device_function,
                            const char *name, int thread_limit, uint3 *tid, uint3 *bid, dim3 *block,
                            dim3 *grid, int *warp)
{
    /* The shared NCCL has a runtime of its own, so it never registers its kernels here. */
    if (strstr(name, "ncclDevKernel_") || strstr(name, "ncclKernel_")) {
        nh_complain("simulator: the program has a static NCCL, which cannot be simulated. Link it "
                    "with -lnccl in place of -lnccl_static");
        _exit(NH_EXIT_SETUP);
    }
    pthread_mutex_lock(&lock);
    *NH_APPEND(kernels, kernel_count) = (kernel){.handle = handle, .name = name};
    pthread_mutex_unlock(&lock);
}

void __cudaRegisterVar(void **binary, char *host, char *device, const char *name, int external,
                       size_t size, int constant, int global)
{
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream)
{
    configuration.grid = grid;
    configuration.block = block;
    configuration.shared_bytes = shared_bytes;
    configuration.stream = stream;
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, void *stream)
{
    *grid = configuration.grid;
    *block = configuration.block;
    *shared_bytes = configuration.shared_bytes;
    *(cudaStream_t *)stream = configuration.stream;
    return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void **kernel_handle, const void *handle)
{
    *kernel_handle = handle;
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void *handle, dim3 grid, dim3 block, void **args,
                               size_t shared_bytes, cudaStream_t stream)
{
    return cudaLaunchKernel(handle, grid, block, args, shared_bytes, stream);
}
/* NOLINTEND(bugprone-reserved-identifier,misc-unused-parameters,readability-non-const-parameter) */
