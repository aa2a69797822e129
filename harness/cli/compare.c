#include "base/exit_code.h"
#include "base/memory.h"
#include "base/options.h"
#include "cli/commands.h"
#include "compare/load.h"
#include "report/comparison.h"

#include <stdio.h>
#include <string.h>

#define COMPARE_SCHEMA 1

typedef struct {
    double margin_percent; /* negative unless given */
    bool json;
} compare_options;

static const nh_option table[] = {
    {.name = "margin",
     .kind = NH_OPTION_REAL,
     .offset = offsetof(compare_options, margin_percent),
     .max = NH_MAX_MARGIN_PERCENT,
     .value_name = "PERCENT",
     .help = "the change that does not count (default 3)"},
    {.name = "json",
     .kind = NH_OPTION_FLAG,
     .offset = offsetof(compare_options, json),
     .help = "print JSON"},
};

static const nh_syntax syntax = {
    .usage =
        "nccl-harness compare BASELINE NEW\n"
        "       nccl-harness compare BASELINE... vs NEW...\n\n"
        "Tests times, memory and cases for a regression, which exits 5. Each operand is a run\n"
        "directory, a file of nccl-tests output, or a folder of those. DIR@NAME is one variant\n"
        "of an A/B run.",
    .options = table,
    .option_count = NH_COUNT(table),
};

/* Two globs with nothing between them must not quietly put new runs into the baseline. */
static bool split_operands(const nh_strings *operands, nh_strings *paths, nh_error *error)
{
    size_t at = 0;
    while (at < operands->count && strcmp(operands->items[at], "vs") != 0)
        at++;
    if (operands->count == 2 && at == 2) {
        paths[NH_BASELINE] = (nh_strings){operands->items, 1};
        paths[NH_NEW] = (nh_strings){operands->items + 1, 1};
    } else if (at > 0 && at + 1 < operands->count) {
        paths[NH_BASELINE] = (nh_strings){operands->items, at};
        paths[NH_NEW] = (nh_strings){operands->items + at + 1, operands->count - at - 1};
    } else {
        return nh_error_set(error,
                            "compare takes BASELINE NEW, or BASELINE... vs NEW...; see --help");
    }
    return true;
}

static void print(const nh_comparison *comparison, bool as_json)
{
    nh_text out = {0};
    if (as_json) {
        nh_json json = nh_json_begin(&out);
        nh_json_int(json, "schema", COMPARE_SCHEMA);
        nh_comparison_to_json(comparison, json);
        nh_json_end(json);
    } else {
        nh_document document = {0};
        nh_sections_comparison(comparison, true, &document);
        nh_document_to_terminal(&document, &out);
        nh_document_free(&document);
        nh_text_add(&out, "\n");
        nh_text_add_comparison(&out, comparison);
        nh_text_printf(&out, " (exit %d)\n", comparison->exit_code);
    }
    fputs(out.data + (*out.data == '\n'), stdout);
    nh_text_free(&out);
}

int nh_command_compare(int argc, char **argv)
{
    if (nh_options_help(&syntax, argc, argv))
        return NH_EXIT_PASS;
    compare_options options = {.margin_percent = -1};
    nh_strings operands = {0};
    nh_strings paths[NH_RUN_SETS]; /* parts of `operands` */
    nh_run_set baseline = {0};
    nh_run_set latest = {0};
    nh_comparison comparison = {0};
    nh_error error;
    bool ok = nh_options_parse(&syntax, argc, argv, &options, &operands, &error) &&
              split_operands(&operands, paths, &error) &&
              nh_run_set_load(&paths[NH_NEW], &latest, &error) &&
              nh_run_set_load_baseline(&paths[NH_BASELINE], &latest, &baseline, &error);
    bool given = options.margin_percent >= 0;
    nh_compare_rules rules = {.margin_percent =
                                  given ? options.margin_percent : NH_DEFAULT_MARGIN_PERCENT,
                              .margin_given = given};
    ok = ok && nh_compare(&baseline, &latest, rules, &comparison, &error);
    if (ok)
        print(&comparison, options.json);
    else
        nh_complain("%s", error.message);
    int exit_code = ok ? comparison.exit_code : NH_EXIT_USAGE;
    nh_comparison_free(&comparison);
    nh_run_set_free(&baseline);
    nh_run_set_free(&latest);
    nh_strings_free(&operands);
    return exit_code;
}
