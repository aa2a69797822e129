/* A program that initialises MPI itself, checks its nodes, and goes on if they pass. Its case
 * records a figure. */
#include <mpi.h>
#include <nccl_harness/nccl_harness.h>
#include <stdio.h>

static nh_status timed_broadcast(nh_case *c)
{
    ncclComm_t comm;
    nh_array a;
    NH_TRY(nh_comm_create(c, &comm));
    NH_TRY(nh_alloc(c, ncclInt32, 4096, &a));
    for (int cycle = -nh_warmups(c); cycle < nh_cycles(c); cycle++) {
        unsigned round = (unsigned)(cycle + nh_warmups(c));
        double duration_us;
        NH_TRY(nh_fill(c, a, nh_input_of(round, nh_rank(c)), nh_stream(c)));
        NH_TRY(nh_timer_start(c, comm, nh_stream(c)));
        NH_NCCL(c, ncclBroadcast(a.data, a.data, a.count, a.type, 0, comm, nh_stream(c)));
        NH_TRY(nh_timer_stop(c, NULL));
        NH_TRY(nh_timer_read(c, &duration_us));
        NH_TRY(nh_verify(c, "the copy", a, nh_input_of(round, 0), nh_stream(c)));
        if (cycle >= 0)
            NH_TRY(NH_RECORD(c, "measurements", NH_TEXT("name", "broadcast time"),
                             NH_INT("size_bytes", nh_array_bytes(a)), NH_INT("sample", cycle),
                             NH_REAL("value", duration_us), NH_TEXT("unit", "us")));
    }
    return NH_OK;
}

static const nh_case_def cases[] = {
    {.name = "broadcast", .checks = "rank 0's data reaches every rank", .run = timed_broadcast},
};
static const nh_suite_def suite = NH_SUITE("preflight", cases);
static const nh_suite_def *const suites[] = {&suite};

int main(int argc, char **argv)
{
    nh_prepare(argc, argv, suites, 1);
    MPI_Init(NULL, NULL);

    int exit_code = nh_main(argc, argv, suites, 1);

    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (exit_code == 0 && rank == 0)
        puts("The nodes passed, so the real work would start here.");
    MPI_Finalize();
    return exit_code;
}
