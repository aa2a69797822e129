#include "run/supervisor/placement.h"

#include "base/exit_code.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/number.h"
#include "sim/settings.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

NH_PRINTF(2, 3) static void set_variable(const char *name, const char *format, ...)
{
    nh_text value = {0};
    va_list args;
    va_start(args, format);
    nh_text_vprintf(&value, format, args);
    va_end(args);
    setenv(name, value.data, 1);
    nh_text_free(&value);
}

static void find_cpus(nh_placement *placement)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
        return;
    nh_rank_set cpus = {0};
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            nh_rank_set_add(&cpus, (int)cpu);
    nh_text ranges = {0};
    nh_text_add_ranges(&ranges, &cpus);
    snprintf(placement->cpus, sizeof(placement->cpus), "%s", nh_text_str(&ranges));
    placement->cpu_count = cpus.count;
    nh_text_free(&ranges);
    nh_rank_set_free(&cpus);
}

/* Simulated device memory is the host's, so each GPU gets no more than its share of half of that.
 */
static int64_t simulated_mib(int rank_count)
{
    int64_t host_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    nh_text limit = {0};
    nh_error error;
    int64_t limit_bytes;
    if (nh_read_text_file("/sys/fs/cgroup/memory.max", 64, &limit, &error) &&
        nh_parse_int(nh_trim(limit.data), &limit_bytes))
        host_bytes = NH_MIN(host_bytes, limit_bytes);
    nh_text_free(&limit);
    return NH_MIN(NH_SIM_UNBACKED_MIB + host_bytes / NH_MIB / 2 / rank_count, NH_SIM_MOST_MIB);
}

static void set_up_simulator(const nh_run_options *options, nh_placement *placement)
{
    nh_link_info *link = &placement->link;
    if (options->sim_hosts > 1) {
        link->local_count = (int)((link->rank_count + options->sim_hosts - 1) / options->sim_hosts);
        link->local_rank = link->rank % link->local_count;
        snprintf(placement->host, sizeof(placement->host), "sim-host%d",
                 link->rank / link->local_count);
    }
    nh_text faults = {0};
    for (size_t i = 0; i < options->sim_faults.count; i++)
        nh_text_printf(&faults, "%s;", options->sim_faults.items[i]);
    set_variable(NH_SIM_ENV_FAULTS, "%s", nh_text_str(&faults));
    set_variable(NH_SIM_ENV_RANK, "%d", link->rank);
    set_variable(NH_SIM_ENV_NCCL, "%d", options->sim_nccl_version);
    set_variable(NH_SIM_ENV_GPUS, "%d",
                 options->sim_gpus ? (int)options->sim_gpus
                                   : NH_MAX(link->local_count, NH_SIM_DEFAULT_GPUS));
    set_variable(NH_SIM_ENV_MEMORY, "%" PRId64,
                 options->sim_mib ? options->sim_mib : simulated_mib(link->rank_count));
    set_variable(NH_SIM_ENV_HOST, "%s", placement->host);
    set_variable(NH_SIM_ENV_JOB, "%d", (int)getppid());
    nh_text_free(&faults);
}

/* Under another MPI's launcher every process is rank 0 of 1, and each would pass alone. */
static bool check_launcher(const nh_link_info *link, nh_error *error)
{
    const char *variable;
    int64_t launched = nh_launched_processes(&variable);
    return link->rank_count > 1 || launched <= 1 ||
           nh_error_set(error,
                        "the launcher started %" PRId64
                        " processes (%s), but MPI sees one. Use the "
                        "launcher of %s, or srun --mpi=pmix",
                        launched, variable, link->library);
}

int nh_placement_settle(const nh_link_info *link, const nh_run_options *options,
                        nh_placement *placement, nh_error *error)
{
    *placement = (nh_placement){.link = *link};
    gethostname(placement->host, sizeof(placement->host) - 1);
    find_cpus(placement);
    if (!check_launcher(link, error))
        return NH_EXIT_SETUP;
    if (options->highest_fault_rank >= link->rank_count) {
        nh_error_set(error, "--sim-fault names rank %" PRId64 ", but the ranks are 0 to %d",
                     options->highest_fault_rank, link->rank_count - 1);
        return NH_EXIT_USAGE;
    }
    if (options->sweep.settings.root >= link->rank_count) {
        nh_error_set(error, "-r is %" PRId64 ", but the ranks are 0 to %d",
                     options->sweep.settings.root, link->rank_count - 1);
        return NH_EXIT_USAGE;
    }
    if (options->sim && link->local_count != link->rank_count) {
        nh_error_set(error,
                     "the simulator needs all ranks on one machine; --sim-hosts poses as several");
        return NH_EXIT_SETUP;
    }
    if (options->sim)
        set_up_simulator(options, placement);
    /* NCCL refuses two ranks on one GPU of one host. As separate hosts they use the network. */
    if (options->share_gpu)
        set_variable("NCCL_HOSTID", "%s-rank%d", placement->host, link->rank);
    return NH_EXIT_PASS;
}
