#include "compare/trend.h"

#include "base/memory.h"
#include "base/stats.h"
#include "compare/collection.h"

#include <math.h>
#include <string.h>

static int by_name(const void *a, const void *b)
{
    return strverscmp(((const nh_run *)a)->name, ((const nh_run *)b)->name);
}

static int by_time(const void *a, const void *b)
{
    int order = strcmp(((const nh_run *)a)->time, ((const nh_run *)b)->time);
    return order ? order : by_name(a, b);
}

static bool has_fact(const nh_run *run, const char *key, const char *value)
{
    const char *own = nh_manifest_get(&run->facts, key);
    return own && strstr(own, value);
}

static void put_in_order(const char *folder, nh_trend *trend)
{
    nh_run_set *set = &trend->set;
    for (size_t i = set->run_count; i-- > 0;) {
        if (has_fact(&set->runs[i], "variants", ",")) {
            nh_strings_printf(&set->warnings, "left out: %s has several variants",
                              set->runs[i].name);
            nh_run_set_remove_run(set, i);
        }
    }
    trend->dated = true;
    for (nh_run *run = set->runs; run < set->runs + set->run_count; run++) {
        const char *inner = run->name + strlen(folder);
        inner += strspn(inner, "/");
        if (*inner)
            memmove(run->name, inner, strlen(inner) + 1);
        trend->dated &= nh_seconds_of_time(run->time) > 0;
        trend->simulated |= has_fact(run, "backend", "sim");
    }
    nh_sort(set->runs, set->run_count, sizeof(nh_run), trend->dated ? by_time : by_name);
}

static int in_figure_order(const void *first, const void *second)
{
    const nh_trend_figure *a = first;
    const nh_trend_figure *b = second;
    return a->ranks != b->ranks ? NH_COMPARE(a->ranks, b->ranks)
                                : nh_series_key_order(&a->key, &b->key);
}

typedef struct {
    nh_trend_figure figure; /* first, for the order */
    size_t run;
    double value;
} sample;

static int by_figure_and_run(const void *a, const void *b)
{
    int order = in_figure_order(a, b);
    return order ? order : NH_COMPARE(((const sample *)a)->run, ((const sample *)b)->run);
}

/* One for each figure of the run: the median over its launches. */
static void add_samples(const nh_run *run, size_t index, sample **all, size_t *count)
{
    NH_AUTO_FREE sample *own = NULL;
    size_t own_count = 0;
    for (nh_series *s = run->series; s < run->series + run->series_count; s++)
        if (!s->unproven && s->sample_count)
            *NH_APPEND(own, own_count) =
                (sample){{s->key, s->table_ranks ? s->table_ranks : s->rank_count, NULL},
                         index,
                         nh_median(s->samples, s->sample_count)};
    nh_sort(own, own_count, sizeof(sample), in_figure_order);
    NH_AUTO_FREE double *values = nh_calloc(own_count, sizeof(double));
    for (size_t first = 0, end = 0; first < own_count; first = end) {
        for (; end < own_count && in_figure_order(&own[first], &own[end]) == 0; end++)
            values[end] = own[end].value;
        own[first].value = nh_median(values + first, end - first);
        *NH_APPEND(*all, *count) = own[first];
    }
}

bool nh_trend_load(const char *folder, nh_trend *trend, nh_error *error)
{
    NH_AUTO(nh_strings) damaged = {0};
    trend->set.name = nh_strdup(folder);
    if (!nh_collection_load(&(nh_strings){&trend->set.name, 1}, &trend->set, &damaged, error))
        return false;
    for (size_t i = 0; i < damaged.count; i++)
        nh_strings_printf(&trend->set.warnings, "left out: %s", damaged.items[i]);
    put_in_order(folder, trend);
    NH_AUTO_FREE sample *all = NULL;
    size_t count = 0;
    size_t runs = trend->set.run_count;
    for (size_t r = 0; r < runs; r++)
        add_samples(&trend->set.runs[r], r, &all, &count);
    nh_sort(all, count, sizeof(sample), by_figure_and_run);
    for (size_t i = 0; i < count; i++) {
        if (!i || in_figure_order(&all[i], &all[i - 1]) != 0) {
            all[i].figure.values = nh_calloc(runs, sizeof(double));
            for (size_t r = 0; r < runs; r++)
                all[i].figure.values[r] = NAN;
            *NH_APPEND(trend->figures, trend->figure_count) = all[i].figure;
        }
        trend->figures[trend->figure_count - 1].values[all[i].run] = all[i].value;
    }
    return count || nh_error_set(error, "no run in %s has a time or a memory figure", folder);
}

void nh_trend_free(nh_trend *trend)
{
    for (size_t i = 0; i < trend->change_count; i++) {
        free(trend->changes[i].steps);
        nh_comparison_free(&trend->changes[i].facts);
    }
    for (size_t i = 0; i < trend->figure_count; i++)
        free(trend->figures[i].values);
    free(trend->changes);
    free(trend->figures);
    nh_run_set_free(&trend->set);
}
