/* Chooses the libraries that the loader puts in front of a program. */
#ifndef NH_RUN_LIBRARIES_H
#define NH_RUN_LIBRARIES_H

#include "base/text.h"

/* A file of ours, by its path below the library directory of this build or installation.
 * For the caller to free; NULL if it is not there. */
char *nh_own_file(const char *relative_path, nh_error *error);
/* The path of a file or folder in lib/nccl-harness, which need not exist. For the caller to free.
 */
char *nh_private_path(const char *name);
/* Appends to LD_PRELOAD the journal, then `nccl` (a file, a directory or NULL) or the simulator. */
bool nh_libraries_choose(bool sim, const char *nccl, nh_error *error);

/* Set if the NCCL in use was found as a wheel. */
#define NH_ENV_NCCL_WHEEL "NH_NCCL_WHEEL"

/* The library of the first nvidia-nccl wheel in the usual places, for the caller to free; or NULL.
 */
char *nh_nccl_wheel_find(void);

#endif
