#include "reduce/judge.h"

#include "base/memory.h"
#include "base/number.h"
#include "formats/legacy_run.h"
#include "formats/sweep_lines.h"
#include "table/launch.h"

#include <inttypes.h>
#include <string.h>

nh_outcome nh_top_outcome(const nh_case_rows *case_rows)
{
    nh_outcome top = NH_OUTCOME_COUNT - 1;
    while (top > NH_OUTCOME_STARTED && !case_rows->outcomes[top])
        top--;
    return top;
}

static void check_final_rows(nh_case_rows *case_rows, int rank_count, nh_case_result *result)
{
    NH_AUTO(nh_rank_set) ended = {0};
    NH_AUTO(nh_rank_set) unended = {0};
    for (nh_outcome outcome = 0; outcome < NH_OUTCOME_COUNT; outcome++) {
        const nh_merged_row *merged = case_rows->outcomes[outcome];
        if (!merged)
            continue;
        bool need_all = outcome == NH_OUTCOME_STARTED && result->status == NH_OUTCOME_PASS;
        nh_case_rows_check_merged(case_rows, merged, rank_count, need_all);
        if (outcome != NH_OUTCOME_STARTED)
            nh_rank_set_add_all(&ended, &merged->seen);
        result->duration_s = NH_MAX(result->duration_s, nh_row_real(&merged->row, "duration_s"));
    }
    nh_rank_set_add_missing(&unended, &ended, rank_count);
    if (ended.count)
        nh_case_rows_add_gap(case_rows, "missing final cases row", &unended);
    if (result->status == NH_OUTCOME_PASS && !case_rows->outcomes[NH_OUTCOME_STARTED])
        nh_case_rows_add_gap(case_rows, "missing cases row (status=started)", &ended);
}

/* Each rank's final row says how many rows it made, which shows a row lost from every rank. */
static void check_row_count(nh_case_rows *case_rows, const nh_row_count *row_count)
{
    NH_AUTO(nh_rank_set) fewer = {0};
    NH_AUTO(nh_rank_set) more = {0};
    NH_EACH_RANK (rank, &case_rows->outcomes[NH_OUTCOME_PASS]->seen)
        if (row_count->unfound[rank])
            nh_rank_set_add(row_count->unfound[rank] > 0 ? &fewer : &more, rank);
    nh_case_rows_add_gap(case_rows, "missing rows: fewer than the case made", &fewer);
    nh_case_rows_add_gap(case_rows, "extra rows: more than the case made", &more);
}

/* The launcher signals the others when a rank dies, and the dead one writes no row. With more
 * than one row missing, some are of ranks that the launcher killed, so none is blamed. */
static void blame_vanished_rank(const nh_case_rows *case_rows, nh_case_result *result)
{
    if (case_rows->gap_ranks.count != 1)
        return;
    result->status = NH_OUTCOME_CRASH;
    nh_rank_set_add_all(&result->culprits, &case_rows->gap_ranks);
    nh_text_add_ranks(&result->detail, &result->culprits);
    nh_text_add(&result->detail, " vanished without a row, as after SIGKILL; the others were ");
}

static void read_cases_table(const nh_summary *summary, nh_case_rows *case_rows,
                             nh_case_result *result)
{
    nh_outcome top = nh_top_outcome(case_rows);
    const nh_merged_row *speaker = case_rows->outcomes[top];
    bool is_verdict = top == NH_OUTCOME_PASS || top == NH_OUTCOME_SKIP || top >= NH_OUTCOME_FAIL;
    result->status = is_verdict ? top : NH_OUTCOME_NOT_RUN;
    check_final_rows(case_rows, summary->rank_count, result);
    if (top == NH_OUTCOME_STARTED) {
        nh_text_add(&result->detail, speaker ? "started and never ended: the job was killed"
                                             : "no rank has a row for it");
        return;
    }
    if (top == NH_OUTCOME_INTERRUPTED)
        blame_vanished_rank(case_rows, result);
    if (top == NH_OUTCOME_SKIP && summary->plan->no_skip) {
        result->status = NH_OUTCOME_FAIL;
        nh_text_add(&result->detail, "skipped under --no-skip: ");
    }
    nh_text_add(&result->detail, nh_row_text(&speaker->row, "detail"));
    const char *culprits = nh_row_text(&speaker->row, "culprit_ranks");
    if (strcmp(culprits, NH_NO_CULPRIT) == 0)
        return;
    if (!*culprits && (top == NH_OUTCOME_FAIL || top == NH_OUTCOME_CRASH))
        nh_rank_set_add_all(&result->culprits, &speaker->seen);
    else if (!nh_rank_set_parse(&result->culprits, culprits))
        nh_strings_add(&case_rows->gaps, "culprit_ranks is not a list of rank ranges");
}

static void check_merged_rows(nh_case_rows *case_rows, int rank_count, nh_case_result *result)
{
    bool passing = result->status == NH_OUTCOME_PASS;
    bool explained = result->status >= NH_OUTCOME_FAIL;
    for (size_t i = 0; i < case_rows->merged_count; i++) {
        const nh_merged_row *merged = case_rows->merged_rows[i];
        nh_case_rows_check_merged(case_rows, merged, rank_count, passing);
        if (explained || !merged->wrong.count)
            continue;
        bool per_rank = merged->row.table->per_rank;
        if (per_rank)
            nh_rank_set_add_all(&result->culprits, &merged->wrong);
        if (result->status == NH_OUTCOME_FAIL)
            continue;
        result->status = NH_OUTCOME_FAIL;
        nh_text_clear(&result->detail);
        nh_text_add(&result->detail, "false ");
        nh_text_add_row_key(&result->detail, &merged->row);
        if (per_rank) {
            nh_text_add(&result->detail, " on ");
            nh_text_add_ranks(&result->detail, &merged->wrong);
        }
    }
}

static void check_floor(const nh_summary *summary, nh_case_result *result)
{
    const char *text = nh_manifest_get(summary->plan->manifest, "expect_busbw_GBs");
    double floor_GBs;
    nh_sweep_view view;
    if (!text || !nh_parse_real(text, &floor_GBs) ||
        !nh_sweep_open(summary->plan, summary->row_index, result->name, &view))
        return;
    double peak_GBs = 0;
    nh_sweep_line line;
    for (int64_t number = 0; nh_sweep_line_at(&view, number, &line); number++)
        peak_GBs = NH_MAX(peak_GBs, NH_MAX(line.results[0].busbw_GBs, line.results[1].busbw_GBs));
    if (peak_GBs >= floor_GBs)
        return;
    result->status = NH_OUTCOME_FAIL;
    nh_text_clear(&result->detail);
    nh_text_printf(&result->detail, NH_BELOW_FLOOR, peak_GBs, floor_GBs);
}

static void check_mean(const nh_summary *summary, nh_case_result *result)
{
    nh_sweep_view view;
    if (!nh_sweep_open(summary->plan, summary->row_index, result->name, &view) ||
        !nh_sweep_is_below_min_busbw(&view))
        return;
    result->status = NH_OUTCOME_FAIL;
    nh_text_clear(&result->detail);
    nh_text_printf(&result->detail, NH_BELOW_MEAN, nh_sweep_mean_busbw(&view),
                   nh_sweep_min_busbw(&view));
}

static const char *repeat_options(const nh_manifest *manifest, const char *name)
{
    NH_AUTO(nh_text) key = {0};
    nh_text_add_repeat_key(&key, name);
    const char *own = nh_manifest_get(manifest, key.data);
    return own ? own : nh_manifest_get(manifest, NH_REPEAT_KEY);
}

/* Under --soak the failing pass has a seed of its own, which its row gives. */
static void add_repeat(const nh_summary *summary, const nh_case_rows *case_rows,
                       nh_case_result *result)
{
    const nh_manifest *manifest = summary->plan->manifest;
    const char *options = repeat_options(manifest, result->name);
    const char *program = nh_manifest_get(manifest, "program");
    const char *seed = nh_manifest_get(manifest, "seed");
    const nh_merged_row *speaker = case_rows->outcomes[result->status];
    if (!options || !seed)
        return;
    program = program ? program : "nccl-harness run";
    if (nh_manifest_get(manifest, "launched_by"))
        nh_text_printf(&result->repeat, "%s -g %d ", program, summary->rank_count);
    else
        nh_text_printf(&result->repeat, "mpirun -np %d %s ", summary->rank_count, program);
    NH_AUTO(nh_text) name = {0};
    nh_text_append(&name, result->name, nh_launch_of(result->name).case_length);
    nh_text_add_shell_word(&result->repeat, name.data);
    nh_text_add(&result->repeat, " --seed ");
    if (speaker && nh_row_has(&speaker->row, "seed"))
        nh_text_printf(&result->repeat, "%" PRId64, nh_row_int(&speaker->row, "seed"));
    else
        nh_text_add_shell_word(&result->repeat, seed);
    nh_text_printf(&result->repeat, "%s%s", *options ? " " : "", options);
}

void nh_judge(const nh_summary *summary, const nh_row_index *row_index, nh_case_rows *case_rows,
              nh_case_result *result)
{
    const nh_run_plan *plan = summary->plan;
    *result = (nh_case_result){.name = nh_strdup(case_rows->name), .status = NH_OUTCOME_PASS};
    if (plan->native || row_index->has_table[nh_built_in("cases")->index])
        read_cases_table(summary, case_rows, result);
    else if (!nh_legacy_check(plan, summary->rank_count, case_rows, &result->detail))
        result->status = NH_OUTCOME_FAIL;

    bool passing = result->status == NH_OUTCOME_PASS;
    check_merged_rows(case_rows, summary->rank_count, result);
    if (passing && case_rows->outcomes[NH_OUTCOME_PASS] && !case_rows->gaps.count)
        check_row_count(case_rows, nh_row_index_row_count(row_index, case_rows->name));
    if (result->status == NH_OUTCOME_PASS && !case_rows->gaps.count)
        check_floor(summary, result);
    if (result->status == NH_OUTCOME_PASS && !case_rows->gaps.count)
        check_mean(summary, result);
    if (result->status >= NH_OUTCOME_FAIL)
        add_repeat(summary, case_rows, result);
    if (plan->native && !case_rows->planned)
        nh_strings_add(&case_rows->gaps, "it has rows, but the manifest does not plan it");

    if (case_rows->gaps.count &&
        (result->status == NH_OUTCOME_PASS || result->status == NH_OUTCOME_SKIP)) {
        result->status = NH_OUTCOME_NOT_RUN;
        nh_text_clear(&result->detail);
        nh_text_printf(&result->detail, "incomplete: %s", case_rows->gaps.items[0]);
        /* In a job that never finished, the launcher may have killed those ranks. */
        if (!plan->native || nh_manifest_get(plan->manifest, "finished_utc"))
            nh_rank_set_add_all(&result->culprits, &case_rows->gap_ranks);
    }
}
