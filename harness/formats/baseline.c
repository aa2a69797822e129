#include "formats/baseline.h"

#include "base/memory.h"
#include "table/csv_write.h"

#include <limits.h>
#include <string.h>

typedef struct {
    nh_text *csv;
    int64_t entries;
} writer;

static nh_row start_row(writer *w, const char *kind, const char *subject, const char *text)
{
    nh_row row = {.table = nh_built_in("baseline")};
    nh_row_set_int(&row, "entry", w->entries++);
    nh_row_set_text(&row, "kind", kind);
    nh_row_set_text(&row, "subject", subject);
    nh_row_set_text(&row, "text", text);
    return row;
}

static void add_words(writer *w, const char *kind, const char *subject, const char *text)
{
    nh_row row = start_row(w, kind, subject, text);
    nh_csv_add_row(w->csv, &row);
}

static void add_sample(writer *w, const nh_sample *sample)
{
    bool is_time = sample->key.metric == NH_METRIC_TIME_US;
    nh_row row = start_row(w, is_time ? "time" : "memory", sample->key.case_name, sample->key.form);
    nh_row_set_int(&row, "size_bytes", sample->key.size_bytes);
    nh_row_set_int(&row, "launch_number", sample->launch);
    nh_row_set_real(&row, "figure", sample->value);
    nh_row_set_text(&row, "algorithm", sample->algorithm);
    nh_csv_add_row(w->csv, &row);
}

void nh_run_set_to_csv(const nh_run_set *set, nh_text *csv)
{
    writer w = {.csv = csv};
    nh_csv_add_header(csv, nh_built_in("baseline"));
    for (size_t i = 0; i < set->warnings.count; i++)
        add_words(&w, "warning", NULL, set->warnings.items[i]);
    for (const nh_sampled_run *run = set->runs; run < set->runs + set->run_count; run++) {
        add_words(&w, "run", run->name, run->fault);
        for (size_t i = 0; i < run->facts.keys.count; i++)
            add_words(&w, "fact", run->facts.keys.items[i], run->facts.values.items[i]);
        for (size_t i = 0; i < run->case_count; i++)
            add_words(&w, "case", run->cases[i].name, nh_outcome_name(run->cases[i].status));
        for (size_t i = 0; i < run->sample_count; i++)
            if (!run->samples[i].unproven)
                add_sample(&w, &run->samples[i]);
    }
    add_words(&w, "end", set->name, NULL);
}

static bool read_sample(const nh_row *row, nh_metric metric, nh_sampled_run *run)
{
    int64_t launch = nh_row_int(row, "launch_number");
    if (launch < 1 || launch > INT_MAX || !nh_row_has(row, "figure"))
        return false;
    nh_sampled_add(run, &(nh_sample){.key = {.metric = metric,
                                             .case_name = nh_row_text(row, "subject"),
                                             .form = nh_row_text(row, "text"),
                                             .size_bytes = nh_row_int(row, "size_bytes")},
                                     .algorithm = nh_row_text(row, "algorithm"),
                                     .launch = (int)launch,
                                     .value = nh_row_real(row, "figure")});
    return true;
}

static bool read_into_run(const nh_row *row, const char *kind, nh_sampled_run *run)
{
    nh_outcome status;
    if (strcmp(kind, "time") == 0 || strcmp(kind, "memory") == 0)
        return read_sample(row, *kind == 't' ? NH_METRIC_TIME_US : NH_METRIC_MEMORY_MIB, run);
    if (strcmp(kind, "fact") == 0)
        nh_sampled_add_fact(run, nh_row_text(row, "subject"), nh_row_text(row, "text"));
    else if (strcmp(kind, "case") == 0 && nh_outcome_parse(nh_row_text(row, "text"), &status))
        nh_sampled_add_case(run, nh_row_text(row, "subject"), status);
    else
        return false;
    return true;
}

static bool read_row(const nh_row *row, nh_run_set *set)
{
    const char *kind = nh_row_text(row, "kind");
    if (strcmp(kind, "warning") == 0) {
        nh_strings_add(&set->warnings, nh_row_text(row, "text"));
    } else if (strcmp(kind, "run") == 0) {
        nh_sampled_run *run = nh_run_set_add_run(set, nh_row_text(row, "subject"));
        run->fault = nh_row_has(row, "text") ? nh_strdup(nh_row_text(row, "text")) : NULL;
    } else if (strcmp(kind, "end") == 0) {
        set->name = nh_strdup(nh_row_text(row, "subject"));
    } else {
        return set->run_count && read_into_run(row, kind, &set->runs[set->run_count - 1]);
    }
    return true;
}

bool nh_run_set_from_rows(const nh_row *const *rows, size_t count, nh_run_set *set, nh_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (set->name || nh_row_int(rows[i], "entry") != (int64_t)i || !read_row(rows[i], set))
            return nh_error_set(error, NH_BASELINE_FILE ": entry %zu is missing or damaged", i);
    if (!set->name || !set->run_count)
        return nh_error_set(error, NH_BASELINE_FILE " is %s", count ? "cut short" : "missing");
    return true;
}
