/* Who is named, and how often nobody should have been: on seeded tables. */
#include "analyze/arrivals.h"
#include "analyze/figures.h"
#include "analyze/nodes.h"
#include "analyze/suspects.h"
#include "base/memory.h"
#include "base/stats.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>

#define ROWS 12
#define CULPRIT 1

typedef enum { QUIET, WIDE, LOGNORMAL, HEAVY_TAIL, LONE_SPIKES, SHARED_SPIKES, NOISE_KINDS } noise;
typedef enum { HEALTHY, SLOW, ALWAYS_LATE, OFTEN_LATE, ONCE_LATE, LATE_AT_FIRST } fault;

typedef struct {
    size_t processes;
    size_t iterations;
    noise noise;
    fault fault; /* in the last row */
    bool rooted;
} scenario;

static double normal(void)
{
    return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

static double noise_factor(noise kind)
{
    double quiet = 1 + 0.01 * normal();
    return kind == WIDE            ? 0.7 + 0.6 * drand48()
           : kind == LOGNORMAL     ? exp(0.5 * normal())
           : kind == HEAVY_TAIL    ? quiet * pow(1 - drand48(), -0.4)
           : kind == LONE_SPIKES   ? quiet * (drand48() < 0.03 ? 3.5 : 1)
           : kind == SHARED_SPIKES ? exp(0.15 * normal())
                                   : quiet;
}

static double fault_factor(fault kind, size_t process, size_t iteration)
{
    bool waiting = kind == ALWAYS_LATE || (kind == OFTEN_LATE && iteration % 2) ||
                   (kind == ONCE_LATE && iteration == 5) || (kind == LATE_AT_FIRST && !iteration);
    return process == CULPRIT ? (kind == SLOW ? 1.15 : 1) : waiting ? 5 : 1;
}

static void add_row(nh_analysis *analysis, scenario s, fault kind)
{
    double *times = nh_calloc(s.processes * s.iterations, sizeof(double));
    nh_series series = {.call.root = -1, .figures = nh_no_figures, .rank_count = s.processes};
    for (size_t i = 0; i < s.iterations; i++) {
        double base_us = s.noise == SHARED_SPIKES && drand48() < 0.1 ? 350 : 100;
        for (size_t p = 0; p < s.processes; p++)
            times[i * s.processes + p] = base_us * noise_factor(s.noise) * fault_factor(kind, p, i);
        NH_APPEND(series.iterations, series.iteration_count)->values = times + i * s.processes;
    }
    analysis->source.launches->collective = s.rooted ? "broadcast" : "all-reduce";
    nh_analysis_add_series(analysis, 0, 0, &series);
    free(series.iterations);
    free(times);
}

/* As "late 1; slow 3", over all rows. */
static const char *named_in(nh_analysis *analysis)
{
    static nh_text names;
    nh_text_clear(&names);
    nh_settle_suspects(analysis->tables);
    for (size_t r = 0; r < analysis->tables->row_count; r++) {
        for (int kind = 0; kind < NH_SUSPECT_KINDS; kind++) {
            const nh_suspects *suspects = &analysis->tables->rows[r].suspects[kind];
            for (size_t i = 0; i < suspects->count; i++) {
                nh_text_separate(&names, "; ");
                nh_text_printf(&names, "%s %d", kind == NH_LATE ? "late" : "slow",
                               suspects->items[i].process);
            }
        }
    }
    nh_analysis_free(analysis);
    return nh_text_str(&names);
}

static nh_analysis table_of(scenario s)
{
    nh_analysis analysis = {.options.threshold = 1.5};
    nh_run_add_launch(&analysis.source);
    for (int row = 1; row <= ROWS; row++)
        add_row(&analysis, s, row == ROWS ? s.fault : HEALTHY);
    return analysis;
}

static const char *named_by_durations(scenario s)
{
    nh_analysis analysis = table_of(s);
    return named_in(&analysis);
}

/* Entry times scatter by `jitter_us` times the noise, and `culprit` adds to those of the last row.
 */
static const char *named_by_entries(scenario s, double jitter_us, nh_entry_time culprit)
{
    nh_analysis analysis =
        table_of((scenario){.processes = s.processes, .iterations = s.iterations});
    double *durations_us = nh_calloc(s.processes, sizeof(double));
    nh_entry_time *ranks = nh_calloc(s.processes, sizeof(*ranks));
    for (size_t sample = 0; sample < ROWS * s.iterations; sample++) {
        for (size_t p = 0; p < s.processes; p++) {
            ranks[p] = p == CULPRIT && sample / s.iterations == ROWS - 1
                           ? culprit
                           : (nh_entry_time){.idle_us = INFINITY};
            durations_us[p] = 100;
            ranks[p].entry_us += 1e9 + jitter_us * noise_factor(s.noise);
        }
        nh_arrivals_add(analysis.tables, &(nh_rank_values){durations_us, ranks}, s.processes,
                        sample / s.iterations, true);
    }
    nh_arrivals_settle(analysis.tables, false);
    free(durations_us);
    free(ranks);
    return named_in(&analysis);
}

static const size_t process_counts[] = {2, 3, 4, 8, 32};
static const size_t iteration_counts[] = {5, 10, 20, 40};

/* At most 3 in 100 of any one shape and noise, and 5 in 1000 over all. */
static void check_false_alarms(const char *what, const char *(*named)(scenario), int tables)
{
    int all = 0;
    int alarms = 0;
    srand48(7);
    for (noise kind = 0; kind < NOISE_KINDS; kind++) {
        for (size_t p = 0; p < NH_COUNT(process_counts); p++) {
            for (size_t i = 0; i < NH_COUNT(iteration_counts); i++) {
                scenario s = {process_counts[p], iteration_counts[i], kind, HEALTHY, false};
                int here = 0;
                for (int t = 0; t < tables; t++)
                    here += *named(s) != '\0';
                if (here > tables * 3 / 100)
                    fail_msg("%d alarms: noise %d, %zu by %zu", here, kind, s.processes,
                             s.iterations);
                alarms += here;
                all += tables;
            }
        }
    }
    printf("%s: %d of %d healthy tables name somebody\n", what, alarms, all);
    assert_true(alarms <= all * 5 / 1000);
}

static const char *named_by_scattered_entries(scenario s)
{
    /* A heavy tail would reach a millisecond, which is late by any standard. */
    return named_by_entries(s, s.noise == HEAVY_TAIL ? 3 : 60,
                            (nh_entry_time){.idle_us = INFINITY});
}

TEST(healthy_tables_name_nobody)
{
    check_false_alarms("durations", named_by_durations, 100);
    check_false_alarms("entry times", named_by_scattered_entries, 100);
}

TEST(late_is_told_from_slow)
{
    srand48(11);
    for (size_t p = 1; p < NH_COUNT(process_counts); p++) {
        scenario s = {.processes = process_counts[p], .iterations = 20};
        for (s.fault = SLOW; s.fault <= ONCE_LATE; s.fault++)
            assert_string_equal(named_by_durations(s), s.fault == SLOW ? "slow 1" : "late 1");
        s.fault = LATE_AT_FIRST;
        assert_string_equal(named_by_durations(s), "");
    }
    assert_string_equal(named_by_durations((scenario){8, 20, LONE_SPIKES, ONCE_LATE, false}),
                        "late 1");
    assert_string_equal(named_by_durations((scenario){8, 20, LOGNORMAL, ALWAYS_LATE, false}),
                        "late 1");
    assert_string_equal(named_by_durations((scenario){8, 20, QUIET, ALWAYS_LATE, true}), "");
}

TEST(entry_times_count_only_what_is_certain)
{
    srand48(13);
    scenario s = {.processes = 2, .iterations = 20, .noise = WIDE};
    nh_entry_time late = {.entry_us = 40, .error_us = 5, .idle_us = INFINITY};
    assert_string_equal(named_by_entries(s, 10, late), "late 1");
    late.error_us = 45;
    assert_string_equal(named_by_entries(s, 10, late), "");
    assert_string_equal(named_by_entries(s, 10, (nh_entry_time){.entry_us = 40, .idle_us = 0}), "");
    s.iterations = 1;
    assert_string_equal(named_by_entries(s, 10, (nh_entry_time){.entry_us = 2e3, .idle_us = 2e3}),
                        "late 1");
}

TEST(selection_agrees_with_sorting)
{
    srand48(17);
    for (size_t count = 1; count < 200; count++) {
        double values[200];
        for (size_t i = 0; i < count; i++)
            values[i] = floor(drand48() * (double)(1 + count % 7 * 9));
        size_t place = (size_t)lrand48() % count;
        double selected = nh_order_statistic(values, count, place);
        nh_stats_of(values, count);
        assert_true(selected == values[place]);
    }
}

TEST(nodes_come_in_order_of_their_first_process)
{
    nh_device devices[] = {{.host = "b"}, {.host = "a"}, {.host = "b"}};
    nh_launch_info source = {.devices = devices, .device_count = 3};
    nh_analysis analysis = {0};
    nh_analysis_table(&analysis, 0)->process_count = 3;
    nh_analysis_table(&analysis, 1)->process_count = 4;
    nh_group_nodes(&source, 3, &analysis.tables[0]);
    nh_group_nodes(&source, 3, &analysis.tables[1]);
    assert_string_equal(analysis.tables[0].nodes[0].name, "b");
    assert_int_equal(analysis.tables[0].nodes[0].processes[1], 2);
    assert_string_equal(analysis.tables[1].nodes[1].name, "node 1");
    assert_int_equal(analysis.tables[1].nodes[1].processes[0], 3);
    nh_analysis_free(&analysis);
}

RUN_TESTS(T(healthy_tables_name_nobody), T(late_is_told_from_slow),
          T(entry_times_count_only_what_is_certain), T(selection_agrees_with_sorting),
          T(nodes_come_in_order_of_their_first_process))
