/* Choosing libraries for the next program that this process starts or becomes. */
#ifndef NH_RUN_LOADER_H
#define NH_RUN_LOADER_H

#include "base/text.h"

/* Adds to a colon-separated environment variable. */
void nh_loader_append(const char *variable, const char *item);
/* Takes over `path`, which is absolute, or NULL after an error. Also puts it in
 * `expect_variable`, unless that is NULL. */
bool nh_loader_preload(char *path, const char *expect_variable, nh_error *error);
/* The absolute path of the library that --nccl names, for the caller to free. */
char *nh_loader_find_nccl(const char *given, nh_error *error);
/* Preloads that library in place of the NCCL that was chosen before, if any was. */
bool nh_loader_replace_nccl(const char *given, nh_error *error);

#endif
