/* Cases that do what a user's might, on the last rank. */
#include <nccl_harness/nccl_harness.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_last(const nh_case *c)
{
    return nh_rank(c) == nh_rank_count(c) - 1;
}

static nh_status fine(nh_case *c)
{
    return nh_barrier(c);
}

static nh_status ignores_failure(nh_case *c)
{
    if (is_last(c))
        nh_fail(c, "=1+1 <b>\"bad\"</b>\nsecond line");
    return NH_OK;
}

static nh_status gives_no_reason(nh_case *c)
{
    return is_last(c) ? NH_SKIPPED : NH_OK;
}

static nh_status leaves_group_open(nh_case *c)
{
    ncclComm_t comm;
    nh_array a;
    NH_TRY(nh_comm_create(c, &comm));
    NH_TRY(nh_alloc(c, ncclInt32, 4, &a));
    if (is_last(c)) {
        NH_NCCL(c, ncclGroupStart());
        NH_NCCL(c, ncclAllReduce(a.data, a.data, a.count, a.type, ncclSum, comm, nh_stream(c)));
    }
    return NH_OK;
}

static nh_status skips_alone(nh_case *c)
{
    return is_last(c) ? nh_skip(c, "only here") : nh_barrier(c);
}

static nh_status records_false(nh_case *c)
{
    return NH_RECORD(c, "contracts", NH_TEXT("name", "n"), NH_INT("correct", !is_last(c)));
}

static nh_status exits(nh_case *c)
{
    if (is_last(c))
        exit(0);
    return NH_OK;
}

static nh_status reads_device_memory(nh_case *c)
{
    nh_array a;
    NH_TRY(nh_alloc(c, ncclInt32, 4, &a));
    if (is_last(c))
        NH_EXPECT_INT(c, *(volatile int *)a.data, -1);
    return NH_OK;
}

static nh_status meets_elsewhere(nh_case *c)
{
    int value = 0;
    return is_last(c) ? nh_broadcast(c, &value, sizeof(value), 0) : NH_OK;
}

static nh_status stops(nh_case *c)
{
    if (is_last(c))
        kill(getpid(), SIGSTOP);
    return NH_OK;
}

/* The absent rank is busy and not at another exchange, so only the guard's deadline can tell. */
static nh_status guard_deadline(nh_case *c)
{
    ncclComm_t comm;
    nh_array a;
    NH_TRY(nh_comm_create(c, &comm));
    NH_TRY(nh_alloc(c, ncclInt32, 4, &a));
    nh_guard(c, true);
    if (is_last(c)) {
        while (access("guard-answered", F_OK) != 0)
            usleep(10000);
        return NH_OK;
    }
    NH_EXPECT_NCCL(c, ncclAllReduce(a.data, a.data, a.count, a.type, ncclSum, comm, nh_stream(c)),
                   ncclInvalidUsage);
    nh_note(c, "%s", nh_last_finding(c)->text);
    symlink(".", "guard-answered");
    return NH_OK;
}

#define CASE(function)                                                                             \
    {                                                                                              \
        .name = #function, .run = (function)                                                       \
    }
static const nh_case_def cases[] = {
    CASE(ignores_failure),
    CASE(gives_no_reason),
    CASE(leaves_group_open),
    CASE(skips_alone),
    CASE(records_false),
    CASE(exits),
    CASE(reads_device_memory),
    CASE(meets_elsewhere),
    CASE(stops),
    CASE(guard_deadline),
    CASE(fine),
};

int main(int argc, char **argv)
{
    static const nh_suite_def suite = NH_SUITE("own", cases);
    return nh_main(argc, argv, (const nh_suite_def *[]){&suite}, 1);
}
