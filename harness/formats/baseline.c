#include "formats/baseline.h"

#include "base/files.h"
#include "base/memory.h"
#include "table/csv_write.h"

#include <limits.h>
#include <string.h>

typedef struct {
    nh_text csv;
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
    nh_csv_add_row(&w->csv, &row);
}

static void add_samples(writer *w, const nh_series *series)
{
    bool is_time = series->key.metric == NH_METRIC_TIME_US;
    for (size_t i = 0; !series->unproven && i < series->sample_count; i++) {
        nh_row row =
            start_row(w, is_time ? "time" : "memory", series->key.case_name, series->key.form);
        nh_row_set_int(&row, "size_bytes", series->key.size_bytes);
        nh_row_set_int(&row, "launch_number", series->launch);
        nh_row_set_real(&row, "figure", series->samples[i]);
        nh_row_set_text(&row, "algorithm", series->algorithm);
        nh_csv_add_row(&w->csv, &row);
    }
}

bool nh_baseline_write(const nh_run_set *set, const char *directory, nh_error *error)
{
    writer w = {0};
    nh_csv_add_header(&w.csv, nh_built_in("baseline"));
    for (size_t i = 0; i < set->warnings.count; i++)
        add_words(&w, "warning", NULL, set->warnings.items[i]);
    for (const nh_run *run = set->runs; run < set->runs + set->run_count; run++) {
        add_words(&w, "run", run->name, nh_run_problem(run));
        for (size_t i = 0; i < run->facts.keys.count; i++)
            add_words(&w, "fact", run->facts.keys.items[i], run->facts.values.items[i]);
        for (size_t i = 0; i < run->case_count; i++)
            add_words(&w, "case", run->cases[i].name, nh_outcome_name(run->cases[i].status));
        for (size_t i = 0; i < run->series_count; i++)
            add_samples(&w, &run->series[i]);
    }
    add_words(&w, "end", set->name, NULL);
    bool ok = nh_replace_file(directory, NH_BASELINE_FILE, &w.csv, error);
    nh_text_free(&w.csv);
    return ok;
}

static bool read_sample(const nh_row *row, nh_metric metric, nh_run *run)
{
    int64_t launch = nh_row_int(row, "launch_number");
    if (launch < 1 || launch > INT_MAX || !nh_row_has(row, "figure"))
        return false;
    nh_series_key key = {metric, nh_row_text(row, "subject"), nh_row_text(row, "text"),
                         nh_row_int(row, "size_bytes")};
    nh_series *series = nh_run_add_series(run, key, (int)launch);
    series->algorithm = nh_run_keep(run, nh_row_text(row, "algorithm"));
    nh_series_add_sample(series, nh_row_real(row, "figure"));
    return true;
}

static bool read_into_run(const nh_row *row, const char *kind, nh_run *run)
{
    nh_outcome status;
    if (strcmp(kind, "time") == 0 || strcmp(kind, "memory") == 0)
        return read_sample(row, *kind == 't' ? NH_METRIC_TIME_US : NH_METRIC_MEMORY_MIB, run);
    if (strcmp(kind, "fact") == 0)
        nh_run_add_fact(run, nh_row_text(row, "subject"), nh_row_text(row, "text"));
    else if (strcmp(kind, "case") == 0 && nh_outcome_parse(nh_row_text(row, "text"), &status))
        nh_run_add_case(run, nh_row_text(row, "subject"), status);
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
        nh_run *run = nh_run_set_add_run(set, nh_row_text(row, "subject"));
        if (nh_row_has(row, "text"))
            nh_run_add_failure(run, NULL, nh_row_text(row, "text"));
    } else if (strcmp(kind, "end") == 0) {
        set->name = nh_strdup(nh_row_text(row, "subject"));
    } else {
        return set->run_count && read_into_run(row, kind, &set->runs[set->run_count - 1]);
    }
    return true;
}

bool nh_baseline_from_rows(const nh_row *rows, size_t count, nh_run_set *set, nh_error *error)
{
    for (size_t i = 0; i < count; i++) {
        int64_t entry = nh_row_int(&rows[i], "entry");
        if (entry >= 0 && entry < (int64_t)i)
            return nh_error_set(error, NH_BASELINE_FILE " repeats an entry");
        if (set->name || entry != (int64_t)i || !read_row(&rows[i], set))
            return nh_error_set(error, NH_BASELINE_FILE ": entry %zu is missing or damaged", i);
    }
    if (!set->name || !set->run_count)
        return nh_error_set(error, NH_BASELINE_FILE " is %s", count ? "cut short" : "missing");
    return true;
}
