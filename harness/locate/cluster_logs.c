/* Other people's trials: nccl-tests' output, as loads. */
#include "locate/cluster.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    int hosts[2];
    int64_t rank_count;
    int figure; /* or -1 */
    nh_trial_result result;
    int64_t largest_bytes;
    double rate_GBs; /* at that size. Congestion may not show at a smaller one. */
} table;

typedef struct {
    nh_cluster *c;
    nh_strings *warnings;
    table *tables;
    size_t count;
    int64_t most_ranks[2]; /* alone, and in a pair */
    int64_t most_bytes[2][NH_FIGURES];
} reader;

static int host_named(nh_cluster *c, const char *name)
{
    for (int host = 0; host < c->host_count; host++)
        if (strcmp(c->hosts[host].name, name) == 0)
            return host;
    size_t count = (size_t)c->host_count;
    nh_cluster_host *host = NH_APPEND(c->hosts, count);
    NH_COPY_TEXT(host->name, name);
    return c->host_count++;
}

static int figure_of(const nh_launch_info *launch)
{
    static const char *const names[NH_FIGURES] = {"all-reduce", "all-to-all", "send-recv",
                                                  "all-gather", "reduce-scatter"};
    for (int figure = 0; launch->collective && figure < NH_FIGURES; figure++)
        if (strcmp(launch->collective, names[figure]) == 0)
            return figure;
    return -1;
}

static void take_launch(reader *r, const nh_run *run, const nh_launch_info *launch,
                        const char *path)
{
    NH_AUTO(nh_strings) names = {0};
    for (size_t i = 0; i < launch->device_count && names.count < 3; i++)
        if (*launch->devices[i].host && !nh_strings_has(&names, launch->devices[i].host))
            nh_strings_add(&names, launch->devices[i].host);
    if (!names.count)
        nh_strings_printf(r->warnings, "%s has a table that names no host", path);
    if (!names.count || names.count > 2)
        return;
    table t = {.hosts = {host_named(r->c, names.items[0]), -1},
               .rank_count = launch->rank_count,
               .figure = figure_of(launch),
               .result =
                   launch->cut.length || launch->failure.length ? NH_TRIAL_ERROR : NH_TRIAL_OK};
    if (names.count == 2) {
        int other = host_named(r->c, names.items[1]);
        t.hosts[1] = NH_MAX(t.hosts[0], other);
        t.hosts[0] = NH_MIN(t.hosts[0], other);
    }
    for (size_t i = 0; i < launch->series_count; i++) {
        const nh_series *series = &run->series[launch->first_series + i];
        const nh_figures *f = &series->figures;
        if (f->present && series->key.size_bytes >= t.largest_bytes) {
            t.rate_GBs =
                fmax(series->key.size_bytes > t.largest_bytes ? 0 : t.rate_GBs, f->busbw_GBs);
            t.largest_bytes = series->key.size_bytes;
        }
        t.result = f->present && f->wrong > 0 ? NH_TRIAL_WRONG : t.result;
    }
    if (t.figure < 0)
        nh_strings_printf(r->warnings, "%s has a table whose collective is unknown or not compared",
                          path);
    r->most_ranks[names.count - 1] = NH_MAX(r->most_ranks[names.count - 1], t.rank_count);
    if (t.figure >= 0 && t.largest_bytes > r->most_bytes[names.count - 1][t.figure])
        r->most_bytes[names.count - 1][t.figure] = t.largest_bytes;
    *NH_APPEND(r->tables, r->count) = t;
}

static int by_hosts(const void *a, const void *b)
{
    const table *x = a;
    const table *y = b;
    return x->hosts[0] != y->hosts[0] ? NH_COMPARE(x->hosts[0], y->hosts[0])
                                      : NH_COMPARE(x->hosts[1], y->hosts[1]);
}

/* The tables of the same hosts make one load, whatever their files. Of repeats the best counts. */
static void make_loads(reader *r)
{
    nh_cluster *c = r->c;
    nh_sort(r->tables, r->count, sizeof(table), by_hosts);
    size_t first = 0;
    size_t narrow = 0;
    for (size_t i = 0; i < r->count; i++) {
        const table *t = &r->tables[i];
        if (!i || memcmp(t->hosts, t[-1].hosts, sizeof(t->hosts)) != 0)
            first = c->load_count;
        bool sound = t->result == NH_TRIAL_OK;
        bool pair = t->hosts[1] >= 0;
        bool smaller = t->figure >= 0 && (t->rank_count < r->most_ranks[pair] ||
                                          2 * t->largest_bytes < r->most_bytes[pair][t->figure]);
        narrow += sound && smaller;
        if (sound && (t->figure < 0 || smaller))
            continue;
        if (first == c->load_count)
            *NH_APPEND(c->loads, c->load_count) =
                (nh_load){.round = 1, .hosts = {t->hosts[0], t->hosts[1]}};
        nh_load *load = &c->loads[first];
        load->result = NH_MAX(load->result, t->result);
        if (sound)
            load->figures_GBs[t->figure] = fmaxf(load->figures_GBs[t->figure], (float)t->rate_GBs);
    }
    if (narrow)
        nh_strings_printf(
            r->warnings,
            "%zu tables with fewer ranks or far smaller sizes than the others are left out",
            narrow);
}

void nh_cluster_take_logs(const nh_run_set *logs, nh_cluster *c, nh_strings *warnings)
{
    reader r = {.c = c, .warnings = warnings};
    for (const nh_run *run = logs->runs; run < logs->runs + logs->run_count; run++)
        for (size_t i = 0; run->sweeps_only && i < run->launch_count; i++)
            take_launch(&r, run, &run->launches[i], run->name);
    make_loads(&r);
    c->recorded = true;
    c->floor_is_for_one_host = !r.most_ranks[1];
    free(r.tables);
}
