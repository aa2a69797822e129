#include "unit.h"

#include "nccl/release.h"
#include "run/job.h"
#include "run/supervisor/rendezvous.h"

#include <stdlib.h>

static nh_text replies[3];
static nh_rendezvous rendezvous;

static void keep_reply(int rank, int type, const void *head, size_t head_size, const void *tail,
                       size_t tail_size)
{
    assert_int_equal(type, NH_MSG_REPLY);
    nh_text_append(&replies[rank], head, head_size);
    nh_text_append(&replies[rank], tail, tail_size);
}

static size_t bytes_replied;

static void count_reply(int rank, int type, const void *head __attribute__((unused)),
                        size_t head_size, const void *tail, size_t tail_size)
{
    bytes_replied += head_size + tail_size;
    if (rank == 0)
        keep_reply(rank, type, NULL, 0, tail, tail_size);
}

static int open_rendezvous(void **state __attribute__((unused)))
{
    rendezvous = (nh_rendezvous){.rank_count = 3, .reply = keep_reply};
    nh_rendezvous_open(&rendezvous);
    return 0;
}

static int close_rendezvous(void **state __attribute__((unused)))
{
    nh_rendezvous_close(&rendezvous);
    for (int rank = 0; rank < 3; rank++)
        nh_text_free(&replies[rank]);
    return 0;
}

static void ask(int rank, nh_exchange_kind kind, const void *payload, size_t size)
{
    nh_message message = {.type = NH_MSG_EXCHANGE, .source = rank};
    nh_text_append(&message.body, &(nh_exchange){.kind = kind}, sizeof(nh_exchange));
    nh_text_append(&message.body, payload, size);
    nh_rendezvous_hear(&rendezvous, &message);
    nh_text_free(&message.body);
}

TEST(an_allgather_is_in_rank_order)
{
    for (int rank = 2; rank >= 0; rank--)
        ask(rank, NH_EXCHANGE_ALLGATHER, &"abc"[rank], 1);
    assert_true(nh_rendezvous_answer(&rendezvous));
    assert_string_equal(replies[1].data, "abc");
    assert_int_equal(rendezvous.counts[NH_PARTICIPANT_RUNNING], 3);
}

TEST(different_exchanges_never_meet)
{
    ask(0, NH_EXCHANGE_BARRIER, NULL, 0);
    ask(1, NH_EXCHANGE_BARRIER, NULL, 0);
    ask(2, NH_EXCHANGE_BROADCAST, NULL, 0);
    assert_false(nh_rendezvous_answer(&rendezvous));
    assert_null(replies[0].data);
}

TEST(the_guard_answers_only_those_at_it)
{
    for (int rank = 0; rank < 3; rank += 2)
        ask(rank, NH_EXCHANGE_GUARD,
            &(nh_call){.comm = 1,
                       .sequence = 4,
                       .function = NH_FN_ALL_GATHER,
                       .comm_rank = rank,
                       .comm_size = 3},
            sizeof(nh_call));
    nh_rendezvous_answer_guard(&rendezvous);
    assert_null(replies[1].data);
    assert_contains(replies[2].data + sizeof(nh_finding_reply),
                    "sequence 4: rank 1 absent; ranks 0,2 called");
}

TEST(a_long_list_of_ranks_is_cut_after_a_whole_rank)
{
    nh_rank_set ranks = {0};
    for (int rank = 10000; rank < 16384; rank += 2)
        nh_rank_set_add(&ranks, rank);
    nh_text whole = {0};
    nh_text abridged = {0};
    nh_text_add_ranges(&whole, &ranks);
    nh_text_add_abridged(&abridged, whole.data, " ...");
    assert_in_range(abridged.length, 1000, 1030);
    assert_string_equal(abridged.data + abridged.length - 10, ",10338 ...");
    nh_text_clear(&abridged);
    nh_text_add_abridged(&abridged, "ranks 0,2", " ...");
    assert_string_equal(abridged.data, "ranks 0,2");
    nh_text_free(&abridged);
    nh_text_free(&whole);
    nh_rank_set_free(&ranks);
}

TEST(the_guards_replies_do_not_grow_with_the_square_of_the_ranks)
{
    rendezvous = (nh_rendezvous){.rank_count = 16384, .reply = count_reply};
    nh_rendezvous_open(&rendezvous);
    for (int rank = 0; rank < rendezvous.rank_count; rank++)
        ask(rank, NH_EXCHANGE_GUARD,
            &(nh_call){.comm = 1,
                       .function = NH_FN_ALL_GATHER,
                       .count = (uint64_t)rank % 2,
                       .comm_rank = rank,
                       .comm_size = rendezvous.rank_count},
            sizeof(nh_call));
    assert_true(nh_rendezvous_answer(&rendezvous));
    assert_contains(replies[0].data, ",16383 called");
    assert_in_range(bytes_replied, 16384 * 1000, 16384 * 1100);
    close_rendezvous(NULL);
}

TEST(the_release_table_has_its_edges_where_nccl_does)
{
    assert_false(nh_version_has(22203, NH_TRAIT_ASYNC_GROUP_END));
    assert_true(nh_version_has(22304, NH_TRAIT_ASYNC_GROUP_END));
    assert_true(nh_version_has(29900, NH_TRAIT_ASYNC_GROUP_END));
    nh_job job = {.cases = (nh_job_case[]){{.def.flags = 0}, {.def.flags = NH_CASE_NONBLOCKING}},
                  .case_count = 2};
    const int versions[][2] = {{22203, 0}, {22304, 1}, {22501, 1}, {22602, 0}};
    for (size_t i = 0; i < 4; i++) {
        size_t *order = nh_job_order(&job, versions[i][0]);
        assert_int_equal(order[0], versions[i][1]);
        free(order);
    }
}

#define WITH_RENDEZVOUS(test)                                                                      \
    cmocka_unit_test_setup_teardown(test, open_rendezvous, close_rendezvous)
RUN_TESTS(WITH_RENDEZVOUS(an_allgather_is_in_rank_order),
          WITH_RENDEZVOUS(different_exchanges_never_meet),
          WITH_RENDEZVOUS(the_guard_answers_only_those_at_it),
          T(a_long_list_of_ranks_is_cut_after_a_whole_rank),
          T(the_guards_replies_do_not_grow_with_the_square_of_the_ranks),
          T(the_release_table_has_its_edges_where_nccl_does))
