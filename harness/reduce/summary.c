#include "reduce/summary.h"

#include "base/exit_code.h"
#include "base/memory.h"
#include "formats/legacy_run.h"
#include "reduce/judge.h"
#include "reduce/summary_tables.h"
#include "table/launch.h"

#include <stdlib.h>
#include <string.h>

#define GAPS_LISTED_PER_CASE 5

static void sort_into_cases(const nh_merged_row *const *merged_rows, size_t count,
                            nh_case_rows_list *list)
{
    NH_AUTO(nh_text) name = {0};
    for (size_t i = 0; i < count; i++) {
        const nh_row *row = &merged_rows[i]->row;
        nh_text_clear(&name);
        if (row->table->per_rank) /* elsewhere the column has another meaning */
            nh_text_add(&name, nh_row_text(row, "case"));
        if (!name.length)
            nh_legacy_case_name(row, &name);
        nh_case_rows *case_rows = nh_case_rows_for(list, name.data);
        nh_outcome outcome;
        if (row->table != nh_built_in("cases"))
            *NH_APPEND(case_rows->merged_rows, case_rows->merged_count) = merged_rows[i];
        else if (nh_outcome_parse(nh_row_text(row, "status"), &outcome))
            case_rows->outcomes[outcome] = merged_rows[i];
        else
            nh_strings_printf(&case_rows->gaps, "unknown status '%s'", nh_row_text(row, "status"));
    }
}

static void add_rank_problem(nh_summary *summary, const nh_rank_set *ranks, const char *what)
{
    if (!ranks->count)
        return;
    NH_AUTO(nh_text) names = {0};
    nh_text_add_ranks(&names, ranks);
    nh_strings_printf(&summary->problems, "%s: %s", names.data, what);
}

/* A recorded offload run has no rank files, and a row for each GPU. */
static int count_capability_rows(const nh_row_index *row_index)
{
    int count = 0;
    for (size_t i = 0; i < row_index->slot_count; i++)
        count +=
            row_index->slots[i] && row_index->slots[i]->row.table == nh_built_in("nvls_capability");
    return count;
}

static void check_ranks(const nh_row_index *row_index, nh_summary *summary)
{
    const nh_run_plan *plan = summary->plan;
    summary->rank_count = (int)plan->rank_count;
    NH_AUTO(nh_rank_set) beyond = {0};
    NH_EACH_RANK (rank, &row_index->ranks) {
        if (!plan->rank_count)
            summary->rank_count = rank + 1;
        else if (rank >= plan->rank_count)
            nh_rank_set_add(&beyond, rank);
    }
    add_rank_problem(summary, &beyond, "rows from beyond the manifest's world size");

    if (plan->native) {
        bool sim = strcmp(plan->backend, "sim") == 0;
        add_rank_problem(summary, sim ? &row_index->gpu_ranks : &row_index->sim_ranks,
                         "rows from another backend than the manifest's");
    } else if (row_index->sim_ranks.count || row_index->gpu_ranks.count) {
        summary->backend = row_index->sim_ranks.count ? "sim" : "gpu";
        nh_strings_add(&summary->problems, "the run's " NH_MANIFEST_FILE " is missing, and without "
                                           "it a lost rank or case cannot be seen");
    } else if (!plan->rank_count && !row_index->ranks.count &&
               row_index->has_table[nh_built_in("nvls_capability")->index]) {
        summary->rank_count = count_capability_rows(row_index);
    } else if (!plan->rank_count) {
        nh_strings_printf(&summary->warnings,
                          "no " NH_MANIFEST_FILE " gives world_size; assuming "
                          "%d ranks, so the loss of a higher rank would go unseen",
                          summary->rank_count);
    }
}

static void add_manifest_notes(nh_summary *summary)
{
    const nh_manifest *manifest = summary->plan->manifest;
    for (size_t i = 0; i < manifest->keys.count; i++) {
        if (strcmp(manifest->keys.items[i], "warning") == 0)
            nh_strings_add(&summary->warnings, manifest->values.items[i]);
        else if (strcmp(manifest->keys.items[i], "setup_error") == 0)
            nh_strings_add(&summary->problems, manifest->values.items[i]);
    }
}

static void list_gaps(const nh_case_rows *case_rows, nh_strings *problems)
{
    for (size_t i = 0; i < NH_MIN(case_rows->gaps.count, GAPS_LISTED_PER_CASE); i++)
        nh_strings_printf(problems, "%s: %s", case_rows->name, case_rows->gaps.items[i]);
    if (case_rows->gaps.count > GAPS_LISTED_PER_CASE)
        nh_strings_printf(problems, "%s: and %zu more like these", case_rows->name,
                          case_rows->gaps.count - GAPS_LISTED_PER_CASE);
}

/* A run that stops on purpose writes not-run rows, so a silent last case means it was killed. So do
 * rows that some ranks lack there, if the run never finished. */
static bool was_cut_off(const nh_run_plan *plan, const nh_case_rows_list *list)
{
    bool finished = nh_manifest_get(plan->manifest, "finished_utc");
    bool cut_off = false;
    for (size_t i = 0; plan->native && i < list->count && list->cases[i].planned; i++) {
        if (list->cases[i].outcomes[NH_OUTCOME_INTERRUPTED])
            return true;
        cut_off = nh_top_outcome(&list->cases[i]) == NH_OUTCOME_STARTED ||
                  (list->cases[i].gaps.count && !finished);
    }
    return cut_off;
}

/* The incidental case counts only where it is all that the run was asked for. */
static bool a_chosen_case_passed(const nh_summary *summary)
{
    bool passed[2] = {false, false}; /* by whether the case is incidental */
    bool has_other = false;
    for (size_t i = 0; i < summary->case_count; i++) {
        bool incidental = nh_is_launch_of(summary->cases[i].name, nh_incidental_case);
        passed[incidental] |= summary->cases[i].status == NH_OUTCOME_PASS;
        has_other |= !incidental;
    }
    return passed[!has_other];
}

static void decide(nh_summary *summary, bool unreadable, bool cut_off)
{
    size_t stopped =
        nh_summary_count(summary, NH_OUTCOME_TIMEOUT) + nh_summary_count(summary, NH_OUTCOME_CRASH);
    size_t failed = nh_summary_count(summary, NH_OUTCOME_FAIL);
    if (unreadable)
        summary->exit_code = NH_EXIT_USAGE;
    else if (summary->plan->setup_exit_code)
        summary->exit_code = (int)summary->plan->setup_exit_code;
    else if (stopped || cut_off)
        summary->exit_code = NH_EXIT_HANG;
    else if (failed || summary->problems.count || nh_summary_count(summary, NH_OUTCOME_NOT_RUN))
        summary->exit_code = NH_EXIT_FAILED;
    else
        summary->exit_code = a_chosen_case_passed(summary) ? NH_EXIT_PASS : NH_EXIT_SKIPPED;
    summary->verdict = stopped || failed ? "fail" : summary->exit_code ? "incomplete" : "pass";
}

static void summarise(const nh_run_data *run, bool running, nh_summary *summary)
{
    const nh_run_plan *plan = &run->plan;
    const nh_row_index *row_index = &run->row_index;
    static const nh_run_set none;
    *summary = (nh_summary){.baseline = &none,
                            .plan = plan,
                            .table_set = run->tables,
                            .row_index = row_index,
                            .backend = plan->backend};
    for (size_t i = 0; i < row_index->file_problems.count; i++)
        nh_strings_add(&summary->problems, row_index->file_problems.items[i]);
    add_manifest_notes(summary);
    check_ranks(row_index, summary);
    summary->meaningful = strcmp(summary->backend, "sim") != 0 && !plan->shared_gpu;

    nh_case_rows_list list = {0};
    for (size_t i = 0; i < plan->cases.count; i++)
        nh_case_rows_for(&list, plan->cases.items[i])->planned = true;
    if (!plan->native && !row_index->has_table[nh_built_in("cases")->index])
        nh_legacy_plan(plan, row_index, &list);
    NH_AUTO_FREE const nh_merged_row **merged_rows = nh_row_index_sorted(row_index);
    sort_into_cases(merged_rows, row_index->merged_count, &list);
    for (size_t i = 0; i < list.count; i++) {
        nh_case_result *result = NH_APPEND(summary->cases, summary->case_count);
        nh_judge(summary, row_index, &list.cases[i], result);
        list_gaps(&list.cases[i], &summary->problems);
    }
    summary->case_rows = list;
    nh_trace_faults(summary);
    if (!running) {
        nh_summary_tables_derive(merged_rows, row_index->merged_count, summary);
        decide(summary, row_index->unreadable, was_cut_off(plan, &list));
    }
}

void nh_reduce(const nh_run_data *run, nh_summary *summary)
{
    summarise(run, false, summary);
}

void nh_reduce_running(const nh_run_data *run, nh_summary *summary)
{
    summarise(run, true, summary);
    summary->verdict = "incomplete";
    summary->exit_code = NH_EXIT_HANG;
}

bool nh_summary_passed(const nh_summary *summary, const char *case_name)
{
    for (size_t i = 0; i < summary->case_count; i++)
        if (strcmp(summary->cases[i].name, case_name) == 0)
            return summary->cases[i].status == NH_OUTCOME_PASS;
    return false;
}

size_t nh_summary_count(const nh_summary *summary, nh_outcome status)
{
    size_t count = 0;
    for (size_t i = 0; i < summary->case_count; i++)
        count += summary->cases[i].status == status;
    return count;
}

void nh_summary_free(nh_summary *summary)
{
    for (size_t i = 0; i < summary->case_count; i++) {
        free(summary->cases[i].name);
        nh_rank_set_free(&summary->cases[i].culprits);
        nh_text_free(&summary->cases[i].detail);
        nh_text_free(&summary->cases[i].repeat);
    }
    free(summary->cases);
    for (size_t i = 0; i < summary->comparison_count; i++)
        nh_comparison_free(&summary->comparisons[i]);
    for (size_t i = 0; i < summary->variant_count; i++)
        nh_run_set_free(&summary->variants[i]);
    free(summary->comparisons);
    free(summary->fastest);
    free(summary->variants);
    nh_faults_free(&summary->faults);
    nh_case_rows_free(&summary->case_rows);
    nh_strings_free(&summary->problems);
    nh_strings_free(&summary->warnings);
    for (size_t table = 0; table < NH_MAX_TABLES; table++)
        nh_rows_free(&summary->tables[table]);
    *summary = (nh_summary){0};
}
