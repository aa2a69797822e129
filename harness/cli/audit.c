#include "report/audit.h"
#include "cli/commands.h"

typedef struct {
    bool json;
    nh_expectations expected;
} audit_options;

#define NH_OPTIONS audit_options
static const nh_option table[] = {
    NH_OPTION("json", FLAG, json, NULL, "print JSON"),
    NH_OPTION("expect-net", LIST, expected.nets, "NAME",
              "fail unless channels go via this network, and via no other"),
    NH_OPTION("expect-algo", LIST, expected.algos, "NAME",
              "fail unless every collective used it; AllReduce:NAME asks of one function"),
    NH_OPTION("expect-nvls", FLAG, expected.nvls, NULL, "fail unless a collective used NVLS"),
    NH_OPTION("expect-collnet", FLAG, expected.collnet, NULL,
              "fail unless a collective used CollNet"),
    NH_OPTION("expect-gpudirect", FLAG, expected.gpudirect, NULL,
              "fail unless every network channel uses GPUDirect RDMA"),
};

static const nh_syntax syntax = {
    .usage = "nccl-harness audit LOG... [OPTION...]\n\n"
             "Tells the path that NCCL took, from one job's logs; - is standard input. Make them "
             "with\nNCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,ENV,TUNING.",
    .options = table,
    .option_count = NH_COUNT(table),
};

static bool read_logs(const nh_strings *paths, const nh_expectations *expected, nh_nccl_log *log,
                      nh_error *error)
{
    if (!paths->count)
        return nh_error_set(error, "audit takes one or more logs; see --help");
    for (size_t i = 0; i < paths->count; i++)
        if (!nh_nccl_log_read(log, paths->items[i], error))
            return false;
    /* An expectation fails for want of evidence; without one there is nothing to say. */
    if (log->silent_files.count == log->files.count && !nh_expectations_any(expected))
        return nh_error_set(error, "%s holds no line from NCCL; run the job with NCCL_DEBUG=INFO",
                            log->files.items[0]);
    return true;
}

static bool report(nh_audit *audit, const audit_options *options, nh_error *error)
{
    nh_log_findings_collect(&audit->findings, &audit->log);
    bool met = nh_expectations_judge(&options->expected, &audit->log, &audit->judgements);
    audit->exit_code = met ? NH_EXIT_PASS : NH_EXIT_FAILED;
    NH_AUTO(nh_text) out = {0};
    (options->json ? nh_audit_to_json : nh_audit_to_text)(audit, &out);
    return nh_print_text(&out, error);
}

static int run(int argc, char **argv, nh_error *error)
{
    audit_options options = {0};
    NH_AUTO(nh_strings) paths = {0};
    nh_audit audit = {0};
    bool ok = nh_options_parse(&syntax, argc, argv, &options, &paths, error) &&
              nh_expectations_check(&options.expected, error) &&
              read_logs(&paths, &options.expected, &audit.log, error) &&
              report(&audit, &options, error);
    nh_expectations_free(&options.expected);
    nh_judgements_free(&audit.judgements);
    nh_log_findings_free(&audit.findings);
    nh_nccl_log_free(&audit.log);
    return ok ? audit.exit_code : NH_REFUSED;
}

const nh_command nh_command_audit = {&syntax, run};
