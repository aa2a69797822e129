/* What a manifest says of a run and of its variants. */
#ifndef NH_RESULTS_PLAN_FACTS_H
#define NH_RESULTS_PLAN_FACTS_H

#include "results/run.h"
#include "table/run_plan.h"

/* The variants of an A/B run, or else the one name NH_ONLY_VARIANT. */
void nh_variants_of(const nh_manifest *manifest, nh_strings *variants);
/* The manifest's variant.NAME, with `suffix` after it in the key; or NULL. */
const char *nh_variant_setting(const nh_manifest *manifest, const char *variant,
                               const char *suffix);
void nh_run_add_plan_facts(const nh_run_plan *plan, const char *backend, int64_t rank_count,
                           const char *variant, nh_run *run);

#endif
