#include "run/job.h"

#include "base/memory.h"
#include "locate/search.h"
#include "nccl/collectives.h"
#include "nccl/release.h"
#include "run/select.h"

#include <stdlib.h>
#include <string.h>

static bool is_name(const char *name)
{
    return name && *name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_")];
}

static bool add_suite(const nh_suite_def *suite, nh_job *job, nh_strings *names, nh_error *error)
{
    for (size_t i = 0; i < suite->case_count; i++) {
        nh_case_def *def = &NH_APPEND(job->cases, job->case_count)->def;
        memcpy(def, (const char *)suite->cases + i * suite->case_size,
               NH_MIN(suite->case_size, sizeof(*def)));
        if (!is_name(suite->name) || !is_name(def->name) ||
            !(def->run || def->flags & NH_CASE_SEARCHES_HOSTS))
            return nh_error_set(error,
                                "case %zu of suite '%s' needs a function, and both need a name of "
                                "lower-case letters, digits, '-' and '_'",
                                i, suite->name ? suite->name : "");
        nh_strings_printf(names, "%s/%s", suite->name, def->name);
        for (size_t other = 0; other + 1 < names->count; other++)
            if (strcmp(names->items[other], names->items[names->count - 1]) == 0)
                return nh_error_set(error, "two cases are named %s", names->items[other]);
    }
    return true;
}

static bool add_tables(const nh_suite_def *suite, nh_table_set *set, nh_error *error)
{
    bool declares = suite->suite_size > offsetof(nh_suite_def, tables) && suite->tables;
    for (size_t i = 0; declares && suite->tables[i]; i++)
        if (!nh_table_set_add(set, suite->tables[i], error))
            return false;
    return true;
}

static bool is_left_out(const nh_run_options *options, const char *name, unsigned flags)
{
    bool named = false;
    bool suite_named = false;
    for (size_t i = 0; i < options->patterns.count; i++) {
        named |= strcmp(options->patterns.items[i], name) == 0;
        suite_named |= strncmp(options->patterns.items[i], name, strcspn(name, "/")) == 0;
    }
    return (flags & NH_CASE_CHECKS_CLUSTER && !suite_named) ||
           (flags & NH_CASE_ON_REQUEST && !options->patterns.count) ||
           (flags & NH_CASE_BY_NAME && !named) ||
           (flags & NH_CASE_NOT_QUICK && options->quick && !named);
}

static bool keep_selected(nh_job *job, const nh_strings *names, nh_error *error)
{
    NH_AUTO_FREE bool *selected = nh_calloc(names->count, sizeof(bool));
    bool ok = nh_select(&job->options.patterns, names, selected, error);
    const nh_run_options *options = &job->options;
    bool needs_path = nh_expectations_any(&options->expect) || nh_run_has_launches(options) ||
                      options->baselines.count;
    job->case_count = 0;
    for (size_t i = 0; ok && i < names->count; i++) {
        unsigned flags = job->cases[i].def.flags;
        if ((selected[i] && !is_left_out(options, names->items[i], flags)) ||
            (needs_path && flags & NH_CASE_PROVES_PATH))
            job->cases[job->case_count++] = (nh_job_case){
                .name = nh_strdup(names->items[i]), .def = job->cases[i].def, .launch = 1};
    }
    return ok && (job->case_count || nh_error_set(error, "there is no case to run"));
}

size_t nh_job_count(const nh_job *job, unsigned flag)
{
    size_t count = 0;
    for (size_t i = 0; i < job->case_count; i++)
        count += (job->cases[i].def.flags & flag) != 0;
    return count;
}

/* An option that no selected case uses would be ignored without a word. */
static bool check_options_apply(const nh_job *job, nh_error *error)
{
    const nh_run_options *options = &job->options;
    size_t sweeps = nh_job_count(job, NH_CASE_SWEEPS);
    if (options->sweep_given && !sweeps)
        return nh_error_set(error,
                            "nccl-tests' flags are for the sweep suite; name a case, such as %s%s",
                            nh_sweep_prefix, nh_collectives[0].name);
    if (sweeps && *options->sweep_refusal.message)
        return nh_error_set(error, "%s", options->sweep_refusal.message);
    if (options->sweep.json_path && sweeps > 1)
        return nh_error_set(
            error,
            "-J holds one sweep, and %zu are selected. The run directory has a JSON file for each",
            sweeps);
    if ((options->soak_s > 0 || options->full) && !nh_job_count(job, NH_CASE_SOAKS))
        return nh_error_set(
            error, "--%s is for the collectives suite, and no case that it applies to is selected",
            options->full ? "full" : "soak");
    if (nh_expectations_any(&options->expect) && !nh_job_count(job, NH_CASE_PROVES_PATH))
        return nh_error_set(error,
                            "this program has no case that checks --expect-net, "
                            "--expect-algo, --expect-nvls, --expect-collnet or --expect-gpudirect");
    size_t checks = nh_job_count(job, NH_CASE_CHECKS_CLUSTER);
    if ((options->budget_s > 0 || options->all_pairs) && !checks)
        return nh_error_set(error, "--%s is for check",
                            options->all_pairs ? "all-pairs" : "budget");
    if (options->expect_busbw_GBs > 0 && !checks && !sweeps)
        return nh_error_set(error, "--expect-busbw is for check and the sweep suite");
    if (options->sizes_given && checks == job->case_count)
        return nh_error_set(error, "check sizes its payloads by time, and takes no --sizes");
    if (checks && nh_run_has_launches(options))
        return nh_error_set(error,
                            "check repeats its own trials, and takes no --launches or --variant");
    for (size_t i = 0; i < options->expect.algos.count; i++)
        if (strchr(options->expect.algos.items[i], ':'))
            return nh_error_set(
                error, "in a run, --expect-algo is about AllReduce, and takes no function");
    if (options->size_count > NH_TRIAL_SIZES && nh_job_count(job, NH_CASE_SEARCHES_HOSTS))
        return nh_error_set(error, "the pairs suite takes up to %d --sizes", NH_TRIAL_SIZES);
    if (options->margin_percent >= 0 && !options->baselines.count &&
        !options->variant_specs.count && !nh_job_count(job, NH_CASE_HAS_MARGIN))
        return nh_error_set(error, "--margin is for --baseline, --variant and the pairs suite");
    return nh_expectations_check(&options->expect, error);
}

bool nh_job_create(int argc, char **argv, const nh_suite_def *const *suites, size_t suite_count,
                   nh_job *job, nh_error *error)
{
    *job = (nh_job){.argv = argv};
    NH_AUTO(nh_strings) names = {0};
    bool ok = nh_run_options_parse(argc - 1, argv + 1, &job->options, error);
    for (size_t i = 0; ok && i < suite_count; i++)
        ok = add_suite(suites[i], job, &names, error) && add_tables(suites[i], &job->tables, error);
    ok = ok && keep_selected(job, &names, error) && check_options_apply(job, error) &&
         nh_schedule_launches(job, error);
    if (!nh_job_count(job, NH_CASE_SWEEPS))
        job->options.sweep.settings.split_operator = 0; /* it splits only sweeps */
    return ok;
}

void nh_job_free(nh_job *job)
{
    for (size_t i = 0; i < job->case_count; i++)
        free(job->cases[i].name);
    free(job->cases);
    nh_table_set_free(&job->tables);
    nh_run_options_free(&job->options);
    *job = (nh_job){0};
}

bool nh_job_risks_known_crash(const nh_job_case *item, int nccl_version)
{
    return item->def.flags & NH_CASE_NONBLOCKING &&
           nh_version_has(nccl_version, NH_TRAIT_NONBLOCKING_CRASH);
}

bool nh_job_isolates(const nh_job *job, const nh_job_case *item, int nccl_version)
{
    return job->options.isolate || item->process ||
           item->def.flags & (NH_CASE_ISOLATED | NH_CASE_SEARCHES_HOSTS) ||
           nh_job_risks_known_crash(item, nccl_version);
}

size_t *nh_job_order(const nh_job *job, int nccl_version)
{
    size_t *order = nh_calloc(job->case_count, sizeof(size_t));
    size_t count = 0;
    for (int isolated = 1; isolated >= 0; isolated--)
        for (size_t i = 0; i < job->case_count; i++)
            if (nh_job_isolates(job, &job->cases[i], nccl_version) == isolated)
                order[count++] = i;
    return order;
}

double nh_job_timeout_s(const nh_job *job, const nh_job_case *item)
{
    if (job->options.timeout_s > 0)
        return job->options.timeout_s;
    return item && item->def.timeout_s > 0 ? item->def.timeout_s : NH_DEFAULT_TIMEOUT_S;
}
