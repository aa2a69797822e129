#include "run/job.h"

#include "base/memory.h"
#include "table/launch.h"

#include <stdlib.h>

typedef struct {
    nh_job_case *cases;
    size_t count;
    size_t last_process;
} schedule;

static bool has_own_settings(const nh_case_def *def)
{
    return def->settings || def->flags & (NH_CASE_CLEAN | NH_CASE_LOGGED);
}

static nh_job_case *add(schedule *s, const nh_job_case *item, size_t process, const char *suffix)
{
    nh_text name = {0};
    nh_text_printf(&name, "%s%s", item->name, suffix);
    nh_job_case *added = NH_APPEND(s->cases, s->count);
    *added = *item;
    added->name = name.data;
    added->process = has_own_settings(&item->def) ? ++s->last_process : process;
    return added;
}

/* Forwards, then backwards, so that a drift over time favours no variant. A case with settings of
 * its own looks at the path and not at speed, so the run's launches do not repeat it. */
static void interleave(schedule *s, const nh_job_case *cases, size_t case_count,
                       const nh_variant *variants, size_t variant_count, int launches, bool own)
{
    NH_AUTO(nh_text) suffix = {0};
    for (int launch = 1; launch <= launches; launch++) {
        for (size_t step = 0; step < variant_count; step++) {
            size_t v = launch % 2 ? step : variant_count - 1 - step;
            size_t process = ++s->last_process;
            nh_text_clear(&suffix);
            nh_text_printf(&suffix, "@%s.%d", variants[v].name, launch);
            for (const nh_job_case *item = cases; item < cases + case_count; item++) {
                if (!own && (item->def.variants || (launch > 1 && has_own_settings(&item->def))))
                    continue;
                nh_job_case *added = add(s, item, process, suffix.data);
                added->variant = variants[v];
                added->run_variant = own ? 0 : v;
                added->launch = launch;
            }
        }
    }
}

static bool add_own_variants(schedule *s, const nh_job *job, const nh_job_case *item,
                             nh_error *error)
{
    if (job->options.variants.names.count)
        return nh_error_set(error,
                            "%s has variants of its own, and so cannot take --variant. Run it "
                            "apart, with --nccl if need be",
                            item->name);
    size_t count = 0;
    for (; item->def.variants[count].name; count++)
        if (!nh_variant_is_name(item->def.variants[count].name))
            return nh_error_set(error, "%s has a variant with the unusable name '%s'", item->name,
                                item->def.variants[count].name);
    interleave(s, item, 1, item->def.variants, count, NH_MAX(item->def.launches, 1), true);
    return count || nh_error_set(error, "%s has an empty list of variants", item->name);
}

static void add_run_variants(schedule *s, const nh_job *job)
{
    const nh_variants *given = &job->options.variants;
    size_t count = NH_MAX(given->names.count, 1);
    NH_AUTO_FREE nh_variant *variants = nh_calloc(count, sizeof(nh_variant));
    variants[0].name = NH_ONLY_VARIANT;
    for (size_t v = 0; v < given->names.count; v++)
        variants[v] = (nh_variant){given->names.items[v], given->settings.items[v]};
    interleave(s, job->cases, job->case_count, variants, count, (int)job->options.launches, false);
}

bool nh_schedule_launches(nh_job *job, nh_error *error)
{
    schedule s = {0};
    bool repeats = nh_run_has_launches(&job->options);
    if (repeats)
        add_run_variants(&s, job);
    bool ok = true;
    for (nh_job_case *item = job->cases; item < job->cases + job->case_count; item++) {
        if (item->def.variants)
            ok = ok && add_own_variants(&s, job, item, error);
        else if (!repeats)
            add(&s, item, 0, "");
        free(item->name);
    }
    free(job->cases);
    job->cases = s.cases;
    job->case_count = s.count;
    return ok;
}
