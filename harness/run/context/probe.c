#include "run/context/probe.h"

#include "base/exit_code.h"
#include "base/files.h"
#include "base/memory.h"
#include "journal/journal.h"
#include "nccl/release.h"
#include "run/libraries.h"
#include "sim/settings.h"

#include <dlfcn.h>
#include <nccl_harness/case.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void store_path(char *field, size_t size, const char *path)
{
    NH_AUTO_FREE char *real = realpath(path, NULL);
    snprintf(field, size, "%s", real ? real : path);
}

/* The loader only warns about a preload that it cannot use, and carries on with the default. */
static bool check_choice(const char *variable, const char *loaded, nh_error *error)
{
    const char *chosen = getenv(variable);
    if (chosen && !nh_same_file(chosen, loaded))
        return nh_error_set(error,
                            "asked for %s, but the loader gave %s. Check that the first is that "
                            "library, built for this machine",
                            chosen, loaded);
    return true;
}

static bool check_libraries(const nh_run_options *options, nh_probe *probe, nh_error *error)
{
    const char *nccl = nh_journal_nccl_path();
    Dl_info cudart;
    if (!nccl || !dladdr(dlsym(RTLD_DEFAULT, "__cudaRegisterFatBinaryEnd"), &cudart))
        return nh_error_set(error, "%s is not loaded behind the journal",
                            nccl ? "the CUDA runtime" : "NCCL");
    store_path(probe->nccl_path, sizeof(probe->nccl_path), nccl);
    store_path(probe->cudart_path, sizeof(probe->cudart_path), cudart.dli_fname);
    snprintf(probe->nccl_source, sizeof(probe->nccl_source), "%s",
             options->nccl               ? "--nccl"
             : options->sim              ? "--sim"
             : getenv(NH_ENV_NCCL_WHEEL) ? "an installed wheel"
                                         : "the loader's path");
    struct stat info;
    probe->nccl_bytes = stat(nccl, &info) == 0 ? info.st_size : 0;
    if (!check_choice(NH_ENV_EXPECT_NCCL, nccl, error) ||
        !check_choice(NH_ENV_EXPECT_CUDART, cudart.dli_fname, error))
        return false;

    bool sim_cuda = dlsym(RTLD_DEFAULT, NH_NAME_OF(NH_SIM_CUDA_MARKER));
    bool sim_nccl = dlsym(RTLD_DEFAULT, NH_NAME_OF(NH_SIM_NCCL_MARKER));
    if (options->sim && !(sim_cuda && sim_nccl))
        return nh_error_set(error,
                            "--sim needs the simulator's libraries, and %s is not one of them",
                            sim_cuda ? nccl : cudart.dli_fname);
    if (!options->sim && (sim_cuda || sim_nccl))
        return nh_error_set(
            error,
            "the simulator is loaded (%s) without --sim. Pass --sim, or take it off "
            "the library path",
            sim_nccl ? nccl : cudart.dli_fname);
    return true;
}

static bool check_nccl_version(nh_probe *probe, nh_error *error)
{
    ncclResult_t result = ncclGetVersion(&probe->nccl_version);
    if (result != ncclSuccess)
        return nh_error_set(error, "ncclGetVersion gave %s", nh_result_name(result));
    if (probe->nccl_version >= NH_OLDEST_NCCL)
        return true;
    NH_AUTO(nh_text) version = {0};
    nh_text_add_release(&version, probe->nccl_version);
    nh_error_set(error, "%s is NCCL %s. Choose 2.18 or later with --nccl", probe->nccl_path,
                 version.data);
    return false;
}

static bool no_gpu(const nh_probe *probe, const char *call, cudaError_t cause, nh_error *error)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    NH_AUTO(nh_text) text = {0};
    nh_text_printf(&text, "no usable GPU: %s gave %s", call, cudaGetErrorName(cause));
    if (cause == cudaErrorInsufficientDriver && !probe->driver_version)
        nh_text_add(&text, " (no NVIDIA driver is loaded)");
    else if (cause == cudaErrorInsufficientDriver)
        nh_text_printf(&text,
                       " (the driver is for CUDA %d.%d and this build for %d: upgrade the one or "
                       "rebuild the other)",
                       probe->driver_version / 1000, probe->driver_version % 1000 / 10,
                       CUDART_VERSION / 1000);
    else
        nh_text_printf(&text, " (%s)", cudaGetErrorString(cause));
    if (visible)
        nh_text_printf(&text, ", with CUDA_VISIBLE_DEVICES='%s'", visible);
    nh_error_set(error,
                 "%s. On a GPU node, check nvidia-smi and that the job was given GPUs. To try the "
                 "harness without a GPU, add --sim",
                 text.data);
    return false;
}

/* cudaDriverGetVersion tells only the newest CUDA that the driver supports. */
static void find_driver(nh_probe *probe)
{
    NH_AUTO(nh_text) version = {0};
    nh_error ignored;
    if (nh_read_text_file("/sys/module/nvidia/version", sizeof(probe->driver), &version,
                          &ignored) &&
        version.length)
        snprintf(probe->driver, sizeof(probe->driver), "%s", nh_trim(version.data));
}

static bool find_gpu(int local_rank, nh_probe *probe, nh_error *error)
{
    /* Without a driver, the count's error is the more telling. */
    cudaError_t driver_result = cudaDriverGetVersion(&probe->driver_version);
    int count = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result != cudaSuccess || count <= 0)
        return no_gpu(probe, "cudaGetDeviceCount",
                      result != cudaSuccess ? result : cudaErrorNoDevice, error);
    if (driver_result != cudaSuccess)
        return no_gpu(probe, "cudaDriverGetVersion", driver_result, error);
    result = cudaRuntimeGetVersion(&probe->runtime_version);
    if (result != cudaSuccess)
        return no_gpu(probe, "cudaRuntimeGetVersion", result, error);
    /* Under mpirun a rank sees all of its host's GPUs, and under per-task binding only its own.
     * The lead compares UUIDs, in case there are too few. */
    probe->gpu_count = count;
    probe->device = local_rank % count;
    struct cudaDeviceProp properties;
    result = cudaGetDeviceProperties(&properties, probe->device);
    if (result != cudaSuccess)
        return no_gpu(probe, "cudaGetDeviceProperties", result, error);
    snprintf(probe->gpu, sizeof(probe->gpu), "%.*s", (int)sizeof(probe->gpu) - 1, properties.name);
    snprintf(probe->pci, sizeof(probe->pci), "%04x:%02x:%02x", properties.pciDomainID & 0xffff,
             properties.pciBusID & 0xff, properties.pciDeviceID & 0xff);
    memcpy(probe->uuid, properties.uuid.bytes, sizeof(probe->uuid));
    return true;
}

void nh_probe_run(const nh_run_options *options, int local_rank, nh_probe *probe)
{
    nh_error error;
    memset(probe, 0, sizeof(*probe));
    if (!options->sim)
        find_driver(probe);
    if (check_libraries(options, probe, &error) && check_nccl_version(probe, &error) &&
        find_gpu(local_rank, probe, &error))
        return;
    probe->exit_code = NH_EXIT_SETUP;
    snprintf(probe->error, sizeof(probe->error), "%.*s", (int)sizeof(probe->error) - 1,
             error.message);
}
