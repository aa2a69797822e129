#include "report/audit.h"
#include "cli/commands.h"
#include "diagnose/inputs.h"
#include "diagnose/log_faults.h"
#include "report/faults.h"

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
              "fail unless every collective used this algorithm; AllReduce:NAME tests one"),
    NH_OPTION("expect-nvls", FLAG, expected.nvls, NULL, "fail unless a collective used NVLS"),
    NH_OPTION("expect-collnet", FLAG, expected.collnet, NULL,
              "fail unless a collective used CollNet"),
    NH_OPTION("expect-gpudirect", FLAG, expected.gpudirect, NULL,
              "fail unless every network channel uses GPUDirect RDMA"),
};

static const nh_syntax syntax = {
    .usage = "nccl-harness audit LOG|DIR... [OPTION...]\n\n"
             "Tells the path that NCCL took, from one job's logs; - is standard input. Make them "
             "with\nNCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,ENV,TUNING.",
    .examples = {"nccl-harness audit job.log",
                 "nccl-harness audit nccl.*.log --expect-net IB --expect-gpudirect"},
    .options = table,
    .option_count = NH_COUNT(table),
};

/* What the logs say of a failure becomes a finding, and leaves the exit code alone. */
static void add_faults(const nh_log_events *events, nh_audit *audit)
{
    NH_AUTO(nh_strings) notes = {0};
    size_t explained;
    bool failed = nh_log_faults_find(events, &audit->faults, &explained, &notes);
    if (!audit->faults.count)
        return;
    nh_log_finding *finding = NH_APPEND(audit->findings.items, audit->findings.count);
    finding->id = failed ? "job-failed" : "fault";
    nh_text_add(&finding->message, failed ? "the job failed: " : "the job ran despite a fault: ");
    nh_text_add_fault_name(&finding->message, audit->faults.items);
    nh_text_printf(&finding->message, ": %s. `nccl-harness diagnose` on these logs tells more",
                   nh_text_str(&audit->faults.items->evidence));
}

static bool read_logs(const nh_strings *paths, const nh_expectations *expected, nh_audit *audit,
                      nh_error *error)
{
    NH_AUTO(nh_log_events) events = {0};
    NH_AUTO(nh_strings) unread = {0};
    if (!paths->count)
        return nh_error_set(error, "audit takes one or more logs; see --help");
    if (!nh_inputs_read(paths, &events, NULL, &unread, error))
        return false;
    if (unread.count)
        return nh_error_set(error, "%s", unread.items[0]);
    add_faults(&events, audit);
    const nh_nccl_log *log = &audit->log;
    audit->log = events.log;
    events.log = (nh_nccl_log){0};
    if (!log->files.count)
        return nh_error_set(error, "%s holds no log", paths->items[0]);
    /* An expectation fails for want of evidence; without one there is nothing to say. */
    if (log->silent_files.count == log->files.count && !nh_expectations_any(expected))
        return nh_error_set(
            error, "%s holds no line from NCCL; run the job with NCCL_DEBUG=INFO%s",
            log->files.items[0],
            audit->faults.count ? ". The job failed: `nccl-harness diagnose` tells why" : "");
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
              read_logs(&paths, &options.expected, &audit, error) &&
              report(&audit, &options, error);
    nh_expectations_free(&options.expected);
    nh_judgements_free(&audit.judgements);
    nh_log_findings_free(&audit.findings);
    nh_faults_free(&audit.faults);
    nh_nccl_log_free(&audit.log);
    return ok ? audit.exit_code : NH_REFUSED;
}

const nh_command nh_command_audit = {&syntax, run};
