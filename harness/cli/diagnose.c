#include "base/exit_code.h"
#include "base/memory.h"
#include "base/options.h"
#include "cli/commands.h"
#include "report/diagnosis.h"

#include <stdio.h>

typedef struct {
    bool json;
    double wait_s;
} diagnose_options;

static const nh_option table[] = {
    {.name = "json",
     .kind = NH_OPTION_FLAG,
     .offset = offsetof(diagnose_options, json),
     .help = "print JSON"},
    {.name = "wait",
     .kind = NH_OPTION_REAL,
     .offset = offsetof(diagnose_options, wait_s),
     .value_name = "SECONDS",
     .help = "how long to watch a live job for calls (default: by its pace, 1 to 60)",
     .max = 1e6},
};

static const nh_syntax syntax = {
    .usage =
        "nccl-harness diagnose DIR [--json] [--wait SECONDS]\n\n"
        "Finds the cause of a hang in the journals of exec --trace DIR, or of a run directory,\n"
        "while the job hangs or after it. Exits 1 on a finding.",
    .options = table,
    .option_count = NH_COUNT(table),
};

int nh_command_diagnose(int argc, char **argv)
{
    if (nh_options_help(&syntax, argc, argv))
        return NH_EXIT_PASS;
    diagnose_options options = {.wait_s = -1};
    nh_strings operands = {0};
    nh_diagnosis diagnosis = {0};
    nh_error error;
    bool ok =
        nh_options_parse(&syntax, argc, argv, &options, &operands, &error) &&
        (operands.count == 1 || nh_error_set(&error, "diagnose takes one directory; see --help")) &&
        nh_diagnosis_make(operands.items[0], options.wait_s, &diagnosis, &error);
    if (ok) {
        nh_text out = {0};
        (options.json ? nh_diagnosis_to_json : nh_diagnosis_to_text)(&diagnosis, &out);
        ok = (fputs(nh_text_str(&out), stdout) >= 0 && fflush(stdout) == 0) ||
             nh_error_set(&error, "cannot write to standard output");
        nh_text_free(&out);
    }
    if (!ok)
        nh_complain("%s", error.message);
    int exit_code = !ok ? NH_EXIT_USAGE : diagnosis.finding_count ? NH_EXIT_FAILED : NH_EXIT_PASS;
    nh_diagnosis_free(&diagnosis);
    nh_strings_free(&operands);
    return exit_code;
}
