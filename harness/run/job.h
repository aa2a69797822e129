/* What the supervisor and the executors both know: the options and the selected cases. */
#ifndef NH_RUN_JOB_H
#define NH_RUN_JOB_H

#include "run/options.h"
#include "table/table_set.h"

#include <nccl_harness/case.h>

typedef struct {
    char *name; /* suite/case, and @VARIANT.LAUNCH if it runs more than once */
    nh_case_def def;
    nh_variant variant;
    size_t run_variant; /* its place among those of --variant, or 0 */
    int launch;
    size_t
        process; /* cases with the same number may share a process; 0 for the rank's own settings */
} nh_job_case;

typedef struct {
    char **argv;
    nh_run_options options;
    nh_table_set tables;
    nh_job_case *cases;
    size_t case_count;
} nh_job;

/* Free the job after a failure too. */
bool nh_job_create(int argc, char **argv, const nh_suite_def *const *suites, size_t suite_count,
                   nh_job *job, nh_error *error);
void nh_job_free(nh_job *job);

/* How many of the cases have the flag. */
size_t nh_job_count(const nh_job *job, unsigned flag);
/* Whether the release is known to crash on what the case does. */
bool nh_job_risks_known_crash(const nh_job_case *item, int nccl_version);
bool nh_job_isolates(const nh_job *job, const nh_job_case *item, int nccl_version);
/* The indices of the cases in running order, for the caller to free. Isolated cases come first:
 * on a GPU in exclusive-process mode a worker cannot start once the rank has a context. */
size_t *nh_job_order(const nh_job *job, int nccl_version);
/* `item` is NULL for the set-up. */
double nh_job_timeout_s(const nh_job *job, const nh_job_case *item);
/* Turns the selected cases into launches: once for each variant, again and again. */
bool nh_schedule_launches(nh_job *job, nh_error *error);

#endif
