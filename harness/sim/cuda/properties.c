/* What a device says of itself, and the settings that change nothing here. */
#include "sim/cuda/sim.h"

#include <stdio.h>
#include <string.h>

#define WARP_SIZE 32
#define MULTIPROCESSORS 1

static int bus_of(int device)
{
    return nh_sim_device_number(device) + 1;
}

static cudaError_t enter(const char *function, int device)
{
    NH_SIM_CHECK((cudaError_t)nh_sim_enter(function));
    return nh_sim_check_device(device);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    NH_SIM_CHECK(enter("cudaGetDeviceProperties", device)); /* a macro in CUDA 12 */
    *prop = (struct cudaDeviceProp){.name = "Simulated GPU",
                                    .major = nh_sim_compute_major(),
                                    .pciBusID = bus_of(device),
                                    .warpSize = WARP_SIZE,
                                    .maxThreadsPerBlock = NH_SIM_THREADS_PER_BLOCK,
                                    .multiProcessorCount = MULTIPROCESSORS,
                                    .unifiedAddressing = 1,
                                    .totalGlobalMem = (size_t)nh_sim_device_bytes()};
    uint64_t identity[] = {nh_sim_host_hash(), (uint64_t)nh_sim_device_number(device)};
    memcpy(prop->uuid.bytes, identity, sizeof(identity));
    return cudaSuccess;
}

/* -1 for one that the simulator does not have. */
static int attribute_of(enum cudaDeviceAttr attribute, int device)
{
    switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor:
        return nh_sim_compute_major();
    case cudaDevAttrPciBusId:
        return bus_of(device);
    case cudaDevAttrWarpSize:
        return WARP_SIZE;
    case cudaDevAttrMaxThreadsPerBlock:
        return NH_SIM_THREADS_PER_BLOCK;
    case cudaDevAttrMultiProcessorCount:
        return MULTIPROCESSORS;
    case cudaDevAttrComputeCapabilityMinor:
    case cudaDevAttrPciDeviceId:
    case cudaDevAttrPciDomainId:
        return 0;
    default:
        return -1;
    }
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device)
{
    NH_SIM_CHECK(enter(__func__, device));
    int found = attribute_of(attr, device);
    if (found < 0)
        nh_complain("simulator: %s is not supported for attribute %d", __func__, (int)attr);
    NH_SIM_REQUIRE(found >= 0);
    *value = found;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char *pciBusId, int len, int device)
{
    NH_SIM_CHECK(enter(__func__, device));
    NH_SIM_REQUIRE(pciBusId && len > 0);
    snprintf(pciBusId, (size_t)len, "0000:%02X:00.0", bus_of(device));
    return cudaSuccess;
}

cudaError_t cudaDeviceCanAccessPeer(int *canAccessPeer, int device, int peerDevice)
{
    NH_SIM_CHECK(enter(__func__, device));
    NH_SIM_CHECK(nh_sim_check_device(peerDevice));
    *canAccessPeer = device != peerDevice;
    return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned flags)
{
    NH_SIM_CHECK(enter(__func__, peerDevice));
    NH_SIM_REQUIRE(!flags);
    return nh_sim_result(peerDevice == nh_sim_current_device() ? cudaErrorInvalidDevice
                                                               : cudaSuccess);
}

cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    (void)flags;
    return nh_sim_enter_context(__func__);
}

cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value)
{
    (void)attr;
    (void)value;
    NH_SIM_REQUIRE(func);
    return nh_sim_enter_context(__func__);
}

cudaError_t cudaProfilerStart(void)
{
    return nh_sim_enter_context(__func__);
}

cudaError_t cudaProfilerStop(void)
{
    return nh_sim_enter_context(__func__);
}
