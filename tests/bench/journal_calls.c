/* Makes calls for tests/bench/journal.sh.
 * Usage: journal_calls collective|transfer|group|communicators CALLS
 *        journal_calls ranks RANKS      a process for each, with a full ring; rank 0 stops early */
#include <nccl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define COMMS 256
#define PEERS 64
#define ROUNDS 1000

static ncclComm_t join(int number, int rank, int size)
{
    ncclUniqueId id = {0};
    ncclComm_t comm;
    memcpy(id.internal, &number, sizeof(number));
    ncclCommInitRank(&comm, size, id, rank);
    return comm;
}

static void sum(ncclComm_t comm)
{
    ncclAllReduce(NULL, NULL, 4, ncclFloat32, ncclSum, comm, NULL);
}

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

static long make_calls(const char *kind, long count)
{
    ncclComm_t comms[COMMS];
    for (int i = 0; i < COMMS; i++)
        comms[i] = join(i, 0, PEERS);
    long faults = page_faults();
    if (strcmp(kind, "collective") == 0)
        for (long i = 0; i < count; i++)
            sum(comms[0]);
    if (strcmp(kind, "communicators") == 0)
        for (long i = 0; i < count; i++)
            sum(comms[i % COMMS]);
    if (strcmp(kind, "transfer") == 0)
        for (long i = 0; i < count; i++)
            ncclSend(NULL, 4, ncclFloat32, (int)(i % PEERS), comms[0], NULL);
    if (strcmp(kind, "group") == 0)
        for (long i = 0; i < count; i += 2) {
            ncclGroupStart();
            ncclGroupEnd();
        }
    return page_faults() - faults;
}

static void be_rank(int rank, int size)
{
    ncclComm_t world = join(-1, rank, size);
    ncclComm_t pair = join(rank / 2, rank % 2, 2);
    for (int round = 0; round < ROUNDS - (rank == 0); round++) {
        sum(pair);
        sum(world);
        ncclSend(NULL, 4, ncclFloat32, (rank + 1) % size, world, NULL);
        ncclRecv(NULL, 4, ncclFloat32, (rank + size - 1) % size, world, NULL);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long count = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "ranks") != 0) {
        printf("page faults: %ld\n", make_calls(argv[1], count));
        return 0;
    }
    for (int rank = 0; rank < count; rank++) {
        if (fork() == 0) {
            be_rank(rank, (int)count);
            _exit(0);
        }
        wait(NULL);
    }
    return 0;
}
