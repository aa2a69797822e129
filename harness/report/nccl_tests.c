#include "report/nccl_tests.h"

#include "base/memory.h"
#include "base/number.h"
#include "report/json_writer.h"
#include "results/devices.h"
#include "results/plan_facts.h"
#include "table/launch.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define JSON_VERSION 4
#define SETTING(name) nh_sweep_setting(view, name)

static const char *stated(const nh_sweep_view *view, const char *key)
{
    const char *value = nh_manifest_get(view->plan->manifest, key);
    return value ? value : "";
}

static const char *stated_of_variant(const nh_sweep_view *view, const char *suffix)
{
    const char *value =
        nh_variant_setting(view->plan->manifest, nh_launch_of(view->case_name).variant, suffix);
    return value ? value : "";
}

/* A variant may have loaded another release than the run began with. */
static int64_t version_code(const nh_sweep_view *view)
{
    NH_AUTO(nh_strings) parts = {0};
    nh_strings_split(&parts, stated_of_variant(view, ".nccl_version"), '.');
    int64_t code = 0;
    for (size_t i = 0; parts.count == 3 && i < 3; i++) {
        int64_t part = 0;
        nh_parse_int(parts.items[i], &part);
        code = code * 100 + part % 100;
    }
    if (!code)
        nh_parse_int(stated(view, "nccl_version_code"), &code);
    return code;
}

static const char *caveat(const nh_sweep_view *view)
{
    return strcmp(view->plan->backend, "sim") == 0 ? "SIMULATED: these are not GPU figures"
           : view->plan->shared_gpu                ? "Shared GPU: timings are not meaningful"
                                                   : NULL;
}

static void add_settings(const nh_sweep_view *view, const nh_sweep_line *first, nh_text *out)
{
    bool by_factor = SETTING("stepfactor") > 1;
    nh_text_printf(
        out, "# nccl-harness version %s nccl-library=%" PRId64 "\n# Collective test starting: %s\n",
        stated(view, "harness_version"), version_code(view), view->collective->program);
    nh_text_printf(out,
                   "# nThread 1 nGpus 1 minBytes %" PRId64 " maxBytes %" PRId64 " step: %" PRId64
                   "(%s) warmup iters: %" PRId64 " iters: %" PRId64 " agg iters: %" PRId64
                   " validation: %" PRId64 " graph: %" PRId64 " unalign: %" PRId64 "\n",
                   SETTING("minbytes"), SETTING("maxbytes"),
                   SETTING(by_factor ? "stepfactor" : "stepbytes"), by_factor ? "factor" : "bytes",
                   SETTING("warmup_iters"), SETTING("iters"), SETTING("agg_iters"),
                   SETTING("check"), SETTING("cudagraph"), SETTING("unalign"));
    nh_text_printf(out, "# Timing: %s\n", nh_row_text(first->results[0].row, "timing"));
    if (*nh_launch_label(view->case_name))
        nh_text_printf(out, "# Launch: %s\n", nh_launch_label(view->case_name));
    if (*stated_of_variant(view, ""))
        nh_text_printf(out, "# Variant: %s\n", stated_of_variant(view, ""));
    if (caveat(view))
        nh_text_printf(out, "# %s\n", caveat(view));
    nh_text_add(out, "#\n# Using devices\n");
    NH_AUTO_FREE nh_device *ranks = nh_devices_read(view->plan->manifest, view->plan->rank_count);
    for (int rank = 0; rank < view->plan->rank_count; rank++)
        nh_text_printf(out,
                       "#  Rank %2d Group %2" PRId64 " Pid %6" PRId64 " on %10s device %2" PRId64
                       " [%s] %s\n",
                       rank, nh_sweep_group(&view->split, rank), ranks[rank].pid, ranks[rank].host,
                       ranks[rank].device, ranks[rank].pci, ranks[rank].gpu);
}

static const struct {
    int width;
    const char *labels[2];
} figure_columns[] = {{7, {"time", "(us)"}},  {6, {"algbw", "(GB/s)"}}, {6, {"busbw", "(GB/s)"}},
                      {6, {"#wrong", ""}},    {7, {"i_min", "(us)"}},   {7, {"i_max", "(us)"}},
                      {7, {"i_p99", "(us)"}}, {7, {"i_cv%", "(%)"}}};

static void add_column_heads(const nh_sweep_view *view, nh_text *out)
{
    static const char *const heads[2][5] = {{"size", "count", "type", "redop", "root"},
                                            {"(B)", "(elements)", "", "", ""}};
    if (view->iterations)
        nh_text_printf(out, "#\n#%95s%58s\n", "out-of-place (+ per-iteration)",
                       "in-place (+ per-iteration)");
    else
        nh_text_printf(out, "#\n#%74s%31s\n", "out-of-place", "in-place");
    for (int row = 0; row < 2; row++) {
        const char *const *h = heads[row];
        nh_text_printf(out, "# %10s  %12s  %8s  %6s  %6s", h[0], h[1], h[2], h[3], h[4]);
        for (int placement = 0; placement < 2; placement++)
            for (int i = 0; i < (view->iterations ? 8 : 4); i++)
                nh_text_printf(out, "  %*s", figure_columns[i].width,
                               !i && !row && SETTING("report_cputime")
                                   ? "cputime"
                                   : figure_columns[i].labels[row]);
        if (SETTING("report_timestamps"))
            nh_text_printf(out, " %19s", row ? "%Y-%m-%d %H:%M:%S" : "timestamp");
        nh_text_add(out, "\n");
    }
}

/* With as many decimals as the width has room for, up to two. */
static void add_figure(nh_text *out, int column, double value)
{
    int width = figure_columns[column].width;
    size_t start = out->length;
    for (int decimals = 2; decimals >= 0; decimals--) {
        nh_text_printf(out, "  %*.*f", width, decimals, value);
        if (out->length - start == (size_t)width + 2)
            return;
        out->length = start;
    }
    nh_text_printf(out, "  %*.*e", width, width - 6, value);
}

static double shown_time_us(const nh_sweep_view *view, const nh_sweep_result *result)
{
    return SETTING("report_cputime") ? nh_row_real(result->row, "cpu_us") : result->time_us;
}

static void add_time_of_day(const nh_row *row, nh_text *out)
{
    struct tm parts;
    char stamp[32];
    if (nh_row_has(row, "ended_s") && gmtime_r(&(time_t){nh_row_int(row, "ended_s")}, &parts) &&
        strftime(stamp, sizeof(stamp), "%Y-%m-%d %H:%M:%S", &parts))
        nh_text_printf(out, "%21s", stamp);
}

static void add_line(const nh_sweep_view *view, const nh_sweep_line *line, nh_text *out)
{
    const nh_row *row = line->results[0].row;
    nh_text_printf(out, "%12" PRId64 "  %12" PRId64 "  %8s  %6s  %6" PRId64,
                   nh_row_int(row, "size_bytes"), nh_row_int(row, "count"),
                   nh_row_text(row, "type"), nh_row_text(row, "redop"), nh_row_int(row, "root"));
    for (int placement = 0; placement < 2; placement++) {
        const nh_sweep_result *result = &line->results[placement];
        add_figure(out, 0, shown_time_us(view, result));
        add_figure(out, 1, result->algbw_GBs);
        add_figure(out, 2, result->busbw_GBs);
        if (result->wrong < 0)
            nh_text_printf(out, "  %6s", "N/A");
        else
            nh_text_printf(out, "  %6" PRId64, result->wrong);
        if (!view->iterations)
            continue;
        nh_iteration_stats each = nh_sweep_iteration_stats(view, line->number, placement);
        const double figures[] = {each.stats.min, each.stats.max, each.p99, each.stats.cv_percent};
        for (int i = 0; i < 4; i++)
            add_figure(out, 4 + i, figures[i]);
    }
    add_time_of_day(line->results[1].row, out);
    nh_text_add(out, "\n");
}

void nh_sweep_text_lines(const nh_sweep_view *view, int64_t *next, nh_text *out)
{
    for (nh_sweep_line line; nh_sweep_line_at(view, *next, &line); ++*next) {
        if (*next == 0) {
            add_settings(view, &line, out);
            add_column_heads(view, out);
        }
        add_line(view, &line, out);
    }
}

static int64_t count_wrong_results(const nh_sweep_view *view)
{
    int64_t wrong = 0;
    nh_sweep_line line;
    for (int64_t number = 0; nh_sweep_line_at(view, number, &line); number++)
        wrong += (line.results[0].wrong > 0) + (line.results[1].wrong > 0);
    return wrong;
}

/* The largest of any rank; NULL if it was not measured. */
static const nh_row *find_row(const nh_sweep_view *view, const char *table, const char *name)
{
    nh_row key = {.table = nh_built_in(table)};
    nh_row_set_text(&key, "case", view->case_name);
    if (name)
        nh_row_set_text(&key, "name", name);
    const nh_merged_row *merged = nh_row_index_find(view->row_index, &key);
    return merged ? &merged->row : NULL;
}

static void add_memory(const nh_sweep_view *view, nh_text *out)
{
    static const char *const parts[][2] = {{"Initialization", "init_bytes"},
                                           {"User-Allocated", "buffer_bytes"},
                                           {"Collective", "collective_bytes"},
                                           {"Total ", NULL}};
    static const char *const units[] = {"B", "KB", "MB", "GB"};
    const nh_row *row = find_row(view, "sweep_memory", NULL);
    double total = 0;
    for (size_t i = 0; row && i < NH_COUNT(parts); i++) {
        double amount = parts[i][1] ? (double)nh_row_int(row, parts[i][1]) : total;
        size_t unit = 0;
        total += amount;
        for (; amount >= 1024 && unit + 1 < NH_COUNT(units); unit++)
            amount /= 1024;
        nh_text_printf(out, "%s%s %.*f %s%s", i ? " | " : "# GPU memory usage     : ", parts[i][0],
                       (amount < 10) + (amount < 100), amount, units[unit],
                       parts[i][1] ? "" : "\n");
    }
}

/* A variant's setting comes before the run's. */
static const char *algorithms_of(const nh_sweep_view *view)
{
    const char *own = strstr(stated_of_variant(view, ""), "NCCL_ALGO=");
    return own ? own + strlen("NCCL_ALGO=") : stated(view, "env.NCCL_ALGO");
}

static void add_notes(const nh_sweep_view *view, nh_text *out)
{
    const nh_row *init = find_row(view, "measurements", "init");
    const nh_row *first = find_row(view, "measurements", "first call");
    if (init && first)
        nh_text_printf(out, "# The communicator's init took %.1f ms, and its first call %.1f ms\n",
                       nh_row_real(init, "value"), nh_row_real(first, "value"));
    NH_AUTO_FREE nh_device *ranks = nh_devices_read(view->plan->manifest, view->plan->rank_count);
    NH_AUTO(nh_strings) hosts = {0};
    for (int rank = 0; rank < view->plan->rank_count; rank++)
        if (nh_sweep_group(&view->split, rank) == nh_sweep_group(&view->split, 0) &&
            (!hosts.count || strcmp(hosts.items[hosts.count - 1], ranks[rank].host) != 0) &&
            !nh_strings_has(&hosts, ranks[rank].host))
            nh_strings_add(&hosts, ranks[rank].host);
    const char *gpu = strcmp(stated(view, "env.NCCL_NVLS_ENABLE"), "0") == 0 ? "" : ranks->gpu;
    const char *note = nh_bus_caveat(view->collective->name, view->group_ranks, hosts.count, gpu,
                                     algorithms_of(view));
    if (note)
        nh_text_printf(out, "# Note: %s\n", note);
}

/* A sweep that did not pass never says OK, whatever stopped it. */
void nh_sweep_text_footer(const nh_sweep_view *view, const nh_case_result *result, nh_text *out)
{
    bool passed = result->status == NH_OUTCOME_PASS;
    add_notes(view, out);
    if (result->detail.length) {
        nh_text_add(out, passed ? "# Note: " : "# error: ");
        nh_text_add_clean(out, result->detail.data);
        nh_text_add(out, "\n");
    }
    nh_text_printf(out,
                   "# Out of bounds values : %" PRId64
                   " %s\n# Avg bus bandwidth    : %g %s\n#\n# Collective test concluded: %s\n",
                   count_wrong_results(view), passed ? "OK" : "FAILED", nh_sweep_mean_busbw(view),
                   nh_sweep_min_busbw(view) <= 0       ? ""
                   : nh_sweep_is_below_min_busbw(view) ? "FAILED"
                                                       : "OK",
                   view->collective->program);
    add_memory(view, out);
}

static void add_json_time(nh_json json, const char *key, const char *utc)
{
    char stamp[24];
    snprintf(stamp, sizeof(stamp), "%.10s %.8s", utc, strlen(utc) > 11 ? utc + 11 : "");
    nh_json_text(json, key, stamp);
}

static void add_json_invocation(const nh_sweep_view *view, nh_json json)
{
    const nh_manifest *manifest = view->plan->manifest;
    NH_AUTO(nh_strings) arguments = {0};
    NH_AUTO(nh_strings) environment = {0};
    nh_strings_add(&arguments, view->collective->program);
    for (size_t i = 0; i < manifest->keys.count; i++) {
        const char *key = manifest->keys.items[i];
        if (strncmp(key, "sweep.", 6) == 0) {
            nh_strings_printf(&arguments, "--%s", key + 6);
            nh_strings_add(&arguments, manifest->values.items[i]);
        } else if (strncmp(key, "env.", 4) == 0) {
            nh_strings_printf(&environment, "%s=%s", key + 4, manifest->values.items[i]);
        }
    }
    nh_json_strings(json, "args", &arguments);
    nh_json_strings(json, "env", &environment);
    nh_json_int(json, "nccl_version", version_code(view));
    if (*nh_launch_label(view->case_name)) {
        nh_json_text(json, "launch", nh_launch_label(view->case_name));
        nh_json_text(json, "variant", stated_of_variant(view, ""));
    }
}

/* nccl-tests writes booleans as strings. */
static void add_json_flag(nh_json json, const char *key, bool value)
{
    nh_json_text(json, key, value ? "true" : "false");
}

static void add_json_config(const nh_sweep_view *view, nh_json json)
{
    bool by_factor = SETTING("stepfactor") > 1;
    const char *const numbers[][2] = {
        {"minimum_bytes", "minbytes"},
        {"maximum_bytes", "maxbytes"},
        {by_factor ? "step_factor" : "step_bytes", by_factor ? "stepfactor" : "stepbytes"},
        {"warmup_iters", "warmup_iters"},
        {"iterations", "iters"},
        {"aggregated_iterations", "agg_iters"},
        {"validation", "check"},
        {"graph", "cudagraph"}};
    nh_json_open_object(json, "config");
    nh_json_int(json, "nthreads", 1);
    nh_json_int(json, "ngpus", 1);
    for (size_t i = 0; i < NH_COUNT(numbers); i++)
        nh_json_int(json, numbers[i][0], SETTING(numbers[i][1]));
    add_json_flag(json, "blocking_collectives", SETTING("blocking"));
    add_json_flag(json, "per_iter_timing", view->iterations);
    nh_json_int(json, "per_iter_skip", view->skipped_iterations);
    add_json_flag(json, "parallel_init", false);
    nh_json_open_array(json, "devices", false);
    NH_AUTO_FREE nh_device *ranks = nh_devices_read(view->plan->manifest, view->plan->rank_count);
    for (int rank = 0; rank < view->plan->rank_count; rank++) {
        nh_json_open_object(json, NULL);
        nh_json_int(json, "rank", rank);
        nh_json_int(json, "group", nh_sweep_group(&view->split, rank));
        nh_json_int(json, "pid", ranks[rank].pid);
        nh_json_text(json, "hostname", ranks[rank].host);
        nh_json_int(json, "device", ranks[rank].device);
        nh_json_text(json, "device_hex", ranks[rank].pci);
        nh_json_text(json, "device_info", ranks[rank].gpu);
        nh_json_close_object(json);
    }
    nh_json_close_array(json);
    nh_json_close_object(json);
}

static void add_json_iterations(const nh_sweep_view *view, int64_t line, int placement,
                                nh_json json)
{
    static const char *const keys[] = {"min_us", "max_us", "avg_us",   "p50_us",
                                       "p95_us", "p99_us", "stdev_us", "cv_pct"};
    nh_iteration_stats s = nh_sweep_iteration_stats(view, line, placement);
    const double figures[] = {s.stats.min, s.stats.max, s.stats.mean,      s.p50,
                              s.p95,       s.p99,       s.stats.deviation, s.stats.cv_percent};
    nh_json_open_object(json, placement ? "in_place_per_iter" : "out_of_place_per_iter");
    nh_json_int(json, "skipped_iterations", view->skipped_iterations);
    for (size_t i = 0; i < NH_COUNT(keys); i++)
        nh_json_real(json, keys[i], figures[i]);

    NH_AUTO_FREE const nh_merged_row **merged_rows =
        nh_calloc((size_t)view->iterations, sizeof(nh_merged_row *));
    nh_json_open_array(json, "times_us", true);
    for (int64_t i = 0; i < view->iterations; i++) {
        merged_rows[i] = nh_sweep_iteration(view, line, placement, i);
        nh_json_real(json, NULL, nh_row_real(&merged_rows[i]->row, "duration_us"));
    }
    nh_json_close_array(json);
    if (view->plan->rank_count > 1) {
        nh_json_open_array(json, "per_process_max_times_us", true);
        for (int rank = 0; rank < view->plan->rank_count; rank++) {
            nh_json_open_array(json, NULL, true);
            for (int64_t i = 0; i < view->iterations; i++)
                nh_json_real(json, NULL, merged_rows[i]->each[rank]);
            nh_json_close_array(json);
        }
        nh_json_close_array(json);
    }
    nh_json_close_object(json);
}

static void add_json_line(const nh_sweep_view *view, const nh_sweep_line *line, nh_json json)
{
    const nh_row *row = line->results[0].row;
    char root[24];
    snprintf(root, sizeof(root), "%6" PRId64, nh_row_int(row, "root"));
    nh_json_open_object(json, NULL);
    nh_json_int(json, "size", nh_row_int(row, "size_bytes"));
    nh_json_int(json, "count", nh_row_int(row, "count"));
    nh_json_text(json, "type", nh_row_text(row, "type"));
    nh_json_text(json, "redop", nh_row_text(row, "redop"));
    nh_json_padded(json, "root", root);
    for (int placement = 0; placement < 2; placement++) {
        const nh_sweep_result *result = &line->results[placement];
        nh_json_open_object(json, placement ? "in_place" : "out_of_place");
        nh_json_real(json, SETTING("report_cputime") ? "cpu_time" : "time",
                     shown_time_us(view, result));
        nh_json_real(json, "alg_bw", result->algbw_GBs);
        nh_json_real(json, "bus_bw", result->busbw_GBs);
        if (result->wrong < 0)
            nh_json_null(json, "nwrong");
        else
            nh_json_real(json, "nwrong", (double)result->wrong);
        nh_json_close_object(json);
        if (view->iterations)
            add_json_iterations(view, line->number, placement, json);
    }
    nh_json_int(json, "actual_iterations", SETTING("iters"));
    nh_json_text(json, "experiment_name", "");
    nh_json_text(json, "timing", nh_row_text(row, "timing"));
    nh_json_close_object(json);
}

void nh_sweep_to_json(const nh_sweep_view *view, const nh_case_result *result, nh_text *out)
{
    bool passed = result->status == NH_OUTCOME_PASS;
    nh_json json = nh_json_begin(out);
    nh_json_int(json, "version", JSON_VERSION);
    add_json_time(json, "start_time", stated(view, "timestamp_utc"));
    add_json_invocation(view, json);
    nh_json_text(json, "backend", view->plan->backend);
    nh_json_bool(json, "timings_meaningful", !caveat(view));
    add_json_config(view, json);
    nh_json_open_array(json, "results", false);
    nh_sweep_line line;
    for (int64_t number = 0; nh_sweep_line_at(view, number, &line); number++)
        add_json_line(view, &line, json);
    nh_json_close_array(json);

    nh_json_open_object(json, "out_of_bounds");
    nh_json_int(json, "count", count_wrong_results(view));
    add_json_flag(json, "okay", passed);
    nh_json_close_object(json);
    nh_json_open_object(json, "average_bus_bandwidth");
    nh_json_real(json, "bandwidth", nh_sweep_mean_busbw(view));
    nh_json_text(json, "okay",
                 nh_sweep_min_busbw(view) <= 0       ? "unchecked"
                 : nh_sweep_is_below_min_busbw(view) ? "false"
                                                     : "true");
    nh_json_close_object(json);
    nh_json_open_array(json, "errors", true);
    nh_json_text(json, NULL, passed ? "" : nh_text_str(&result->detail));
    nh_json_close_array(json);
    nh_json_text(json, "note", passed ? nh_text_str(&result->detail) : "");
    if (*stated(view, "finished_utc"))
        add_json_time(json, "end_time", stated(view, "finished_utc"));
    nh_json_end(json);
}
