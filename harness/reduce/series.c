#include "reduce/series.h"

#include "base/memory.h"
#include "base/number.h"
#include "formats/legacy_run.h"
#include "formats/sweep_lines.h"
#include "results/rank_facts.h"
#include "table/launch.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *collective;
    int64_t size_bytes;
    int launch;
    char name[64];
} choice;

typedef struct {
    const char *variant;
    nh_strings variants;
    nh_sampled_run *run;
    nh_text case_name; /* of the case last admitted, as the comparison calls it */
    int launch;
    bool passed;
    choice *choices;
    size_t choice_count;
} sampler;

void nh_variants_of(const nh_manifest *manifest, nh_strings *variants)
{
    const char *list = nh_manifest_get(manifest, "variants");
    nh_strings_split(variants, list ? list : "", ',');
    if (!variants->count)
        nh_strings_add(variants, NH_ONLY_VARIANT);
}

/* Says whether the case belongs to the variant. One that has no launches belongs to all; so does
 * one with variants of its own, which stay in its name. */
static bool admit(sampler *s, const char *name)
{
    nh_launch_id id = nh_launch_of(name);
    bool own_variant = *id.variant;
    for (size_t i = 0; i < s->variants.count; i++)
        own_variant &= strcmp(id.variant, s->variants.items[i]) != 0;
    nh_text_clear(&s->case_name);
    nh_text_append(&s->case_name, name, id.case_length);
    if (own_variant)
        nh_text_printf(&s->case_name, "@%s", id.variant);
    s->launch = id.number;
    return !*id.variant || own_variant || strcmp(id.variant, s->variant) == 0;
}

static void end_sampler(sampler *s)
{
    nh_strings_free(&s->variants);
    nh_text_free(&s->case_name);
    free(s->choices);
}

const char *nh_variant_setting(const nh_manifest *manifest, const char *variant, const char *suffix)
{
    char key[NH_VARIANT_NAME_SIZE + 32];
    snprintf(key, sizeof(key), "variant.%s%s", variant, suffix);
    return nh_manifest_get(manifest, key);
}

static void add_settings(const nh_manifest *manifest, const char *variant, nh_sampled_run *run)
{
    static const char *const wanted[] = {"*_version", "*_library", "env.NCCL_*", "env.CUDA_*",
                                         "sweep.*",   "warmups",   "cycles"};
    nh_sampled_add_fact(run, "variant", nh_variant_setting(manifest, variant, ""));
    nh_sampled_add_fact(run, "nccl_version",
                        nh_variant_setting(manifest, variant, ".nccl_version"));
    nh_sampled_add_fact(run, "nccl_library", nh_variant_setting(manifest, variant, ".nccl_path"));
    for (size_t i = 0; i < manifest->keys.count; i++) {
        const char *key = manifest->keys.items[i];
        for (size_t w = 0; w < NH_COUNT(wanted); w++)
            if (fnmatch(wanted[w], key, 0) == 0 && strncmp(key, "variant.", 8) != 0 &&
                !nh_manifest_get(&run->facts, key))
                nh_sampled_add_fact(run, key, manifest->values.items[i]);
    }
}

static void add_facts(const nh_run_plan *plan, const char *backend, int64_t rank_count,
                      const char *variant, nh_sampled_run *run)
{
    char ranks[24];
    snprintf(ranks, sizeof(ranks), "%" PRId64, rank_count);
    nh_sampled_add_fact(run, "backend", strcmp(backend, "sim") == 0 ? "sim" : "gpu");
    nh_sampled_add_fact(run, "world_size", ranks);
    nh_sampled_add_fact(run, "shared_gpu", plan->shared_gpu ? "1" : "0");
    add_settings(plan->manifest, variant, run);

    nh_rank_facts *facts = nh_rank_facts_read(plan->manifest, rank_count);
    nh_strings hosts = {0};
    nh_strings gpus = {0};
    for (int64_t rank = 0; rank < rank_count; rank++) {
        nh_strings_add(&hosts, facts[rank].host);
        nh_strings_add(&gpus, facts[rank].gpu);
    }
    nh_sampled_add_devices(run, &hosts, &gpus);
    nh_strings_free(&hosts);
    nh_strings_free(&gpus);
    free(facts);
}

void nh_sample_plan(const nh_run_plan *plan, const char *variant, nh_sampled_run *run)
{
    sampler s = {.variant = variant, .run = run};
    nh_variants_of(plan->manifest, &s.variants);
    add_facts(plan, plan->backend, plan->rank_count, variant, run);
    for (size_t i = 0; i < plan->cases.count; i++) {
        nh_sweep_view view;
        if (!admit(&s, plan->cases.items[i]))
            continue;
        nh_sampled_add_case(run, s.case_name.data, NH_OUTCOME_PASS);
        if (nh_sweep_open(plan, NULL, plan->cases.items[i], &view))
            nh_sampled_add_fact(run, "timing",
                                nh_timing_mode(nh_sweep_setting(&view, "cudagraph"),
                                               nh_sweep_setting(&view, "blocking")));
    }
    end_sampler(&s);
}

static void add_choice(sampler *s, const nh_row *row)
{
    choice *c = NH_APPEND(s->choices, s->choice_count);
    *c = (choice){.collective = nh_row_text(row, "collective"),
                  .size_bytes = nh_row_int(row, "size_bytes"),
                  .launch = s->launch};
    snprintf(c->name, sizeof(c->name), "%s/%s", nh_row_text(row, "algorithm"),
             nh_row_text(row, "protocol"));
    nh_sampled_add_fact(s->run, "network", nh_row_text(row, "network"));
}

/* Of the same launch, if that has one. */
static const char *algorithm_for(const sampler *s, const char *collective, int64_t size_bytes)
{
    const char *name = "";
    for (const choice *c = s->choices; c < s->choices + s->choice_count; c++)
        if (c->size_bytes == size_bytes && (!*name || c->launch == s->launch) &&
            strcmp(c->collective, collective) == 0)
            name = c->name;
    return name;
}

static void add_sample(sampler *s, nh_metric metric, const char *form, int64_t size_bytes,
                       const char *collective, double value)
{
    nh_sampled_add(s->run, &(nh_sample){.key = {metric, s->case_name.data, form, size_bytes},
                                        .algorithm = algorithm_for(s, collective, size_bytes),
                                        .launch = s->launch,
                                        .unproven = !s->passed,
                                        .value = value});
}

static void add_sweep_line(sampler *s, const nh_row *row)
{
    nh_text form = {0};
    nh_text_add_sweep_form(&form, s->case_name.data, nh_row_text(row, "type"),
                           nh_row_text(row, "redop"), nh_row_int(row, "root"),
                           strcmp(nh_row_text(row, "placement"), "in-place") == 0);
    nh_sampled_add_fact(s->run, "timing", nh_row_text(row, "timing"));
    add_sample(s, NH_METRIC_TIME_US, form.data, nh_row_int(row, "size_bytes"),
               s->case_name.data + strlen("sweep/"), nh_row_real(row, "time_us"));
    nh_text_free(&form);
}

static void add_timing(sampler *s, const nh_row *row)
{
    const char *mode = nh_row_text(row, "mode");
    add_sample(s, NH_METRIC_TIME_US, mode, nh_row_int(row, "size_bytes"),
               strcmp(mode, "direct") == 0 ? "all-reduce" : "", nh_row_real(row, "duration_us"));
}

static void add_memory(sampler *s, const nh_row *row, const char *column, const char *word)
{
    nh_text form = {0};
    nh_text_printf(&form, "%s %s", nh_row_text(row, "mode"), word);
    add_sample(s, NH_METRIC_MEMORY_MIB, form.data, nh_row_int(row, "payload_bytes"), "",
               (double)NH_MAX(0, nh_row_int(row, column)) / (double)NH_MIB);
    nh_text_free(&form);
}

static bool admit_row(sampler *s, const nh_summary *summary, const nh_row *row)
{
    nh_text name = {0};
    nh_text_add(&name, nh_row_text(row, "case"));
    if (!name.length)
        nh_legacy_case_name(row, &name);
    bool admitted = admit(s, name.data);
    s->passed = admitted && nh_summary_passed(summary, name.data);
    nh_text_free(&name);
    return admitted;
}

void nh_sample_run(const nh_summary *summary, const nh_merged_row *const *merged_rows, size_t count,
                   const char *variant, nh_sampled_run *run)
{
    sampler s = {.variant = variant, .run = run};
    nh_variants_of(summary->plan->manifest, &s.variants);
    add_facts(summary->plan, summary->backend, summary->rank_count, variant, run);
    if (summary->problems.count)
        run->fault = nh_strdup(summary->problems.items[0]);
    for (size_t i = 0; i < summary->case_count; i++)
        if (admit(&s, summary->cases[i].name))
            nh_sampled_add_case(run, s.case_name.data, summary->cases[i].status);

    for (size_t i = 0; i < count; i++)
        if (merged_rows[i]->row.table == nh_built_in("algorithms") &&
            admit_row(&s, summary, &merged_rows[i]->row))
            add_choice(&s, &merged_rows[i]->row);
    for (size_t i = 0; i < count; i++) {
        const nh_row *row = &merged_rows[i]->row;
        if (!nh_merged_row_is_sound(merged_rows[i], summary->rank_count))
            continue;
        if (row->table == nh_built_in("timings") && admit_row(&s, summary, row)) {
            add_timing(&s, row);
        } else if (row->table == nh_built_in("memory") && admit_row(&s, summary, row)) {
            add_memory(&s, row, "steady_delta_bytes", "steady");
            add_memory(&s, row, "peak_delta_bytes", "peak");
        }
    }
    const nh_rows *lines = &summary->tables[nh_built_in("sweep_summary")->index];
    for (const nh_row *row = lines->items; row < lines->items + lines->count; row++)
        if (!nh_row_int(row, "wrong") && admit_row(&s, summary, row))
            add_sweep_line(&s, row);
    end_sampler(&s);
}
