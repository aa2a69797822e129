#include "unit.h"

#include "base/memory.h"
#include "base/number.h"
#include "compare/compare.h"
#include "compare/interval.h"
#include "compare/regression_check.h"

#define assert_close(actual, expected) assert_true(fabs((actual) / (expected)-1) < 2e-4)

static nh_run_set sets[NH_RUN_SETS];
static nh_comparison result;
static nh_error error;

static void start(void)
{
    nh_comparison_free(&result);
    for (int set = 0; set < NH_RUN_SETS; set++) {
        nh_run_set_free(&sets[set]);
        sets[set].name = nh_strdup(set ? "new" : "old");
    }
}

/* `values` has one for each launch, from 1; a dash for a launch that is lost. */
static nh_run *add_run(int set, nh_metric metric, const char *values, const char *origin)
{
    nh_run *run = nh_run_set_add_run(&sets[set], sets[set].name);
    run->origin = origin ? nh_strdup(origin) : NULL;
    nh_run_add_case(run, "s/a", NH_OUTCOME_PASS);
    nh_strings words = {0};
    nh_strings_split(&words, values, ' ');
    for (size_t i = 0; i < words.count; i++) {
        double value;
        if (nh_parse_real(words.items[i], &value))
            nh_series_add_sample(
                nh_run_add_series(run, (nh_series_key){metric, "s/a", "f", 8}, (int)i + 1), value);
    }
    nh_strings_free(&words);
    return run;
}

static bool compare(bool margin_given)
{
    nh_comparison_free(&result);
    return nh_compare(&sets[NH_BASELINE], &sets[NH_NEW], (nh_compare_rules){3, margin_given},
                      &result, &error);
}

static const nh_cell *cell_of(nh_metric metric, const char *before, const char *after,
                              const char *origin)
{
    start();
    add_run(NH_BASELINE, metric, before, origin);
    add_run(NH_NEW, metric, after, origin);
    assert_true(compare(false));
    assert_int_equal(result.cell_count, 1);
    return result.cells;
}

static const nh_cell *times(const char *before, const char *after, const char *origin)
{
    return cell_of(NH_METRIC_TIME_US, before, after, origin);
}

static void expect(const char *verdict, int exit_code)
{
    assert_string_equal(result.verdict, verdict);
    assert_int_equal(result.exit_code, exit_code);
}

TEST(quantiles_match_tables_and_closed_forms)
{
    assert_close(nh_student_quantile(0.025, 5), 2.5706);
    assert_close(nh_student_quantile(0.05, 10), 1.8125);
    assert_close(nh_student_quantile(0.0005, 30), 3.6460);
    assert_close(nh_student_quantile(0.05, 1e5), 1.6449);
    for (int power = 1; power < 10; power++) {
        double p = pow(10, -power);
        assert_close(nh_student_quantile(p, 1), 1 / tan(M_PI * p));
        assert_close(nh_student_quantile(p, 2), (1 - 2 * p) / sqrt(2 * p * (1 - p)));
    }
}

TEST(pairing_cancels_what_neighbours_share)
{
    const nh_cell *cell = times("100 200 400", "110 222 436", "one run");
    assert_int_equal(cell->method, NH_METHOD_PAIRED);
    assert_close(cell->ratio, cbrt(1.10 * 1.11 * 1.09));
    /* The log ratios have a deviation of 0.009091, and t is 4.3027. */
    assert_close(cell->corrected.high / cell->ratio, exp(4.3027 * 0.009091 / sqrt(3)));
    expect("regressed", 5);
    assert_int_equal(times("100 200 400", "110 222 436", NULL)->method, NH_METHOD_WELCH);
    expect("inconclusive", 0);
}

TEST(a_lost_launch_does_not_shift_the_pairs)
{
    const nh_cell *cell = times("100 - 400 800", "110 220 440 880", "one run");
    assert_int_equal(cell->counts[NH_NEW], 3);
    assert_close(cell->corrected.low, 1.1);
}

TEST(one_launch_against_several_gets_a_prediction_interval)
{
    const nh_cell *cell = times("99 100 101", "120", NULL);
    assert_int_equal(cell->method, NH_METHOD_PREDICTION);
    assert_close(cell->corrected.high / cell->ratio, exp(4.3027 * 0.0100004 * sqrt(1 + 1 / 3.0)));
    expect("regressed", 5);
    times("120", "99 100 101", NULL);
    expect("improved", 0);
}

TEST(with_one_launch_each_only_a_given_margin_decides)
{
    assert_true(isnan(times("100", "150", NULL)->corrected.low));
    expect("inconclusive", 0);
    assert_true(compare(true));
    expect("regressed", 5);
    times("100", "103", NULL);
    assert_true(compare(true));
    expect("unchanged", 0);
}

TEST(a_gross_slowdown_is_a_regression_whatever_the_samples)
{
    times("100", "1100", NULL);
    expect("regressed", 5);
    times("100 104", "30500", NULL);
    expect("regressed", 5);
    times("100 101 99 100 102 98", "1000 1010 990 100 1020 980", NULL);
    expect("regressed", 5);
}

TEST(one_bad_night_hides_no_later_slowdown)
{
    static const char *const nights[] = {"100", "101", "99",  "1000", "100",
                                         "102", "98",  "100", "101",  "99"};
    start();
    for (size_t i = 0; i < NH_COUNT(nights); i++)
        add_run(NH_BASELINE, NH_METRIC_TIME_US, nights[i], NULL);
    add_run(NH_NEW, NH_METRIC_TIME_US, "120", NULL);
    assert_true(compare(false));
    expect("regressed", 5);
    assert_true(fabs(result.cells->values[NH_BASELINE] - 100) < 0.1);
}

static const char *fastest_of(const char *a, const char *b, const char *c)
{
    static char winner[8];
    const char *values[] = {a, b, c};
    nh_run_set variants[3];
    for (int v = 0; v < 3; v++) {
        start();
        add_run(NH_NEW, NH_METRIC_TIME_US, values[v], "one run");
        variants[v] = sets[NH_NEW];
        sets[NH_NEW] = (nh_run_set){0};
        *variants[v].name = (char)('a' + v);
    }
    nh_compare_rules rules = {3, false};
    assert_true(nh_compare(&variants[0], &variants[1], rules, &result, &error));
    nh_summary summary = {
        .variants = variants, .variant_count = 3, .comparisons = &result, .comparison_count = 1};
    nh_find_fastest(&summary, rules);
    assert_int_equal(summary.fastest_count, 1);
    *winner = *(summary.fastest->variant ? summary.fastest->variant : "-");
    free(summary.fastest);
    for (int v = 0; v < 3; v++)
        nh_run_set_free(&variants[v]);
    return winner;
}

TEST(the_fastest_variant_beats_every_other)
{
    assert_string_equal(fastest_of("100 101 99", "90 91 90", "80 80 81"), "c");
    assert_string_equal(fastest_of("70 71 70", "90 91 90", "80 80 81"), "a");
    assert_string_equal(fastest_of("100 101 99", "81 80 82", "80 80 81"), "-");
    assert_string_equal(fastest_of("100 101 99", "90 91 90", "60 80 99"), "-");
}

TEST(a_night_that_looks_slower_says_so)
{
    times("100 110", "125 140", NULL);
    expect("inconclusive", 0);
    assert_true(result.looks_slower);
    times("100 110", "99 111", NULL);
    expect("inconclusive", 0);
    assert_false(result.looks_slower);
}

TEST(cycles_of_one_launch_are_one_sample)
{
    times("100", "150", NULL);
    for (int i = 0; i < 2 * 9; i++)
        nh_series_add_sample(sets[i % 2].runs->series, i % 2 ? 150 : 100 + 900 * !i);
    assert_true(compare(false));
    assert_int_equal(result.cells->method, NH_METHOD_SINGLE);
    assert_close(result.cells->ratio, 1.5);
}

TEST(from_four_runs_on_a_history_is_sampled_by_run)
{
    start();
    add_run(NH_NEW, NH_METRIC_TIME_US, "110 110.1", NULL);
    const char *nights[] = {"100 100.1", "104 104.1", "96 96.1", "101 101.1"};
    for (size_t i = 0; i < 4; i++) {
        add_run(NH_BASELINE, NH_METRIC_TIME_US, nights[i], NULL);
        assert_true(compare(false));
        assert_int_equal(result.cells->by_runs, i == 3);
    }
    assert_int_equal(result.cells->counts[NH_BASELINE], 4);
    expect("inconclusive", 0);
}

TEST(memory_must_grow_by_the_margin_and_by_more_than_a_step)
{
    assert_int_equal(cell_of(NH_METRIC_MEMORY_MIB, "400", "420", NULL)->verdict, NH_CELL_REGRESSED);
    assert_int_equal(cell_of(NH_METRIC_MEMORY_MIB, "400", "410", NULL)->verdict, NH_CELL_UNCHANGED);
    assert_int_equal(cell_of(NH_METRIC_MEMORY_MIB, "0", "2", NULL)->verdict, NH_CELL_UNCHANGED);
    assert_int_equal(cell_of(NH_METRIC_MEMORY_MIB, "0", "8", NULL)->verdict, NH_CELL_REGRESSED);
    assert_int_equal(cell_of(NH_METRIC_MEMORY_MIB, "8", "0", NULL)->verdict, NH_CELL_IMPROVED);
    cell_of(NH_METRIC_MEMORY_MIB, "400 400 400", "400 500 500", NULL);
    expect("inconclusive", 0);
}

static void statuses(nh_outcome before, nh_outcome after)
{
    times("100", "100", NULL);
    if (before != NH_OUTCOME_STARTED)
        nh_run_add_case(sets[NH_BASELINE].runs, "s/b", before);
    if (after != NH_OUTCOME_STARTED)
        nh_run_add_case(sets[NH_NEW].runs, "s/b", after);
    assert_true(compare(false));
}

TEST(no_flaw_on_either_side_passes)
{
    for (nh_outcome after = NH_OUTCOME_STARTED; after < NH_OUTCOME_COUNT; after++) {
        statuses(NH_OUTCOME_PASS, after);
        assert_int_equal(result.exit_code, after == NH_OUTCOME_PASS ? 0 : 5);
    }
    statuses(NH_OUTCOME_STARTED, NH_OUTCOME_FAIL);
    expect("fail", 1);
    statuses(NH_OUTCOME_STARTED, NH_OUTCOME_NOT_RUN);
    expect("incomplete", 1);
    statuses(NH_OUTCOME_FAIL, NH_OUTCOME_PASS);
    expect("incomplete", 1);
    assert_string_equal(result.cases[0].finding, "fixed");
    statuses(NH_OUTCOME_SKIP, NH_OUTCOME_SKIP);
    expect("unchanged", 0);
    nh_run_add_failure(sets[NH_NEW].runs, NULL, "a row is lost");
    assert_true(compare(false));
    expect("incomplete", 1);
}

TEST(a_failed_night_is_left_out_of_a_history)
{
    times("100", "100", NULL);
    nh_run_add_case(add_run(NH_BASELINE, NH_METRIC_TIME_US, "900", NULL), "s/b", NH_OUTCOME_FAIL);
    assert_true(compare(false));
    expect("unchanged", 0);
    assert_contains(result.warnings.items[0], "left out (s/b: fail)");
    nh_run_add_case(sets[NH_NEW].runs, "s/b", NH_OUTCOME_PASS);
    assert_true(compare(false));
    expect("incomplete", 1);
}

TEST(a_refusal_names_the_field)
{
    const char *fields[] = {"backend",    "world_size", "gpu",           "node_count",
                            "shared_gpu", "timing",     "sweep.average", "sweep.agg_iters"};
    for (size_t i = 0; i < NH_COUNT(fields); i++) {
        times("100", "100", NULL);
        nh_run_add_fact(sets[NH_BASELINE].runs, fields[i], "x");
        nh_run_add_fact(sets[NH_NEW].runs, fields[i], "y");
        assert_false(compare(false));
        assert_contains(error.message, fields[i]);
        assert_contains(error.message, "'x' in old, and 'y' in new");
    }
}

RUN_TESTS(T(quantiles_match_tables_and_closed_forms), T(pairing_cancels_what_neighbours_share),
          T(a_lost_launch_does_not_shift_the_pairs),
          T(one_launch_against_several_gets_a_prediction_interval),
          T(with_one_launch_each_only_a_given_margin_decides),
          T(a_gross_slowdown_is_a_regression_whatever_the_samples),
          T(one_bad_night_hides_no_later_slowdown), T(the_fastest_variant_beats_every_other),
          T(a_night_that_looks_slower_says_so), T(cycles_of_one_launch_are_one_sample),
          T(from_four_runs_on_a_history_is_sampled_by_run),
          T(memory_must_grow_by_the_margin_and_by_more_than_a_step),
          T(no_flaw_on_either_side_passes), T(a_failed_night_is_left_out_of_a_history),
          T(a_refusal_names_the_field))
