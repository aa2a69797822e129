#include "histories.h"

static nh_divergence found;

static const char *find(void)
{
    nh_divergence_free(&found);
    return nh_divergence_find(histories, RANKS, &found) ? found.text.data : "none";
}

TEST(equal_histories_agree)
{
    agree(3);
    add(2, 1, 3, NH_FN_ABORT);
    add(1, 1, 3, NH_FN_BROADCAST)->state = NH_CALL_REJECTED;
    assert_string_equal(find(), "none");
}

TEST(each_field_is_named_with_both_sides)
{
    agree(3);
    calls[1][2].root = 1;
    assert_contains(find(), "sequence 2: root differs: ranks 0,2-3 called");
    calls[1][2].op = 2;
    assert_contains(find(), "operator differs");
    calls[1][2].type = 2;
    assert_contains(find(), "type differs");
    calls[1][2].count = 5;
    assert_contains(find(), "count differs");
    calls[1][2].function = NH_FN_REDUCE;
    assert_contains(find(), "; rank 1 called ncclReduce(count 5, int32, max, root 1)");
    assert_string_equal(found.field, "function");
    assert_null(nh_divergence_absent(&found));
}

TEST(the_earliest_difference_wins)
{
    agree(5);
    calls[0][4].count = 9;
    calls[3][1].count = 9;
    calls[2][1].count = 8;
    assert_contains(find(), "sequence 1:");
    assert_int_equal(found.rank_group_count, 3);
}

TEST(the_majority_can_be_the_absent_side)
{
    agree(2);
    add(3, 1, 2, NH_FN_ALL_REDUCE);
    assert_contains(find(), "sequence 2: ranks 0-2 absent; rank 3 called");
    assert_int_equal(nh_divergence_absent(&found)->count, 3);
}

TEST(order_within_a_group_and_across_communicators)
{
    agree(0);
    for (int rank = 0; rank < RANKS; rank++) {
        add(rank, 1, 0, rank ? NH_FN_ALL_REDUCE : NH_FN_REDUCE)->group = 1;
        add(rank, 1, 1, rank ? NH_FN_REDUCE : NH_FN_ALL_REDUCE)->group = 1;
    }
    assert_contains(find(), "order differs: rank 0 called");
    agree(0);
    for (int rank = 0; rank < RANKS; rank++) {
        add(rank, rank == 2 ? 2 : 1, 0, NH_FN_ALL_REDUCE);
        add(rank, rank == 2 ? 1 : 2, 0, NH_FN_ALL_REDUCE);
    }
    assert_contains(find(), "communicator differs: ranks 0-1,3 called");
}

TEST(a_split_is_compared_among_its_members)
{
    agree(1);
    for (int rank = 2; rank < RANKS; rank++) {
        nh_call *call = add(rank, 7, 1, NH_FN_ALL_REDUCE);
        call->comm_rank = 3 - rank;
        call->comm_size = 2;
    }
    assert_string_equal(find(), "none");
    *add(3, 7, 2, NH_FN_ALL_REDUCE) = calls[3][1];
    calls[3][2].sequence = 2;
    assert_contains(find(), "sequence 2: rank 2 absent");
}

TEST(sends_and_receives_match_in_pairs)
{
    agree(1);
    add(0, 1, 0, NH_FN_SEND)->root = 2;
    assert_contains(find(), "rank 2 absent; rank 0 called ncclSend");
    add(2, 1, 0, NH_FN_RECV)->root = 0;
    assert_string_equal(find(), "none");
    calls[2][1].count = 5;
    assert_contains(find(), "count differs");
}

TEST(a_wrapped_history_is_not_absent_from_its_past)
{
    agree(4);
    histories[1] = (nh_history){.calls = &calls[1][2], .count = 2, .wrapped = true};
    assert_string_equal(find(), "none");
    histories[1].count = 1;
    assert_contains(find(), "sequence 3: rank 1 absent");
}

RUN_TESTS(T(equal_histories_agree), T(each_field_is_named_with_both_sides),
          T(the_earliest_difference_wins), T(the_majority_can_be_the_absent_side),
          T(order_within_a_group_and_across_communicators),
          T(a_split_is_compared_among_its_members), T(sends_and_receives_match_in_pairs),
          T(a_wrapped_history_is_not_absent_from_its_past))
