/* A program that hosts the library in the way that its first argument names. */
#include <dlfcn.h>
#include <mpi.h>
#include <nccl_harness/nccl_harness.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static nh_status fine(nh_case *c)
{
    Dl_info first;
    dladdr(dlsym(RTLD_DEFAULT, "ncclAllReduce"), &first);
    NH_ASSERT(c, strstr(first.dli_fname, "journal"), "calls go straight to %s", first.dli_fname);
    ncclComm_t comm;
    return nh_comm_create(c, &comm);
}

static nh_status fails(nh_case *c)
{
    return nh_rank(c) ? nh_fail(c, "as asked") : nh_barrier(c);
}

static nh_status measures(nh_case *c)
{
    for (int sample = 0; sample < 3; sample++)
        NH_TRY(NH_RECORD(
            c, "measurements", NH_TEXT("name", "=<b>depth</b>"), NH_INT("sample", sample),
            NH_REAL("value", 1000 * sample + 70 + nh_rank(c)), NH_TEXT("unit", "fathoms")));
    if (nh_rank(c) == 1)
        NH_TRY(NH_RECORD(c, "measurements", NH_TEXT("name", "only here"), NH_REAL("value", 7)));
    return NH_OK;
}

static nh_status measures_twice(nh_case *c)
{
    for (int i = 0; i < 2; i++)
        NH_TRY(NH_RECORD(c, "measurements", NH_TEXT("name", "n"), NH_REAL("value", i)));
    return NH_OK;
}

static nh_status measures_negative(nh_case *c)
{
    return NH_RECORD(c, "measurements", NH_TEXT("name", "n"), NH_REAL("value", -nh_rank(c)));
}

static const nh_case_def cases[] = {
    {.name = "fine", .run = fine, .checks = "a communicator", .min_ranks = 2},
    {.name = "fails", .run = fails, .flags = NH_CASE_ON_REQUEST},
    {.name = "measures", .run = measures, .flags = NH_CASE_ON_REQUEST},
    {.name = "twice", .run = measures_twice, .flags = NH_CASE_ON_REQUEST},
    {.name = "negative", .run = measures_negative, .flags = NH_CASE_ON_REQUEST},
    {.name = "apart", .run = fine, .flags = NH_CASE_ON_REQUEST | NH_CASE_ISOLATED},
};
static const nh_suite_def suite = NH_SUITE("own", cases);
static const nh_suite_def *const suites[] = {&suite};

static int count;
static char **words;
static int exit_code;

static void *run(void *unused)
{
    exit_code = nh_main(count, words, suites, 1);
    return unused;
}

/* A wildcard receive is pending throughout, and a message waits unread for the whole run. */
static void run_amid_traffic(void)
{
    int rank;
    int size;
    int caught = -1;
    int waiting = -1;
    MPI_Request wildcard;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
    int previous = (rank + size - 1) % size;
    MPI_Irecv(&caught, 1, MPI_INT, (rank + 1) % size, MPI_ANY_TAG, MPI_COMM_WORLD, &wildcard);
    run(NULL);
    MPI_Send(&rank, 1, MPI_INT, previous, 1, MPI_COMM_WORLD);
    MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
    MPI_Recv(&waiting, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    if (caught == (rank + 1) % size && waiting == previous && handler == MPI_ERRORS_ARE_FATAL)
        printf("rank %d still has its MPI\n", rank);
    MPI_Errhandler_free(&handler);
}

int main(int argc, char **argv)
{
    const char *way = argv[1];
    count = argc - 1;
    words = argv + 1;
    if (strcmp(way, "prepared") == 0)
        nh_prepare(count, words, suites, 1);
    if (strcmp(way, "misprepared") == 0)
        nh_prepare(3, (char *[]){argv[0], "--sim", "own/fails"}, suites, 1);
    bool has_mpi = strstr(way, "prepared") || strstr(way, "mpi");
    if (has_mpi)
        MPI_Init(NULL, NULL);

    pthread_t thread;
    if (strcmp(way, "thread") == 0 && pthread_create(&thread, NULL, run, NULL) == 0)
        pthread_join(thread, NULL);
    else if (strcmp(way, "prepared") == 0)
        run_amid_traffic();
    else
        run(NULL);
    if (strstr(way, "twice"))
        run(NULL);

    if (has_mpi)
        MPI_Finalize();
    return exit_code;
}
