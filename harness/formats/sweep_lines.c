#include "formats/sweep_lines.h"

#include "base/memory.h"
#include "base/number.h"
#include "table/launch.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

int64_t nh_sweep_setting(const nh_sweep_view *view, const char *name)
{
    char key[64];
    snprintf(key, sizeof(key), "sweep.%s", name);
    const char *text = nh_manifest_get(view->plan->manifest, key);
    int64_t value = 0;
    return text && nh_parse_int(text, &value) && value > 0 ? value : 0;
}

bool nh_sweep_open(const nh_run_plan *plan, const nh_row_index *row_index, const char *case_name,
                   nh_sweep_view *view)
{
    *view = (nh_sweep_view){.plan = plan,
                            .row_index = row_index,
                            .case_name = case_name,
                            .collective = nh_collective_swept_by(case_name)};
    if (!plan->native || !view->collective)
        return false;
    const char *split = nh_manifest_get(plan->manifest, "split");
    if (split && *split && nh_parse_int(split + 1, &view->split.split_value) &&
        (view->split.split_value > 0 || strchr("&|", *split)))
        view->split.split_operator = (unsigned char)*split;
    view->group_ranks = view->split.split_operator ? 0 : NH_MAX(plan->rank_count, 1);
    for (int64_t rank = 0; view->split.split_operator && rank < NH_MAX(plan->rank_count, 1); rank++)
        view->group_ranks += nh_sweep_group(&view->split, rank) == nh_sweep_group(&view->split, 0);
    view->iterations =
        nh_sweep_setting(view, "per_iter_timing") ? nh_sweep_setting(view, "iters") : 0;
    view->skipped_iterations =
        NH_MAX(0, NH_MIN(nh_sweep_setting(view, "per_iter_skip"), view->iterations - 1));
    return true;
}

static const nh_merged_row *find(const nh_sweep_view *view, const nh_table *table, int64_t line,
                                 int placement, int64_t iteration)
{
    nh_row key = {.table = table};
    nh_row_set_text(&key, "case", view->case_name);
    nh_row_set_int(&key, "line", line);
    nh_row_set_text(&key, "placement", placement ? "in-place" : "out-of-place");
    nh_row_set_int(&key, "iteration", iteration);
    const nh_merged_row *merged = nh_row_index_find(view->row_index, &key);
    return merged && nh_merged_row_is_whole(merged, (int)view->plan->rank_count) ? merged : NULL;
}

const nh_merged_row *nh_sweep_merged(const nh_sweep_view *view, int64_t line, int placement)
{
    return find(view, nh_built_in("sweep"), line, placement, 0);
}

const nh_merged_row *nh_sweep_iteration(const nh_sweep_view *view, int64_t line, int placement,
                                        int64_t iteration)
{
    return find(view, nh_built_in("iterations"), line, placement, iteration);
}

static double over_ranks(const nh_sweep_view *view, const nh_merged_row *merged)
{
    double sum = 0;
    double least = merged->each[0];
    for (size_t rank = 0; rank < merged->each_count; rank++) {
        sum += merged->each[rank];
        least = NH_MIN(least, merged->each[rank]);
    }
    const double choices[] = {merged->each[0], sum / (double)merged->each_count, least,
                              nh_row_real(&merged->row, "time_us")};
    return choices[nh_sweep_setting(view, "average") % 4];
}

bool nh_sweep_line_at(const nh_sweep_view *view, int64_t number, nh_sweep_line *line)
{
    line->number = number;
    for (int placement = 0; placement < 2; placement++) {
        const nh_merged_row *merged = nh_sweep_merged(view, number, placement);
        for (int64_t i = 0; merged && i < view->iterations; i++)
            merged = nh_sweep_iteration(view, number, placement, i) ? merged : NULL;
        if (!merged)
            return false;
        nh_sweep_result *result = &line->results[placement];
        *result = (nh_sweep_result){
            .row = &merged->row,
            .time_us = over_ranks(view, merged),
            .wrong = nh_row_has(&merged->row, "wrong") ? nh_row_int(&merged->row, "wrong") : -1};
        if (result->time_us >= 1e-6)
            result->algbw_GBs =
                (double)nh_row_int(&merged->row, "size_bytes") / result->time_us / 1e3;
        result->busbw_GBs = result->algbw_GBs * nh_on_bus(view->collective, 1, view->group_ranks);
        if (view->collective->algbw_is_busbw)
            result->algbw_GBs = result->busbw_GBs;
    }
    return true;
}

#define MIN_BW_SHARE 0.9

double nh_sweep_mean_busbw(const nh_sweep_view *view)
{
    double sum = 0;
    int64_t count = 0;
    for (nh_sweep_line line; nh_sweep_line_at(view, count, &line); count++)
        for (int placement = 0; placement < 2; placement++)
            sum += line.results[placement].busbw_GBs;
    return count ? sum / (2 * (double)count) : 0;
}

double nh_sweep_min_busbw(const nh_sweep_view *view)
{
    const char *text = nh_manifest_get(view->plan->manifest, "min_busbw_GBs");
    double least_GBs;
    return text && nh_parse_real(text, &least_GBs) ? least_GBs : 0;
}

nh_iteration_stats nh_sweep_iteration_stats(const nh_sweep_view *view, int64_t line, int placement)
{
    size_t count = (size_t)(view->iterations - view->skipped_iterations);
    NH_AUTO_FREE double *times = nh_calloc(count, sizeof(double));
    for (size_t i = 0; i < count; i++)
        times[i] = nh_row_real(
            &nh_sweep_iteration(view, line, placement, view->skipped_iterations + (int64_t)i)->row,
            "duration_us");
    nh_iteration_stats result = {.stats = nh_stats_of(times, count)};
    result.p50 = times[count / 2];
    result.p95 = nh_nearest_rank(times, count, 95);
    result.p99 = nh_nearest_rank(times, count, 99);
    return result;
}

bool nh_sweep_is_below_min_busbw(const nh_sweep_view *view)
{
    double least_GBs = nh_sweep_min_busbw(view);
    return least_GBs > 0 && !(nh_sweep_mean_busbw(view) >= MIN_BW_SHARE * least_GBs);
}
