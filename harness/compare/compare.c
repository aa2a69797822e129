#include "compare/compare.h"

#include "base/exit_code.h"
#include "base/memory.h"
#include "compare/judge_cell.h"
#include "nccl/collectives.h"
#include "table/table_set.h"

#include <string.h>

/* One bad night must not spoil a history. A baseline with nothing better is used, as a problem. */
static void choose_runs(nh_comparison *comparison)
{
    const nh_run_set *baseline = comparison->sets[NH_BASELINE];
    const nh_run_set *latest = comparison->sets[NH_NEW];
    NH_AUTO(nh_text) why = {0};
    bool any_sound = false;
    for (size_t r = 0; r < baseline->run_count; r++)
        any_sound |= !nh_run_flaw(&baseline->runs[r], &why);
    for (size_t r = 0; r < baseline->run_count; r++) {
        bool flawed = nh_run_flaw(&baseline->runs[r], &why);
        comparison->used[NH_BASELINE][r] = !flawed || !any_sound;
        if (flawed)
            nh_strings_printf(any_sound ? &comparison->warnings : &comparison->problems,
                              "the baseline %s did not pass%s (%s)", baseline->runs[r].name,
                              any_sound ? ", and is left out" : "", why.data);
    }
    for (size_t r = 0; r < latest->run_count; r++) {
        comparison->used[NH_NEW][r] = true;
        if (nh_run_problem(&latest->runs[r]))
            nh_strings_printf(&comparison->problems, "%s did not pass (%s)", latest->runs[r].name,
                              nh_run_problem(&latest->runs[r]));
    }
}

static bool begin(const nh_run_set *baseline, const nh_run_set *latest, nh_comparison *comparison,
                  nh_error *error)
{
    *comparison = (nh_comparison){.sets = {baseline, latest}};
    for (int set = 0; set < NH_RUN_SETS; set++) {
        const nh_run_set *runs = comparison->sets[set];
        comparison->used[set] = nh_calloc(runs->run_count, sizeof(bool));
        for (size_t i = 0; i < runs->warnings.count; i++)
            nh_strings_add(&comparison->warnings, runs->warnings.items[i]);
    }
    choose_runs(comparison);
    return nh_facts_agree(comparison, error);
}

static const char *status_word(nh_outcome status)
{
    return status == NH_OUTCOME_STARTED ? "absent" : nh_outcome_name(status);
}

static bool could_have_run(const nh_run_set *latest, const char *case_name)
{
    bool sweeps_only = true;
    for (size_t r = 0; r < latest->run_count; r++)
        sweeps_only &= latest->runs[r].sweeps_only;
    return sweeps_only ? strncmp(case_name, nh_sweep_prefix, strlen(nh_sweep_prefix)) == 0
                       : strcmp(case_name, nh_incidental_case) != 0;
}

static bool was_left_out(const nh_comparison *comparison, const char *case_name)
{
    const nh_run_set *baseline = comparison->sets[NH_BASELINE];
    for (size_t r = 0; r < baseline->run_count; r++)
        if (nh_run_status(&baseline->runs[r], case_name) != NH_OUTCOME_STARTED)
            return true;
    return false;
}

static void judge_case(nh_comparison *comparison, const char *name)
{
    nh_outcome before = nh_compared_status(comparison, NH_BASELINE, name);
    nh_outcome after = nh_compared_status(comparison, NH_NEW, name);
    nh_case_change change = {.name = name, .statuses = {status_word(before), status_word(after)}};
    if (after >= NH_OUTCOME_FAIL) {
        change.regressed = before == NH_OUTCOME_PASS;
        change.finding = change.regressed ? "newly failing" : "failing";
    } else if (after != NH_OUTCOME_PASS && before == NH_OUTCOME_PASS) {
        change.regressed =
            after == NH_OUTCOME_NOT_RUN || could_have_run(comparison->sets[NH_NEW], name);
        change.finding = change.regressed ? "missing" : NULL;
    } else if (after == NH_OUTCOME_NOT_RUN) {
        nh_strings_printf(&comparison->problems, "%s did not run to its end in %s", name,
                          comparison->sets[NH_NEW]->name);
    } else if (after == NH_OUTCOME_PASS && before >= NH_OUTCOME_FAIL) {
        change.finding = "fixed";
    } else if (after == NH_OUTCOME_PASS && before == NH_OUTCOME_STARTED &&
               strcmp(name, nh_incidental_case) != 0 && was_left_out(comparison, name)) {
        nh_strings_printf(&comparison->problems, "%s is only in baseline runs that did not pass",
                          name);
    }
    if (change.finding)
        *NH_APPEND(comparison->cases, comparison->case_count) = change;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Returns how many cases both run sets have. */
static size_t judge_cases(nh_comparison *comparison)
{
    NH_AUTO_FREE const char **names = NULL;
    size_t count = 0;
    size_t shared = 0;
    for (int set = 0; set < NH_RUN_SETS; set++) {
        const nh_run_set *runs = comparison->sets[set];
        for (const nh_run *run = runs->runs; run < runs->runs + runs->run_count; run++)
            for (size_t i = 0; i < run->case_count; i++)
                *NH_APPEND(names, count) = run->cases[i].name;
    }
    nh_sort(names, count, sizeof(*names), by_name);
    for (size_t i = 0; i < count; i++) {
        if (i && strcmp(names[i], names[i - 1]) == 0)
            continue;
        judge_case(comparison, names[i]);
        bool only_case = strcmp(names[0], names[count - 1]) == 0;
        shared += (only_case || strcmp(names[i], nh_incidental_case) != 0) &&
                  nh_compared_status(comparison, NH_BASELINE, names[i]) != NH_OUTCOME_STARTED &&
                  nh_compared_status(comparison, NH_NEW, names[i]) != NH_OUTCOME_STARTED;
    }
    return shared;
}

static void warn_of_unknown_noise(nh_comparison *comparison)
{
    bool single = false;
    bool one_allocation = false;
    for (size_t i = 0; i < comparison->cell_count; i++) {
        const nh_cell *cell = &comparison->cells[i];
        single |= cell->method == NH_METHOD_SINGLE;
        one_allocation |= !cell->by_runs &&
                          (cell->method == NH_METHOD_WELCH || cell->method == NH_METHOD_PREDICTION);
    }
    if (single)
        nh_strings_printf(&comparison->warnings,
                          "with one launch in each run the noise is unknown, so %s. Use run "
                          "--launches 6",
                          comparison->rules.margin_given
                              ? "any difference beyond the margin counts"
                              : "a small slowdown is inconclusive unless --margin is given");
    if (one_allocation)
        nh_strings_printf(&comparison->warnings,
                          "launches show only the noise within an allocation; a baseline of %d "
                          "runs or more adds that between allocations",
                          NH_RUNS_TO_SAMPLE_RUNS - 1);
}

static void decide(nh_comparison *comparison)
{
    const size_t *counts = comparison->verdict_counts;
    bool regressed = counts[NH_CELL_REGRESSED] || counts[NH_CELL_MISSING];
    bool failing = false;
    bool in_doubt = counts[NH_CELL_NEW] == comparison->cell_count; /* which may be 0 */
    for (size_t i = 0; i < comparison->case_count; i++) {
        regressed |= comparison->cases[i].regressed;
        failing |= strcmp(comparison->cases[i].finding, "failing") == 0;
    }
    for (size_t i = 0; i < comparison->cell_count; i++)
        in_doubt |= comparison->cells[i].in_doubt;
    for (size_t i = 0; i < comparison->change_count; i++)
        regressed |= comparison->changes[i].regressed;
    if (!comparison->cell_count)
        nh_strings_add(&comparison->warnings,
                       "no time or memory figure was compared, only the cases' verdicts");
    if (regressed) {
        comparison->looks_slower = true;
        comparison->verdict = "regressed";
        comparison->exit_code = NH_EXIT_REGRESSION;
    } else if (failing || comparison->problems.count) {
        comparison->verdict = failing ? "fail" : "incomplete";
        comparison->exit_code = NH_EXIT_FAILED;
    } else {
        comparison->verdict = in_doubt                   ? "inconclusive"
                              : counts[NH_CELL_IMPROVED] ? "improved"
                                                         : "unchanged";
    }
}

bool nh_compare(const nh_run_set *baseline, const nh_run_set *latest, nh_compare_rules rules,
                nh_comparison *comparison, nh_error *error)
{
    if (!begin(baseline, latest, comparison, error))
        return false;
    comparison->rules = rules;
    comparison->simulated = nh_facts_hold(comparison, "backend", "sim");
    comparison->meaningful =
        !comparison->simulated && !nh_facts_hold(comparison, "shared_gpu", "1");
    nh_facts_list_changes(comparison);
    nh_cells_judge(comparison);
    nh_cells_weigh(comparison);
    if (comparison->by_ranks && !comparison->cell_count)
        return nh_error_set(error, "not comparable: %s and %s have no rank count in common",
                            baseline->name, latest->name);
    if (!judge_cases(comparison))
        return nh_error_set(error, "not comparable: %s and %s have no case in common",
                            baseline->name, latest->name);
    warn_of_unknown_noise(comparison);
    decide(comparison);
    return true;
}

bool nh_compare_in_advance(const nh_run_set *baseline, const nh_run_set *latest, nh_error *error)
{
    NH_AUTO(nh_comparison) comparison = {0};
    bool ok = begin(baseline, latest, &comparison, error);
    if (ok && comparison.problems.count)
        ok = nh_error_set(error, "%s", comparison.problems.items[0]);
    if (ok && !judge_cases(&comparison))
        ok = nh_error_set(error, "not comparable: %s has none of this run's cases", baseline->name);
    return ok;
}
