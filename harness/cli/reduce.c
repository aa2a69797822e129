#include "base/files.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "compare/regression_check.h"
#include "formats/baseline.h"
#include "formats/run_directory.h"
#include "report/report.h"
#include "report/terminal.h"

typedef struct {
    const char *run_dir;
    const char *out;
} reduce_options;

#define NH_OPTIONS reduce_options
static const nh_option table[] = {
    NH_OPTION("run-dir", TEXT, run_dir, "DIR", "the run directory, in place of the operand"),
    NH_OPTION("out", TEXT, out, "DIR", "where the reports go (default: the run directory)"),
};

static const nh_syntax syntax = {
    .usage =
        "nccl-harness reduce DIR [--out DIR]\n\n"
        "Makes the summaries and reports from the rank files under DIR, and exits as the run did.",
    .examples = {"nccl-harness reduce results", "nccl-harness reduce results --out reports"},
    .options = table,
    .option_count = NH_COUNT(table),
};

static int report(const nh_run_data *run, const reduce_options *options)
{
    const char *out = options->out ? options->out : options->run_dir;
    NH_AUTO(nh_summary) summary = {0};
    nh_summarise(run, &summary);
    bool in_place = nh_same_file(out, options->run_dir);
    bool keep_inputs =
        !run->row_index.has_table[nh_built_in("ordering")->index] && !run->plan.native && in_place;
    nh_error error;
    /* The baseline is an input, but reports in another place should show it too. */
    bool written = nh_make_directories(out, &error) &&
                   (in_place || !summary.baseline->run_count ||
                    nh_baseline_write(summary.baseline, out, &error)) &&
                   nh_report_write_all(&summary, out, keep_inputs, &error);
    if (written) {
        nh_print_warnings(&summary);
        for (size_t i = 0; i < summary.case_count; i++)
            nh_print_case(&summary, &summary.cases[i], 0);
        nh_print_ending(&summary, out);
    } else {
        nh_complain("%s. Choose another place with --out", error.message);
    }
    return written ? summary.exit_code : NH_EXIT_USAGE;
}

static int reduce(int argc, char **argv, nh_error *error)
{
    reduce_options options = {0};
    NH_AUTO(nh_strings) operands = {0};
    NH_AUTO(nh_run_data) data = {0};
    bool ok = nh_options_parse(&syntax, argc, argv, &options, &operands, error);
    if (ok && operands.count + (options.run_dir != NULL) != 1)
        ok = nh_error_set(error, "reduce takes one run directory; see --help");
    if (ok && operands.count)
        options.run_dir = operands.items[0];
    return ok && nh_run_data_load(options.run_dir, &data, error) ? report(&data, &options)
                                                                 : NH_REFUSED;
}

const nh_command nh_command_reduce = {&syntax, reduce};
