#include "report/trend.h"
#include "cli/commands.h"
#include "compare/compare.h"

typedef struct {
    double margin_percent;
    const char *html;
    bool json;
} trend_options;

#define NH_OPTIONS trend_options
static const nh_option table[] = {
    NH_OPTION("margin", REAL, margin_percent, "PERCENT",
              "the change that does not count (default 3)", .max = NH_MAX_MARGIN_PERCENT),
    NH_OPTION("html", TEXT, html, "FILE", "also write a page that draws each figure against date"),
    NH_OPTION("json", FLAG, json, NULL, "print JSON"),
};

static const nh_syntax syntax = {
    .usage =
        "nccl-harness trend DIR [OPTION...]\n\n"
        "Finds the runs at which times or memory changed, and what else changed then. DIR holds\n"
        "run directories or files of nccl-tests, which are taken in order of time, else of name.",
    .examples = {"nccl-harness trend nightly", "nccl-harness trend nightly --html trend.html"},
    .options = table,
    .option_count = NH_COUNT(table),
};

static int run(int argc, char **argv, nh_error *error)
{
    trend_options options = {.margin_percent = NH_DEFAULT_MARGIN_PERCENT};
    NH_AUTO(nh_strings) operands = {0};
    NH_AUTO(nh_trend) trend = {0};
    if (!nh_options_parse(&syntax, argc, argv, &options, &operands, error) ||
        (operands.count != 1 && !nh_error_set(error, "trend takes one folder; see --help")) ||
        !nh_trend_load(operands.items[0], &trend, error))
        return NH_REFUSED;
    trend.margin_percent = options.margin_percent;
    nh_trend_find_changes(&trend);
    NH_AUTO(nh_text) out = {0};
    NH_AUTO(nh_text) page = {0};
    (options.json ? nh_trend_to_json : nh_trend_to_text)(&trend, &out);
    if (options.html)
        nh_trend_to_html(&trend, &page);
    return nh_print_text(&out, error) && (!options.html || nh_save_text(options.html, &page, error))
               ? NH_EXIT_PASS
               : NH_REFUSED;
}

const nh_command nh_command_trend = {&syntax, run};
