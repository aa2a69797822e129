/* `diagnose` on journals of four dead ranks, written call by call. */
#include "unit.h"

#include "base/memory.h"
#include "diagnose/diagnosis.h"
#include "diagnose/thinning.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define RANKS 4
#define WORLD 0 /* the places of two communicators in each ring */
#define OTHER 1

static char directory[256];
static char paths[RANKS][300];
static nh_ring *rings[RANKS];
static nh_diagnosis diagnosis;

static nh_call *call(int rank, int comm, nh_function function)
{
    nh_comm_facts *facts = &rings[rank]->comms[comm];
    nh_call made = {.comm = facts->identity,
                    .function = function,
                    .count = 4,
                    .type = 7,
                    .root = NH_CALL_NONE,
                    .comm_rank = rank,
                    .comm_size = RANKS,
                    .thread = 1,
                    .stream = 1,
                    .time_ns = (int64_t)rings[rank]->head + 1,
                    .state = NH_CALL_RETURNED};
    if (!nh_call_is_transfer(&made))
        made.sequence = facts->collectives++;
    return nh_ring_append(rings[rank], &made);
}

static void join(int rank, int comm)
{
    nh_comm_facts *facts = &rings[rank]->comms[comm];
    *facts = (nh_comm_facts){.identity = 100 + comm,
                             .rank = rank,
                             .size = RANKS,
                             .root_rank = rank,
                             .flags = NH_COMM_READY};
    facts->made = *call(rank, comm, NH_FN_INIT);
}

/* Every rank has joined, and made one AllReduce. */
static int open_rings(void **state __attribute__((unused)))
{
    snprintf(directory, sizeof(directory), "%s/diagnose.XXXXXX", P_tmpdir);
    assert_non_null(mkdtemp(directory));
    for (int rank = 0; rank < RANKS; rank++) {
        nh_error error;
        snprintf(paths[rank], sizeof(paths[rank]), "%s/rank%d.journal", directory, rank);
        rings[rank] = nh_ring_create(paths[rank], rank, false, &error);
        assert_non_null(rings[rank]);
        rings[rank]->writer.start_ticks++; /* so that it is not this process */
        join(rank, WORLD);
        call(rank, WORLD, NH_FN_ALL_REDUCE);
    }
    return 0;
}

static int close_rings(void **state __attribute__((unused)))
{
    nh_diagnosis_free(&diagnosis);
    for (int rank = 0; rank < RANKS; rank++) {
        nh_ring_close(rings[rank]);
        unlink(paths[rank]);
    }
    diagnosis = (nh_diagnosis){0};
    return rmdir(directory);
}

static void expect_verdict(nh_diagnosis_verdict verdict)
{
    nh_error error;
    assert_true(nh_diagnosis_make(&(nh_strings){(char *[]){directory}, 1}, 0, &diagnosis, &error));
    assert_int_equal(diagnosis.verdict, verdict);
}

static const nh_finding_report *expect_finding(const char *kind)
{
    expect_verdict(NH_DIAGNOSIS_FINDING);
    assert_string_equal(diagnosis.findings->kind, kind);
    assert_false(diagnosis.findings->secondary);
    return diagnosis.findings;
}

static void expect_ranks(const nh_finding_report *finding, nh_role role, const char *expected)
{
    NH_AUTO(nh_text) ranks = {0};
    for (size_t i = 0; i < finding->rank_group_count; i++) {
        if (finding->rank_groups[i].role == role) {
            nh_text_separate(&ranks, " | ");
            nh_text_add_ranges(&ranks, &finding->rank_groups[i].ranks);
        }
    }
    assert_string_equal(nh_text_str(&ranks), expected);
}

TEST(equal_journals_agree)
{
    expect_verdict(NH_DIAGNOSIS_AGREE);
    assert_int_equal(diagnosis.finding_count, 0);
}

TEST(ranks_that_exited_with_success_have_finished)
{
    for (int rank = 0; rank < RANKS; rank++)
        rings[rank]->writer.stage = NH_WRITER_EXITED;
    expect_verdict(NH_DIAGNOSIS_FINISHED);
}

TEST(only_the_first_mismatch_is_a_finding)
{
    for (int rank = 0; rank < RANKS; rank++) {
        call(rank, WORLD, NH_FN_ALL_REDUCE)->count += rank == 2;
        call(rank, WORLD, rank == 1 ? NH_FN_ALL_GATHER : NH_FN_ALL_REDUCE);
    }
    const nh_finding_report *finding = expect_finding("mismatch");
    assert_int_equal(diagnosis.finding_count, 1);
    assert_string_equal(finding->field, "count");
    assert_int_equal(finding->sequence, 2);
    expect_ranks(finding, NH_ROLE_CALLED, "0-1,3 | 2");
}

TEST(a_rank_that_lacks_a_call_is_absent)
{
    for (int rank = 0; rank < 3; rank++)
        call(rank, WORLD, NH_FN_ALL_REDUCE);
    expect_ranks(expect_finding("never-arrived"), NH_ROLE_ABSENT, "3");
}

TEST(a_rank_that_waits_elsewhere_is_not_the_cause)
{
    for (int rank = 0; rank < RANKS; rank++)
        join(rank, OTHER);
    for (int rank = 0; rank < 3; rank++)
        call(rank, OTHER, NH_FN_ALL_REDUCE);
    call(0, WORLD, NH_FN_RECV)->root = 2;
    expect_ranks(expect_finding("never-arrived"), NH_ROLE_ABSENT, "3");
    assert_int_equal(diagnosis.finding_count, 2);
    assert_true(diagnosis.findings[1].secondary);
    expect_ranks(&diagnosis.findings[1], NH_ROLE_ABSENT, "2");
}

TEST(a_send_waits_for_its_peer)
{
    call(1, WORLD, NH_FN_SEND)->root = 3;
    expect_ranks(expect_finding("unmatched"), NH_ROLE_ABSENT, "3");
}

static void cross_two_communicators(uint64_t other_stream)
{
    for (int rank = 0; rank < RANKS; rank++) {
        join(rank, OTHER);
        for (int turn = 0; turn < 2; turn++) {
            int comm = turn ^ (rank == 1);
            call(rank, comm, NH_FN_ALL_REDUCE)->stream = comm == OTHER ? other_stream : 1;
        }
    }
}

TEST(crossed_orders_on_one_stream_are_a_cycle)
{
    cross_two_communicators(1);
    expect_finding("cycle");
}

TEST(crossed_orders_on_two_streams_are_only_noted)
{
    cross_two_communicators(2);
    expect_verdict(NH_DIAGNOSIS_AGREE);
    assert_contains(diagnosis.notes.items[0], "on different streams");
}

TEST(an_excused_communicator_is_not_reported)
{
    call(0, WORLD, NH_FN_ALL_REDUCE);
    for (int rank = 0; rank < RANKS; rank++)
        nh_ring_excuse(rings[rank], 0);
    expect_verdict(NH_DIAGNOSIS_FINISHED);
}

TEST(a_rank_without_a_journal_is_the_suspect)
{
    unlink(paths[1]);
    expect_ranks(expect_finding("no-journal"), NH_ROLE_ABSENT, "1");
    assert_int_equal(diagnosis.faults.items->ranks.count, 1);
    assert_true(nh_rank_set_has(&diagnosis.faults.items->ranks, 1));
}

TEST(a_cut_journal_is_refused_by_name)
{
    nh_error error;
    assert_int_equal(truncate(paths[2], 4096), 0);
    assert_false(nh_diagnosis_make(&(nh_strings){(char *[]){directory}, 1}, 0, &diagnosis, &error));
    assert_contains(error.message, "rank2.journal is not a whole journal");
}

static void bury(int calls)
{
    for (int rank = 0; rank < RANKS; rank++) {
        join(rank, OTHER);
        for (int i = 0; i < calls; i++)
            call(rank, OTHER, NH_FN_ALL_REDUCE);
    }
}

/* Mostly matching calls, with a few that differ or are missing. */
static void make_random_calls(unsigned *seed)
{
    uint64_t sequences[2][RANKS][RANKS] = {0};
    bool quit[RANKS] = {0};
    for (int step = 0; step < 60; step++) {
        int sender = rand_r(seed) % RANKS;
        int receiver = rand_r(seed) % RANKS;
        for (int rank = 0; rank < RANKS; rank++) {
            quit[rank] |= rand_r(seed) % 400 == 0;
            if (quit[rank] || (sender < receiver && rank != sender && rank != receiver))
                continue;
            bool sends = rank == sender;
            nh_call *made = call(rank, WORLD,
                                 sender >= receiver ? NH_FN_ALL_REDUCE
                                 : sends            ? NH_FN_SEND
                                                    : NH_FN_RECV);
            made->count += rand_r(seed) % 300 == 0;
            if (sender < receiver) {
                made->root = sends ? receiver : sender;
                made->sequence = sequences[sends][sender][receiver]++;
            }
        }
    }
}

static void describe_findings(size_t most_calls, nh_text *text)
{
    size_t usual = nh_thinning_most_calls;
    nh_error error;
    nh_thinning_most_calls = most_calls;
    nh_diagnosis_free(&diagnosis);
    assert_true(nh_diagnosis_make(&(nh_strings){(char *[]){directory}, 1}, 0, &diagnosis, &error));
    nh_thinning_most_calls = usual;
    for (size_t i = 0; i < diagnosis.finding_count; i++)
        nh_text_printf(text, "%s\n", diagnosis.findings[i].text.data);
}

TEST(thinned_journals_give_the_same_findings)
{
    int with_findings = 0;
    for (unsigned trial = 1; trial <= 150; trial++) {
        unsigned seed = trial;
        NH_AUTO(nh_text) whole = {0};
        NH_AUTO(nh_text) thinned = {0};
        open_rings(NULL);
        make_random_calls(&seed);
        bury(trial % 2 ? 50 : 0);
        describe_findings(SIZE_MAX, &whole);
        size_t calls = diagnosis.journals.record_count;
        describe_findings((size_t)RANKS * 8, &thinned);
        /* A cycle takes the place of the absences in it, and only the newest calls show one. */
        if (strstr(nh_text_str(&whole), "cycle"))
            assert_true(thinned.length);
        else
            assert_string_equal(nh_text_str(&thinned), nh_text_str(&whole));
        assert_true(diagnosis.journals.record_count < calls);
        with_findings += whole.length > 0;
        close_rings(NULL);
    }
    assert_in_range(with_findings, 50, 140);
}

#define R(test) cmocka_unit_test_setup_teardown(test, open_rings, close_rings)
RUN_TESTS(R(equal_journals_agree), R(ranks_that_exited_with_success_have_finished),
          R(only_the_first_mismatch_is_a_finding), R(a_rank_that_lacks_a_call_is_absent),
          R(a_rank_that_waits_elsewhere_is_not_the_cause), R(a_send_waits_for_its_peer),
          R(crossed_orders_on_one_stream_are_a_cycle),
          R(crossed_orders_on_two_streams_are_only_noted),
          R(an_excused_communicator_is_not_reported), R(a_rank_without_a_journal_is_the_suspect),
          R(a_cut_journal_is_refused_by_name), T(thinned_journals_give_the_same_findings))
