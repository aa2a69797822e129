/* The regression check's false alarms and power, on seeded log-normal times. It prints each rate.
 */
#include "noise.h"
#include "unit.h"

#include "base/exit_code.h"
#include "base/memory.h"
#include "compare/compare.h"

#define TRIALS 2000
#define LAUNCH_NOISE_PERCENT 1.0

typedef struct {
    const char *name;
    int runs[NH_RUN_SETS];
    int launches[NH_RUN_SETS];
    double run_noise_percent;   /* common to the launches of a run, at one size */
    double drift_percent;       /* common to a pair */
    double extra_noise_percent; /* of the new run set's launches */
    bool paired;
    bool sweep;       /* each size has both placements */
    bool heavy_tails; /* 1 time in 50 is up to 55% slow */
} design;

typedef struct {
    double margin_percent;
    double slowdown_percent; /* at one size */
    double shift_percent;    /* at every size */
    int sizes;
    int trials;
} setting;

typedef struct {
    double alarms; /* percent of comparisons; with a slowdown, only those that name its size */
    double unchanged;
} rates;

static const design six_pairs = {"6 pairs", {1, 1}, {6, 6}, .paired = true};
static const design designs[] = {
    {"6 pairs", {1, 1}, {6, 6}, .paired = true},
    {"6 pairs, 5% drift", {1, 1}, {6, 6}, .paired = true, .drift_percent = 5},
    {"6 launches against 6", {1, 1}, {6, 6}, .paired = false},
    {"2 launches against 6", {1, 1}, {6, 2}, .paired = false},
    {"6 noisier launches against 6", {1, 1}, {6, 6}, .extra_noise_percent = 2},
    {"1 launch against 6", {1, 1}, {6, 1}, .paired = false},
    {"1 run against 10, 1% between runs", {10, 1}, {6, 6}, .run_noise_percent = 1},
    {"1 run against 4, 1% between runs", {4, 1}, {6, 6}, .run_noise_percent = 1},
    {"1 launch against 10 runs of 6", {10, 1}, {6, 1}, .paired = false},
};

static void add_size(nh_run *run, const design *d, int set, const char *form, int size,
                     double factor, const double *drift)
{
    factor *= noise(d->run_noise_percent);
    for (int launch = 0; launch < d->launches[set]; launch++) {
        double time_us = 100 * factor * drift[launch] * noise(LAUNCH_NOISE_PERCENT) *
                         (set == NH_NEW ? noise(d->extra_noise_percent) : 1);
        if (d->heavy_tails && erand48(noise_state) < 0.02)
            time_us *= 1.05 + 0.5 * erand48(noise_state);
        nh_series_add_sample(
            nh_run_add_series(run, (nh_series_key){NH_METRIC_TIME_US, "s/a", form, size + 1},
                              launch + 1),
            time_us);
    }
}

static void make_sets(const design *d, const setting *s, nh_run_set *sets)
{
    double drift[6];
    for (size_t i = 0; i < NH_COUNT(drift); i++)
        drift[i] = noise(d->drift_percent);
    for (int set = 0; set < NH_RUN_SETS; set++) {
        sets[set].name = nh_strdup("side");
        for (int r = 0; r < d->runs[set]; r++) {
            nh_run *run = nh_run_set_add_run(&sets[set], "run");
            run->origin = d->paired ? nh_strdup("one allocation") : NULL;
            nh_run_add_case(run, "s/a", NH_OUTCOME_PASS);
            for (int size = 0; size < s->sizes; size++) {
                double percent = s->shift_percent + (size == 0 ? s->slowdown_percent : 0);
                double factor = set == NH_NEW ? 1 + percent / 100 : 1;
                add_size(run, d, set, d->sweep ? "f in-place" : "f", size, factor, drift);
                if (d->sweep)
                    add_size(run, d, set, "f out-of-place", size, factor, drift);
            }
        }
    }
}

static rates measure(const design *d, setting s)
{
    rates found = {0};
    s.sizes = s.sizes ? s.sizes : 20;
    s.trials = s.trials ? s.trials : TRIALS;
    seed_noise(1);
    for (int trial = 0; trial < s.trials; trial++) {
        nh_run_set sets[NH_RUN_SETS] = {0};
        nh_comparison c;
        make_sets(d, &s, sets);
        assert_true(nh_compare(&sets[NH_BASELINE], &sets[NH_NEW],
                               (nh_compare_rules){s.margin_percent, true}, &c, &(nh_error){0}));
        found.alarms += c.exit_code == NH_EXIT_REGRESSION &&
                        (!s.slowdown_percent || c.cells[0].verdict == NH_CELL_REGRESSED);
        found.unchanged += strcmp(c.verdict, "unchanged") == 0;
        nh_comparison_free(&c);
        nh_run_set_free(&sets[NH_BASELINE]);
        nh_run_set_free(&sets[NH_NEW]);
    }
    found = (rates){100 * found.alarms / s.trials, 100 * found.unchanged / s.trials};
    print_message("%-34s %3d cells, margin %g%%, all +%g%%, one +%2g%%: %6.2f%% alarms, "
                  "%6.2f%% unchanged\n",
                  d->name, s.sizes, s.margin_percent, s.shift_percent, s.slowdown_percent,
                  found.alarms, found.unchanged);
    return found;
}

/* With no margin to hide behind, the correction alone holds the rate. */
TEST(identical_systems_raise_at_most_5_percent_false_alarms)
{
    for (size_t i = 0; i < NH_COUNT(designs); i++) {
        rates at_zero = measure(&designs[i], (setting){.margin_percent = 0});
        assert_true(at_zero.alarms <= 5 && at_zero.alarms > 0);
        assert_true(measure(&designs[i], (setting){.margin_percent = 3}).alarms <= 5);
    }
}

TEST(a_slowdown_of_just_the_margin_is_no_alarm)
{
    assert_true(measure(&six_pairs, (setting){.margin_percent = 3, .shift_percent = 3}).alarms <=
                5);
}

TEST(six_pairs_catch_10_percent_at_one_size_of_20)
{
    setting slow = {.margin_percent = 3, .slowdown_percent = 10};
    for (size_t i = 0; i < NH_COUNT(designs); i++) {
        rates found = measure(&designs[i], slow);
        assert_true(!designs[i].paired || found.alarms >= 90);
        assert_true(found.unchanged < 0.5);
    }
    slow.sizes = 40; /* a sweep has two placements */
    assert_true(measure(&six_pairs, slow).alarms >= 90);
}

TEST(a_slowdown_lost_among_many_cells_is_still_not_called_unchanged)
{
    setting many = {.margin_percent = 3, .slowdown_percent = 10, .sizes = 400, .trials = 200};
    assert_true(measure(&six_pairs, many).unchanged == 0);
}

TEST(launches_cannot_show_the_noise_between_allocations)
{
    const design nights = {
        "1 run against 1, 2% between runs", {1, 1}, {6, 6}, .run_noise_percent = 2};
    const design history = {
        "1 run against 4, 2% between runs", {4, 1}, {6, 6}, .run_noise_percent = 2};
    assert_true(measure(&nights, (setting){.margin_percent = 3}).alarms > 20);
    assert_true(measure(&history, (setting){.margin_percent = 3}).alarms <= 5);
}

TEST(heavy_tails_raise_few_alarms_and_hide_no_slowdown)
{
    static const design sweeps[] = {
        {"6 pairs", {1, 1}, {6, 6}, .paired = true},
        {"6 launches against 6", {1, 1}, {6, 6}, .paired = false},
        {"1 run against 10, 1% between runs", {10, 1}, {6, 6}, .run_noise_percent = 1},
        {"1 launch against 9", {9, 1}, {1, 1}, .paired = false},
        {"1 launch against 2", {2, 1}, {1, 1}, .paired = false},
        {"1 launch against 1", {1, 1}, {1, 1}, .paired = false},
    };
    for (size_t i = 0; i < NH_COUNT(sweeps); i++) {
        design d = sweeps[i];
        d.sweep = d.heavy_tails = true;
        setting s = {.margin_percent = 3, .trials = 500};
        assert_true(measure(&d, s).alarms <= 5);
        s.shift_percent = 10;
        assert_true(measure(&d, s).alarms == 100);
        s = (setting){.margin_percent = 3, .slowdown_percent = 10, .trials = 500};
        assert_true(measure(&d, s).alarms >= 90 * d.paired);
    }
}

RUN_TESTS(T(heavy_tails_raise_few_alarms_and_hide_no_slowdown),
          T(identical_systems_raise_at_most_5_percent_false_alarms),
          T(a_slowdown_of_just_the_margin_is_no_alarm),
          T(six_pairs_catch_10_percent_at_one_size_of_20),
          T(a_slowdown_lost_among_many_cells_is_still_not_called_unchanged),
          T(launches_cannot_show_the_noise_between_allocations))
