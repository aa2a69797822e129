#include "run/supervisor/placement.h"

#include "base/exit_code.h"
#include "base/launcher.h"
#include "base/memory.h"
#include "base/number.h"
#include "run/settings.h"
#include "run/sim_options.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void find_cpus(nh_placement *placement)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
        return;
    NH_AUTO(nh_rank_set) cpus = {0};
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            nh_rank_set_add(&cpus, (int)cpu);
    NH_AUTO(nh_text) ranges = {0};
    nh_text_add_ranges(&ranges, &cpus);
    snprintf(placement->cpus, sizeof(placement->cpus), "%s", nh_text_str(&ranges));
    placement->cpu_count = cpus.count;
}

/* Under another MPI's launcher every process is rank 0 of 1, and each would pass alone. */
static bool check_launcher(const nh_link_info *link, nh_error *error)
{
    const char *world = getenv("WORLD_SIZE");
    int64_t world_size;
    if (link->rank_count == 1 && world && nh_parse_int(world, &world_size) && world_size > 1)
        return nh_error_set(
            error,
            "WORLD_SIZE is %" PRId64 ", as under torchrun, but MPI sees 1 process, "
            "which would pass alone. Use mpirun, srun or -g; to test one rank, unset WORLD_SIZE",
            world_size);
    const char *variable;
    int64_t launched = nh_launched_processes(&variable);
    /* A Slurm step may be that of another launcher's daemons, one for each host. */
    bool of_daemons = link->rank_count > 1 && strncmp(variable, "SLURM", strlen("SLURM")) == 0;
    return !launched || launched == link->rank_count || of_daemons ||
           nh_error_set(
               error,
               "the launcher started %" PRId64
               " processes (%s), but MPI sees %d. Use the launcher of %s, or srun --mpi=pmix",
               launched, variable, link->rank_count, link->library);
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
    if (options->sim) {
        placement->link.local_count = nh_sim_ranks_per_host(options, link->rank_count);
        placement->link.local_rank = link->rank % placement->link.local_count;
        nh_sim_options_export(options, link->rank, link->rank_count, placement->host,
                              sizeof(placement->host));
    }
    /* Or NCCL 2.28 and 2.29 would unload the net plugin with the first case's communicator, and
     * silently use another network for the cases after it. */
    setenv("NCCL_NET_PLUGIN_REF_COUNT", "1", 0);
    /* NCCL refuses two ranks on one GPU of one host. As separate hosts they use the network. */
    if (options->share_gpu)
        nh_setenv("NCCL_HOSTID", "%s-rank%d", placement->host, link->rank);
    return NH_EXIT_PASS;
}
