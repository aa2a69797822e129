/* metrics.prom, in Prometheus's text format. Units are its base ones, and every metric is a gauge.
 */
#include "report/report.h"

#include "base/memory.h"
#include "base/number.h"
#include "reduce/overview.h"

#include <math.h>
#include <string.h>

typedef struct {
    nh_text *out;
    const char *name;
    const char *help; /* until its first sample is written */
} metric;

static void add_label(nh_text *labels, const char *name, const char *value)
{
    NH_AUTO(nh_text) clean = {0};
    nh_text_add_clean(&clean, value);
    if (!clean.length)
        return;
    nh_text_separate(labels, ",");
    nh_text_printf(labels, "%s=\"", name);
    for (const char *c = clean.data; *c; c++)
        nh_text_printf(labels, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
    nh_text_add(labels, "\"");
}

/* `labels` holds names and values in turn, and ends with NULL. A value of NAN is left out. */
static void add_sample(metric *m, const char *const *labels, double value)
{
    if (isnan(value))
        return;
    if (m->help)
        nh_text_printf(m->out, "# HELP nccl_harness_%s %s\n# TYPE nccl_harness_%s gauge\n", m->name,
                       m->help, m->name);
    m->help = NULL;
    NH_AUTO(nh_text) list = {0};
    for (; labels && *labels; labels += 2)
        add_label(&list, labels[0], labels[1]);
    nh_text_printf(m->out, list.length ? "nccl_harness_%s{%s} " : "nccl_harness_%s%s ", m->name,
                   nh_text_str(&list));
    nh_text_add_real(m->out, value);
    nh_text_add(m->out, "\n");
}

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void add_verdict(const nh_summary *summary, const nh_overview *overview, nh_text *out)
{
    const char *version = nh_manifest_get(summary->plan->manifest, "nccl_version");
    int64_t seconds = nh_seconds_of_time(overview->time);
    add_sample(&(metric){out, "run_info", "What the run ran on."},
               LABELS("backend", summary->backend, "gpu", nh_text_str(&overview->gpu),
                      "nccl_version", version ? version : ""),
               1);
    add_sample(&(metric){out, "run_timestamp_seconds", "When the run began."}, NULL,
               seconds ? (double)seconds : NAN);
    add_sample(&(metric){out, "run_success", "1 if the run's verdict is a pass, else 0."}, NULL,
               summary->exit_code == 0);
    add_sample(&(metric){out, "run_exit_code", "The run's exit code."}, NULL, summary->exit_code);
    add_sample(&(metric){out, "run_ranks", "The number of ranks."}, NULL, summary->rank_count);
    add_sample(&(metric){out, "faults", "The faults that the run found, with those of no host."},
               NULL, (double)summary->faults.count);
    metric cases = {out, "cases", "The number of cases with each status."};
    for (nh_outcome status = NH_OUTCOME_PASS; status <= NH_OUTCOME_CRASH; status++)
        if (status != NH_OUTCOME_CANCELLED && status != NH_OUTCOME_INTERRUPTED)
            add_sample(&cases, LABELS("status", nh_outcome_name(status)),
                       (double)nh_summary_count(summary, status));
}

/* Every host has a sample, so that an alert clears once the host is mended. */
static void add_host_faults(const nh_summary *summary, const nh_overview *overview, nh_text *out)
{
    metric m = {out, "host_faults", "The faults that take this host out of service."};
    for (size_t h = 0; h < overview->hosts.count; h++) {
        int count = 0;
        for (const nh_fault *f = summary->faults.items;
             f < summary->faults.items + summary->faults.count; f++)
            count += nh_fault_is_hardware(f) && nh_strings_has(&f->hosts, overview->hosts.items[h]);
        add_sample(&m, LABELS("host", overview->hosts.items[h]), count);
    }
}

static void add_bandwidths(const nh_summary *summary, const nh_overview *overview, bool expected,
                           nh_text *out)
{
    metric run = {out,
                  expected ? "expected_bus_bandwidth_bytes_per_second"
                           : "bus_bandwidth_bytes_per_second",
                  expected ? "What the hardware should reach, or --expect-busbw."
                           : "At the largest size: the median over launches or hosts."};
    for (const nh_headline *h = overview->headlines;
         h < overview->headlines + overview->headline_count; h++)
        add_sample(&run, LABELS("test", h->name, "variant", h->variant),
                   round(1e9 * (expected ? h->expected_GBs : h->busbw_GBs)));
    metric host = {out,
                   expected ? "host_expected_bus_bandwidth_bytes_per_second"
                            : "host_bus_bandwidth_bytes_per_second",
                   expected ? "What this host's hardware should reach."
                            : "The best that check measured with this host."};
    const nh_rows *nodes = &summary->tables[nh_built_in("check_nodes")->index];
    for (const nh_row *row = nodes->items; row < nodes->items + nodes->count; row++) {
        for (const nh_host_figure *f = nh_host_figures; f < nh_host_figures + NH_HOST_FIGURES;
             f++) {
            const char *column = expected ? f->expected_column : f->column;
            if (nh_row_has(row, column))
                add_sample(&host, LABELS("host", nh_row_text(row, "host"), "test", f->name),
                           round(1e9 * nh_row_real(row, column)));
        }
    }
}

void nh_summary_to_metrics(const nh_summary *summary, nh_text *out)
{
    NH_AUTO(nh_overview) overview = nh_overview_of(summary);
    add_verdict(summary, &overview, out);
    add_host_faults(summary, &overview, out);
    add_bandwidths(summary, &overview, false, out);
    add_bandwidths(summary, &overview, true, out);
}
