#include "unit.h"

#include "journal/journal.h"

#include <nccl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static char path[64];
static nh_ring *ring;
static ncclComm_t comm;
static int *buffer;

static int set_up(void **state __attribute__((unused)))
{
    nh_error error;
    ncclUniqueId id;
    snprintf(path, sizeof(path), "test-%d.journal", (int)getpid());
    ring = nh_ring_create(path, 3, true, &error);
    ncclGetUniqueId(&id);
    cudaMalloc((void **)&buffer, 2 * sizeof(int));
    cudaMemcpy(buffer, (int[]){5, 0}, 2 * sizeof(int), cudaMemcpyHostToDevice);
    nh_journal_attach(ring);
    return ncclCommInitRank(&comm, 1, id, 0) != ncclSuccess || !ring;
}

static int tear_down(void **state __attribute__((unused)))
{
    nh_journal_guard(NULL, NULL);
    ncclCommDestroy(comm);
    nh_journal_attach(NULL);
    nh_ring_close(ring);
    return unlink(path);
}

static ncclResult_t copy(void)
{
    return ncclAllReduce(buffer, buffer + 1, 1, ncclInt32, ncclMax, comm, NULL);
}

static int copied(void)
{
    int value;
    cudaMemcpy(&value, buffer + 1, sizeof(value), cudaMemcpyDeviceToHost);
    return value;
}

TEST(calls_reach_the_file_with_their_fields)
{
    ncclGroupStart();
    copy();
    assert_int_equal(nh_journal_group_depth(), 1);
    ncclGroupEnd();
    assert_int_equal(ncclBcast(buffer, 1, ncclInt32, 9, comm, NULL), ncclInvalidArgument);

    nh_error error;
    nh_ring *stored = nh_ring_open(path, &error);
    assert_int_equal(stored->rank, 3);
    assert_int_equal(stored->head, 5); /* NCCL's own call of ncclBroadcast is not among them */
    const nh_call *calls = stored->calls;
    assert_true(calls[2].comm && calls[2].comm == calls[0].comm);
    assert_int_equal(calls[2].sequence, 1);
    assert_int_equal(calls[2].op, ncclMax);
    assert_int_not_equal(calls[2].group, 0);
    assert_int_equal(calls[4].group, 0);
    assert_int_equal(calls[4].root, 9);
    assert_int_equal(calls[4].result, ncclInvalidArgument);
    assert_int_equal(calls[4].state, NH_CALL_DROPPED);
    nh_ring_close(stored);
    assert_null(nh_ring_create(path, 0, true, &error));
}

TEST(a_ring_keeps_the_newest_calls)
{
    for (int i = 0; i < NH_RING_CAPACITY + 10; i++)
        copy();
    nh_text bytes = {0};
    assert_true(nh_ring_copy(ring, 0, SIZE_MAX, &bytes));
    assert_int_equal(bytes.length, NH_RING_CAPACITY * sizeof(nh_call));
    assert_int_equal(((const nh_call *)bytes.data)->sequence, 11);
    assert_null(nh_ring_at(ring, 10));
    nh_text_free(&bytes);
}

static long faults_in_filling_the_ring(void)
{
    struct rusage before;
    struct rusage after;
    nh_call call = {0};
    getrusage(RUSAGE_THREAD, &before);
    for (int i = 0; i < NH_RING_CAPACITY; i++)
        nh_ring_append(ring, &call);
    getrusage(RUSAGE_THREAD, &after);
    return after.ru_minflt + after.ru_majflt - before.ru_minflt - before.ru_majflt;
}

TEST(a_touched_ring_takes_no_page_faults)
{
    assert_true(faults_in_filling_the_ring() > 0);
    madvise(ring, sizeof(*ring), MADV_DONTNEED);
    uint64_t head = ring->head;
    nh_ring_touch(ring);
    assert_int_equal(ring->head, head);
    assert_int_equal(faults_in_filling_the_ring(), 0);
}

static bool guard(void *context __attribute__((unused)), const nh_call *calls, size_t count)
{
    uint64_t sequence = calls[0].sequence;
    check_expected(count);
    check_expected(sequence);
    assert_int_equal(copied(), 0); /* with one rank NCCL would have copied at the call */
    return mock_type(bool);
}

static ncclResult_t guarded_group(bool agreed)
{
    expect_value(guard, count, 2);
    expect_value(guard, sequence, 1);
    will_return(guard, agreed);
    ncclGroupStart();
    ncclGroupStart();
    assert_int_equal(copy(), ncclSuccess);
    assert_int_equal(ncclGroupEnd(), ncclSuccess);
    assert_int_equal(copy(), ncclSuccess);
    return ncclGroupEnd();
}

TEST(the_guard_holds_a_whole_group_and_a_refusal_leaves_no_trace)
{
    nh_journal_guard(guard, NULL);
    assert_int_equal(guarded_group(false), ncclInvalidUsage);
    assert_int_equal(copied(), 0);
    assert_int_equal(ring->calls[3].state, NH_CALL_REJECTED);
    assert_int_equal(guarded_group(true), ncclSuccess);
    assert_int_equal(copied(), 5);
}

#if NCCL_VERSION_CODE < NCCL_VERSION(2, 31, 0)
ncclResult_t ncclAllReduceConfig(const void *, void *, size_t, ncclDataType_t, ncclRedOp_t,
                                 ncclComm_t, cudaStream_t, const void *);
#endif

TEST(the_guard_holds_a_call_with_its_config)
{
    struct {
        size_t size;
        unsigned magic;
        char rest[64];
    } config = {.size = sizeof(config), .magic = 0xcafebeef};
    nh_journal_guard(guard, NULL);
    for (int agreed = 0; agreed < 2; agreed++) {
        expect_value(guard, count, 1);
        expect_value(guard, sequence, 1);
        will_return(guard, agreed);
        config.magic = 0xcafebeef;
        ncclGroupStart();
        ncclAllReduceConfig(buffer, buffer + 1, 1, ncclInt32, ncclMax, comm, NULL, (void *)&config);
        config.magic = 0; /* the call is over, so the caller may reuse it */
        assert_int_equal(ncclGroupEnd(), agreed ? ncclSuccess : ncclInvalidUsage);
    }
    assert_int_equal(ring->calls[2].function, NH_FN_ALL_REDUCE);
    assert_int_equal(copied(), 5);
}

TEST(user_operators_compare_as_one)
{
    ncclAllReduce(buffer, buffer, 1, ncclInt32, (ncclRedOp_t)12345, comm, NULL);
    assert_int_equal(ring->calls[1].op, NH_CALL_USER_OP);
}

TEST(a_communicators_facts_outlive_the_ring)
{
    copy();
    for (int i = 0; i < NH_RING_CAPACITY; i++) {
        ncclGroupStart();
        ncclGroupEnd();
    }
    const nh_comm_facts *facts = ring->comms;
    assert_null(nh_ring_at(ring, facts->last.stamp - 1));
    assert_int_equal(facts->collectives, 2);
    assert_int_equal(facts->last.state, NH_CALL_RETURNED);
    assert_int_equal(facts->flags, NH_COMM_READY);
    nh_ring_excuse(ring, 1);
    assert_int_equal(facts->flags, NH_COMM_READY);
    nh_ring_excuse(ring, 0);
    assert_int_equal(facts->flags, NH_COMM_READY | NH_COMM_EXCUSED);
}

/* As under NCCL_COMM_ID. The simulator refuses these inits, but they are journalled first. */
TEST(each_use_of_an_id_has_its_own_identity)
{
    ncclUniqueId id = {0};
    ncclComm_t others[3];
    ncclCommInitRank(&others[0], 2, id, 0);
    ncclCommInitRank(&others[1], 2, id, 0);
    ncclCommInitRank(&others[2], 2, id, 1);
    assert_int_not_equal(ring->comms[1].identity, ring->comms[2].identity);
    assert_int_equal(ring->comms[1].identity, ring->comms[3].identity);
}

#define WITH_COMM(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
RUN_TESTS(WITH_COMM(a_communicators_facts_outlive_the_ring),
          WITH_COMM(each_use_of_an_id_has_its_own_identity),
          WITH_COMM(calls_reach_the_file_with_their_fields),
          WITH_COMM(a_ring_keeps_the_newest_calls), WITH_COMM(a_touched_ring_takes_no_page_faults),
          WITH_COMM(the_guard_holds_a_whole_group_and_a_refusal_leaves_no_trace),
          WITH_COMM(the_guard_holds_a_call_with_its_config),
          WITH_COMM(user_operators_compare_as_one))
