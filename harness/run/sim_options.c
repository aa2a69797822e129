#include "run/sim_options.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/number.h"
#include "run/libraries.h"
#include "run/settings.h"
#include "sim/fault_spec.h"
#include "sim/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool parse_sim_release(nh_run_options *options, nh_error *error)
{
    static const struct {
        const char *name;
        int version;
    } releases[] = {{"2.22", 22203},
                    {"2.28", NH_SIM_DEFAULT_NCCL},
                    {"2.30", 23007},
                    {"2.31", 23102},
                    {"2.32", 23207}};
    for (size_t i = 0; i < NH_COUNT(releases); i++)
        if (strcmp(options->sim_nccl ? options->sim_nccl : "2.28", releases[i].name) == 0)
            options->sim_nccl_version = releases[i].version;
    return options->sim_nccl_version ||
           nh_error_set(error, "--sim-nccl takes 2.22, 2.28, 2.30, 2.31 or 2.32, not '%s'",
                        options->sim_nccl);
}

static const struct {
    const char *name;
    int parts;
    const char *plugin;
} fabrics[] = {
    {"pcie", 0, NULL},
    {"nvswitch", NH_SIM_FABRIC_NVSWITCH, NULL},
    {"nvls", NH_SIM_FABRIC_NVSWITCH | NH_SIM_FABRIC_MULTICAST, NULL},
    {"ib", NH_SIM_FABRIC_IB, NULL},
    {"sharp", NH_SIM_FABRIC_IB | NH_SIM_FABRIC_SHARP, "sim/libnccl-net-nh-site.so"},
    {"ibext", NH_SIM_FABRIC_IB | NH_SIM_FABRIC_IBEXT, "sim/libnccl-net-nh-ibext.so"},
    {"fastrak", NH_SIM_FABRIC_FASTRAK, "sim/libnccl-net-nh-fastrak.so"},
    {"one-nic", NH_SIM_FABRIC_ONE_NIC, NULL},
    {"rails", NH_SIM_FABRIC_RAILS, NULL},
};

static bool parse_fabric(nh_run_options *options, nh_error *error)
{
    NH_AUTO(nh_strings) words = {0};
    nh_strings_split(&words, options->sim_fabric ? options->sim_fabric : "", ',');
    bool ok = true;
    for (size_t w = 0; ok && w < words.count; w++) {
        size_t i = 0;
        while (i < NH_COUNT(fabrics) && strcmp(fabrics[i].name, words.items[w]) != 0)
            i++;
        if (i < NH_COUNT(fabrics))
            options->sim_fabric_parts |= fabrics[i].parts;
        else
            ok = nh_error_set(error,
                              "--sim-fabric takes a list of pcie, nvswitch, nvls, ib, sharp, "
                              "ibext, fastrak, one-nic and rails, not '%s'",
                              words.items[w]);
    }
    return ok;
}

bool nh_sim_options_settle(nh_run_options *options, nh_error *error)
{
    const char *stray = options->sim_faults.count ? "fault"
                        : options->sim_nccl       ? "nccl"
                        : options->sim_gpus       ? "gpus"
                        : options->sim_mib        ? "mib"
                        : options->sim_hosts      ? "hosts"
                        : options->sim_fabric     ? "fabric"
                        : options->sim_model      ? "model"
                        : options->sim_leaves     ? "leaves"
                                                  : NULL;
    if (stray && !options->sim)
        return nh_error_set(error, "--sim-%s needs --sim", stray);
    if (options->sim_model && strcmp(options->sim_model, "nvswitch-ib") != 0)
        return nh_error_set(error, "--sim-model takes nvswitch-ib, not '%s'", options->sim_model);
    if (options->sim_model)
        options->sim_fabric_parts = NH_SIM_FABRIC_MODEL | NH_SIM_FABRIC_NVSWITCH | NH_SIM_FABRIC_IB;
    else if (options->sim_leaves)
        return nh_error_set(error, "--sim-leaves needs --sim-model");
    for (size_t i = 0; i < options->sim_faults.count; i++) {
        nh_injection fault = {0};
        if (!nh_injection_parse(options->sim_faults.items[i], &fault, error))
            return nh_error_set(error, "--sim-fault '%s': %s", options->sim_faults.items[i],
                                error->message);
        if (NH_MAX(fault.host, fault.peer) >= (options->sim_hosts > 1 ? options->sim_hosts : 0))
            return nh_error_set(error,
                                "--sim-fault '%s' names a host that --sim-hosts does not make",
                                options->sim_faults.items[i]);
        if (fault.kind >= NH_INJECT_SLOW_NIC && !options->sim_model)
            return nh_error_set(error, "--sim-fault '%s' needs --sim-model",
                                options->sim_faults.items[i]);
        if (fault.kind == NH_INJECT_SLOW_UPLINK &&
            (options->sim_leaves < 2 || fault.place >= options->sim_leaves))
            return nh_error_set(error,
                                "--sim-fault '%s' needs --sim-leaves to make that leaf and another",
                                options->sim_faults.items[i]);
        options->highest_fault_rank = NH_MAX(options->highest_fault_rank, fault.rank);
    }
    return parse_sim_release(options, error) && parse_fabric(options, error);
}

/* Device memory is the host's, so each GPU gets no more than its share of half of that. */
static int64_t simulated_mib(int rank_count)
{
    int64_t host_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    NH_AUTO(nh_text) limit = {0};
    nh_error error;
    int64_t limit_bytes;
    if (nh_read_text_file("/sys/fs/cgroup/memory.max", 64, &limit, &error) &&
        nh_parse_int(nh_trim(limit.data), &limit_bytes))
        host_bytes = NH_MIN(host_bytes, limit_bytes);
    return NH_MIN(NH_SIM_UNBACKED_MIB + host_bytes / NH_MIB / 2 / rank_count, NH_SIM_MOST_MIB);
}

int nh_sim_ranks_per_host(const nh_run_options *options, int rank_count)
{
    int64_t hosts = NH_MAX(options->sim_hosts, 1);
    return (int)((rank_count + hosts - 1) / hosts);
}

void nh_sim_options_export(const nh_run_options *options, int rank, int rank_count, char *host,
                           size_t host_size)
{
    int local_count = nh_sim_ranks_per_host(options, rank_count);
    if (options->sim_hosts > 1)
        snprintf(host, host_size, NH_SIM_HOST_FORMAT, rank / local_count);
    NH_AUTO(nh_text) faults = {0};
    for (size_t i = 0; i < options->sim_faults.count; i++)
        nh_text_printf(&faults, "%s;", options->sim_faults.items[i]);
    nh_setenv(NH_SIM_ENV_FAULTS, "%s", nh_text_str(&faults));
    nh_setenv(NH_SIM_ENV_RANK, "%d", rank);
    nh_setenv(NH_SIM_ENV_NCCL, "%d", options->sim_nccl_version);
    nh_setenv(NH_SIM_ENV_GPUS, "%d",
              options->sim_gpus    ? (int)options->sim_gpus
              : options->sim_model ? local_count
                                   : NH_MAX(local_count, NH_SIM_DEFAULT_GPUS));
    nh_setenv(NH_SIM_ENV_LEAVES, "%" PRId64, NH_MAX(options->sim_leaves, 1));
    nh_setenv(NH_SIM_ENV_MEMORY, "%" PRId64,
              options->sim_mib ? options->sim_mib : simulated_mib(rank_count));
    nh_setenv(NH_SIM_ENV_HOST, "%s", host);
    nh_setenv(NH_SIM_ENV_JOB, "%d", (int)getppid());
    nh_setenv(NH_SIM_ENV_FABRIC, "%d", options->sim_fabric_parts);
    for (size_t i = 0; i < NH_COUNT(fabrics); i++) {
        if (!fabrics[i].plugin ||
            (options->sim_fabric_parts & fabrics[i].parts) != fabrics[i].parts)
            continue;
        NH_AUTO_FREE char *plugin = nh_private_path(fabrics[i].plugin);
        setenv("NCCL_NET_PLUGIN", plugin, 0);
    }
}
