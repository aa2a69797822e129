#include "base/memory.h"
#include "sim/cuda/sim.h"

#define ERROR(code_, text_)                                                                        \
    {                                                                                              \
        .code = (code_), .name = #code_, .text = (text_)                                           \
    }
static const struct {
    const char *name;
    const char *text;
    cudaError_t code;
} errors[] = {
    ERROR(cudaSuccess, "no error"),
    ERROR(cudaErrorInvalidValue, "invalid argument"),
    ERROR(cudaErrorMemoryAllocation, "out of memory"),
    ERROR(cudaErrorInitializationError, "initialization error"),
    ERROR(cudaErrorInvalidConfiguration, "invalid launch configuration"),
    ERROR(cudaErrorInsufficientDriver, "the driver is missing or too old"),
    ERROR(cudaErrorDevicesUnavailable, "the device is busy or unavailable"),
    ERROR(cudaErrorInvalidDeviceFunction, "the simulator does not know this kernel"),
    ERROR(cudaErrorNoDevice, "no device"),
    ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
    ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    ERROR(cudaErrorNotReady, "device not ready"),
    ERROR(cudaErrorIllegalAddress, "illegal memory access"),
    ERROR(cudaErrorStreamCaptureUnsupported, "the simulator captures only NCCL's kernels"),
    ERROR(cudaErrorUnknown, "unknown error"),
};

static size_t find_error(cudaError_t error)
{
    size_t i = 0;
    while (i + 1 < NH_COUNT(errors) && errors[i].code != error)
        i++;
    return i;
}

const char *cudaGetErrorName(cudaError_t error)
{
    return errors[find_error(error)].name;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return errors[find_error(error)].text;
}
