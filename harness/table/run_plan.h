/* What the manifest says a run should hold. */
#ifndef NH_TABLE_RUN_PLAN_H
#define NH_TABLE_RUN_PLAN_H

#include "table/manifest.h"

#include <stdint.h>

/* The manifest's key, whose value is also the detail of each rank's `started` rows. */
#define NH_RUN_ID_KEY "run_id"

/* Numbers are 0 where the manifest does not give them. */
typedef struct {
    const nh_manifest *manifest;
    bool native; /* written by `run`, with a cases table; otherwise a recorded run */
    const char *backend;
    bool shared_gpu;
    bool no_skip;
    int64_t rank_count;
    int64_t warmups;
    int64_t cycles;
    int64_t trace_iterations;
    int64_t setup_exit_code;
    int64_t *sizes;
    size_t size_count;
    nh_strings cases;
} nh_run_plan;

/* The plan borrows the manifest, which may be empty. Free the plan after a failure too. */
bool nh_run_plan_parse(const nh_manifest *manifest, nh_run_plan *plan, nh_error *error);
void nh_run_plan_free(nh_run_plan *plan);

#endif
