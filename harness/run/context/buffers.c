/* Device memory, from CUDA's allocator or NCCL's, and its registration. NCCL's calls are looked up
 * by name, since the oldest NCCL that we run on lacks them. */
#include "base/memory.h"
#include "kernels/formula.h"
#include "run/context/context.h"

#include <dlfcn.h>

#define WINDOW_COLL_SYMMETRIC 1
#define LOOK_UP(name, ...) ((ncclResult_t(*)(__VA_ARGS__))dlsym(RTLD_DEFAULT, name))

nh_status nh_alloc(nh_case *c, ncclDataType_t type, size_t count, nh_array *array)
{
    NH_ASSERT(c, nh_element_size((int)type) && count <= SIZE_MAX / nh_element_size((int)type),
              "nh_alloc: cannot allocate %zu elements of type %d", count, (int)type);
    nh_array made = {.count = count, .type = type};
    cudaError_t error = cudaMalloc(&made.data, nh_array_bytes(made));
    if (error == cudaErrorMemoryAllocation) {
        cudaGetLastError();
        nh_fail(c, "out of device memory: cudaMalloc of %zu bytes failed while the case held %zu",
                nh_array_bytes(made), nh_held_bytes(c));
    }
    NH_TRY(nh_check_cuda(c, "cudaMalloc", error));
    *array = *NH_APPEND(c->arrays, c->array_count) = made;
    NH_TRY(nh_fill(c, made, nh_poison(), nh_stream(c)));
    return nh_wait(c, nh_stream(c));
}

size_t nh_held_bytes(const nh_case *c)
{
    size_t bytes = 0;
    for (size_t i = 0; i < c->array_count; i++)
        bytes += nh_array_bytes(c->arrays[i]);
    return bytes;
}

static nh_status register_buffer(nh_case *c, nh_nccl_buffer *b, size_t size)
{
    bool window = b->registration == NH_REGISTER_SYMMETRIC;
    ncclResult_t result =
        window ? LOOK_UP("ncclCommWindowRegister", ncclComm_t, void *, size_t, void **,
                         int)(b->comm, b->data, size, &b->handle, WINDOW_COLL_SYMMETRIC)
               : LOOK_UP("ncclCommRegister", ncclComm_t, void *, size_t, void **)(b->comm, b->data,
                                                                                  size, &b->handle);
    return nh_check_nccl(c, window ? "ncclCommWindowRegister" : "ncclCommRegister", result,
                         ncclSuccess, false);
}

nh_status nh_alloc_for(nh_case *c, ncclComm_t comm, size_t size_bytes, nh_registration registration,
                       void **data)
{
    if (registration == NH_REGISTER_SYMMETRIC && !nh_release_has(c, NH_TRAIT_WINDOWS))
        return nh_skip(c, "symmetric windows need NCCL 2.27");
    if (!nh_release_has(c, NH_TRAIT_REGISTRATION)) {
        if (registration != NH_REGISTER_NONE)
            return nh_skip(c, "registering buffers needs NCCL 2.19");
        nh_array array;
        NH_TRY(nh_alloc(c, ncclUint8, size_bytes, &array));
        *data = array.data;
        return NH_OK;
    }
    NH_TRY(nh_check_nccl(c, "ncclMemAlloc",
                         LOOK_UP("ncclMemAlloc", void **, size_t)(data, size_bytes), ncclSuccess,
                         false));
    nh_nccl_buffer *b = NH_APPEND(c->nccl_buffers, c->nccl_buffer_count);
    *b = (nh_nccl_buffer){.data = *data, .comm = comm, .registration = registration};
    if (registration == NH_REGISTER_NONE)
        return NH_OK;
    NH_TRY(nh_barrier(c)); /* registering a window blocks until all ranks do */
    return register_buffer(c, b, size_bytes);
}

ncclResult_t nh_nccl_buffers_deregister(nh_case *c, ncclComm_t comm, const char **function)
{
    ncclResult_t first = ncclSuccess;
    for (nh_nccl_buffer *b = c->nccl_buffers; b < c->nccl_buffers + c->nccl_buffer_count; b++) {
        if (!b->handle || (comm && b->comm != comm))
            continue;
        const char *name = b->registration == NH_REGISTER_SYMMETRIC ? "ncclCommWindowDeregister"
                                                                    : "ncclCommDeregister";
        ncclResult_t result = LOOK_UP(name, ncclComm_t, void *)(b->comm, b->handle);
        b->handle = NULL;
        if (first == ncclSuccess && (first = result) != ncclSuccess)
            *function = name;
    }
    return first;
}

ncclResult_t nh_nccl_buffers_free(nh_case *c)
{
    ncclResult_t first = ncclSuccess;
    while (c->nccl_buffer_count) {
        ncclResult_t result =
            LOOK_UP("ncclMemFree", void *)(c->nccl_buffers[--c->nccl_buffer_count].data);
        first = first == ncclSuccess ? result : first;
    }
    return first;
}
