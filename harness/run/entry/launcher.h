/* MPI's own launcher, set up to start ranks of this program on this host. */
#ifndef NH_RUN_ENTRY_LAUNCHER_H
#define NH_RUN_ENTRY_LAUNCHER_H

#include "base/text.h"

/* Descriptors of the calling process's parent, which the ranks open through /proc. */
typedef struct {
    int output;
    int errors;
    int record;
} nh_rank_descriptors;

/* In a forked child: becomes the launcher. Returns only on failure. */
void nh_launcher_exec(int rank_count, nh_rank_descriptors descriptors, nh_error *error);

#endif
