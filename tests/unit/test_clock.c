#include "run/context/clock.h"
#include "unit.h"

#include <stdlib.h>

/* A rank whose clock is days apart from rank 0's, and runs 80 parts in a million slower. */
static double own_clock(double reference_us)
{
    return 3e11 + reference_us * (1 - 80e-6);
}

/* Each enters up to `spread_us` after the other, and leaves 5 to 15 us after the last. */
static void meet(nh_clock_offset *offset, double *now_us, double spread_us)
{
    double own_in = *now_us + drand48() * spread_us;
    double reference_in = *now_us + drand48() * spread_us;
    double last = fmax(own_in, reference_in);
    nh_offset_narrow(offset, (nh_interval){own_clock(own_in), own_clock(last + 5 + 10 * drand48())},
                     (nh_interval){reference_in, last + 5 + 10 * drand48()});
    *now_us = last + 15;
}

static double error_at(const nh_clock_offset *offset, double reference_us)
{
    nh_interval bounds = nh_offset_at(offset, own_clock(reference_us));
    double truth = reference_us - own_clock(reference_us);
    assert_true(bounds.low_us <= truth && truth <= bounds.high_us);
    return (bounds.high_us - bounds.low_us) / 2;
}

TEST(the_bounds_hold_the_offset_through_hours_of_drift)
{
    srand48(1);
    nh_clock_offset offset = {.bounds = {-INFINITY, INFINITY}};
    double now_us = 1e6;
    for (int sample = 0; sample < 5000; sample++) {
        double length_us = drand48() * 4e6;
        now_us += length_us;
        double end_us = now_us;
        for (int round = 0; round < 4; round++)
            meet(&offset, &now_us, round ? 5 : 500);
        assert_true(error_at(&offset, now_us) < 20);
        assert_true(error_at(&offset, end_us - length_us) < 21 + length_us * NH_CLOCK_DRIFT);
    }
}

TEST(a_loose_barrier_does_not_spoil_a_tight_one)
{
    nh_clock_offset offset = {.bounds = {-INFINITY, INFINITY}};
    double now_us = 1e6;
    meet(&offset, &now_us, 1);
    meet(&offset, &now_us, 1e5);
    assert_true(error_at(&offset, now_us) < 30);
}

TEST(a_clock_that_jumps_is_found_again)
{
    nh_clock_offset offset = {.bounds = {-10, 10}, .at_us = 0};
    nh_offset_narrow(&offset, (nh_interval){0, 10}, (nh_interval){5000, 5010});
    assert_true(offset.bounds.low_us > 4980 && offset.bounds.low_us < 5000);
    assert_true(offset.bounds.high_us > 5000 && offset.bounds.high_us < 5020);
}

RUN_TESTS(T(the_bounds_hold_the_offset_through_hours_of_drift),
          T(a_loose_barrier_does_not_spoil_a_tight_one), T(a_clock_that_jumps_is_found_again))
