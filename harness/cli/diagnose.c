#include "cli/commands.h"
#include "report/diagnosis.h"

#include <unistd.h>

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
    .usage = "nccl-harness diagnose PATH... [--json] [--wait SECONDS]\n\n"
             "Finds why a job died or hangs. A PATH is a log, a reply of NCCL's RAS, a journal of\n"
             "exec --trace, a folder of any of these, or - for standard input. Exits 1 on a fault.",
    .examples = {"nccl-harness diagnose slurm-4711.out", "nccl-harness diagnose logs journals",
                 "kubectl logs --prefix --tail=-1 -l job=train | nccl-harness diagnose -"},
    .options = table,
    .option_count = NH_COUNT(table),
};

static int run(int argc, char **argv, nh_error *error)
{
    diagnose_options options = {.wait_s = -1};
    NH_AUTO(nh_strings) operands = {0};
    NH_AUTO(nh_diagnosis) diagnosis = {0};
    if (!nh_options_parse(&syntax, argc, argv, &options, &operands, error))
        return NH_REFUSED;
    if (!operands.count && !isatty(STDIN_FILENO))
        nh_strings_add(&operands, "-");
    if ((!operands.count &&
         !nh_error_set(error, "diagnose takes logs, journals or folders; see --help")) ||
        !nh_diagnosis_make(&operands, options.wait_s, &diagnosis, error))
        return NH_REFUSED;
    NH_AUTO(nh_text) out = {0};
    (options.json ? nh_diagnosis_to_json : nh_diagnosis_to_text)(&diagnosis, &out);
    if (!nh_print_text(&out, error))
        return NH_REFUSED;
    return diagnosis.faults.count ? NH_EXIT_FAILED : NH_EXIT_PASS;
}

const nh_command nh_command_diagnose = {&syntax, run};
