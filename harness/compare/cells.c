#include "compare/compare.h"

#include "base/memory.h"
#include "base/stats.h"
#include "compare/judge_cell.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const nh_series *series;
    const nh_run *run;
    int set;
    size_t ranks; /* these two are 0 unless cells are matched by them */
    size_t nodes;
} placed_series;

static int cell_order(const placed_series *a, const placed_series *b)
{
    return a->ranks != b->ranks   ? NH_COMPARE(a->ranks, b->ranks)
           : a->nodes != b->nodes ? NH_COMPARE(a->nodes, b->nodes)
                                  : nh_series_key_order(&a->series->key, &b->series->key);
}

static int in_cell_order(const void *a, const void *b)
{
    const placed_series *x = a;
    const placed_series *y = b;
    int order = cell_order(x, y);
    if (!order)
        order = x->set != y->set ? NH_COMPARE(x->set, y->set) : NH_COMPARE(x->run, y->run);
    return order ? order : NH_COMPARE(x->series->launch, y->series->launch);
}

static placed_series *gather(const nh_comparison *comparison, size_t *count)
{
    placed_series *all = NULL;
    for (int set = 0; set < NH_RUN_SETS; set++) {
        for (size_t r = 0; r < comparison->sets[set]->run_count; r++) {
            const nh_run *run = &comparison->sets[set]->runs[r];
            for (size_t i = 0; comparison->used[set][r] && i < run->series_count; i++)
                if (!run->series[i].unproven && run->series[i].sample_count)
                    *NH_APPEND(all, *count) =
                        (placed_series){&run->series[i], run, set,
                                        comparison->by_ranks ? run->series[i].table_ranks : 0,
                                        comparison->by_ranks ? run->series[i].node_count : 0};
        }
    }
    nh_sort(all, *count, sizeof(*all), in_cell_order);
    return all;
}

/* A rank count that only one side has is left out, and is not missing. */
static size_t keep_shared_rank_counts(nh_comparison *comparison, placed_series *all, size_t count)
{
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool in_set[NH_RUN_SETS] = {0};
        for (; end < count && all[end].ranks == all[first].ranks &&
               all[end].nodes == all[first].nodes;
             end++)
            in_set[all[end].set] = true;
        if (in_set[NH_BASELINE] && in_set[NH_NEW]) {
            memmove(all + kept, all + first, (end - first) * sizeof(*all));
            kept += end - first;
        } else {
            nh_strings_printf(
                &comparison->warnings,
                "only %s has tables of %zu ranks on %zu node%s, so those are not compared",
                comparison->sets[all[first].set]->name, all[first].ranks, all[first].nodes,
                all[first].nodes == 1 ? "" : "s");
        }
    }
    return kept;
}

static size_t cell_length(const placed_series *first, size_t available)
{
    size_t length = 1;
    while (length < available && cell_order(first, first + length) == 0)
        length++;
    return length;
}

/* The samples of one launch count as their median. */
static void fold_cycles(const placed_series *first, size_t count, nh_launch_values *launches)
{
    for (const placed_series *head = first, *each = first; head < first + count; head = each) {
        NH_AUTO_FREE double *samples = NULL;
        size_t cycles = 0;
        for (; each < first + count && each->set == head->set && each->run == head->run &&
               each->series->launch == head->series->launch;
             each++)
            for (size_t i = 0; i < each->series->sample_count; i++)
                *NH_APPEND(samples, cycles) = each->series->samples[i];
        *NH_APPEND(launches[head->set].items, launches[head->set].count) = (nh_launch_value){
            .run = head->run, .number = head->series->launch, .value = nh_median(samples, cycles)};
    }
}

static void note_algorithm(const placed_series *first, size_t count, nh_cell *cell)
{
    nh_strings seen[NH_RUN_SETS] = {0};
    nh_text names[NH_RUN_SETS] = {0};
    for (const placed_series *each = first; each < first + count; each++)
        if (*each->series->algorithm)
            nh_strings_add(&seen[each->set], each->series->algorithm);
    for (int set = 0; set < NH_RUN_SETS; set++) {
        nh_strings_sort(&seen[set]);
        for (size_t i = 0; i < seen[set].count; i++)
            if (!i || strcmp(seen[set].items[i], seen[set].items[i - 1]) != 0)
                nh_text_printf(&names[set], "%s%s", i ? " or " : "", seen[set].items[i]);
        nh_strings_free(&seen[set]);
    }
    if (names[0].length && names[1].length && strcmp(names[0].data, names[1].data) != 0)
        nh_text_printf(&cell->algorithm_change, "%s -> %s", names[0].data, names[1].data);
    nh_text_free(&names[0]);
    nh_text_free(&names[1]);
}

static void add_cell(nh_comparison *comparison, const placed_series *first, size_t count,
                     size_t timed_cells)
{
    const nh_series_key *key = &first->series->key;
    bool in_baseline = first->set == NH_BASELINE;
    bool in_new = first[count - 1].set == NH_NEW;
    /* A case that did not pass is reported once, not at each of its sizes. */
    if (!in_new && nh_compared_status(comparison, NH_NEW, key->case_name) != NH_OUTCOME_PASS)
        return;
    /* nccl-tests and earlier releases do not time the start. */
    if (in_baseline != in_new && nh_is_start_up(key))
        return;
    nh_launch_values launches[NH_RUN_SETS] = {0};
    fold_cycles(first, count, launches);
    nh_cell *cell = NH_APPEND(comparison->cells, comparison->cell_count);
    *cell = (nh_cell){.key = *key,
                      .verdict = in_new ? NH_CELL_NEW : NH_CELL_MISSING,
                      .ranks = first[count - 1].series->table_ranks,
                      .nodes = first->nodes,
                      .ratio = NAN,
                      .corrected = {NAN, NAN},
                      .alone = {NAN, NAN}};
    for (int set = 0; set < NH_RUN_SETS; set++) {
        cell->counts[set] = launches[set].count;
        cell->values[set] = nh_typical_value(key->metric, &launches[set]);
    }
    if (in_baseline && in_new)
        nh_judge_cell(launches, comparison->rules, timed_cells, cell);
    note_algorithm(first, count, cell);
    for (int set = 0; set < NH_RUN_SETS; set++)
        free(launches[set].items);
}

void nh_cells_judge(nh_comparison *comparison)
{
    size_t count = 0;
    NH_AUTO_FREE placed_series *all = gather(comparison, &count);
    if (comparison->by_ranks)
        count = keep_shared_rank_counts(comparison, all, count);
    size_t timed_cells = 0;
    for (size_t at = 0, length; at < count; at += length) {
        length = cell_length(all + at, count - at);
        timed_cells += all[at].series->key.metric == NH_METRIC_TIME_US &&
                       all[at].set != all[at + length - 1].set;
    }
    for (size_t at = 0, length; at < count; at += length) {
        length = cell_length(all + at, count - at);
        add_cell(comparison, all + at, length, timed_cells);
    }
}
