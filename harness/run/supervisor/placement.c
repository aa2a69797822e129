#include "run/supervisor/placement.h"

#include "base/exit_code.h"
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
    set_variable(NH_SIM_ENV_HOST, "%s", placement->host);
    set_variable(NH_SIM_ENV_JOB, "%d", (int)getppid());
    nh_text_free(&faults);
}

/* Under another MPI's launcher every process is rank 0 of 1, and each would pass alone. */
static bool check_launcher(const nh_link_info *link, nh_error *error)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                            "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; link->rank_count == 1 && i < NH_COUNT(variables); i++) {
        const char *text = getenv(variables[i]);
        int64_t launched;
        if (text && nh_parse_int(text, &launched))
            return launched <= 1 || nh_error_set(error,
                                                 "the launcher started %" PRId64
                                                 " processes (%s), but MPI sees one. Use the "
                                                 "launcher of %s, or srun --mpi=pmix",
                                                 launched, variables[i], link->library);
    }
    return true;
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
