#include "cli/commands.h"
#include "compare/load.h"
#include "report/comparison.h"

#include <stdio.h>
#include <string.h>

#define COMPARE_SCHEMA 1

typedef struct {
    double margin_percent; /* negative unless given */
    const char *html;
    bool json;
    bool all;
} compare_options;

#define NH_OPTIONS compare_options
static const nh_option table[] = {
    NH_OPTION("margin", REAL, margin_percent, "PERCENT",
              "the change that does not count (default 3)", .max = NH_MAX_MARGIN_PERCENT),
    NH_OPTION("all", FLAG, all, NULL, "list the cells that did not change too"),
    NH_OPTION("html", TEXT, html, "FILE", "also write the comparison as a page with charts"),
    NH_OPTION("json", FLAG, json, NULL, "print JSON"),
};

static const nh_syntax syntax = {
    .usage =
        "nccl-harness compare BASELINE NEW\n"
        "       nccl-harness compare BASELINE... vs NEW...\n\n"
        "Tests times, memory and cases for a regression, which exits 5. Each operand is a run\n"
        "directory, a file of nccl-tests output, or a folder of those. DIR@NAME is one variant\n"
        "of an A/B run.",
    .examples = {"nccl-harness compare monday tuesday",
                 "nccl-harness compare old/*.log vs new/*.log --html comparison.html",
                 "nccl-harness compare upgrade@old upgrade@new --json"},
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

static void print(const nh_comparison *comparison, const compare_options *options)
{
    NH_AUTO(nh_text) out = {0};
    if (options->json) {
        nh_json json = nh_json_begin(&out);
        nh_json_int(json, "schema", COMPARE_SCHEMA);
        nh_comparison_to_json(comparison, json);
        nh_json_end(json);
    } else {
        NH_AUTO(nh_document) document = {0};
        nh_sections_comparison(comparison, options->all ? NH_ALL_CELLS : NH_NOTABLE_CELLS,
                               &document);
        nh_document_to_terminal(&document, &out);
        nh_text_add(&out, "\n");
        nh_text_add_comparison(&out, comparison);
        nh_text_printf(&out, " (exit %d)\n", comparison->exit_code);
    }
    fputs(out.data + (*out.data == '\n'), stdout);
}

static int run(int argc, char **argv, nh_error *error)
{
    compare_options options = {.margin_percent = -1};
    NH_AUTO(nh_strings) operands = {0};
    nh_strings paths[NH_RUN_SETS]; /* parts of `operands` */
    NH_AUTO(nh_run_set) baseline = {0};
    NH_AUTO(nh_run_set) latest = {0};
    if (!nh_options_parse(&syntax, argc, argv, &options, &operands, error) ||
        !split_operands(&operands, paths, error) ||
        !nh_run_set_load(&paths[NH_NEW], &latest, error) ||
        !nh_run_set_load_baseline(&paths[NH_BASELINE], &latest, &baseline, error))
        return NH_REFUSED;
    bool given = options.margin_percent >= 0;
    nh_compare_rules rules = {.margin_percent =
                                  given ? options.margin_percent : NH_DEFAULT_MARGIN_PERCENT,
                              .margin_given = given};
    NH_AUTO(nh_comparison) comparison = {0};
    if (!nh_compare(&baseline, &latest, rules, &comparison, error))
        return NH_REFUSED;
    print(&comparison, &options);
    NH_AUTO(nh_text) page = {0};
    if (options.html)
        nh_comparison_to_html(&comparison, &page);
    return !options.html || nh_save_text(options.html, &page, error) ? comparison.exit_code
                                                                     : NH_REFUSED;
}

const nh_command nh_command_compare = {&syntax, run};
