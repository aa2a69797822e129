#include "base/files.h"
#include "base/number.h"
#include "cli/commands.h"
#include "formats/run_directory.h"
#include "report/analysis.h"
#include "report/cluster.h"
#include "report/study.h"

#include <inttypes.h>
#include <unistd.h>

typedef struct {
    nh_analysis_options analysis;
    nh_analysis_sections sections;
    const char *sizes;
    bool in_place;
    bool all;
    bool json;
    const char *html;
    const char *csv;
} analyze_options;

#define NH_OPTIONS analyze_options

static const nh_option table[] = {
    NH_OPTION("straggler", FLAG, sections.stragglers, NULL,
              "show the fastest, slowest and noisiest process"),
    NH_OPTION("spikes", FLAG, sections.spikes, NULL,
              "show each iteration that spikes, and in which processes"),
    NH_OPTION("iter0", FLAG, sections.first_iteration, NULL,
              "compare the first iteration with the others"),
    NH_OPTION("nodes", FLAG, sections.nodes, NULL, "show the times of each host"),
    NH_OPTION("all", FLAG, all, NULL, "print every section"),
    NH_OPTION("threshold", REAL, analysis.threshold, "X",
              "a spike is above X times the mean (default: 1.5)", .min = 0, .max = 1e9),
    NH_OPTION("procs-per-node", INT, analysis.processes_per_node, "N",
              "processes on each host, if the input names no hosts (default: 4)", .min = 1,
              .max = NH_MAX_RANKS),
    NH_OPTION("in-place", FLAG, in_place, NULL,
              "use the in-place times, not the out-of-place ones"),
    NH_OPTION("sizes", TEXT, sizes, "LIST", "use only these sizes, such as 8,64K,1G"),
    NH_OPTION("json", FLAG, json, NULL, "print everything as JSON"),
    NH_OPTION("csv", TEXT, csv, "FILE", "write every row of every table as one CSV"),
    NH_OPTION("html", TEXT, html, "FILE",
              "write a page of bandwidth against size, nodes and the fleet"),
    NH_OPTION("expect-busbw", REAL, analysis.floor_GBs, "GB/s",
              "fail if a table's peak bus bandwidth is below this", .min = 1e-6, .max = 1e6),
};

static const nh_syntax syntax = {
    .usage =
        "nccl-harness analyze PATH... [OPTION...]\n\n"
        "Given one run directory or one file of nccl-tests, finds late and slow ranks and spikes.\n"
        "Given several, or a folder, makes one study of them, and finds the slow host in logs of\n"
        "single hosts or pairs. Wrong data, a failure or a run cut short exits 1.",
    .examples = {"nccl-harness analyze all_reduce.json --all", "nccl-harness analyze pair-logs",
                 "nccl-harness analyze nccl-2.27 nccl-2.28 --csv study.csv --html study.html"},
    .options = table,
    .option_count = NH_COUNT(table),
};

static bool parse_sizes(const char *list, nh_analysis_options *options, nh_error *error)
{
    NH_AUTO(nh_strings) words = {0};
    nh_strings_split(&words, list, ',');
    bool ok = words.count || nh_error_set(error, "--sizes names no size");
    for (size_t i = 0; ok && i < words.count; i++)
        if (!nh_parse_size(words.items[i], NH_APPEND(options->sizes, options->size_count)))
            ok = nh_error_set(error, "--sizes: '%s' is no size", words.items[i]);
    return ok;
}

static void warn_of_absent_sizes(const nh_analysis *analysis)
{
    for (size_t i = 0; i < analysis->options.size_count; i++) {
        bool present = false;
        for (size_t t = 0; t < analysis->table_count; t++)
            for (size_t r = 0; r < analysis->tables[t].row_count; r++)
                present |= analysis->tables[t].rows[r].size_bytes == analysis->options.sizes[i];
        if (!present)
            nh_complain("no row has the size %" PRId64, analysis->options.sizes[i]);
    }
}

static bool print(const nh_analysis *analysis, const analyze_options *options, nh_error *error)
{
    nh_analysis_sections s = options->sections;
    s.results = !s.stragglers && !s.spikes && !s.first_iteration && !s.nodes;
    if (options->all)
        s = (nh_analysis_sections){true, true, true, true, true};
    NH_AUTO(nh_text) out = {0};
    if (options->json)
        nh_analysis_to_json(analysis, &out);
    else
        nh_analysis_to_text(analysis, s, &out);
    bool ok = nh_print_text(&out, error);
    warn_of_absent_sizes(analysis);
    return ok;
}

/* Logs of single hosts and of pairs are trials, which can convict a host. Returns false, with an
 * empty cluster, if there are no two alike, or if more than their hosts may differ. */
static bool judge_hosts(const nh_study *study, nh_cluster *cluster, nh_cluster_findings *findings)
{
    NH_AUTO(nh_strings) warnings = {0};
    nh_cluster_take_logs(&study->set, cluster, &warnings);
    size_t counts[2] = {0};
    for (size_t i = 0; i < cluster->load_count; i++)
        counts[nh_load_is_pair(&cluster->loads[i])]++;
    if ((counts[0] < 2 && counts[1] < 2) || nh_study_mixes_set_ups(study)) {
        nh_cluster_free(cluster);
        *cluster = (nh_cluster){0};
        return false;
    }
    for (size_t i = 0; i < warnings.count; i++)
        nh_strings_add(&findings->warnings, warnings.items[i]);
    nh_cluster_conclude(cluster, findings);
    return true;
}

static bool has_all_reduce(const nh_cluster *cluster)
{
    for (const nh_load *load = cluster->loads; load < cluster->loads + cluster->load_count; load++)
        if (load->figures_GBs[NH_RING] > 0 &&
            nh_load_is_pair(load) != cluster->floor_is_for_one_host)
            return true;
    return false;
}

static int analyze_many(const nh_strings *paths, const analyze_options *options, nh_error *error)
{
    const nh_analysis_sections *s = &options->sections;
    NH_AUTO(nh_study) study = {0};
    NH_AUTO(nh_cluster) cluster = {.floor_GBs = options->analysis.floor_GBs};
    NH_AUTO(nh_cluster_findings) findings = {0};
    if (options->sizes || options->in_place || s->stragglers || s->spikes || s->first_iteration) {
        nh_error_set(error, "--sizes, --in-place, --straggler, --spikes and --iter0 are for one "
                            "file or run, without --csv or --html");
        return NH_REFUSED;
    }
    if (!nh_study_load(paths, &study, error))
        return NH_REFUSED;
    for (size_t i = 0; i < study.set.warnings.count; i++)
        nh_strings_add(&findings.warnings, study.set.warnings.items[i]);
    bool judged = judge_hosts(&study, &cluster, &findings);
    if (judged && cluster.floor_GBs > 0 && !has_all_reduce(&cluster)) {
        nh_error_set(
            error, "for logs of hosts or pairs, --expect-busbw is about AllReduce, and %s has none",
            paths->items[0]);
        return NH_REFUSED;
    }
    nh_study_find_faults(&study, options->analysis.floor_GBs, judged ? 2 : 0);
    for (size_t i = 0; i < study.faults.count; i++)
        nh_faults_take(&findings.faults, &study.faults.items[i]);

    NH_AUTO(nh_text) out = {0};
    NH_AUTO(nh_text) page = {0};
    NH_AUTO(nh_text) csv = {0};
    (options->json ? nh_cluster_to_json : nh_cluster_to_text)(&study, &cluster, &findings, &out);
    if (options->html)
        nh_cluster_to_html(&study, &cluster, &findings, &page);
    if (options->csv)
        nh_study_to_csv(&study, &csv);
    if (!nh_print_text(&out, error) ||
        (options->html && !nh_save_text(options->html, &page, error)) ||
        (options->csv && !nh_save_text(options->csv, &csv, error)))
        return NH_REFUSED;
    return findings.faults.count ? NH_EXIT_FAILED : NH_EXIT_PASS;
}

static int run(int argc, char **argv, nh_error *error)
{
    analyze_options options = {.analysis = {.threshold = 1.5, .processes_per_node = 4}};
    NH_AUTO(nh_strings) operands = {0};
    if (!nh_options_parse(&syntax, argc, argv, &options, &operands, error) ||
        (!operands.count && isatty(STDIN_FILENO) &&
         !nh_error_set(error, "analyze takes files, run directories or folders; see --help")))
        return NH_REFUSED;
    if (!operands.count)
        nh_strings_add(&operands, "-");
    if (operands.count > 1 || options.csv || options.html)
        return analyze_many(&operands, &options, error);
    const char *path = operands.items[0];
    options.analysis.placement = options.in_place ? NH_IN_PLACE : NH_OUT_OF_PLACE;
    bool ok = !options.sizes || parse_sizes(options.sizes, &options.analysis, error);
    NH_AUTO(nh_analysis) analysis = {.options = options.analysis};
    /* A run directory that cannot be read must say why, and not pass as the sweeps' files in it. */
    if (ok && !nh_analyze(path, &analysis, error))
        return nh_is_directory(path) && !nh_is_run_directory(path)
                   ? analyze_many(&operands, &options, error)
                   : NH_REFUSED;
    return ok && print(&analysis, &options, error) ? analysis.exit_code : NH_REFUSED;
}

const nh_command nh_command_analyze = {&syntax, run};
