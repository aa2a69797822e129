#include "formats/nccl_tests_run.h"

#include "base/memory.h"
#include "formats/nccl_tests.h"
#include "formats/sweep_lines.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Older releases do not print the program's name. NULL unless just one fits the last row. */
static const char *infer_case(const nh_tests_table *table)
{
    if (!table->row_count || table->rank_count < 2)
        return NULL;
    const nh_tests_row *row = &table->rows[table->row_count - 1];
    const nh_tests_figures *first = &row->figures[NH_OUT_OF_PLACE];
    const char *found = NULL;
    for (const nh_collective *each = nh_collectives; each->name; each++) {
        double busbw = first->algbw_GBs * nh_on_bus(each, 1, table->rank_count);
        bool fits =
            (each->reduces || each->shows_operator) ==
                (*row->redop && strcmp(row->redop, "none") != 0) &&
            each->rooted == (row->root >= 0) &&
            (first->wrong < 0 || each->in_place == (row->figures[NH_IN_PLACE].wrong >= 0)) &&
            fabs(busbw - first->busbw_GBs) <= 0.02; /* both have two decimals */
        if (fits && found)
            return NULL;
        found = fits ? each->name : found;
    }
    return found;
}

static void add_number(nh_sampled_run *run, const char *key, int64_t value)
{
    char text[24];
    snprintf(text, sizeof(text), "%" PRId64, value);
    if (value > 0)
        nh_sampled_add_fact(run, key, text);
}

static void add_facts(const nh_tests_table *table, nh_sampled_run *run)
{
    nh_sampled_add_fact(run, "backend", table->simulated ? "sim" : "gpu");
    nh_sampled_add_fact(run, "shared_gpu", table->shared_gpu ? "1" : "0");
    nh_sampled_add_fact(run, "timing", table->timing);
    nh_sampled_add_fact(run, "nccl_version", table->nccl_version);
    add_number(run, "world_size", table->rank_count);
    add_number(run, "sweep.iters", table->iterations);
    add_number(run, "sweep.agg_iters", table->aggregated);
    nh_strings hosts = {0};
    nh_strings gpus = {0};
    for (size_t i = 0; i < table->device_count; i++) {
        nh_strings_add(&hosts, table->devices[i].host);
        nh_strings_add(&gpus, table->devices[i].gpu);
    }
    nh_sampled_add_devices(run, &hosts, &gpus);
    nh_strings_free(&hosts);
    nh_strings_free(&gpus);
}

static nh_outcome status_of(const nh_tests_table *table, const char **why)
{
    bool wrong = table->failure.length;
    bool timed = false;
    for (const nh_tests_row *row = table->rows; row < table->rows + table->row_count; row++) {
        for (int placement = 0; placement < NH_PLACEMENTS; placement++) {
            wrong |= row->figures[placement].wrong > 0;
            timed |= row->size_bytes > 0 && row->figures[placement].time_us > 0;
        }
    }
    *why = table->failure.length ? table->failure.data
           : wrong               ? "a row has wrong elements"
           : table->cut.length   ? table->cut.data
                                 : "a table has no times";
    return wrong                         ? NH_OUTCOME_FAIL
           : table->cut.length || !timed ? NH_OUTCOME_NOT_RUN
                                         : NH_OUTCOME_PASS;
}

static void add_samples(const nh_tests_table *table, const char *case_name, int launch,
                        nh_sampled_run *run)
{
    nh_text form = {0};
    for (const nh_tests_row *row = table->rows; row < table->rows + table->row_count; row++) {
        for (int placement = 0; placement < NH_PLACEMENTS; placement++) {
            if (!row->figures[placement].present)
                continue;
            nh_text_clear(&form);
            nh_text_add_sweep_form(&form, case_name, row->type, row->redop, row->root,
                                   placement == NH_IN_PLACE);
            nh_sampled_add(
                run, &(nh_sample){.key = {NH_METRIC_TIME_US, case_name, form.data, row->size_bytes},
                                  .launch = launch,
                                  .value = row->figures[placement].time_us});
        }
    }
    nh_text_free(&form);
}

static void add_table(const nh_tests_table *table, int number, nh_sampled_run *run)
{
    nh_text name = {0};
    if (*table->collective)
        nh_text_printf(&name, "sweep/%s", table->collective);
    else if (*table->program)
        nh_text_printf(&name, "sweep/%s", table->program);
    else if (infer_case(table))
        nh_text_printf(&name, "sweep/%s", infer_case(table));
    else
        nh_text_printf(&name, "sweep/table-%d", number);
    const char *why;
    nh_outcome status = status_of(table, &why);
    if (table->row_count)
        add_facts(table, run);
    nh_sampled_add_case(run, name.data, status);
    if (status == NH_OUTCOME_PASS)
        add_samples(table, name.data, number, run);
    else if (!run->fault)
        run->fault = nh_strdup(why);
    nh_text_free(&name);
}

bool nh_run_set_add_nccl_tests(nh_run_set *set, const char *path, nh_error *error)
{
    nh_tests_file file = {0};
    bool ok = nh_tests_read(path, NULL, &file, error);
    if (ok) {
        nh_sampled_run *run = nh_run_set_add_run(set, path);
        run->origin = nh_strdup(path);
        run->sweeps_only = true;
        for (size_t i = 0; i < file.table_count; i++)
            add_table(&file.tables[i], (int)i + 1, run);
    }
    nh_tests_file_free(&file);
    return ok;
}
