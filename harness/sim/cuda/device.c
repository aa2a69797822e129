/* Devices, contexts and the last error. */
#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/number.h"
#include "sim/cuda/sim.h"
#include "sim/settings.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

const char NH_SIM_CUDA_MARKER = 1;

#define CONTEXT_BYTES (512 * NH_MIB)

static int64_t used[NH_SIM_MAX_GPUS];
static int visible[NH_SIM_MAX_GPUS];
static int visible_count;
static bool has_context[NH_SIM_MAX_GPUS];
static pthread_mutex_t context_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic cudaError_t context_error;
static _Thread_local int current;
static _Thread_local cudaError_t last_error;

/* As in CUDA, the list ends at the first entry that names no device. */
static void find_devices(void)
{
    int64_t total = NH_MIN(nh_sim_setting(NH_SIM_ENV_GPUS, NH_SIM_DEFAULT_GPUS), NH_SIM_MAX_GPUS);
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    NH_AUTO(nh_strings) entries = {0};
    nh_strings_split(&entries, list ? list : "", ',');
    for (int64_t i = 0; i < total && (!list || (size_t)i < entries.count); i++) {
        int64_t device = i;
        if (list && (!nh_parse_int(entries.items[i], &device) || device < 0 || device >= total))
            break;
        visible[visible_count++] = (int)device;
    }
}

cudaError_t nh_sim_check_device(int device)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_devices);
    if (!visible_count)
        return cudaErrorNoDevice;
    return device >= 0 && device < visible_count ? cudaSuccess : cudaErrorInvalidDevice;
}

static uint64_t hash_setting(uint64_t hash, const char *name)
{
    const char *value = getenv(name);
    return value ? nh_hash(hash, value, strlen(value)) : hash;
}

int nh_sim_compute_major(void)
{
    return nh_sim_fault(NH_INJECT_OLD_GPU, "cudaDeviceGetAttribute") ? 8 : 9;
}

int nh_sim_current_device(void)
{
    return current;
}

void nh_sim_use_device(int device)
{
    current = device;
}

int nh_sim_device_number(int device)
{
    return visible[device];
}

int nh_sim_physical_device(void)
{
    return nh_sim_check_device(current) == cudaSuccess ? visible[current] : -1;
}

/* Exclusive-process mode. An abstract socket name has one holder, and dies with the process. */
static bool claim(int device)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "nh-sim-gpu-%llx-%d",
             (unsigned long long)hash_setting(nh_sim_host_hash(), NH_SIM_ENV_JOB), visible[device]);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0)
        return true;
    if (fd >= 0)
        close(fd);
    return false;
}

static cudaError_t open_context(int device)
{
    NH_SIM_CHECK(nh_sim_check_device(device));
    pthread_mutex_lock(&context_lock);
    if (!has_context[device])
        has_context[device] = !nh_sim_fault(NH_INJECT_EXCLUSIVE, "cudaSetDevice") || claim(device);
    bool open = has_context[device];
    pthread_mutex_unlock(&context_lock);
    return open ? context_error : cudaErrorDevicesUnavailable;
}

int64_t nh_sim_device_bytes(void)
{
    return nh_sim_setting(NH_SIM_ENV_MEMORY, NH_SIM_MOST_MIB) * NH_MIB;
}

int64_t nh_sim_taken_bytes(int device)
{
    pthread_mutex_lock(&context_lock);
    int64_t bytes = CONTEXT_BYTES + used[device];
    pthread_mutex_unlock(&context_lock);
    return bytes;
}

bool nh_sim_reserve(int device, int64_t bytes)
{
    pthread_mutex_lock(&context_lock);
    bool fits = bytes <= nh_sim_device_bytes() - CONTEXT_BYTES - used[device];
    used[device] += fits ? bytes : 0;
    pthread_mutex_unlock(&context_lock);
    return fits;
}

int nh_sim_enter(const char *function)
{
    const nh_injection *fault = nh_sim_fault(NH_INJECT_SLOW, function);
    if (fault)
        nh_sleep_s((double)fault->value / 1e3);
    if (nh_sim_fault(NH_INJECT_HANG, function))
        for (;;)
            pause();
    if (nh_sim_fault(NH_INJECT_CRASH, function))
        raise(SIGSEGV);
    if (nh_sim_fault(NH_INJECT_KILL, function))
        raise(SIGKILL);
    fault = nh_sim_fault(NH_INJECT_LEAK, function);
    if (fault)
        nh_sim_reserve(nh_sim_current_device(), fault->value * NH_MIB);
    fault = nh_sim_fault(NH_INJECT_ERROR, function);
    return fault ? (int)fault->value : 0;
}
cudaError_t nh_sim_enter_context(const char *function)
{
    NH_SIM_CHECK((cudaError_t)nh_sim_enter(function));
    return open_context(current);
}

void nh_sim_break_context(cudaError_t error)
{
    context_error = error;
}

cudaError_t nh_sim_context_error(void)
{
    return context_error;
}

cudaError_t nh_sim_result(cudaError_t result)
{
    if (result != cudaSuccess && result != cudaErrorNotReady)
        last_error = result;
    return result;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;
    last_error = context_error;
    return error;
}

cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = 0;
    NH_SIM_CHECK((cudaError_t)nh_sim_enter(__func__));
    NH_SIM_CHECK(nh_sim_check_device(0));
    *count = visible_count;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    NH_SIM_CHECK((cudaError_t)nh_sim_enter(__func__));
    NH_SIM_CHECK(nh_sim_check_device(current));
    *device = current;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    NH_SIM_CHECK((cudaError_t)nh_sim_enter(__func__));
    NH_SIM_CHECK(open_context(device));
    current = device;
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    int last_of_previous_major = (CUDART_VERSION / 1000 - 1) * 1000 + 90;
    bool old = nh_sim_fault(NH_INJECT_OLD_DRIVER, __func__);
    *driverVersion = old ? last_of_previous_major : CUDART_VERSION;
    return nh_sim_result((cudaError_t)nh_sim_enter(__func__));
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion)
{
    *runtimeVersion = CUDART_VERSION;
    return nh_sim_result((cudaError_t)nh_sim_enter(__func__));
}
