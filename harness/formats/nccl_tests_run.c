/* Turns nccl-tests' tables into the cases of a run. */
#include "formats/nccl_tests_table.h"

#include "base/memory.h"
#include "nccl/collectives.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Older releases do not print the program's name. NULL unless just one fits the last row. */
static const char *infer_case(const nh_launch_info *table, const nh_series *all)
{
    if (!table->series_count || table->rank_count < 2)
        return NULL;
    const nh_series *last = &all[table->series_count - NH_PLACEMENTS];
    const nh_timed_call *row = &last->call;
    const nh_figures *first = &last[NH_OUT_OF_PLACE].figures;
    const char *found = NULL;
    for (const nh_collective *each = nh_collectives; each->name && !each->is_pattern; each++) {
        double busbw = first->algbw_GBs * nh_on_bus(each, 1, table->rank_count);
        bool fits =
            (each->reduces || each->shows_operator) ==
                (*row->redop && strcmp(row->redop, "none") != 0) &&
            each->rooted == (row->root >= 0) &&
            (first->wrong < 0 || each->in_place == (last[NH_IN_PLACE].figures.wrong >= 0)) &&
            fabs(busbw - first->busbw_GBs) <= 0.02; /* both have two decimals */
        if (fits && found)
            return NULL;
        found = fits ? each->name : found;
    }
    return found;
}

static void add_number(nh_run *run, const char *key, int64_t value)
{
    char text[24];
    snprintf(text, sizeof(text), "%" PRId64, value);
    if (value > 0)
        nh_run_add_fact(run, key, text);
}

/* Under NCCL_TESTS_SPLIT, the figures are those of rank 0's group. */
static size_t ranks_in_a_group(const nh_launch_info *table)
{
    size_t members = 0;
    for (size_t i = 0; i < table->device_count; i++)
        members += table->devices[i].group == table->devices->group;
    return members ? (size_t)table->rank_count * members / table->device_count
                   : (size_t)table->rank_count;
}

static void add_facts(const nh_launch_info *table, nh_run *run)
{
    nh_run_add_fact(run, "backend", table->simulated ? "sim" : "gpu");
    nh_run_add_fact(run, "shared_gpu", table->shared_gpu ? "1" : "0");
    nh_run_add_fact(run, "timing", table->timing);
    nh_run_add_fact(run, "nccl_version", table->nccl_version);
    add_number(run, "world_size", table->rank_count);
    add_number(run, "sweep.groups",
               table->rank_count / (int64_t)NH_MAX(ranks_in_a_group(table), 1));
    add_number(run, "sweep.iters", table->iterations);
    add_number(run, "sweep.agg_iters", table->aggregated);
    NH_AUTO(nh_strings) hosts = {0};
    NH_AUTO(nh_strings) gpus = {0};
    for (size_t i = 0; i < table->device_count; i++) {
        nh_strings_add(&hosts, table->devices[i].host);
        nh_strings_add(&gpus, table->devices[i].gpu);
    }
    nh_run_add_devices(run, &hosts, &gpus);
}

static nh_outcome status_of(const nh_launch_info *table, const nh_series *all, const char **why)
{
    bool wrong = table->failure.length;
    bool timed = false;
    for (const nh_series *series = all; series < all + table->series_count; series++) {
        wrong |= series->figures.wrong > 0;
        timed |= series->key.size_bytes > 0 && series->figures.time_us > 0;
    }
    *why = table->failure.length ? table->failure.data
           : wrong               ? "a row has wrong elements"
           : table->cut.length   ? table->cut.data
                                 : "a table has no times";
    return wrong                         ? NH_OUTCOME_FAIL
           : table->cut.length || !timed ? NH_OUTCOME_NOT_RUN
                                         : NH_OUTCOME_PASS;
}

static void add_table(const nh_launch_info *table, size_t number, nh_run *run)
{
    nh_series *all = run->series + table->first_series;
    const char *known = *table->collective ? table->collective
                        : *table->program  ? table->program
                                           : infer_case(table, all);
    NH_AUTO(nh_text) name = {0};
    if (known)
        nh_text_printf(&name, "%s%s", nh_sweep_prefix, known);
    else
        nh_text_printf(&name, "%stable-%zu", nh_sweep_prefix, number);
    const char *why;
    nh_outcome status = status_of(table, all, &why);
    if (table->series_count)
        add_facts(table, run);
    nh_run_add_case(run, name.data, status);
    if (status != NH_OUTCOME_PASS)
        nh_run_add_failure(run, NULL, why);
    NH_AUTO(nh_strings) hosts = {0};
    size_t nodes = nh_launch_hosts(run, table, &hosts);
    size_t ranks = ranks_in_a_group(table);
    /* A wrong row fails the table, and leaves its other times as good as they were. */
    bool timed = status == NH_OUTCOME_PASS;
    for (const nh_series *series = all; series < all + table->series_count; series++)
        timed |= series->figures.wrong > 0 && !table->cut.length;
    for (nh_series *series = all; series < all + table->series_count; series++) {
        nh_run_name_sweep_series(run, name.data, series);
        series->node_count = nodes;
        series->table_ranks = ranks;
        if (timed && series->figures.wrong <= 0 && series->key.size_bytes > 0)
            nh_series_add_sample(series, series->figures.time_us);
    }
}

void nh_tests_finish_run(nh_run *run)
{
    run->sweeps_only = true;
    for (size_t i = 0; i < run->launch_count; i++)
        add_table(&run->launches[i], i + 1, run);
}
