#include "histories.h"

#include "journal/hang.h"

static nh_text detail;
static nh_text culprits;

/* One letter for each rank: silent, host, NCCL, device or parked; upper case if frozen. */
static const char *blame(const char *places, bool progressed)
{
    nh_rank_state rank_states[RANKS];
    for (int rank = 0; rank < RANKS; rank++)
        rank_states[rank] = (nh_rank_state){
            .place = (nh_place)strcspn("shndp", (char[]){(char)(places[rank] | 0x20), 0}),
            .frozen = places[rank] < 'a',
            .progressed = progressed && rank == 1};
    nh_rank_set set = {0};
    nh_text_clear(&detail);
    nh_text_clear(&culprits);
    nh_hang_explain(rank_states, histories, RANKS, &set, &detail);
    nh_text_add_ranges(&culprits, &set);
    nh_rank_set_free(&set);
    return nh_text_str(&culprits);
}

TEST(the_rank_that_waits_for_nobody_is_named)
{
    agree(2);
    assert_string_equal(blame("ddnd", false), "2");
    assert_contains(detail.data, "rank 2 never returned from ncclAllReduce");
    assert_string_equal(blame("nhnp", false), "1");
    assert_string_equal(blame("pppd", false), "3");
    assert_string_equal(blame("dsdh", false), "1");
}

TEST(ranks_that_look_alike_are_not_blamed)
{
    agree(2);
    const char *alike[] = {"dddd", "nnnn", "NNNN", "NNNn"};
    for (size_t i = 0; i < 4; i++) {
        assert_string_equal(blame(alike[i], false), "");
        assert_contains(detail.data, "the same calls");
    }
    assert_string_equal(blame("nnNn", false), "2");
    assert_string_equal(blame("pddp", false), ""); /* one of them waits for the other */
}

TEST(a_harmless_order_across_streams_hides_no_culprit)
{
    agree(1);
    for (int rank = 0; rank < RANKS; rank++) {
        for (int turn = 0; turn < 2; turn++) {
            uint64_t comm = 1 + (turn ^ (rank == 1));
            add(rank, comm, comm == 1, NH_FN_ALL_REDUCE)->stream = comm;
        }
    }
    assert_string_equal(blame("dddh", false), "3");
    calls[1][1].stream = 1;
    assert_string_equal(blame("dddh", false), "");
    assert_contains(detail.data, "communicator differs");
}

TEST(of_the_absent_only_those_not_held_up_are_named)
{
    agree(2);
    add(0, 1, 2, NH_FN_ALL_REDUCE);
    assert_string_equal(blame("ddnd", false), "2");
    assert_string_equal(blame("dppp", false), "1-3");
}

TEST(a_mismatch_names_sides_and_no_culprit)
{
    agree(2);
    calls[3][1].count = 9;
    assert_string_equal(blame("dddd", false), "");
    assert_contains(detail.data, "count differs: ranks 0-2");
}

TEST(a_slow_case_blames_nobody)
{
    agree(2);
    assert_string_equal(blame("phpp", true), "");
    assert_contains(detail.data, "slow, not hung");
}

RUN_TESTS(T(a_harmless_order_across_streams_hides_no_culprit),
          T(the_rank_that_waits_for_nobody_is_named), T(ranks_that_look_alike_are_not_blamed),
          T(of_the_absent_only_those_not_held_up_are_named),
          T(a_mismatch_names_sides_and_no_culprit), T(a_slow_case_blames_nobody))
