#include "results/plan_facts.h"

#include "base/memory.h"
#include "table/launch.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void nh_variants_of(const nh_manifest *manifest, nh_strings *variants)
{
    const char *list = nh_manifest_get(manifest, "variants");
    nh_strings_split(variants, list ? list : "", ',');
    if (!variants->count)
        nh_strings_add(variants, NH_ONLY_VARIANT);
}

const char *nh_variant_setting(const nh_manifest *manifest, const char *variant, const char *suffix)
{
    char key[NH_VARIANT_NAME_SIZE + 32];
    snprintf(key, sizeof(key), "variant.%s%s", variant, suffix);
    return nh_manifest_get(manifest, key);
}

static void add_settings(const nh_manifest *manifest, const char *variant, nh_run *run)
{
    static const char *const wanted[] = {"*_version", "*_library", "env.NCCL_*",     "env.CUDA_*",
                                         "env.FI_*",  "env.UCX_*", "env.OFI_NCCL_*", "sweep.*",
                                         "warmups",   "cycles"};
    nh_run_add_fact(run, "variant", nh_variant_setting(manifest, variant, ""));
    nh_run_add_fact(run, "nccl_version", nh_variant_setting(manifest, variant, ".nccl_version"));
    nh_run_add_fact(run, "nccl_library", nh_variant_setting(manifest, variant, ".nccl_path"));
    for (size_t i = 0; i < manifest->keys.count; i++) {
        const char *key = manifest->keys.items[i];
        for (size_t w = 0; w < NH_COUNT(wanted); w++)
            if (fnmatch(wanted[w], key, 0) == 0 && strncmp(key, "variant.", 8) != 0 &&
                !nh_manifest_get(&run->facts, key))
                nh_run_add_fact(run, key, manifest->values.items[i]);
    }
}

void nh_run_add_plan_facts(const nh_run_plan *plan, const char *backend, int64_t rank_count,
                           const char *variant, nh_run *run)
{
    char ranks[24];
    snprintf(ranks, sizeof(ranks), "%" PRId64, rank_count);
    nh_run_add_fact(run, "backend", strcmp(backend, "sim") == 0 ? "sim" : "gpu");
    nh_run_add_fact(run, "world_size", ranks);
    nh_run_add_fact(run, "shared_gpu", plan->shared_gpu ? "1" : "0");
    add_settings(plan->manifest, variant, run);

    NH_AUTO_FREE nh_device *facts = nh_devices_read(plan->manifest, rank_count);
    NH_AUTO(nh_strings) hosts = {0};
    NH_AUTO(nh_strings) gpus = {0};
    for (int64_t rank = 0; rank < rank_count; rank++) {
        nh_strings_add(&hosts, facts[rank].host);
        nh_strings_add(&gpus, facts[rank].gpu);
    }
    nh_run_add_devices(run, &hosts, &gpus);
}
