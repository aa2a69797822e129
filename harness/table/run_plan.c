#include "table/run_plan.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/rank_set.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool get_int(const nh_manifest *manifest, const char *key, int64_t min, int64_t max,
                    int64_t *value, nh_error *error)
{
    const char *text = nh_manifest_get(manifest, key);
    if (!text || (nh_parse_int(text, value) && *value >= min && *value <= max))
        return true;
    return nh_error_set(error,
                        "%s is '%.60s'; expected a whole number from %" PRId64 " to %" PRId64, key,
                        text, min, max);
}

static bool get_sizes(const nh_manifest *manifest, nh_run_plan *plan, nh_error *error)
{
    const char *text = nh_manifest_get(manifest, "sizes_bytes");
    NH_AUTO(nh_strings) pieces = {0};
    nh_strings_split(&pieces, text ? text : "", ',');
    bool ok = true;
    for (size_t i = 0; ok && i < pieces.count; i++)
        if (!nh_parse_size(pieces.items[i], NH_APPEND(plan->sizes, plan->size_count)))
            ok =
                nh_error_set(error, "sizes_bytes holds '%.60s', which is no size", pieces.items[i]);
    return ok;
}

bool nh_run_plan_parse(const nh_manifest *manifest, nh_run_plan *plan, nh_error *error)
{
    *plan = (nh_run_plan){.manifest = manifest, .backend = "unknown"};
    int64_t format = 0;
    if (!get_int(manifest, "format", 1, INT32_MAX, &format, error))
        return false;
    if (format > NH_RUN_FORMAT)
        return nh_error_set(error,
                            "format %" PRId64 " is newer than this nccl-harness reads (%d); "
                            "upgrade it",
                            format, NH_RUN_FORMAT);
    plan->native = format > 0;

    int64_t shared_gpu = 0;
    int64_t no_skip = 0;
    if (!get_int(manifest, "world_size_native", 1, NH_MAX_RANKS, &plan->rank_count, error) ||
        !get_int(manifest, "world_size", 1, NH_MAX_RANKS, &plan->rank_count, error) ||
        !get_int(manifest, "warmups", 0, INT32_MAX, &plan->warmups, error) ||
        !get_int(manifest, "cycles", 1, INT32_MAX, &plan->cycles, error) ||
        !get_int(manifest, "trace_iterations", 1, INT32_MAX, &plan->trace_iterations, error) ||
        !get_int(manifest, "setup_exit_code", 1, 255, &plan->setup_exit_code, error) ||
        !get_int(manifest, "shared_gpu", 0, 1, &shared_gpu, error) ||
        !get_int(manifest, "no_skip", 0, 1, &no_skip, error) || !get_sizes(manifest, plan, error))
        return false;
    plan->shared_gpu = shared_gpu;
    plan->no_skip = no_skip;
    if (!plan->native)
        return true;

    const char *backend = nh_manifest_get(manifest, "backend");
    const char *cases = nh_manifest_get(manifest, "cases");
    if (!backend || (strcmp(backend, "gpu") != 0 && strcmp(backend, "sim") != 0))
        return nh_error_set(error, "backend must be gpu or sim");
    plan->backend = backend;
    nh_strings_split(&plan->cases, cases ? cases : "", ',');
    if (!plan->rank_count || !plan->cases.count)
        return nh_error_set(error, "%s is missing", plan->rank_count ? "cases" : "world_size");
    return true;
}

void nh_run_plan_free(nh_run_plan *plan)
{
    free(plan->sizes);
    nh_strings_free(&plan->cases);
    *plan = (nh_run_plan){0};
}
