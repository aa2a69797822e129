/* Reads one run set of a comparison from disk. */
#ifndef NH_COMPARE_LOAD_H
#define NH_COMPARE_LOAD_H

#include "results/run.h"

/* Of a folder of baseline runs, the newest this many are read. */
#define NH_HISTORY_RUNS 20

/* Each path is a run directory, a file of nccl-tests, or a folder of those; PATH@VARIANT picks a
 * variant of A/B runs. Free the run set after a failure too. */
bool nh_run_set_load(const nh_strings *paths, nh_run_set *set, nh_error *error);
/* The same, but a folder is a history: it leaves out the runs in `latest`, which may lie in the
 * same folder, and those that looked slower than their own baseline. */
bool nh_run_set_load_baseline(const nh_strings *paths, const nh_run_set *latest, nh_run_set *set,
                              nh_error *error);
/* Whether the folder holds this run directory, and no earlier results. */
bool nh_history_is_new(const char *folder, const char *first_run);

#endif
