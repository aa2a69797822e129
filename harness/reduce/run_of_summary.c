#include "reduce/run_of_summary.h"

#include "base/memory.h"
#include "base/number.h"
#include "formats/sweep_lines.h"
#include "table/launch.h"

#include <inttypes.h>
#include <math.h>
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
    const nh_summary *summary;
    const char *variant;
    nh_strings variants;
    nh_run *run;
    nh_text case_name; /* of the case last admitted, as the comparison calls it */
    int launch;
    bool passed;
    choice *choices;
    size_t choice_count;
} reader;

/* Says whether the case belongs to the variant. One that has no launches belongs to all; so does
 * one with variants of its own, which stay in its name. */
static bool admit(reader *s, const char *name)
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
    return !s->variant || !*id.variant || own_variant || strcmp(id.variant, s->variant) == 0;
}

static void end_reader(reader *s)
{
    nh_strings_free(&s->variants);
    nh_text_free(&s->case_name);
    free(s->choices);
}

void nh_run_of_plan(const nh_run_plan *plan, const char *variant, nh_run *run)
{
    reader s = {.variant = variant, .run = run};
    nh_variants_of(plan->manifest, &s.variants);
    nh_run_add_plan_facts(plan, plan->backend, plan->rank_count, variant, run);
    for (size_t i = 0; i < plan->cases.count; i++) {
        nh_sweep_view view;
        if (!admit(&s, plan->cases.items[i]))
            continue;
        nh_run_add_case(run, s.case_name.data, NH_OUTCOME_PASS);
        if (nh_sweep_open(plan, NULL, plan->cases.items[i], &view))
            nh_run_add_fact(run, "timing",
                            nh_timing_mode(nh_sweep_setting(&view, "cudagraph"),
                                           nh_sweep_setting(&view, "blocking")));
    }
    end_reader(&s);
}

static void add_choice(reader *s, const nh_row *row)
{
    choice *c = NH_APPEND(s->choices, s->choice_count);
    *c = (choice){.collective = nh_row_text(row, "collective"),
                  .size_bytes = nh_row_int(row, "size_bytes"),
                  .launch = s->launch};
    snprintf(c->name, sizeof(c->name), "%s/%s", nh_row_text(row, "algorithm"),
             nh_row_text(row, "protocol"));
    nh_run_add_fact(s->run, "network", nh_row_text(row, "network"));
}

/* Of the same launch, if that has one. */
static const char *algorithm_for(const reader *s, const char *collective, int64_t size_bytes)
{
    const char *name = "";
    for (const choice *c = s->choices; c < s->choices + s->choice_count; c++)
        if (c->size_bytes == size_bytes && (!*name || c->launch == s->launch) &&
            strcmp(c->collective, collective) == 0)
            name = c->name;
    return name;
}

static nh_series *add_series(reader *s, nh_metric metric, const char *form, int64_t size_bytes,
                             const char *collective)
{
    nh_series *series = nh_run_add_series(
        s->run, (nh_series_key){metric, s->case_name.data, form, size_bytes}, s->launch);
    series->algorithm = nh_run_keep(s->run, algorithm_for(s, collective, size_bytes));
    series->unproven = !s->passed;
    series->rank_count = (size_t)s->summary->rank_count;
    return series;
}

static nh_rank_values values_of(const nh_merged_row *merged)
{
    return (nh_rank_values){merged->each, merged->entry_times};
}

static void add_iteration(nh_series *series, const nh_merged_row *merged)
{
    *NH_APPEND(series->iterations, series->iteration_count) = values_of(merged);
    *NH_APPEND(series->largest, series->largest_count) =
        merged->row.values[merged->row.table->each].real;
}

static nh_launch_info *add_launch(const reader *s, const char *name)
{
    const nh_summary *summary = s->summary;
    const nh_manifest *manifest = summary->plan->manifest;
    nh_launch_info *launch = nh_run_add_launch(s->run);
    const char *version = nh_variant_setting(manifest, nh_launch_of(name).variant, ".nccl_version");
    version = version ? version : nh_manifest_get(manifest, "nccl_version");
    NH_COPY_TEXT(launch->case_name, name);
    NH_COPY_TEXT(launch->launch, nh_launch_label(name));
    NH_COPY_TEXT(launch->nccl_version, version ? version : "");
    launch->simulated = strcmp(summary->backend, "sim") == 0;
    launch->shared_gpu = summary->plan->shared_gpu;
    launch->rank_count = summary->rank_count;
    launch->device_count = s->variant ? 0 : (size_t)summary->rank_count;
    launch->devices = nh_devices_read(manifest, (int64_t)launch->device_count);
    return launch;
}

static void add_sweep_series(reader *s, const nh_sweep_view *view, const nh_sweep_line *line,
                             int placement)
{
    const nh_sweep_result *result = &line->results[placement];
    nh_series *series = add_series(s, NH_METRIC_TIME_US, "", nh_row_int(result->row, "size_bytes"),
                                   view->collective->name);
    series->placement = placement;
    series->table_ranks = (size_t)view->group_ranks;
    series->call = (nh_timed_call){.root = nh_row_int(result->row, "root"),
                                   .cycle = nh_row_int(result->row, "cycle")};
    NH_COPY_TEXT(series->call.type, nh_row_text(result->row, "type"));
    NH_COPY_TEXT(series->call.redop, nh_row_text(result->row, "redop"));
    nh_run_name_sweep_series(s->run, s->case_name.data, series);
    series->figures.present = true;
    series->figures.time_us = result->time_us;
    series->figures.algbw_GBs = result->algbw_GBs;
    series->figures.busbw_GBs = result->busbw_GBs;
    series->figures.wrong = result->wrong;
    series->loop = values_of(nh_sweep_merged(view, line->number, placement));
    for (int64_t i = 0; i < view->iterations; i++)
        add_iteration(series, nh_sweep_iteration(view, line->number, placement, i));
    if (!view->iterations)
        *NH_APPEND(series->iterations, series->iteration_count) = series->loop;
    if (result->wrong <= 0 && series->key.size_bytes > 0)
        nh_series_add_sample(series, result->time_us);
    if (result->wrong <= 0)
        nh_run_add_fact(s->run, "timing", nh_row_text(result->row, "timing"));
}

static void add_sweep(reader *s, const nh_sweep_view *view)
{
    nh_launch_info *launch = NULL;
    nh_sweep_line line;
    for (int64_t number = 0; nh_sweep_line_at(view, number, &line); number++) {
        launch = launch ? launch : add_launch(s, view->case_name);
        NH_COPY_TEXT(launch->timing, nh_row_text(line.results[0].row, "timing"));
        for (int placement = 0; placement < NH_PLACEMENTS; placement++)
            add_sweep_series(s, view, &line, placement);
    }
    if (!launch)
        return;
    /* A wrong row fails the case, and leaves its other times as good as they were. */
    nh_series *all = s->run->series + launch->first_series;
    bool wrong = false;
    for (size_t i = 0; i < launch->series_count; i++)
        wrong |= all[i].figures.wrong > 0;
    for (size_t i = 0; wrong && i < launch->series_count; i++)
        all[i].unproven = false;
    NH_COPY_TEXT(launch->program, view->collective->program);
    launch->collective = view->collective->name;
    char groups[24];
    snprintf(groups, sizeof(groups), "%" PRId64, launch->rank_count / view->group_ranks);
    nh_run_add_fact(s->run, "sweep.groups", groups);
    launch->iterations = nh_sweep_setting(view, "iters");
    launch->aggregated = nh_sweep_setting(view, "agg_iters");
    launch->skipped_iterations = view->skipped_iterations;
}

/* The values of the keys that name a series, and the figure's heading if it has one. */
static void add_form(nh_text *form, const nh_row *row, int figure)
{
    const nh_table *table = row->table;
    for (int i = 0; i < table->column_count; i++) {
        if (!(table->keys >> i & 1) || i == table->case_name || i == table->size ||
            i == table->sample || !row->values[i].present)
            continue;
        nh_text_separate(form, " ");
        if (table->texts >> i & 1)
            nh_text_add(form, row->values[i].text);
        else
            nh_text_printf(form, "%s=%" PRId64, table->columns[i].name, row->values[i].integer);
    }
    const nh_column_def *column = &table->columns[figure];
    if (column->heading || column->flags & NH_COLUMN_MEMORY || !form->length) {
        nh_text_separate(form, " ");
        nh_text_add(form, column->heading ? column->heading : column->name);
    }
}

/* The time is the median of the samples, as in a summary. */
static void add_time_figures(nh_series *series, const nh_collective *collective, bool wrong)
{
    NH_AUTO_FREE double *times = memcpy(nh_calloc(series->largest_count, sizeof(double)),
                                        series->largest, series->largest_count * sizeof(double));
    nh_figures *f = &series->figures;
    f->present = true;
    f->time_us = nh_median(times, series->largest_count);
    f->algbw_GBs =
        series->table->size < 0 ? NAN : (double)series->key.size_bytes / f->time_us / 1e3;
    f->busbw_GBs =
        collective ? nh_on_bus(collective, f->algbw_GBs, (int64_t)series->rank_count) : NAN;
    f->wrong = wrong || !series->table->verdicts ? -1 : 0; /* the case's detail has the count */
}

/* `samples` are the rows of one series. */
static void add_declared_series(reader *s, const nh_merged_row *const *samples, size_t count,
                                int figure)
{
    const nh_table *table = samples[0]->row.table;
    const nh_table_def *def = &table->def;
    bool timed = table->columns[figure].flags & NH_COLUMN_TIME;
    int64_t size_bytes = table->size < 0 ? 0 : samples[0]->row.values[table->size].integer;
    NH_AUTO(nh_text) form = {0};
    add_form(&form, &samples[0]->row, figure);
    bool runs_collective = timed && def->collective &&
                           (!def->lines || (strcspn(def->lines, "=,") == form.length &&
                                            !strncmp(def->lines, form.data, form.length)));
    nh_series *series = add_series(s, timed ? NH_METRIC_TIME_US : NH_METRIC_MEMORY_MIB, form.data,
                                   size_bytes, runs_collective ? def->collective : "");
    series->table = table;
    bool wrong = false;
    for (const nh_merged_row *const *each = samples; each < samples + count; each++) {
        double value = nh_row_number(&(*each)->row, figure);
        wrong |= (*each)->wrong.count > 0;
        if (timed && nh_merged_row_is_whole(*each, s->summary->rank_count))
            add_iteration(series, *each);
        if (!(*each)->wrong.count && (*each)->row.values[figure].present &&
            (!timed || table->size < 0 || size_bytes > 0))
            nh_series_add_sample(series, timed ? value : fmax(0, value) / (double)NH_MIB);
    }
    if (series->largest_count)
        add_time_figures(series, def->collective ? nh_collective_named(def->collective) : NULL,
                         wrong);
    nh_launch_info *launch = &s->run->launches[s->run->launch_count - 1];
    launch->iterations = NH_MAX(launch->iterations, (int64_t)series->largest_count);
}

static int by_series(const nh_row *a, const nh_row *b)
{
    return nh_row_order(a, b,
                        a->table->keys & ~(a->table->sample < 0 ? 0 : 1U << a->table->sample));
}

static int by_series_then_sample(const void *a, const void *b)
{
    const nh_row *x = &(*(const nh_merged_row *const *)a)->row;
    const nh_row *y = &(*(const nh_merged_row *const *)b)->row;
    return by_series(x, y) ? by_series(x, y) : nh_row_order(x, y, x->table->keys);
}

static void add_declared(reader *s, const nh_case_rows *rows)
{
    NH_AUTO_FREE const nh_merged_row **taken = NULL;
    size_t count = 0;
    for (size_t i = 0; i < rows->merged_count; i++) {
        const nh_merged_row *merged = rows->merged_rows[i];
        const nh_table *table = merged->row.table;
        if (table->per_rank && table->figures &&
            (table->def.flags & NH_TABLE_SPARSE ||
             nh_merged_row_is_whole(merged, s->summary->rank_count)))
            *NH_APPEND(taken, count) = merged;
    }
    nh_sort(taken, count, sizeof(nh_merged_row *), by_series_then_sample);
    if (count)
        add_launch(s, rows->name);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_series(&taken[first]->row, &taken[end]->row) == 0)
            end++;
        for (unsigned left = taken[first]->row.table->figures; left; left &= left - 1)
            add_declared_series(s, taken + first, end - first, __builtin_ctz(left));
    }
}

/* 0 for a unit that is no time. */
static double microseconds_in(const char *unit)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    for (size_t i = 0; i < NH_COUNT(units); i++)
        if (strcmp(unit, units[i]) == 0)
            return pow(1e3, (double)i - 1);
    return 0;
}

static void add_sample_to(reader *s, size_t first, const char *form, int64_t size_bytes,
                          double time_us)
{
    nh_series *series = s->run->series + first;
    while (series < s->run->series + s->run->series_count &&
           (series->key.size_bytes != size_bytes || strcmp(series->key.form, form) != 0))
        series++;
    if (series == s->run->series + s->run->series_count)
        series = add_series(s, NH_METRIC_TIME_US, form, size_bytes, "");
    nh_series_add_sample(series, time_us);
}

/* Times that only comparisons read: a search's trials, and the measurements of a user's case. */
static void add_loose_times(reader *s, const nh_case_rows *rows)
{
    size_t first = s->run->series_count;
    for (size_t i = 0; i < rows->merged_count; i++) {
        const nh_row *row = &rows->merged_rows[i]->row;
        bool is_trial = row->table == nh_built_in("trials");
        if (!is_trial && row->table != nh_built_in("measurements"))
            continue;
        double scale = is_trial ? 1 : microseconds_in(nh_row_text(row, "unit"));
        double time_us = scale * nh_row_real(row, is_trial ? "median_us" : "value");
        const char *form = !is_trial                   ? nh_row_text(row, "name")
                           : *nh_row_text(row, "peer") ? "two hosts"
                                                       : "one host";
        if (scale == 0)
            nh_run_add_fact(s->run, "not_compared", form);
        if (time_us > 0 && first == s->run->series_count)
            add_launch(s, rows->name);
        if (time_us > 0)
            add_sample_to(s, first, form, nh_row_int(row, "size_bytes"), time_us);
    }
}

void nh_run_of_summary(const nh_summary *summary, const char *variant, nh_run *run)
{
    reader s = {.summary = summary, .variant = variant, .run = run};
    const nh_table *algorithms = nh_built_in("algorithms");
    nh_variants_of(summary->plan->manifest, &s.variants);
    nh_run_add_plan_facts(summary->plan, summary->backend, summary->rank_count,
                          variant ? variant : "", run);
    const char *time = nh_manifest_get(summary->plan->manifest, "timestamp_utc");
    NH_COPY_TEXT(run->time, time ? time : "");
    for (size_t i = 0; i < summary->case_count; i++) {
        const nh_case_result *result = &summary->cases[i];
        const nh_case_rows *rows = &summary->case_rows.cases[i];
        if (!admit(&s, result->name))
            continue;
        nh_run_add_case(run, s.case_name.data, result->status);
        for (size_t r = 0; r < rows->merged_count; r++)
            if (rows->merged_rows[r]->row.table == algorithms)
                add_choice(&s, &rows->merged_rows[r]->row);
        if (result->status == NH_OUTCOME_PASS || result->status == NH_OUTCOME_SKIP)
            continue;
        nh_failure *failure = nh_run_add_failure(run, result->name, nh_text_str(&result->detail));
        failure->status = result->status;
        nh_rank_set_add_all(&failure->ranks, &result->culprits);
    }
    for (size_t i = 0; i < summary->problems.count; i++)
        nh_run_add_failure(run, NULL, summary->problems.items[i]);

    for (size_t i = 0; i < summary->case_count; i++) {
        nh_sweep_view view;
        if (!admit(&s, summary->cases[i].name))
            continue;
        s.passed = summary->cases[i].status == NH_OUTCOME_PASS;
        if (nh_sweep_open(summary->plan, summary->row_index, summary->cases[i].name, &view))
            add_sweep(&s, &view);
        add_declared(&s, &summary->case_rows.cases[i]);
        add_loose_times(&s, &summary->case_rows.cases[i]);
    }
    end_reader(&s);
}
