#include "report/nsys.h"
#include "cli/commands.h"
#include "table/csv_scan.h"

#include <stdlib.h>

enum { RANGES_LISTED = 12 };

typedef struct {
    nh_strings ranges;
    bool json;
    bool csv;
} nsys_options;

#define NH_OPTIONS nsys_options
static const nh_option table[] = {
    NH_OPTION("range", LIST, ranges, "NAME",
              "count only the kernels of this NVTX range; may be repeated"),
    NH_OPTION("json", FLAG, json, NULL, "print JSON"),
    NH_OPTION("csv", FLAG, csv, NULL, "print a table in the form of kernel_summary.csv"),
};

static const nh_syntax syntax = {
    .usage =
        "nccl-harness nsys FILE... [--range NAME] [--json | --csv]\n\n"
        "Counts kernels, their time and NCCL's share of it, in the output of\n"
        "nsys stats --format csv --report cuda_gpu_kern_sum,nvtx_kern_sum; - is standard input.",
    .examples = {"nccl-harness nsys stats.csv", "nccl-harness nsys stats.csv --range step --json"},
    .options = table,
    .option_count = NH_COUNT(table),
};

static bool is_asked_for(const nh_nsys_group *group, const nh_strings *ranges)
{
    for (size_t i = 0; i < ranges->count; i++)
        if (nh_nsys_range_matches(group, ranges->items[i]))
            return true;
    return !ranges->count;
}

static void add_export(nh_nsys_report *report, const nh_nsys_export *export,
                       const nh_strings *ranges)
{
    bool whole = !ranges->count && export->count && !export->groups[0].range;
    int counted_ranges = 0;
    for (size_t i = 0; i < export->count; i++) {
        const nh_nsys_group *group = &export->groups[i];
        if (!is_asked_for(group, ranges))
            continue;
        bool counted = !whole || !group->range;
        *NH_APPEND(report->parts, report->count) = (nh_nsys_part){export->name, group, counted};
        counted_ranges += counted && group->range && *group->range;
    }
    report->may_overlap = report->may_overlap || counted_ranges > 1;
    report->complete = report->complete && !export->cut_line;
    if (counted_ranges > 1)
        nh_strings_printf(&report->notes,
                          "%s: the total adds up ranges, so where they nest it counts a kernel "
                          "more than once",
                          export->name);
    if (export->cut_line)
        nh_strings_printf(&report->notes, "%s:%zu: %s", export->name, export->cut_line,
                          NH_CSV_CUT_CAUSE);
    if (export->rows_missing)
        nh_strings_printf(&report->notes,
                          "%s: its percentages show that rows are missing, by a filter or a cut",
                          export->name);
}

static bool has_range(const nh_nsys_export *exports, size_t count, const char *name,
                      nh_error *error)
{
    NH_AUTO(nh_text) known = {0};
    bool found = false;
    int listed = 0;
    for (const nh_nsys_export *e = exports; e < exports + count; e++)
        for (size_t i = 0; i < e->count; i++) {
            const char *range = e->groups[i].range;
            found = found || nh_nsys_range_matches(&e->groups[i], name);
            if (range && *range && listed++ <= RANGES_LISTED) {
                nh_text_separate(&known, ", ");
                nh_text_add_clean(&known, listed > RANGES_LISTED ? "..." : range);
            }
        }
    if (!found)
        nh_error_set(error, "no file has a range '%s'; %s%s", name,
                     listed ? "there are " : "ranges need the report nvtx_kern_sum",
                     nh_text_str(&known));
    return found;
}

static bool print(const nh_nsys_report *report, const nsys_options *options, nh_error *error)
{
    NH_AUTO(nh_text) out = {0};
    (options->json  ? nh_nsys_to_json
     : options->csv ? nh_nsys_to_csv
                    : nh_nsys_to_text)(report, &out);
    for (size_t i = 0; options->csv && i < report->notes.count; i++)
        nh_complain("%s", report->notes.items[i]);
    return nh_print_text(&out, error);
}

static int run(int argc, char **argv, nh_error *error)
{
    nsys_options options = {0};
    NH_AUTO(nh_strings) paths = {0};
    bool ok = nh_options_parse(&syntax, argc, argv, &options, &paths, error);
    if (ok && (!paths.count || (options.json && options.csv)))
        ok =
            nh_error_set(error, "nsys takes one or more files, and one form of output; see --help");
    NH_AUTO_FREE nh_nsys_export *exports = nh_calloc(paths.count, sizeof(*exports));
    nh_nsys_report report = {.complete = true};
    for (size_t i = 0; ok && i < paths.count; i++) {
        ok = nh_nsys_read(paths.items[i], &exports[i], error);
        if (ok)
            add_export(&report, &exports[i], &options.ranges);
    }
    for (size_t i = 0; ok && i < options.ranges.count; i++)
        ok = has_range(exports, paths.count, options.ranges.items[i], error);
    ok = ok && print(&report, &options, error);
    for (size_t i = 0; i < paths.count; i++)
        nh_nsys_free(&exports[i]);
    free(report.parts);
    nh_strings_free(&report.notes);
    nh_strings_free(&options.ranges);
    return !ok ? NH_REFUSED : report.complete ? NH_EXIT_PASS : NH_EXIT_FAILED;
}

const nh_command nh_command_nsys = {&syntax, run};
