/* Puts a program on the libraries that its options ask for, which only the loader can do. */
#ifndef NH_RUN_ENTRY_RESTART_H
#define NH_RUN_ENTRY_RESTART_H

#include "run/options.h"

/* Executes the program afresh with the right preloads, unless it has them. Returns false if it
 * lacks them and cannot be given them. The probe then checks what was really loaded. */
bool nh_restart_if_needed(const nh_run_options *options, nh_error *error);
/* For workers, in which a variant may preload another NCCL: that would come ahead of a journal
 * that is only linked. */
bool nh_preload_journal(nh_error *error);

#endif
