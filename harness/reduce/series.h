/* Turns a summarised run into samples for a comparison. */
#ifndef NH_REDUCE_SERIES_H
#define NH_REDUCE_SERIES_H

#include "reduce/summary.h"

/* The variants of an A/B run, or else the one name NH_ONLY_VARIANT. */
void nh_variants_of(const nh_manifest *manifest, nh_strings *variants);
/* The manifest's variant.NAME, with `suffix` after it in the key; or NULL. */
const char *nh_variant_setting(const nh_manifest *manifest, const char *variant,
                               const char *suffix);
/* What is known before any case has run: the facts, and the cases as if all were to pass. */
void nh_sample_plan(const nh_run_plan *plan, const char *variant, nh_sampled_run *run);
/* `merged_rows` are in row index order. */
void nh_sample_run(const nh_summary *summary, const nh_merged_row *const *merged_rows, size_t count,
                   const char *variant, nh_sampled_run *run);

#endif
