/* NCCL's allocator, buffer registration and user-defined operators. */
#include "sim/nccl/comm.h"

#include <string.h>

#define FIRST_USER_OP 1000

static ncclResult_t from_cuda(const char *function, cudaError_t error)
{
    return nh_sim_leave(function, error == cudaSuccess ? ncclSuccess : ncclUnhandledCudaError);
}

ncclResult_t ncclMemAlloc(void **ptr, size_t size)
{
    ncclResult_t result = (ncclResult_t)nh_sim_enter(__func__);
    return result == ncclSuccess ? from_cuda(__func__, cudaMalloc(ptr, size)) : result;
}

ncclResult_t ncclMemFree(void *ptr)
{
    ncclResult_t result = (ncclResult_t)nh_sim_enter(__func__);
    return result == ncclSuccess ? from_cuda(__func__, cudaFree(ptr)) : result;
}

/* A registration is checked and counted, and changes no transfer. The handle is the buffer. */
static ncclResult_t count_buffer(const char *function, ncclComm_t comm, const void *buffer,
                                 size_t size, int change)
{
    ncclResult_t result = (ncclResult_t)nh_sim_enter(function);
    if (result == ncclSuccess)
        result = change > 0 ? nh_comm_check_ready(comm) : nh_comm_check(comm);
    if (result == ncclSuccess && !nh_sim_translate(buffer, size))
        result = nh_sim_refuse(ncclInvalidArgument, "the buffer is not in device memory");
    if (result == ncclSuccess)
        comm->registrations += change;
    return nh_sim_leave(function, result);
}

ncclResult_t ncclCommRegister(ncclComm_t comm, void *buff, size_t size, void **handle)
{
    *handle = buff;
    return count_buffer(__func__, comm, buff, size, 1);
}

ncclResult_t ncclCommDeregister(ncclComm_t comm, void *handle)
{
    return count_buffer(__func__, comm, handle, 0, -1);
}

#if NCCL_VERSION_CODE < NCCL_VERSION(2, 27, 0)
typedef struct ncclWindow *ncclWindow_t;
#endif

ncclResult_t ncclCommWindowRegister(ncclComm_t comm, void *buff, size_t size, ncclWindow_t *win,
                                    int winFlags)
{
    (void)winFlags;
    *win = buff;
    return nh_sim_version() < NH_SIM_WINDOWS ? nh_sim_lack(__func__)
                                             : count_buffer(__func__, comm, buff, size, 1);
}

ncclResult_t ncclCommWindowDeregister(ncclComm_t comm, ncclWindow_t win)
{
    return count_buffer(__func__, comm, win, 0, -1);
}

/* As in NCCL, the handles differ from rank to rank. */
static int first_handle(ncclComm_t comm)
{
    return FIRST_USER_OP + comm->rank * NH_USER_OPS;
}

nh_user_op *nh_user_op_of(ncclComm_t comm, int handle)
{
    int index = handle - first_handle(comm);
    return index >= 0 && index < NH_USER_OPS && comm->user_ops[index].live ? &comm->user_ops[index]
                                                                           : NULL;
}

ncclResult_t ncclRedOpCreatePreMulSum(ncclRedOp_t *op, void *scalar, ncclDataType_t datatype,
                                      ncclScalarResidence_t residence, ncclComm_t comm)
{
    ncclResult_t result = (ncclResult_t)nh_sim_enter(__func__);
    if (result == ncclSuccess)
        result = nh_comm_check_ready(comm);
    if (result != ncclSuccess)
        return nh_sim_leave(__func__, result);
    if (residence != ncclScalarHostImmediate)
        nh_complain("simulator: %s is not supported with a scalar on the device", __func__);
    int index = 0;
    while (index < NH_USER_OPS && comm->user_ops[index].live)
        index++;
    if (index == NH_USER_OPS || residence != ncclScalarHostImmediate ||
        !nh_type_size((int)datatype))
        return nh_sim_refuse(ncclInvalidArgument,
                             "the simulator takes %d host scalars of known types", NH_USER_OPS);
    comm->user_ops[index] = (nh_user_op){.live = true, .type = (int)datatype};
    memcpy(&comm->user_ops[index].scalar, scalar, nh_type_size((int)datatype));
    *op = (ncclRedOp_t)(first_handle(comm) + index);
    return ncclSuccess;
}

ncclResult_t ncclRedOpDestroy(ncclRedOp_t op, ncclComm_t comm)
{
    ncclResult_t result = (ncclResult_t)nh_sim_enter(__func__);
    if (result == ncclSuccess)
        result = nh_comm_check(comm);
    nh_user_op *user = result == ncclSuccess ? nh_user_op_of(comm, (int)op) : NULL;
    if (user)
        user->live = false;
    else if (result == ncclSuccess)
        result = nh_sim_refuse(ncclInvalidArgument, "operator %d does not exist", (int)op);
    return nh_sim_leave(__func__, result);
}
