#include "run/supervisor/describe.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/program.h"
#include "nccl/release.h"
#include "run/settings.h"
#include "table/run_plan.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void describe_settings(const char *prefix, bool (*wanted)(const char *),
                              const nh_strings *settings, nh_manifest *manifest)
{
    NH_AUTO(nh_text) key = {0};
    for (size_t i = 0; i < settings->count; i++) {
        const char *setting = settings->items[i];
        size_t length = strcspn(setting, "=");
        nh_text_clear(&key);
        nh_text_printf(&key, "%s.%.*s", prefix, (int)length, setting);
        if (wanted(setting))
            nh_manifest_add(manifest, key.data, "%s",
                            nh_setting_may_be_shown(setting) ? setting + length + 1 : NH_NOT_SHOWN);
    }
}

static void describe_variant(const char *name, const char *field, const char *value,
                             nh_manifest *manifest)
{
    NH_AUTO(nh_text) key = {0};
    nh_text_printf(&key, "variant.%s%s", name, field);
    nh_manifest_add(manifest, key.data, "%s", value);
}

static void describe_comparison(const nh_run_options *options, const nh_probe *variant_probes,
                                nh_manifest *manifest)
{
    const nh_strings *names = &options->variants.names;
    if (nh_run_has_launches(options))
        nh_manifest_add(manifest, "launches", "%" PRId64, options->launches);
    if (options->margin_percent >= 0)
        nh_manifest_add(manifest, "margin_percent", "%.15g", options->margin_percent);
    NH_AUTO(nh_text) text = {0};
    for (size_t v = 0; v < names->count; v++)
        nh_text_printf(&text, "%s%s", v ? "," : "", names->items[v]);
    if (names->count)
        nh_manifest_add(manifest, "variants", "%s", text.data);
    for (size_t v = 0; v < names->count; v++) {
        nh_text_clear(&text);
        nh_text_add_release(&text, variant_probes[v].nccl_version);
        NH_AUTO(nh_text) settings = {0};
        nh_text_add_shown_settings(&settings, options->variants.settings.items[v]);
        describe_variant(names->items[v], "", settings.data, manifest);
        describe_variant(names->items[v], ".nccl_version", text.data, manifest);
        describe_variant(names->items[v], ".nccl_path", variant_probes[v].nccl_path, manifest);
    }
}

static void describe_sweep(const nh_sweep_flags *flags, nh_manifest *manifest)
{
    for (size_t i = 0; i < nh_sweep_syntax.option_count; i++) {
        const nh_option *option = &nh_sweep_syntax.options[i];
        const void *value = (const char *)flags + option->offset;
        char key[64];
        snprintf(key, sizeof(key), "sweep.%s", option->name);
        if (nh_sweep_lacks(option))
            continue;
        if (option->kind != NH_OPTION_TEXT)
            nh_manifest_add(manifest, key, "%" PRId64, *(const int64_t *)value);
        else if (*(const char *const *)value)
            nh_manifest_add(manifest, key, "%s", *(const char *const *)value);
    }
    nh_manifest_add(manifest, "sweep.ngpus", "1"); /* for each rank, as nccl-tests counts them */
    nh_manifest_add(manifest, "sweep.nthreads", "1");
    if (flags->settings.split_operator)
        nh_manifest_add(manifest, "split", "%c%" PRId64, (int)flags->settings.split_operator,
                        flags->settings.split_value);
    if (flags->min_busbw_GBs > 0)
        nh_manifest_add(manifest, "min_busbw_GBs", "%.15g", flags->min_busbw_GBs);
}

/* A run refuses an option that none of its cases uses, so a case is repeated with only its own. */
static void describe_repeats(const nh_job *job, nh_manifest *manifest)
{
    NH_AUTO(nh_text) common = {0};
    NH_AUTO(nh_text) own = {0};
    NH_AUTO(nh_text) key = {0};
    nh_text_add_run_options(&common, &job->options, 0);
    nh_manifest_add(manifest, NH_REPEAT_KEY, "%s", nh_text_str(&common));
    for (const nh_job_case *item = job->cases; item < job->cases + job->case_count; item++) {
        unsigned flags = item->def.flags;
        unsigned with = (flags & NH_CASE_SWEEPS ? NH_WITH_SWEEP : 0U) |
                        (flags & NH_CASE_SOAKS ? NH_WITH_FULL : 0U) |
                        (flags & NH_CASE_HAS_MARGIN ? NH_WITH_MARGIN : 0U) |
                        (flags & NH_CASE_CHECKS_CLUSTER ? NH_WITH_CHECK | NH_WITH_FLOOR : 0U) |
                        (flags & NH_CASE_SWEEPS ? NH_WITH_FLOOR : 0U);
        if (!with || item->launch > 1)
            continue;
        nh_text_clear(&key);
        nh_text_add_repeat_key(&key, item->name);
        if (nh_manifest_get(manifest, key.data)) /* from another variant */
            continue;
        nh_text_clear(&own);
        nh_text_add_run_options(&own, &job->options, with);
        if (own.length != common.length)
            nh_manifest_add(manifest, key.data, "%s", own.data);
    }
}

static void describe_plan(const nh_job *job, const size_t *order, nh_manifest *manifest)
{
    const nh_run_options *options = &job->options;
    NH_AUTO(nh_text) text = {0};
    for (size_t i = 0; i < job->case_count; i++)
        nh_text_printf(&text, "%s%s", i ? "," : "", job->cases[order[i]].name);
    nh_manifest_add(manifest, "cases", "%s", text.data);
    nh_text_clear(&text);
    for (size_t i = 0; i < options->size_count; i++)
        nh_text_printf(&text, "%s%" PRId64, i ? "," : "", options->sizes[i]);
    nh_manifest_add(manifest, "sizes_bytes", "%s", text.data);
    nh_manifest_add(manifest, "warmups", "%" PRId64, options->warmups);
    nh_manifest_add(manifest, "cycles", "%" PRId64, options->cycles);
    nh_manifest_add(manifest, "seed", "%" PRId64, options->seed);
    nh_manifest_add(manifest, "no_skip", "%d", options->no_skip);
    if (options->expect_busbw_GBs > 0)
        nh_manifest_add(manifest, "expect_busbw_GBs", "%.15g", options->expect_busbw_GBs);
    if (!nh_job_count(job, NH_CASE_SWEEPS) &&
        (getenv("NCCL_TESTS_SPLIT") || getenv("NCCL_TESTS_SPLIT_MASK") ||
         getenv("NCCL_TESTS_MIN_BW")))
        nh_manifest_add(manifest, "warning",
                        "NCCL_TESTS_* variables apply only to sweeps, and this run has none");
    nh_manifest_add(manifest, "shared_gpu", "%d", options->share_gpu);

    nh_text_clear(&text);
    nh_text_add(&text, nh_own_program ? "" : nh_run_command());
    for (char **word = job->argv + !nh_own_program; *word; word++) {
        nh_text_separate(&text, " ");
        nh_text_add_shown_word(&text, *word, &options->variant_specs);
    }
    nh_manifest_add(manifest, "command", "%s", text.data);
    if (nh_own_program)
        nh_manifest_add(manifest, "program", "%s", nh_own_program);
    if (getenv(NH_ENV_LAUNCH_RECORD))
        nh_manifest_add(manifest, "launched_by", "-g");
    describe_repeats(job, manifest);
}

static void describe_ranks(const nh_probe *probes, int rank_count, bool timed,
                           nh_manifest *manifest)
{
    NH_AUTO(nh_text) text = {0};
    NH_AUTO(nh_text) uuid = {0};
    NH_AUTO(nh_rank_set) single_core = {0};
    for (int rank = 0; rank < rank_count; rank++) {
        const nh_probe *p = &probes[rank];
        nh_text_clear(&uuid);
        for (size_t i = 0; i < sizeof(p->uuid); i++)
            nh_text_printf(&uuid, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", p->uuid[i]);
        nh_text_clear(&text);
        nh_text_printf(&text, "rank.%d", rank);
        nh_manifest_add(manifest, text.data,
                        "host=%s; pid=%d; cpus=%s; device=%d; pci=%s; uuid=%s; gpu=%s", p->host,
                        p->pid, p->cpus, p->device, p->pci, uuid.data, p->gpu);
        if (p->cpu_count == 1)
            nh_rank_set_add(&single_core, rank);
    }
    if (single_core.count && timed) {
        nh_text_clear(&text);
        nh_text_add_ranks(&text, &single_core);
        nh_manifest_add(manifest, "warning",
                        "%s bound to a single core, which the case shares with NCCL's threads "
                        "and the supervisor. For steady timings use mpirun --bind-to none",
                        text.data);
    }
}

void nh_describe_run(const nh_job *job, const size_t *order, const nh_roster *roster,
                     const nh_probe *variant_probes, const char *mpi_library, nh_manifest *manifest)
{
    nh_manifest_add(manifest, "format", "%d", NH_RUN_FORMAT);
    nh_manifest_add(manifest, "harness_version", "%s", NH_VERSION);
    nh_manifest_add_time(manifest, "timestamp_utc");
    uint64_t id = (uint64_t)(nh_now_s() * 1e9) ^ (uint64_t)getpid() << 42;
    nh_manifest_add(manifest, NH_RUN_ID_KEY, "run-%016" PRIx64, id);
    nh_manifest_add(manifest, "backend", "%s", nh_run_backend(&job->options));
    nh_manifest_add(manifest, "world_size", "%d", roster->rank_count);
    describe_plan(job, order, manifest);
    if (nh_job_count(job, NH_CASE_SWEEPS))
        describe_sweep(&job->options.sweep, manifest);

    const nh_probe *first = &roster->probes[0];
    NH_AUTO(nh_text) release = {0};
    nh_text_add_release(&release, first->nccl_version);
    nh_manifest_add(manifest, "hostname", "%s", first->host);
    nh_manifest_add(manifest, "nccl_version", "%s", release.data);
    nh_manifest_add(manifest, "nccl_version_code", "%d", first->nccl_version);
    nh_manifest_add(manifest, "nccl_library", "%s", first->nccl_path);
    nh_manifest_add(manifest, "nccl_source", "%s", first->nccl_source);
    nh_manifest_add(manifest, "cuda_runtime_version", "%d.%d", first->runtime_version / 1000,
                    first->runtime_version % 1000 / 10);
    nh_manifest_add(manifest, "cuda_driver_version", "%d.%d", first->driver_version / 1000,
                    first->driver_version % 1000 / 10);
    if (*first->driver)
        nh_manifest_add(manifest, "driver_version", "%s", first->driver);
    nh_manifest_add(manifest, "cuda_library", "%s", first->cudart_path);
    nh_manifest_add(manifest, "mpi_library", "%s", mpi_library);
    describe_comparison(&job->options, variant_probes, manifest);
    describe_settings("env", nh_setting_is_recorded, &roster->settings[0], manifest);
    if (nh_job_count(job, NH_CASE_CLEAN))
        describe_settings("kept", nh_setting_is_kept, &roster->settings[0], manifest);
    nh_table_set_write(&job->tables, manifest);
    describe_ranks(roster->probes, roster->rank_count, !job->options.share_gpu, manifest);
}
