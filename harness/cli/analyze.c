#include "base/files.h"
#include "base/number.h"
#include "cli/commands.h"
#include "report/analysis.h"
#include "report/cluster.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    nh_analysis_options analysis;
    nh_analysis_sections sections;
    const char *sizes;
    bool in_place;
    bool all;
    bool json;
    const char *html;
} analyze_options;

#define NH_OPTIONS analyze_options

static const nh_option table[] = {
    NH_OPTION("straggler", FLAG, sections.stragglers, NULL,
              "the fastest, slowest and noisiest process"),
    NH_OPTION("spikes", FLAG, sections.spikes, NULL,
              "each iteration that spikes, and in which processes"),
    NH_OPTION("iter0", FLAG, sections.first_iteration, NULL,
              "the first iteration against the others"),
    NH_OPTION("nodes", FLAG, sections.nodes, NULL, "times by host"),
    NH_OPTION("all", FLAG, all, NULL, "every section"),
    NH_OPTION("threshold", REAL, analysis.threshold, "X",
              "a spike is above X times the mean (default: 1.5)", .min = 0, .max = 1e9),
    NH_OPTION("procs-per-node", INT, analysis.processes_per_node, "N",
              "where the input names no hosts (default: 4)", .min = 1, .max = NH_MAX_RANKS),
    NH_OPTION("in-place", FLAG, in_place, NULL, "the in-place times, not the out-of-place ones"),
    NH_OPTION("sizes", TEXT, sizes, "LIST", "only these sizes, such as 8,64K,1G"),
    NH_OPTION("json", FLAG, json, NULL, "everything, as JSON"),
    NH_OPTION("html", TEXT, html, "FILE",
              "for a folder of logs: write the faults and the matrix as a page"),
    NH_OPTION("expect-busbw", REAL, analysis.floor_GBs, "GB/s",
              "fail if a table's peak bus bandwidth is below this", .min = 1e-6, .max = 1e6),
};

static const nh_syntax syntax = {
    .usage =
        "nccl-harness analyze FILE|DIR|- [OPTION...]\n\n"
        "Finds late and slow ranks and spikes in a run directory, or in the JSON or text of\n"
        "nccl-tests. Wrong data, an inconsistent file or a run cut short fails, after the report.\n"
        "In a folder of logs of host pairs, it finds the slow host or the boundary.",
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

/* A run directory that cannot be read must say why, and not pass as the sweeps' files in it. */
static bool may_hold_logs(const char *path)
{
    struct stat info;
    NH_AUTO_FREE char *manifest = nh_path_join(path, "manifest.txt");
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode) && access(manifest, F_OK) != 0;
}

/* Leaves the error as it is if the folder has no logs. */
static int analyze_hosts(const char *directory, const analyze_options *options, nh_error *error)
{
    NH_AUTO(nh_cluster) cluster = {.floor_GBs = options->analysis.floor_GBs};
    NH_AUTO(nh_cluster_findings) findings = {0};
    nh_cluster_read_logs(directory, &cluster, &findings.warnings);
    size_t counts[2] = {0};
    bool has_ring = false;
    for (const nh_load *load = cluster.loads; load < cluster.loads + cluster.load_count; load++) {
        counts[nh_load_is_pair(load)]++;
        has_ring |= load->figures_GBs[NH_RING] > 0 &&
                    nh_load_is_pair(load) != cluster.floor_is_for_one_host;
    }
    if (!cluster.host_count ||
        (counts[0] < 2 && counts[1] < 2 &&
         !nh_error_set(error,
                       "%s has no two hosts or pairs to compare; give analyze one of its files",
                       directory)) ||
        (cluster.floor_GBs > 0 && !has_ring &&
         !nh_error_set(error, "for a folder, --expect-busbw is about AllReduce, and %s has none",
                       directory)) ||
        ((options->sizes || options->in_place) &&
         !nh_error_set(error, "--sizes and --in-place are not for a folder of logs")))
        return NH_REFUSED;
    nh_cluster_conclude(&cluster, &findings);
    NH_AUTO(nh_text) out = {0};
    NH_AUTO(nh_text) page = {0};
    (options->json ? nh_cluster_to_json : nh_cluster_to_text)(&cluster, &findings, &out);
    if (options->html)
        nh_cluster_to_html(&cluster, &findings, &page);
    if (!nh_print_text(&out, error) ||
        (options->html && !nh_save_text(options->html, &page, error)))
        return NH_REFUSED;
    return findings.faults.count ? NH_EXIT_FAILED : NH_EXIT_PASS;
}

static int run(int argc, char **argv, nh_error *error)
{
    analyze_options options = {.analysis = {.threshold = 1.5, .processes_per_node = 4}};
    NH_AUTO(nh_strings) operands = {0};
    bool ok = nh_options_parse(&syntax, argc, argv, &options, &operands, error);
    if (ok && (operands.count > 1 || (!operands.count && isatty(STDIN_FILENO))))
        ok = nh_error_set(error, "analyze takes one file or run directory; see --help");
    ok = ok && (!options.sizes || parse_sizes(options.sizes, &options.analysis, error));
    options.analysis.placement = options.in_place ? NH_IN_PLACE : NH_OUT_OF_PLACE;
    NH_AUTO(nh_analysis) analysis = {.options = options.analysis};
    const char *path = operands.count ? operands.items[0] : "-";
    if (ok && !nh_analyze(path, &analysis, error))
        return may_hold_logs(path) ? analyze_hosts(path, &options, error) : NH_REFUSED;
    if (ok && options.html)
        ok = nh_error_set(error, "--html is for a folder of logs");
    ok = ok && print(&analysis, &options, error);
    return ok ? analysis.exit_code : NH_REFUSED;
}

const nh_command nh_command_analyze = {&syntax, run};
