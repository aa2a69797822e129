/* The hardware around the GPUs, and the little of the driver that tells of it. */
#include "sim/cuda/fabric.h"
#include "sim/cuda/sim.h"
#include "sim/settings.h"

#include <cuda.h>

#define MULTICAST_SUPPORTED 132 /* in cuda.h from 12.1 */

bool nh_sim_has(unsigned fabric)
{
    return (nh_sim_setting(NH_SIM_ENV_FABRIC, 0) & fabric) == fabric;
}

bool nh_sim_has_multicast(void)
{
    return nh_sim_has(NH_SIM_FABRIC_MULTICAST) && nh_sim_compute_major() >= 9 &&
           !nh_sim_fault(NH_INJECT_NO_MULTICAST, "cudaDeviceGetAttribute");
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return ordinal >= 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    if ((int)attrib != MULTICAST_SUPPORTED)
        return (CUresult)cudaDeviceGetAttribute(pi, (enum cudaDeviceAttr)attrib, dev);
    *pi = nh_sim_has_multicast();
    return CUDA_SUCCESS;
}
