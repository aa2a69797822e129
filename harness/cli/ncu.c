#include "base/files.h"
#include "cli/commands.h"
#include "formats/ncu_contract.h"
#include "report/json_writer.h"
#include "table/csv_scan.h"

#include <stdio.h>
#include <string.h>

enum { TOP_STALLS = 5, BREACHES_SHOWN = 20 };

typedef struct {
    const char *input;
    const char *traffic;
    const char *contract;
    const char *output;
} ncu_options;

typedef struct {
    ncu_options options;
    nh_ncu_contract contract;
    nh_ncu_export metrics;
    nh_ncu_export traffic;
} profile;

#define NH_OPTIONS ncu_options
static const nh_option table[] = {
    NH_OPTION("input", TEXT, input, "FILE",
              "an export of `ncu --csv`, wide or long; - is standard input"),
    NH_OPTION("traffic", TEXT, traffic, "FILE",
              "a second pass over the same launches, for L2 and memory traffic"),
    NH_OPTION("contract", TEXT, contract, "FILE",
              "JSON that gives each launch's role, kernel and grid"),
    NH_OPTION("output", TEXT, output, "FILE",
              "where the JSON goes, besides standard output; - for only there"),
};

static const nh_syntax syntax = {
    .usage = "nccl-harness ncu --input FILE [--traffic FILE] [--contract FILE] --output FILE\n\n"
             "Reports each launch's main metrics and top stalls from Nsight Compute's CSV.",
    .examples = {"nccl-harness ncu --input metrics.csv --output -",
                 "nccl-harness ncu --input metrics.csv --traffic traffic.csv --output report.json"},
    .options = table,
    .option_count = NH_COUNT(table),
};

static void put_launch(nh_json json, const char *role, const nh_ncu_launch *launch,
                       const nh_ncu_launch *traffic)
{
    nh_json_open_object(json, role);
    nh_json_int(json, "launch_id", launch->id);
    nh_json_text(json, "kernel_name", launch->kernel);
    nh_json_text(json, "grid_size", launch->grid);
    nh_json_text(json, "block_size", launch->block);
    for (size_t i = 0; i < NH_NCU_METRIC_COUNT; i++)
        nh_json_exact(json, nh_ncu_metrics[i].key,
                      (nh_ncu_metrics[i].traffic ? traffic : launch)->metrics[i].value);
    nh_json_open_array(json, "top_scheduler_stalls", !launch->stall_count);
    for (size_t i = 0; i < NH_MIN(launch->stall_count, TOP_STALLS); i++) {
        nh_json_open_object(json, NULL);
        nh_json_text(json, "reason", launch->stalls[i].reason);
        nh_json_exact(json, "warps_per_issue_active", launch->stalls[i].value);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
    nh_json_close_object(json);
}

static bool is_cut(const profile *p)
{
    return p->metrics.cut_line || p->traffic.cut_line;
}

static void to_json(const profile *p, nh_text *out)
{
    const nh_strings *roles = &p->contract.roles;
    const nh_ncu_export *traffic = p->options.traffic ? &p->traffic : &p->metrics;
    nh_json json = nh_json_begin(out);
    nh_json_text(json, "source_csv", p->options.input);
    nh_json_text(json, "source_traffic_csv", p->options.traffic);
    if (roles->count)
        nh_json_strings(json, "launch_order_contract", roles);
    else
        nh_json_null(json, "launch_order_contract");
    if (is_cut(p))
        nh_json_bool(json, "cut_short", true);
    nh_json_text(json, "cache_control", "none (warmed/uncontrolled cache, as reported by NCU)");
    nh_json_open_object(json, "metrics");
    for (size_t i = 0; i < p->metrics.count; i++) {
        char id[16];
        snprintf(id, sizeof(id), "%d", p->metrics.launches[i].id);
        put_launch(json, roles->count ? roles->items[i] : id, &p->metrics.launches[i],
                   &traffic->launches[i]);
    }
    nh_json_close_object(json);
    nh_json_open_object(json, "units");
    nh_json_text(json, "duration_ns", "ns");
    nh_json_text(json, "l2_requested_bytes", "lts__t_bytes.sum");
    nh_json_text(json, "throughput_and_hit_rate", "%");
    nh_json_close_object(json);
    nh_json_end(json);
}

static bool read_pass(const char *path, nh_ncu_export *pass, nh_error *error)
{
    if (!nh_ncu_read(path, pass, error))
        return false;
    if (pass->cut_line)
        nh_complain("%s:%zu: %s", pass->name, pass->cut_line, NH_CSV_CUT_CAUSE);
    return true;
}

static bool load(profile *p, int argc, char **argv, nh_error *error)
{
    ncu_options *o = &p->options;
    NH_AUTO(nh_strings) operands = {0};
    bool ok = nh_options_parse(&syntax, argc, argv, o, &operands, error);
    if (ok && (operands.count || !o->input || !o->output))
        ok = nh_error_set(error, "ncu takes --input FILE and --output FILE; see --help");
    const char *inputs[] = {o->input, o->traffic, o->contract};
    for (size_t i = 0; ok && i < NH_COUNT(inputs); i++)
        if (inputs[i] && nh_same_file(inputs[i], o->output))
            ok = nh_error_set(error, "--output would overwrite the input %s", inputs[i]);
    return ok && (!o->contract || nh_ncu_contract_read(o->contract, &p->contract, error)) &&
           read_pass(o->input, &p->metrics, error) &&
           (!o->traffic || read_pass(o->traffic, &p->traffic, error));
}

static bool is_refused(const profile *p)
{
    NH_AUTO(nh_strings) breaches = {0};
    nh_ncu_check(&p->contract, &p->metrics, p->options.traffic ? &p->traffic : NULL, &breaches);
    for (size_t i = 0; i < NH_MIN(breaches.count, BREACHES_SHOWN); i++) {
        NH_AUTO(nh_text) clean = {0};
        nh_text_add_clean(&clean, breaches.items[i]);
        nh_complain("%s", clean.data);
    }
    bool refused = breaches.count > 0;
    if (breaches.count > BREACHES_SHOWN)
        nh_complain("and %zu more launches", breaches.count - BREACHES_SHOWN);
    return refused;
}

static bool report(const profile *p, nh_error *error)
{
    NH_AUTO(nh_text) out = {0};
    to_json(p, &out);
    return (strcmp(p->options.output, "-") == 0 || nh_save_text(p->options.output, &out, error)) &&
           nh_print_text(&out, error);
}

static int run(int argc, char **argv, nh_error *error)
{
    profile p = {0};
    bool ok = load(&p, argc, argv, error);
    bool refused = ok && is_refused(&p);
    ok = ok && (refused || report(&p, error));
    int exit_code = !ok ? NH_REFUSED : refused || is_cut(&p) ? NH_EXIT_FAILED : NH_EXIT_PASS;
    nh_ncu_free(&p.traffic);
    nh_ncu_free(&p.metrics);
    nh_ncu_contract_free(&p.contract);
    return exit_code;
}

const nh_command nh_command_ncu = {&syntax, run};
