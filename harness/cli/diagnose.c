#include "cli/commands.h"
#include "report/diagnosis.h"

typedef struct {
    bool json;
    double wait_s;
} diagnose_options;

#define NH_OPTIONS diagnose_options
static const nh_option table[] = {
    NH_OPTION("json", FLAG, json, NULL, "print JSON"),
    NH_OPTION("wait", REAL, wait_s, "SECONDS",
              "how long to watch a live job for calls (default: by its pace, 1 to 60)", .max = 1e6),
};

static const nh_syntax syntax = {
    .usage =
        "nccl-harness diagnose DIR [--json] [--wait SECONDS]\n\n"
        "Finds the cause of a hang in the journals of exec --trace DIR, or of a run directory,\n"
        "while the job hangs or after it. Exits 1 on a finding.",
    .options = table,
    .option_count = NH_COUNT(table),
};

static int run(int argc, char **argv, nh_error *error)
{
    diagnose_options options = {.wait_s = -1};
    NH_AUTO(nh_strings) operands = {0};
    NH_AUTO(nh_diagnosis) diagnosis = {0};
    if (!nh_options_parse(&syntax, argc, argv, &options, &operands, error) ||
        (operands.count != 1 && !nh_error_set(error, "diagnose takes one directory; see --help")) ||
        !nh_diagnosis_make(operands.items[0], options.wait_s, &diagnosis, error))
        return NH_REFUSED;
    NH_AUTO(nh_text) out = {0};
    (options.json ? nh_diagnosis_to_json : nh_diagnosis_to_text)(&diagnosis, &out);
    if (!nh_print_text(&out, error))
        return NH_REFUSED;
    return diagnosis.finding_count ? NH_EXIT_FAILED : NH_EXIT_PASS;
}

const nh_command nh_command_diagnose = {&syntax, run};
