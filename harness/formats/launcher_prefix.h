/* The labels that launchers put before each line of a rank's output. */
#ifndef NH_FORMATS_LAUNCHER_PREFIX_H
#define NH_FORMATS_LAUNCHER_PREFIX_H

#include <stddef.h>

/* The length of the labels that start `line`, or 0. Sets `rank` to the outermost label's, or -1.
 *   [1,0]<stdout>:   [job@1,0]<stderr>:   Open MPI; a time stamp may come first
 *   " 0: "                                srun --label
 *   "[0] "                                MPICH and Intel MPI
 *   [rank0]:         [default0]:          PyTorch and torchrun (the latter is no global rank) */
size_t nh_launcher_prefix(const char *line, int *rank);

#endif
