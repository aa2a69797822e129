/* Programs with one mistake each, and some with none. It forks a process for each rank.
 * Usage: hangs SCENARIO [RANKS] */
#include "gpu.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define MANY 5000 /* more than a ring holds */

static ncclUniqueId ids[2];
static gpu g;

static _Noreturn void idle(void)
{
    for (;;)
        pause();
}

static void finish(void)
{
    OK(cudaDeviceSynchronize());
}

static void sum(ncclComm_t comm, int times)
{
    for (int i = 0; i < times; i++)
        OK(ncclAllReduce(g.in, g.out, 4, ncclInt32, ncclSum, comm, g.stream));
}

static void join(void)
{
    OK(ncclCommInitRank(&g.comm, g.size, ids[0], g.rank));
}

static void warm_up(void)
{
    join();
    sum(g.comm, 2);
    finish();
}

static ncclComm_t second_communicator(bool warm)
{
    ncclComm_t comm;
    OK(ncclCommInitRank(&comm, g.size, ids[1], g.rank));
    sum(comm, warm);
    finish();
    return comm;
}

__attribute__((noinline)) static void sum_too_much(ncclComm_t comm)
{
    OK(ncclAllReduce(g.in, g.out, 5, ncclInt32, ncclSum, comm, g.stream)); /* the odd call */
}

static void differ(ncclComm_t comm, int odd_rank)
{
    if (g.rank == odd_rank)
        sum_too_much(comm);
    else
        sum(comm, 1);
}

static void count(void)
{
    warm_up();
    differ(g.comm, 2);
}

static void never_return(void *unused __attribute__((unused)))
{
    idle();
}

/* All calls agree, and one rank's stream never gets to the last. */
static void stuck_stream(void)
{
    warm_up();
    if (g.rank == 2)
        OK(cudaLaunchHostFunc(g.stream, never_return, NULL));
    sum(g.comm, 1);
}

static void function(void)
{
    warm_up();
    if (g.rank % 2)
        OK(ncclBcast(g.out, 4, ncclInt32, 0, g.comm, g.stream));
    sum(g.comm, 1);
}

static void group_order(void)
{
    warm_up();
    OK(ncclGroupStart());
    differ(g.comm, 1);
    differ(g.comm, g.rank == 1 ? -1 : g.rank);
    OK(ncclGroupEnd());
}

static void lead(int calls)
{
    warm_up();
    if (g.rank >= 2)
        idle();
    sum(g.comm, calls);
}

static void two_lead(void)
{
    lead(3);
}

static void two_lead_far(void)
{
    lead(MANY);
}

static void mismatch_after_wrap(void)
{
    warm_up();
    sum(g.comm, MANY);
    differ(g.comm, 1);
}

static void mismatch_before_wrap(void)
{
    count();
    sum(g.comm, MANY);
}

/* The calls that matter leave the ring, pushed out by empty groups. */
static void chatter(void)
{
    for (int i = 0; i < MANY; i++) {
        OK(ncclGroupStart());
        OK(ncclGroupEnd());
    }
}

static void quiet_communicator(void)
{
    count();
    chatter();
}

static void never_joins(void)
{
    if (g.rank == 2)
        idle();
    join();
}

static void wrong_size(void)
{
    ncclCommInitRank(&g.comm, g.size + (g.rank == 3), ids[0], g.rank);
    idle();
}

static void exits(void)
{
    warm_up();
    if (g.rank == 1)
        exit(7);
    sum(g.comm, 1);
}

static void shift(bool receives)
{
    OK(ncclGroupStart());
    OK(ncclSend(g.in, 4, ncclInt32, (g.rank + 1) % g.size, g.comm, g.stream));
    if (receives)
        OK(ncclRecv(g.out, 4, ncclInt32, (g.rank + g.size - 1) % g.size, g.comm, g.stream));
    OK(ncclGroupEnd());
}

static void unreceived(void)
{
    join();
    shift(true);
    shift(g.rank != 2);
    chatter();
    idle();
}

static void unsent(void)
{
    warm_up();
    if (g.rank == 3)
        OK(ncclRecv(g.out, 4, ncclInt32, 0, g.comm, g.stream));
    idle();
}

static void cross(bool warm)
{
    join();
    sum(g.comm, warm);
    ncclComm_t other = second_communicator(warm);
    sum(g.rank == 3 ? other : g.comm, 1);
    sum(g.rank == 3 ? g.comm : other, 1);
}

static void cycle_on_host(void)
{
    cross(false);
}

static void cycle_on_stream(void)
{
    cross(true);
}

static void receive_first(void)
{
    join();
    shift(true);
    OK(ncclRecv(g.out, 4, ncclInt32, (g.rank + g.size - 1) % g.size, g.comm, g.stream));
    OK(ncclSend(g.in, 4, ncclInt32, (g.rank + 1) % g.size, g.comm, g.stream));
}

static void split(void)
{
    warm_up();
    ncclComm_t half;
    OK(ncclCommSplit(g.comm, g.rank % 2, -g.rank, &half, NULL));
    differ(half, 3);
}

/* Rank 3 never uses its half, which holds up rank 1, and so the others. */
static void chain(void)
{
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    EXPECT(ncclCommInitRankConfig(&g.comm, g.size, ids[0], g.rank, &config), ncclInProgress);
    settle(g.comm);
    ncclComm_t half;
    config.blocking = 1;
    OK(ncclCommSplit(g.comm, g.rank % 2, -g.rank, &half, &config));
    settle(g.comm);
    ncclComm_t rest;
    OK(ncclCommSplit(g.comm, g.rank == 3 ? NCCL_SPLIT_NOCOLOR : 0, 0, &rest, &config));
    settle(g.comm);
    if (g.rank == 3)
        idle();
    sum(half, 1);
    sum(rest, 1);
}

static void open_group(void)
{
    warm_up();
    if (g.rank == 1)
        OK(ncclGroupStart());
    sum(g.comm, 1);
    idle();
}

static void teardown(void)
{
    warm_up();
    if (g.rank == 2)
        idle();
    OK(ncclCommDestroy(g.comm));
}

static void ungrouped(void)
{
    ncclComm_t comms[2];
    OK(ncclCommInitAll(comms, 2, NULL));
    sum(comms[0], 1);
}

static void agree(void)
{
    warm_up();
    idle();
}

/* All that looks wrong here is allowed. */
static void untidy(void)
{
    warm_up();
    if (g.rank == 1) {
        EXPECT(ncclBcast(g.out, 4, ncclInt32, g.size, g.comm, g.stream), ncclInvalidArgument);
        OK(ncclGroupStart());
        sum(g.comm, 1);
        EXPECT(ncclBcast(g.out, 4, ncclInt32, g.size, g.comm, g.stream), ncclInvalidArgument);
        EXPECT(ncclGroupEnd(), ncclInvalidArgument);
    }
    shift(true);
    OK(ncclSend(g.in, 4, ncclInt32, (g.rank + 1) % g.size, g.comm, g.stream));
    OK(ncclRecv(g.out, 4, ncclInt32, (g.rank + g.size - 1) % g.size, g.comm, g.stream));
    ncclComm_t other = second_communicator(true);
    cudaStream_t aside;
    OK(cudaStreamCreate(&aside));
    sum(g.comm, g.rank == 0);
    OK(ncclAllReduce(g.in, g.out + 4, 4, ncclInt32, ncclSum, other, aside));
    sum(g.comm, g.rank != 0);
    if (g.rank == 2)
        OK(ncclCommFinalize(g.comm));
    finish();
    if (getenv("LINGER")) {
        OK(puts("done") < 0 || fflush(stdout));
        idle();
    }
}

/* More communicators than a journal has room for, which the ranks forget at different times. */
static void churn(void)
{
    join();
    for (int i = 0; i < 700; i++) {
        ncclComm_t child;
        OK(ncclCommSplit(g.comm, g.rank && i % 3 == 0 ? NCCL_SPLIT_NOCOLOR : 0, 0, &child, NULL));
        OK(ncclCommDestroy(child));
    }
    differ(g.comm, 1);
}

static void running(void)
{
    warm_up();
    for (;;) {
        usleep(g.rank ? 0 : 20000);
        sum(g.comm, 1);
        shift(true);
        finish();
    }
}

#define SCENARIO(name)                                                                             \
    {                                                                                              \
#name, name                                                                                \
    }
static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    SCENARIO(count),
    SCENARIO(function),
    SCENARIO(group_order),
    SCENARIO(two_lead),
    SCENARIO(two_lead_far),
    SCENARIO(mismatch_after_wrap),
    SCENARIO(mismatch_before_wrap),
    SCENARIO(quiet_communicator),
    SCENARIO(never_joins),
    SCENARIO(wrong_size),
    SCENARIO(exits),
    SCENARIO(unreceived),
    SCENARIO(unsent),
    SCENARIO(cycle_on_host),
    SCENARIO(cycle_on_stream),
    SCENARIO(receive_first),
    SCENARIO(split),
    SCENARIO(chain),
    SCENARIO(open_group),
    SCENARIO(teardown),
    SCENARIO(ungrouped),
    SCENARIO(agree),
    SCENARIO(stuck_stream),
    SCENARIO(untidy),
    SCENARIO(churn),
    SCENARIO(running),
};

int main(int argc, char **argv)
{
    void (*run)(void) = NULL;
    for (size_t i = 0; argc > 1 && i < LENGTH(scenarios); i++)
        run = strcmp(argv[1], scenarios[i].name) == 0 ? scenarios[i].run : run;
    if (!run)
        return 2;
    int size = argc > 2 ? number_in(argv[2]) : 4;
    for (size_t i = 0; i < LENGTH(ids); i++)
        OK(ncclGetUniqueId(&ids[i]));
    for (int rank = 0; rank < size; rank++) {
        if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            g = open_gpu(rank, size);
            run();
            finish();
            exit(0);
        }
    }
    int failures = 0;
    for (int status; wait(&status) > 0;)
        failures += status != 0;
    return failures != 0;
}
