/* What launchers tell a process through its environment. */
#ifndef NH_BASE_LAUNCHER_H
#define NH_BASE_LAUNCHER_H

#include <stdbool.h>
#include <stdint.h>

/* The rank that the innermost launcher gave this process, or -1. With `mpi_only`, torchrun's and
 * Slurm's own numbers do not count. */
int nh_launcher_rank(bool mpi_only);
/* How many processes the launcher says it started, and in which variable; 0 if none does. */
int64_t nh_launched_processes(const char **variable);
/* Whether the launcher has given MPI a way to join the processes. */
bool nh_launcher_serves_mpi(void);

#endif
