#include "reduction.h"

#include <stdlib.h>

#define SAMPLE(cycle, a, b)                                                                        \
    "0,8,direct," #cycle "," #a ",true,s/a\n1,8,direct," #cycle "," #b ",true,s/a\n"

static void expect(const char *verdict, int exit_code, nh_outcome status, const char *culprits)
{
    nh_text ranges = {0};
    nh_text_add_ranges(&ranges, &summary.cases[0].culprits);
    assert_string_equal(summary.verdict, verdict);
    assert_int_equal(summary.exit_code, exit_code);
    assert_int_equal(summary.cases[0].status, status);
    assert_string_equal(nh_text_str(&ranges), culprits);
    nh_text_free(&ranges);
}

TEST(statistics_match_hand_values)
{
    nh_stats stats = nh_stats_of((double[]){9, 2, 4, 4, 7, 4, 5, 5}, 8);
    assert_near(stats.median, 4.5);
    assert_near(stats.p95, 8.3);
    assert_near(stats.cv_percent, 40);
    assert_near(nh_stats_of((double[]){3}, 1).p95, 3);
    assert_near(nh_stats_of((double[]){0, 0}, 2).cv_percent, 0);
}

TEST(a_cycle_is_its_slowest_rank)
{
    reduce(NATIVE "cases=s/a", CASES PASSED("s/a", 3),
           TIMINGS SAMPLE(0, 1, 10) SAMPLE(1, 30, 2) SAMPLE(2, 3, 20));
    expect("pass", 0, NH_OUTCOME_PASS, "");
    assert_near(
        nh_row_real(&summary.tables[nh_built_in("timing_summary")->index].items[0], "median_us"),
        20);
}

TEST(a_missing_row_is_named_and_left_out_of_the_figures)
{
    reduce(NATIVE "cases=s/a", CASES PASSED("s/a", 2),
           TIMINGS SAMPLE(0, 1, 10) "0,8,direct,1,1,true,s/a\n");
    expect("incomplete", 1, NH_OUTCOME_NOT_RUN, "1");
    assert_contains(summary.problems.items[0],
                    "missing timings row (size_bytes=8, mode=direct, cycle=1) on rank 1");
    assert_int_equal(
        nh_row_int(&summary.tables[nh_built_in("timing_summary")->index].items[0], "cycles"), 1);
}

TEST(rows_lost_from_every_rank_are_seen)
{
    reduce(NATIVE "cases=s/a", CASES PASSED("s/a", 2), TIMINGS SAMPLE(0, 1, 10));
    expect("incomplete", 1, NH_OUTCOME_NOT_RUN, "0-1");
    reduce(NATIVE "cases=s/a", CASES PASSED("s/a", 2), NULL);
    expect("incomplete", 1, NH_OUTCOME_NOT_RUN, "0-1");
}

TEST(a_duplicate_row_is_named)
{
    reduce(NATIVE "cases=s/a", CASES PASSED("s/a", 1),
           TIMINGS SAMPLE(0, 1, 1) "0,8,direct,0,1,true,s/a\n");
    expect("incomplete", 1, NH_OUTCOME_NOT_RUN, "0");
    assert_contains(summary.problems.items[0], "duplicate timings row");
}

TEST(a_false_row_overrules_a_pass)
{
    reduce(NATIVE "cases=s/a", CASES PASSED("s/a", 1),
           TIMINGS "0,8,direct,0,1,true,s/a\n1,8,direct,0,1,false,s/a\n");
    expect("fail", 1, NH_OUTCOME_FAIL, "1");
    assert_int_equal(summary.tables[nh_built_in("timing_summary")->index].count, 0);
}

TEST(the_gravest_outcome_speaks_and_bystanders_are_not_blamed)
{
    reduce(NATIVE "cases=s/a", CASES STARTED("s/a") "0,s/a,cancelled,1,0,,\n1,s/a,fail,1,0,,bad\n",
           NULL);
    expect("fail", 1, NH_OUTCOME_FAIL, "1");
    reduce(NATIVE "cases=s/a", CASES STARTED("s/a") "0,s/a,crash,,,,boom\n1,s/a,fail,1,0,,echo\n",
           NULL);
    expect("fail", 4, NH_OUTCOME_CRASH, "0");
    assert_string_equal(summary.cases[0].detail.data, "boom");
    reduce(NATIVE "cases=s/a",
           CASES STARTED("s/a") "0,s/a,timeout,1,0,1,x\n1,s/a,timeout,1,0,1,x\n", NULL);
    expect("fail", 4, NH_OUTCOME_TIMEOUT, "1");
    reduce(NATIVE "cases=s/a", CASES STARTED("s/a") "0,s/a,pass,1,0,,\n1,s/a,cancelled,1,0,,\n",
           NULL);
    expect("incomplete", 1, NH_OUTCOME_NOT_RUN, "");
}

TEST(a_skip_is_no_pass)
{
    const char *rows = CASES "0,s/a,skip,,0,,why\n1,s/a,skip,,0,,why\n";
    reduce(NATIVE "cases=s/a", rows, NULL);
    expect("incomplete", 77, NH_OUTCOME_SKIP, "");
    reduce(NATIVE "cases=s/a no_skip=1", rows, NULL);
    expect("fail", 1, NH_OUTCOME_FAIL, "");
    reduce(NATIVE "cases=s/a,offload/path", rows, CASES PASSED("offload/path", 0));
    expect("incomplete", 77, NH_OUTCOME_SKIP, "");
    reduce(NATIVE "cases=offload/path", CASES PASSED("offload/path", 0), NULL);
    expect("pass", 0, NH_OUTCOME_PASS, "");
}

TEST(a_killed_job_is_incomplete)
{
    const char *one_final_row = CASES STARTED("s/a") "1,s/a,pass,1,0,,\n";
    reduce(UNFINISHED "cases=s/a", one_final_row, NULL);
    expect("incomplete", 4, NH_OUTCOME_NOT_RUN, "");
    reduce(NATIVE "cases=s/a", one_final_row, NULL);
    expect("incomplete", 1, NH_OUTCOME_NOT_RUN, "0");
    reduce(NATIVE "cases=s/a,s/b", CASES PASSED("s/a", 0) STARTED("s/b"), NULL);
    expect("incomplete", 4, NH_OUTCOME_PASS, "");
    assert_contains(summary.cases[1].detail.data, "killed");
    reduce(NATIVE "cases=s/a",
           CASES STARTED("s/a") "0,s/a,interrupted,1,0,,x\n1,s/a,interrupted,1,0,,x\n", NULL);
    expect("incomplete", 4, NH_OUTCOME_NOT_RUN, "");
    reduce(NATIVE "cases=s/a", CASES STARTED("s/a") "0,s/a,interrupted,1,0,,x\n", NULL);
    expect("fail", 4, NH_OUTCOME_CRASH, "1");
}

TEST(rows_that_the_manifest_does_not_cover_stop_a_pass)
{
    reduce(NATIVE "cases=s/a", CASES PASSED("s/a", 0) "2,s/a,pass,1,0,,\n", NULL);
    assert_int_equal(summary.exit_code, 1);
    assert_contains(summary.problems.items[0], "rank 2: rows from beyond");
    reduce(NATIVE "cases=s/a", CASES PASSED("s/a", 0) PASSED("s/b", 0), NULL);
    assert_int_equal(summary.exit_code, 1);
    assert_contains(summary.problems.items[0], "does not plan it");
}

TEST(a_recorded_run_needs_every_size_mode_and_cycle)
{
    const char *rows = "rank,size_bytes,mode,cycle,duration_us,correct\n0,8,direct,0,1,true\n0,8,"
                       "decomposed,0,2,true\n";
    reduce("world_size=1 cycles=1 sizes_bytes=8", rows, NULL);
    expect("pass", 0, NH_OUTCOME_PASS, "");
    assert_string_equal(summary.backend, "unknown");
    reduce("world_size=1 cycles=3 sizes_bytes=8", rows, NULL);
    expect("incomplete", 1, NH_OUTCOME_NOT_RUN, "");
    assert_contains(summary.problems.items[0], "cycles 1 to 2");
    reduce("world_size=1 cycles=1 sizes_bytes=8,16", rows, NULL);
    assert_contains(summary.problems.items[0], "size_bytes=16");
    reduce("", rows, NULL);
    assert_contains(summary.warnings.items[0], "assuming 1 ranks");
}

TEST(the_order_of_arrival_does_not_matter)
{
    const char *rows[] = {"0,n,true,zero,s/a\n", "1,n,false,one,s/a\n", "2,n,false,two,s/a\n"};
    const char *orders[] = {"012", "021", "102", "120", "201", "210"};
    for (size_t i = 0; i < 6; i++) {
        nh_text csv = {0};
        nh_text_add(&csv, "rank,name,correct,detail,case\n");
        for (const char *at = orders[i]; *at; at++)
            nh_text_add(&csv, rows[*at - '0']);
        reduce("", csv.data, NULL);
        const nh_merged_row **merged_rows = nh_row_index_sorted(&run.row_index);
        assert_string_equal(nh_row_text(&merged_rows[0]->row, "detail"), "one");
        assert_int_equal(nh_row_int(&merged_rows[0]->row, "rank"), 1);
        assert_false(nh_row_is_correct(&merged_rows[0]->row));
        free(merged_rows);
        nh_text_free(&csv);
    }
}

TEST(launches_are_not_merged_like_cycles)
{
    reduce("format=1 backend=gpu world_size=1 cases=s/a@v.10,s/a@v.2",
           TIMINGS "0,8,direct,0,10,true,s/a@v.10\n0,8,direct,1,12,true,s/a@v.10\n"
                   "0,8,direct,0,20,true,s/a@v.2\n0,8,direct,1,22,true,s/a@v.2\n",
           NULL);
    const nh_rows *rows = &summary.tables[nh_built_in("timing_summary")->index];
    assert_int_equal(rows->count, 2);
    assert_string_equal(nh_row_text(&rows->items[0], "launch"), "v.2");
    assert_near(nh_row_real(&rows->items[0], "median_us"), 21);
    assert_string_equal(nh_row_text(&rows->items[1], "launch"), "v.10");
    assert_near(nh_row_real(&rows->items[1], "median_us"), 11);
}

RUN_TESTS(T(launches_are_not_merged_like_cycles), T(statistics_match_hand_values),
          T(a_cycle_is_its_slowest_rank), T(a_missing_row_is_named_and_left_out_of_the_figures),
          T(rows_lost_from_every_rank_are_seen), T(a_duplicate_row_is_named),
          T(a_false_row_overrules_a_pass),
          T(the_gravest_outcome_speaks_and_bystanders_are_not_blamed), T(a_skip_is_no_pass),
          T(a_killed_job_is_incomplete), T(rows_that_the_manifest_does_not_cover_stop_a_pass),
          T(a_recorded_run_needs_every_size_mode_and_cycle),
          T(the_order_of_arrival_does_not_matter))
