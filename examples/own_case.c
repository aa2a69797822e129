/* A case of your own. It gets the deadlines, the journal, the CSV files and the reports. */
#include <nccl_harness/nccl_harness.h>

static nh_status sum(nh_case *c)
{
    ncclComm_t comm;
    nh_array a;
    NH_TRY(nh_comm_create(c, &comm));
    NH_TRY(nh_alloc(c, ncclFloat32, 1000, &a));
    NH_TRY(nh_fill(c, a, nh_input_of(1, nh_rank(c)), nh_stream(c)));
    NH_NCCL(c, ncclAllReduce(a.data, a.data, a.count, a.type, ncclSum, comm, nh_stream(c)));
    return nh_verify(c, "the sum", a, nh_reduction_of(1, ncclSum, nh_rank_count(c)), nh_stream(c));
}

static const nh_case_def cases[] = {{.name = "sum", .checks = "a sum in place", .run = sum}};
NH_MAIN("mine", cases)
