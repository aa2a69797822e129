#include "unit.h"

#include "run/release.h"
#include "run/supervisor/meeting.h"
#include "run/supervisor/roster.h"

#include <stdlib.h>

static nh_text replies[3];
static nh_meeting meeting;

static void keep_reply(int rank, int type, const void *head, size_t head_size, const void *tail,
                       size_t tail_size)
{
    assert_int_equal(type, NH_MSG_REPLY);
    nh_text_append(&replies[rank], head, head_size);
    nh_text_append(&replies[rank], tail, tail_size);
}

static int open_meeting(void **state __attribute__((unused)))
{
    meeting = (nh_meeting){.rank_count = 3, .reply = keep_reply};
    nh_meeting_open(&meeting);
    return 0;
}

static int close_meeting(void **state __attribute__((unused)))
{
    nh_meeting_close(&meeting);
    for (int rank = 0; rank < 3; rank++)
        nh_text_free(&replies[rank]);
    return 0;
}

static void ask(int rank, nh_exchange_kind kind, const void *payload, size_t size)
{
    nh_message message = {.type = NH_MSG_EXCHANGE, .source = rank};
    nh_text_append(&message.body, &(nh_exchange){.kind = kind}, sizeof(nh_exchange));
    nh_text_append(&message.body, payload, size);
    nh_meeting_hear(&meeting, &message);
    nh_text_free(&message.body);
}

TEST(an_allgather_is_in_rank_order)
{
    for (int rank = 2; rank >= 0; rank--)
        ask(rank, NH_EXCHANGE_ALLGATHER, &"abc"[rank], 1);
    assert_true(nh_meeting_answer(&meeting));
    assert_string_equal(replies[1].data, "abc");
    assert_int_equal(meeting.counts[NH_SEAT_RUNNING], 3);
}

TEST(different_exchanges_never_meet)
{
    ask(0, NH_EXCHANGE_BARRIER, NULL, 0);
    ask(1, NH_EXCHANGE_BARRIER, NULL, 0);
    ask(2, NH_EXCHANGE_BROADCAST, NULL, 0);
    assert_false(nh_meeting_answer(&meeting));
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
    nh_meeting_answer_guard(&meeting);
    assert_null(replies[1].data);
    assert_contains(replies[2].data + sizeof(nh_finding_reply),
                    "sequence 4: rank 1 absent; ranks 0,2 called");
}

static nh_roster_verdict verdict;

static int check(const nh_probe *probes, bool share_gpu)
{
    nh_strings_free(&verdict.errors);
    nh_roster_check(&(nh_run_options){.share_gpu = share_gpu}, probes, 3, &verdict);
    return verdict.exit_code;
}

TEST(the_roster_refuses_what_cannot_run)
{
    nh_probe *probes = calloc(3, sizeof(nh_probe));
    for (int rank = 0; rank < 3; rank++)
        probes[rank] =
            (nh_probe){.host = "a", .uuid = {(unsigned char)rank}, .nccl_version = 22809};
    assert_int_equal(check(probes, false), 0);
    probes[2].uuid[0] = 0;
    assert_int_equal(check(probes, false), 3);
    assert_contains(verdict.errors.items[0], "ranks 0 and 2 are both on GPU");
    assert_int_equal(check(probes, true), 0);
    probes[1].nccl_version = 22203;
    assert_int_equal(check(probes, true), 3);
    assert_contains(verdict.errors.items[0], "NCCL 2.28.9, unlike rank 1");
    probes[1] = (nh_probe){.exit_code = 3, .error = "dead", .host = "b"};
    assert_int_equal(check(probes, true), 3);
    assert_string_equal(verdict.errors.items[0], "rank 1 (b): dead");
    assert_true(verdict.names_ranks);
    free(probes);
}

TEST(the_release_table_has_its_edges_where_nccl_does)
{
    assert_false(nh_release_trait(22203, NH_TRAIT_ASYNC_GROUP_END));
    assert_true(nh_release_trait(22304, NH_TRAIT_ASYNC_GROUP_END));
    assert_true(nh_release_trait(29900, NH_TRAIT_ASYNC_GROUP_END));
    nh_job job = {.cases = (nh_job_case[]){{.def.flags = 0}, {.def.flags = NH_CASE_NONBLOCKING}},
                  .case_count = 2};
    const int versions[][2] = {{22203, 0}, {22304, 1}, {22501, 1}, {22602, 0}};
    for (size_t i = 0; i < 4; i++) {
        size_t *order = nh_job_order(&job, versions[i][0]);
        assert_int_equal(order[0], versions[i][1]);
        free(order);
    }
}

#define WITH_MEETING(test) cmocka_unit_test_setup_teardown(test, open_meeting, close_meeting)
RUN_TESTS(WITH_MEETING(an_allgather_is_in_rank_order), WITH_MEETING(different_exchanges_never_meet),
          WITH_MEETING(the_guard_answers_only_those_at_it), T(the_roster_refuses_what_cannot_run),
          T(the_release_table_has_its_edges_where_nccl_does))
