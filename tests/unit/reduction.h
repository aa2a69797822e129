/* Reduces a run that is given as text. */
#ifndef NH_TESTS_REDUCTION_H
#define NH_TESTS_REDUCTION_H

#include "unit.h"

#include "compare/regression_check.h"
#include "formats/run_directory.h"
#include "table/csv_read.h"

#define UNFINISHED "format=1 backend=gpu world_size=2 "
#define NATIVE UNFINISHED "finished_utc=2026-01-01T00:00:00Z "
#define CASES "rank,case,status,duration_s,rows,culprit_ranks,detail\n"
#define TIMINGS "rank,size_bytes,mode,cycle,duration_us,correct,case\n"
#define STARTED(name) "0," name ",started,,,,\n1," name ",started,,,,\n"
#define PASSED(name, rows)                                                                         \
    STARTED(name) "0," name ",pass,1," #rows ",,\n1," name ",pass,1," #rows ",,\n"

static nh_run_data run;
static nh_summary summary;

static void add_row(void *context __attribute__((unused)), const nh_row *row)
{
    nh_row_index_add(&run.row_index, row);
}

static void no_fault(void *context __attribute__((unused)), nh_csv_fault fault, size_t line,
                     const char *cause)
{
    fail_msg("fault %d on line %zu: %s", fault, line, cause);
}

/* `manifest` holds key=value words, and `second` may be NULL. */
static void reduce(const char *manifest, const char *first, const char *second)
{
    nh_summary_free(&summary);
    nh_run_data_free(&run);
    nh_strings words = {0};
    nh_strings_split(&words, manifest, ' ');
    for (size_t i = 0; i < words.count; i++) {
        char *value = words.items[i];
        const char *key = strsep(&value, "=");
        nh_manifest_add(&run.manifest, key, "%s", value);
    }
    nh_strings_free(&words);
    nh_error error;
    nh_csv_sink sink = {.row = add_row, .fault = no_fault};
    assert_true(nh_run_plan_parse(&run.manifest, &run.plan, &error));
    assert_true(nh_csv_read(first, strlen(first), &sink, &error));
    assert_true(!second || nh_csv_read(second, strlen(second), &sink, &error));
    nh_summarise(&run, &summary);
}

#endif
