/* Group semantics, return codes and nonblocking communicators. */
#include "split.h"
#include "suites.h"
#include "sum.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COMPLETION_BYTES (256 * MIB)
#define QUICK_COMPLETION_BYTES (16 * MIB)

static nh_status end_without_start(nh_case *c)
{
    NH_EXPECT_NCCL(c, ncclGroupEnd(), ncclInvalidUsage);
    return NH_OK;
}

static nh_status empty_group(nh_case *c)
{
    ncclComm_t comm;
    NH_TRY(nh_comm_create(c, &comm));
    NH_EXPECT_NCCL(c, ncclGroupStart(), ncclSuccess);
    NH_EXPECT_NCCL(c, ncclGroupEnd(), ncclSuccess);
    NH_EXPECT_NCCL(c, ncclGroupEnd(), ncclInvalidUsage); /* so the first did close it */
    return sum_run(c, 1, comm);
}

static nh_status nested_depth_two(nh_case *c)
{
    ncclComm_t comm;
    sum sums[3];
    NH_TRY(nh_comm_create(c, &comm));
    for (unsigned i = 0; i < 3; i++)
        NH_TRY(sum_prepare(c, i + 1, &sums[i]));

    NH_NCCL(c, ncclGroupStart());
    NH_NCCL(c, ncclAllReduce(SUM_ARGUMENTS(sums[0]), comm, nh_stream(c)));
    NH_NCCL(c, ncclGroupStart());
    NH_NCCL(c, ncclAllReduce(SUM_ARGUMENTS(sums[1]), comm, nh_stream(c)));
    NH_EXPECT_NCCL(c, ncclGroupEnd(), ncclSuccess);
    NH_NCCL(c, ncclAllReduce(SUM_ARGUMENTS(sums[2]), comm, nh_stream(c)));

    /* A launch at the inner end would still be running, or would have written an output. */
    cudaError_t state = cudaStreamQuery(nh_stream(c));
    NH_ASSERT(c, state != cudaErrorNotReady, "work was launched before the outer ncclGroupEnd");
    NH_TRY(nh_check_cuda(c, "cudaStreamQuery", state));
    for (unsigned i = 0; i < 3; i++)
        NH_TRY(sum_verify_untouched(c, &sums[i]));

    NH_EXPECT_NCCL(c, ncclGroupEnd(), ncclSuccess);
    for (unsigned i = 0; i < 3; i++)
        NH_TRY(sum_verify(c, &sums[i], nh_stream(c)));
    return NH_OK;
}

/* Each input is filled on its own stream just before, and each output checked on it just after,
 * so both streams must be joined to the one kernel. */
static nh_status two_user_streams(nh_case *c)
{
    ncclComm_t comm;
    cudaStream_t streams[2] = {nh_stream(c)};
    sum sums[2];
    NH_TRY(nh_comm_create(c, &comm));
    NH_TRY(sum_run(c, 1, comm)); /* connecting would give the fills time to finish */
    NH_TRY(nh_stream_create(c, &streams[1]));
    for (unsigned i = 0; i < 2; i++)
        NH_TRY(sum_prepare_as(c, 1, ncclFloat32, MIB, &sums[i]));
    for (unsigned i = 0; i < 2; i++) {
        sums[i].round = 2 + i;
        NH_TRY(nh_fill(c, sums[i].in, nh_input_of(sums[i].round, nh_rank(c)), streams[i]));
    }
    NH_NCCL(c, ncclGroupStart());
    for (unsigned i = 0; i < 2; i++)
        NH_NCCL(c, ncclAllReduce(SUM_ARGUMENTS(sums[i]), comm, streams[i]));
    NH_EXPECT_NCCL(c, ncclGroupEnd(), ncclSuccess);
    for (unsigned i = 0; i < 2; i++)
        NH_TRY(sum_verify(c, &sums[i], streams[i]));
    return NH_OK;
}

static nh_status two_communicators(nh_case *c)
{
    ncclComm_t comms[2];
    sum sums[2];
    for (unsigned i = 0; i < 2; i++) {
        NH_TRY(nh_comm_create(c, &comms[i]));
        NH_TRY(sum_prepare(c, i + 1, &sums[i]));
    }
    NH_NCCL(c, ncclGroupStart());
    for (unsigned i = 0; i < 2; i++)
        NH_NCCL(c, ncclAllReduce(SUM_ARGUMENTS(sums[i]), comms[i], nh_stream(c)));
    NH_EXPECT_NCCL(c, ncclGroupEnd(), ncclSuccess);
    for (unsigned i = 0; i < 2; i++)
        NH_TRY(sum_verify(c, &sums[i], nh_stream(c)));
    return NH_OK;
}

/* Larger than NCCL's buffers, so a send cannot finish before its receive starts. */
static nh_status send_recv_ring(nh_case *c)
{
    int next = (nh_rank(c) + 1) % nh_rank_count(c);
    int previous = (nh_rank(c) + nh_rank_count(c) - 1) % nh_rank_count(c);
    ncclComm_t comm;
    sum s;
    NH_TRY(nh_comm_create(c, &comm));
    NH_TRY(sum_prepare_as(c, 1, ncclInt32, 2 * MIB + 1, &s));
    NH_NCCL(c, ncclGroupStart());
    NH_NCCL(c, ncclSend(s.in.data, s.in.count, s.in.type, next, comm, nh_stream(c)));
    NH_NCCL(c, ncclRecv(s.out.data, s.out.count, s.out.type, previous, comm, nh_stream(c)));
    NH_EXPECT_NCCL(c, ncclGroupEnd(), ncclSuccess);
    NH_TRY(nh_verify(c, "data received", s.out, nh_input_of(1, previous), nh_stream(c)));
    return nh_verify(c, "data sent", s.in, nh_input_of(1, nh_rank(c)), nh_stream(c));
}

/* The last rank stays out, and the keys reverse the others. */
static nh_status expect_async(nh_case *c, ncclComm_t comm, ncclResult_t expected)
{
    ncclResult_t async = ncclInternalError;
    NH_NCCL(c, ncclCommGetAsyncError(comm, &async));
    NH_EXPECT_NCCL(c, async, expected);
    return NH_OK;
}

static nh_status async_error_after_success(nh_case *c)
{
    ncclComm_t comm;
    NH_TRY(nh_comm_create(c, &comm));
    NH_TRY(sum_run(c, 1, comm));
    return expect_async(c, comm, ncclSuccess);
}

/* A Broadcast from a root that does not exist, between two valid AllReduces. `after` is what the
 * second of those returns. */
static nh_status spoil_group(nh_case *c, ncclComm_t comm, const sum sums[static 2],
                             ncclResult_t after)
{
    nh_array a = sums[0].in;
    NH_NCCL(c, ncclGroupStart());
    NH_EXPECT_NCCL(c, ncclAllReduce(SUM_ARGUMENTS(sums[0]), comm, nh_stream(c)), ncclSuccess);
    NH_EXPECT_NCCL(
        c, ncclBroadcast(a.data, a.data, a.count, a.type, nh_rank_count(c), comm, nh_stream(c)),
        ncclInvalidArgument);
    NH_EXPECT_NCCL(c, ncclAllReduce(SUM_ARGUMENTS(sums[1]), comm, nh_stream(c)), after);
    NH_EXPECT_NCCL(c, ncclGroupEnd(), ncclInvalidArgument);
    return NH_OK;
}

/* With one rank a collective is a copy made at the call, which no later error takes back. */
static nh_status verify_dropped(nh_case *c, const sum *s)
{
    return nh_rank_count(c) == 1 ? sum_verify(c, s, nh_stream(c)) : sum_verify_untouched(c, s);
}

static nh_status fail_a_group(nh_case *c, ncclComm_t *comm)
{
    sum sums[2];
    NH_TRY(nh_comm_create(c, comm));
    for (unsigned i = 0; i < 2; i++)
        NH_TRY(sum_prepare(c, i + 1, &sums[i]));
    NH_TRY(spoil_group(c, *comm, sums, ncclSuccess));
    for (unsigned i = 0; i < 2; i++)
        NH_TRY(verify_dropped(c, &sums[i]));
    return NH_OK;
}

static nh_status invalid_root(nh_case *c)
{
    ncclComm_t comm;
    NH_TRY(fail_a_group(c, &comm));
    NH_EXPECT_NCCL(c, ncclGroupEnd(), ncclInvalidUsage); /* the failed end did close the group */
    return NH_OK;
}

static nh_status valid_op_after_group_error(nh_case *c)
{
    ncclComm_t comm;
    NH_TRY(fail_a_group(c, &comm));
    NH_TRY(expect_async(c, comm, ncclSuccess));
    return sum_run(c, 3, comm);
}

typedef struct {
    ncclDataType_t type;
    ncclRedOp_t op;
    bool null_comm;
} bad_call;

static nh_status bad_argument(nh_case *c)
{
    const bad_call *bad = nh_param(c);
    ncclComm_t comm;
    sum s;
    NH_TRY(nh_comm_create(c, &comm));
    NH_TRY(sum_prepare(c, 1, &s));
    ncclComm_t used = bad->null_comm ? NULL : comm;
    NH_EXPECT_NCCL(
        c, ncclAllReduce(s.in.data, s.out.data, s.in.count, bad->type, bad->op, used, nh_stream(c)),
        ncclInvalidArgument);
    NH_NCCL(c, ncclGroupStart());
    NH_EXPECT_NCCL(
        c, ncclAllReduce(s.in.data, s.out.data, s.in.count, bad->type, bad->op, used, nh_stream(c)),
        ncclInvalidArgument);
    NH_EXPECT_NCCL(c, ncclGroupEnd(), ncclInvalidArgument);
    NH_TRY(sum_verify_untouched(c, &s));
    return sum_run(c, 2, comm);
}

static nh_status poll_to_success(nh_case *c, ncclComm_t comm)
{
    ncclResult_t async;
    NH_TRY(nh_comm_poll(c, comm, &async));
    NH_EXPECT_NCCL(c, async, ncclSuccess);
    return NH_OK;
}

static nh_status init_nonblocking(nh_case *c, ncclComm_t *comm)
{
    ncclUniqueId id;
    NH_TRY(nh_unique_id(c, &id));
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    *comm = NULL;
    ncclResult_t result = ncclCommInitRankConfig(comm, nh_rank_count(c), id, nh_rank(c), &config);
    if (result == ncclSuccess || result == ncclInProgress)
        nh_comm_adopt(c, *comm);
    /* Read only now, since NCCL copies its configuration files into the environment. */
    const char *forced = getenv("NCCL_COMM_BLOCKING");
    if (result == ncclSuccess && forced && strcmp(forced, "1") == 0)
        return nh_skip(c, "NCCL_COMM_BLOCKING=1 rules out a nonblocking communicator");
    NH_TRY(nh_check_nccl(c, "ncclCommInitRankConfig", result, ncclInProgress, true));
    return poll_to_success(c, *comm);
}

static nh_status nonblocking_init(nh_case *c)
{
    ncclComm_t comm;
    int comm_size;
    int comm_rank;
    NH_TRY(init_nonblocking(c, &comm));
    NH_NCCL(c, ncclCommCount(comm, &comm_size));
    NH_NCCL(c, ncclCommUserRank(comm, &comm_rank));
    NH_EXPECT_INT(c, comm_size, nh_rank_count(c));
    NH_EXPECT_INT(c, comm_rank, nh_rank(c));
    return NH_OK;
}

static nh_status grouped_sum_nonblocking(nh_case *c, ncclComm_t *comm)
{
    sum s;
    NH_TRY(sum_prepare(c, 1, &s));
    NH_TRY(init_nonblocking(c, comm));
    bool deferred = nh_rank_count(c) > 1 && nh_release_has(c, NH_TRAIT_ASYNC_GROUP_END);
    NH_NCCL(c, ncclGroupStart());
    NH_EXPECT_NCCL(c, ncclAllReduce(SUM_ARGUMENTS(s), *comm, nh_stream(c)), ncclSuccess);
    NH_EXPECT_NCCL(c, ncclGroupEnd(), deferred ? ncclInProgress : ncclSuccess);
    NH_TRY(poll_to_success(c, *comm)); /* only now is the kernel in the stream */
    return sum_verify(c, &s, nh_stream(c));
}

static nh_status nonblocking_group(nh_case *c)
{
    ncclComm_t comm;
    return grouped_sum_nonblocking(c, &comm);
}

static nh_status nonblocking_finalize(nh_case *c)
{
    ncclComm_t comm;
    NH_TRY(grouped_sum_nonblocking(c, &comm));
    NH_TRY(nh_barrier(c));
    /* Finalize returns the async state, so success if its thread is quick enough. */
    ncclResult_t result = ncclCommFinalize(comm);
    NH_TRY(nh_check_nccl(c, "ncclCommFinalize", result,
                         result == ncclSuccess ? ncclSuccess : ncclInProgress, true));
    NH_TRY(poll_to_success(c, comm));
    NH_TRY(nh_barrier(c));
    nh_comm_disown(c, comm);
    NH_EXPECT_NCCL(c, ncclCommDestroy(comm), ncclSuccess);
    return NH_OK;
}

static nh_status nonblocking_error_abort(nh_case *c)
{
    ncclComm_t comm;
    sum sums[2];
    for (unsigned i = 0; i < 2; i++)
        NH_TRY(sum_prepare(c, i + 1, &sums[i]));
    NH_TRY(init_nonblocking(c, &comm));
    NH_TRY(spoil_group(c, comm, sums, ncclInvalidArgument));
    NH_TRY(expect_async(c, comm, ncclInvalidArgument));
    NH_EXPECT_NCCL(c, ncclAllReduce(SUM_ARGUMENTS(sums[1]), comm, nh_stream(c)),
                   ncclInvalidArgument);
    NH_TRY(nh_barrier(c)); /* in some releases Abort waits for the peers' */
    nh_comm_disown(c, comm);
    NH_EXPECT_NCCL(c, ncclCommAbort(comm), ncclSuccess);
    NH_TRY(verify_dropped(c, &sums[0]));
    NH_TRY(sum_verify_untouched(c, &sums[1]));

    NH_TRY(nh_comm_create(c, &comm));
    return sum_run(c, 3, comm);
}

/* A negative cycle is a warm-up. */
static nh_status completion_cycle(nh_case *c, ncclComm_t comm, nh_array data, int cycle)
{
    unsigned round = (unsigned)(cycle + nh_warmups(c)) + 1;
    bool ready;
    double device_us;
    NH_TRY(nh_fill(c, data, nh_input_of(round, nh_rank(c)), nh_stream(c)));
    NH_TRY(nh_timer_start(c, comm, nh_stream(c)));
    double start_us = nh_host_us();
    NH_NCCL(c, ncclGroupStart());
    NH_NCCL(
        c, ncclAllReduce(data.data, data.data, data.count, data.type, ncclSum, comm, nh_stream(c)));
    NH_NCCL(c, ncclGroupEnd());
    double host_us = nh_host_us() - start_us;
    NH_TRY(nh_timer_stop(c, &ready));
    NH_TRY(nh_timer_read(c, &device_us));

    nh_status status = nh_verify(c, "in-place AllReduce", data,
                                 nh_reduction_of(round, ncclSum, nh_rank_count(c)), nh_stream(c));
    if (cycle < 0 || status == NH_CANCELLED)
        return status;
    char variant[48];
    snprintf(variant, sizeof(variant), "grouped-%zuMiB-allreduce", nh_array_bytes(data) / MIB);
    NH_TRY(NH_RECORD(c, "group", NH_TEXT("kind", "completion"), NH_TEXT("variant", variant),
                     NH_INT("cycle", cycle), NH_REAL("host_us", host_us),
                     NH_REAL("device_us", device_us), NH_INT("event_ready_after_group_end", ready),
                     NH_INT("correct", status == NH_OK), NH_TEXT("detail", nh_detail(c))));
    return status;
}

static nh_status completion(nh_case *c)
{
    ncclComm_t comm;
    nh_array data;
    NH_TRY(nh_comm_create(c, &comm));
    NH_TRY(nh_alloc(c, ncclFloat32,
                    (nh_quick(c) ? QUICK_COMPLETION_BYTES : COMPLETION_BYTES) / sizeof(float),
                    &data));
    for (int cycle = -nh_warmups(c); cycle < nh_cycles(c); cycle++)
        NH_TRY(completion_cycle(c, comm, data, cycle));
    return NH_OK;
}

static void record_semantic(nh_case *c, bool correct)
{
    NH_RECORD(c, "group", NH_TEXT("kind", "semantic"), NH_TEXT("variant", nh_name(c)),
              NH_INT("cycle", -1), NH_REAL("host_us", 0), NH_REAL("device_us", 0),
              NH_INT("event_ready_after_group_end", -1), NH_INT("correct", correct),
              NH_TEXT("detail", nh_detail(c)));
}

#define SEMANTIC(name_, run_, checks_, ...)                                                        \
    {                                                                                              \
        .name = (name_), .run = (run_), .checks = (checks_), .record = record_semantic,            \
        __VA_ARGS__                                                                                \
    }

static const bad_call bad_type = {.type = (ncclDataType_t)99, .op = ncclSum};
static const bad_call bad_operator = {.type = ncclFloat32, .op = (ncclRedOp_t)999};
static const bad_call bad_communicator = {.type = ncclFloat32, .op = ncclSum, .null_comm = true};

static const nh_case_def cases[] = {
    SEMANTIC("group-end-without-start", end_without_start,
             "ncclGroupEnd outside a group is refused", ),
    SEMANTIC("nested-depth-two", nested_depth_two,
             "three AllReduces in nested groups launch only at the outer end", .min_ranks = 2),
    SEMANTIC("two-user-streams", two_user_streams,
             "one group is ordered with both of its streams", ),
    SEMANTIC("async-error-after-success", async_error_after_success,
             "a good collective leaves no async error", ),
    SEMANTIC("invalid-root-group-cleanup", invalid_root,
             "the inner call and the outer end both report a bad root", ),
    SEMANTIC("valid-op-after-group-error", valid_op_after_group_error,
             "a blocking communicator works after a failed group", ),
    SEMANTIC("nonblocking-init-poll", nonblocking_init,
             "a nonblocking init is in progress, then succeeds", .flags = NH_CASE_NONBLOCKING),
    SEMANTIC("nonblocking-group-poll", nonblocking_group,
             "a nonblocking group polls to success with the right data",
             .flags = NH_CASE_NONBLOCKING),
    SEMANTIC("nonblocking-finalize-poll", nonblocking_finalize,
             "a nonblocking Finalize polls to success, and Destroy follows",
             .flags = NH_CASE_NONBLOCKING),
    SEMANTIC("nonblocking-error-abort", nonblocking_error_abort,
             "an error ruins a nonblocking communicator, and Abort recovers",
             .flags = NH_CASE_NONBLOCKING),
    SEMANTIC("empty-group", empty_group, "an empty group succeeds and leaves nothing open", ),
    SEMANTIC("send-recv-ring", send_recv_ring,
             "a grouped send and receive pass data round a ring", ),
    SEMANTIC("two-communicators", two_communicators,
             "one group holds collectives on two communicators", ),
    SEMANTIC("split-nocolor", split_nocolor,
             "NCCL_SPLIT_NOCOLOR leaves out a rank of each host, and keys order the rest",
             .min_ranks = 2),
    SEMANTIC("split-uneven", split_uneven,
             "a split works when one host has a rank fewer than the others", .min_ranks = 2,
             .flags = NH_CASE_ISOLATED),
    SEMANTIC("invalid-type", bad_argument, "an unknown type is refused, alone and in a group",
             .param = &bad_type),
    SEMANTIC("invalid-operator", bad_argument,
             "an unknown operator is refused, alone and in a group", .param = &bad_operator),
    SEMANTIC("invalid-communicator", bad_argument,
             "a NULL communicator is refused, alone and in a group", .param = &bad_communicator),
    {.name = "completion",
     .run = completion,
     .timeout_s = LONG_TIMEOUT_S,
     .checks = "times ncclGroupEnd against the GPU's completion of a 256 MiB AllReduce"},
};

const nh_suite_def nh_group_suite = NH_SUITE("group", cases);
