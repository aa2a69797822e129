#include "compare/regression_check.h"

#include "base/exit_code.h"
#include "base/memory.h"
#include "base/number.h"
#include "compare/compare.h"
#include "reduce/run_of_summary.h"

#include <math.h>
#include <string.h>

static bool read_rules(const nh_manifest *manifest, nh_compare_rules *rules, nh_error *error)
{
    const char *margin = nh_manifest_get(manifest, "margin_percent");
    *rules =
        (nh_compare_rules){.margin_percent = NH_DEFAULT_MARGIN_PERCENT, .margin_given = margin};
    if (!margin || (nh_parse_real(margin, &rules->margin_percent) && rules->margin_percent >= 0))
        return true;
    return nh_error_set(error, "margin_percent is '%.60s', which is no percentage", margin);
}

static void read_variants(nh_summary *summary)
{
    NH_AUTO(nh_strings) names = {0};
    nh_variants_of(summary->plan->manifest, &names);
    for (size_t i = 0; i < names.count; i++) {
        nh_run_set *set = NH_APPEND(summary->variants, summary->variant_count);
        set->name = nh_strdup(names.count > 1 ? names.items[i] : "this run");
        nh_run *run = nh_run_set_add_run(set, set->name);
        run->origin = nh_strdup("this run");
        nh_run_of_summary(summary, names.items[i], run);
    }
}

static void set_if_known(nh_row *row, const char *column, double value)
{
    if (isfinite(value))
        nh_row_set_real(row, column, value);
}

static void add_rows(nh_summary *summary, const nh_comparison *comparison)
{
    for (size_t i = 0; i < comparison->cell_count; i++) {
        const nh_cell *cell = &comparison->cells[i];
        nh_row row = {.table = nh_built_in("comparison")};
        nh_row_set_text(&row, "baseline", comparison->sets[NH_BASELINE]->name);
        nh_row_set_text(&row, "new", comparison->sets[NH_NEW]->name);
        nh_row_set_text(&row, "case", cell->key.case_name);
        nh_row_set_text(&row, "form", cell->key.form);
        nh_row_set_int(&row, "size_bytes", cell->key.size_bytes);
        nh_row_set_text(&row, "unit", nh_metric_unit(cell->key.metric));
        set_if_known(&row, "baseline_value", cell->values[NH_BASELINE]);
        set_if_known(&row, "new_value", cell->values[NH_NEW]);
        set_if_known(&row, "ratio", cell->ratio);
        set_if_known(&row, "low", cell->corrected.low);
        set_if_known(&row, "high", cell->corrected.high);
        set_if_known(&row, "low_alone", cell->alone.low);
        set_if_known(&row, "high_alone", cell->alone.high);
        nh_row_set_text(&row, "verdict", nh_cell_verdict_name(cell->verdict));
        nh_row_set_text(&row, "method", nh_method_name(cell->method));
        nh_row_set_text(&row, "algorithm_change", cell->algorithm_change.data);
        nh_row_set_int(&row, "meaningful", summary->meaningful);
        nh_row_set_text(&row, "backend", summary->backend);
        nh_rows_add(&summary->tables[nh_built_in("comparison")->index], &row);
    }
}

/* A failed check, a hang and lost evidence come before a regression. */
static bool can_be_overruled(const nh_summary *summary)
{
    return summary->exit_code == NH_EXIT_PASS || summary->exit_code == NH_EXIT_SKIPPED ||
           summary->exit_code == NH_EXIT_REGRESSION;
}

static void add_problem(nh_summary *summary, const char *problem, int exit_code)
{
    if (!can_be_overruled(summary))
        return;
    nh_strings_add(&summary->problems, problem);
    summary->verdict = "incomplete";
    summary->exit_code = exit_code;
}

static void add_comparison(nh_summary *summary, const nh_run_set *baseline,
                           const nh_run_set *latest, nh_compare_rules rules)
{
    nh_comparison comparison;
    nh_error error;
    if (!nh_compare(baseline, latest, rules, &comparison, &error)) {
        add_problem(summary, error.message, NH_EXIT_USAGE);
        nh_comparison_free(&comparison);
        return;
    }
    *NH_APPEND(summary->comparisons, summary->comparison_count) = comparison;
    add_rows(summary, &comparison);
    if (comparison.verdict_counts[NH_CELL_NEW] == comparison.cell_count)
        nh_strings_printf(
            &summary->warnings,
            "%s and %s have no time or memory figure in common, so speed was not compared",
            latest->name, baseline->name);
    if (comparison.exit_code == NH_EXIT_REGRESSION && can_be_overruled(summary)) {
        summary->verdict = "fail";
        summary->exit_code = NH_EXIT_REGRESSION;
    } else if (comparison.problems.count && summary->exit_code == NH_EXIT_PASS) {
        add_problem(summary, comparison.problems.items[0], NH_EXIT_FAILED);
    }
}

void nh_summarise(const nh_run_data *run, nh_summary *summary)
{
    nh_compare_rules rules;
    nh_error error;
    nh_reduce(run, summary);
    read_variants(summary);
    if (!summary->plan->native || summary->plan->setup_exit_code)
        return;
    bool wants_baseline = nh_manifest_get(&run->manifest, "baseline");
    bool has_rules = read_rules(&run->manifest, &rules, &error);
    if (!has_rules || (wants_baseline && !run->baseline.run_count)) {
        add_problem(summary, has_rules ? run->baseline_error.message : error.message,
                    NH_EXIT_USAGE);
        return;
    }
    if (wants_baseline)
        summary->baseline = &run->baseline;
    for (size_t i = 1; i < summary->variant_count; i++)
        add_comparison(summary, &summary->variants[0], &summary->variants[i], rules);
    nh_find_fastest(summary, rules);
    for (size_t i = 0; summary->baseline->run_count && i < summary->variant_count; i++)
        add_comparison(summary, summary->baseline, &summary->variants[i], rules);
}
