#include "analyze/study.h"

#include "base/memory.h"
#include "base/stats.h"
#include "compare/collection.h"
#include "nccl/collectives.h"
#include "table/launch.h"

#include <libgen.h>
#include <math.h>
#include <string.h>

#define LEAST_FLEET 3

static const char *status_of(const nh_study_table *table)
{
    for (size_t i = 0; i < table->launch->series_count; i++)
        if (table->series[i].figures.wrong > 0)
            return "wrong-data";
    if (table->launch->failure.length || (table->launch->series_count && table->series->unproven))
        return "error";
    return table->launch->cut.length || !table->launch->series_count ? "incomplete" : "ok";
}

static void add_table(nh_study *study, const nh_run *run, const nh_launch_info *launch)
{
    nh_study_table table = {
        .run = run, .launch = launch, .series = run->series + launch->first_series};
    if (!run->sweeps_only && !*launch->collective)
        return;
    NH_AUTO_FREE char *path = nh_strdup(run->name);
    nh_text folder = {0};
    nh_text_add(&folder, dirname(path));
    const char *variants = nh_manifest_get(&run->facts, "variants");
    if (variants && strchr(variants, ','))
        nh_text_printf(&folder, "@%s", nh_launch_of(launch->case_name).variant);
    table.folder = folder.data;
    table.collective = *launch->collective ? launch->collective
                       : launch->series_count
                           ? table.series->key.case_name + strlen(nh_sweep_prefix)
                           : "unknown";
    NH_AUTO(nh_strings) hosts = {0};
    NH_AUTO(nh_strings) list = {0};
    table.nodes = nh_launch_hosts(run, launch, &hosts);
    nh_groups_add(&list, &hosts);
    table.hosts = nh_strdup(list.items[0]);
    table.status = status_of(&table);
    study->simulated |= launch->simulated;
    *NH_APPEND(study->tables, study->table_count) = table;
}

static int group_order(const nh_study_table *a, const nh_study_table *b)
{
    int order = strcmp(a->collective, b->collective);
    order = order ? order : strverscmp(a->folder, b->folder);
    order = order ? order : NH_COMPARE(a->nodes, b->nodes);
    return order ? order : NH_COMPARE(a->launch->rank_count, b->launch->rank_count);
}

static int by_group_and_hosts(const void *first, const void *second)
{
    const nh_study_table *a = first;
    const nh_study_table *b = second;
    int order = group_order(a, b);
    order = order ? order : strverscmp(a->hosts, b->hosts);
    order = order ? order : NH_COMPARE(a->run, b->run);
    return order ? order : NH_COMPARE(a->launch, b->launch);
}

double nh_study_busbw(const nh_study_table *table, int64_t size_bytes)
{
    double best = NAN;
    for (const nh_series *s = table->series; s < table->series + table->launch->series_count; s++)
        if ((size_bytes < 0 || s->key.size_bytes == size_bytes) && s->figures.wrong <= 0)
            best = fmax(best, s->figures.busbw_GBs);
    return best;
}

static void measure(nh_study_table *tables, nh_study_group *group)
{
    NH_AUTO_FREE double *values = nh_calloc(group->table_count, sizeof(double));
    size_t count = 0;
    size_t host_sets = 0;
    for (const nh_study_table *t = tables; t < tables + group->table_count; t++) {
        for (size_t i = 0; i < t->launch->series_count; i++)
            values[count] = fmax(values[count], (double)t->series[i].key.size_bytes);
        count += t->launch->series_count > 0;
        host_sets += t == tables || strcmp(t->hosts, t[-1].hosts) != 0;
    }
    group->size_bytes = count ? (int64_t)nh_lower_median(values, count) : 0;
    group->has_fleet = host_sets >= LEAST_FLEET;
    count = 0;
    for (nh_study_table *t = tables; t < tables + group->table_count; t++) {
        t->busbw_GBs = nh_study_busbw(t, group->size_bytes);
        if (!isnan(t->busbw_GBs))
            values[count++] = t->busbw_GBs;
    }
    group->busbw_GBs = count ? nh_median(values, count) : NAN;
}

bool nh_study_load(const nh_strings *paths, nh_study *study, nh_error *error)
{
    NH_AUTO(nh_strings) damaged = {0};
    if (!nh_collection_load(paths, &study->set, &damaged, error))
        return false;
    for (size_t i = 0; i < damaged.count; i++)
        nh_text_add(&nh_faults_add(&study->faults, "unknown", "incomplete")->evidence,
                    damaged.items[i]);
    for (const nh_run *run = study->set.runs; run < study->set.runs + study->set.run_count; run++)
        for (size_t i = 0; i < run->launch_count; i++)
            add_table(study, run, &run->launches[i]);
    nh_sort(study->tables, study->table_count, sizeof(nh_study_table), by_group_and_hosts);
    for (size_t first = 0, end = 0; first < study->table_count; first = end) {
        while (end < study->table_count &&
               group_order(&study->tables[first], &study->tables[end]) == 0)
            end++;
        nh_study_group *group = NH_APPEND(study->groups, study->group_count);
        *group = (nh_study_group){.tables = study->tables + first, .table_count = end - first};
        measure(study->tables + first, group);
    }
    return study->table_count || nh_error_set(error, "%s holds no sweep", paths->items[0]);
}

void nh_study_find_faults(nh_study *study, double floor_GBs, size_t nodes)
{
    NH_AUTO(nh_text) why = {0};
    for (const nh_run *run = study->set.runs; run < study->set.runs + study->set.run_count; run++)
        if (!run->sweeps_only && nh_run_flaw(run, &why))
            nh_text_printf(&nh_faults_add(&study->faults, "unknown", "failed-check")->evidence,
                           "%s did not pass (%s)", run->name, why.data);
    for (const nh_study_table *t = study->tables; t < study->tables + study->table_count; t++) {
        bool sound = strcmp(t->status, "ok") == 0;
        double peak_GBs = nh_study_busbw(t, -1);
        if ((nodes && t->nodes && t->nodes <= nodes) ||
            (sound ? !(peak_GBs < floor_GBs) : !t->run->sweeps_only))
            continue;
        nh_text *evidence =
            &nh_faults_add(&study->faults, "unknown", sound ? "slow" : t->status)->evidence;
        const nh_text *reason = t->launch->failure.length ? &t->launch->failure : &t->launch->cut;
        nh_text_printf(evidence, "%s, %s: ", t->run->name, t->collective);
        if (sound)
            nh_text_printf(evidence, NH_BELOW_FLOOR, peak_GBs, floor_GBs);
        else
            nh_text_add(evidence, reason->length            ? reason->data
                                  : t->launch->series_count ? "a row has wrong elements"
                                                            : "the table has no rows");
    }
}

bool nh_study_mixes_set_ups(const nh_study *study)
{
    bool folders = false;
    bool set_ups = false;
    const nh_study_table *first = study->tables;
    for (const nh_study_table *t = first; t < first + study->table_count; t++) {
        folders |= strcmp(t->folder, first->folder) != 0;
        set_ups |=
            t->nodes > 2 || (*t->launch->nccl_version && *first->launch->nccl_version &&
                             strcmp(t->launch->nccl_version, first->launch->nccl_version) != 0);
    }
    return folders && set_ups;
}

void nh_study_free(nh_study *study)
{
    for (size_t i = 0; i < study->table_count; i++) {
        free(study->tables[i].folder);
        free(study->tables[i].hosts);
    }
    free(study->tables);
    free(study->groups);
    nh_faults_free(&study->faults);
    nh_run_set_free(&study->set);
}
