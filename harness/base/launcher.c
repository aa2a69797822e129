#include "base/launcher.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/rank_set.h"

#include <stdlib.h>

enum { RANK = 1, SIZE = 2, MPI = 4 };

/* Innermost first: torchrun starts its ranks under srun or mpirun, and mpirun under srun. */
static const struct {
    const char *name;
    unsigned tells;
} variables[] = {
    {"RANK", RANK},
    {"OMPI_COMM_WORLD_RANK", RANK | MPI},
    {"OMPI_COMM_WORLD_SIZE", SIZE},
    {"PMIX_RANK", RANK | MPI},
    {"PMI_RANK", RANK | MPI},
    {"PMI_SIZE", SIZE},
    {"PMI_FD", MPI},
    {"PMI_CONTROL_PORT", MPI},
    {"I_MPI_PMI_LIBRARY", MPI},
    {"MV2_COMM_WORLD_RANK", MPI},
    {"MV2_COMM_WORLD_SIZE", SIZE},
    {"SLURM_PROCID", RANK},
    {"SLURM_STEP_NUM_TASKS", SIZE},
};

static const char *value_of(size_t index, unsigned wanted)
{
    return (variables[index].tells & wanted) == wanted ? getenv(variables[index].name) : NULL;
}

int nh_launcher_rank(bool mpi_only)
{
    for (size_t i = 0; i < NH_COUNT(variables); i++) {
        const char *text = value_of(i, mpi_only ? RANK | MPI : RANK);
        int64_t rank;
        if (text && nh_parse_int(text, &rank) && rank >= 0 && rank < NH_MAX_RANKS)
            return (int)rank;
    }
    return -1;
}

int64_t nh_launched_processes(const char **variable)
{
    int64_t count = 0;
    for (size_t i = 0; !count && i < NH_COUNT(variables); i++) {
        *variable = variables[i].name;
        if (value_of(i, SIZE))
            nh_parse_int(value_of(i, SIZE), &count);
    }
    return count;
}

bool nh_launcher_serves_mpi(void)
{
    for (size_t i = 0; i < NH_COUNT(variables); i++)
        if (value_of(i, MPI))
            return true;
    return false;
}
