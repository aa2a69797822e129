/* A case with a table of its own. Its times are summarised, drawn, and compared with a baseline. */
#include <nccl_harness/nccl_harness.h>

static const nh_column_def sample_columns[] = {
    {.name = "size_bytes", .type = NH_TYPE_INT, .flags = NH_COLUMN_KEY | NH_COLUMN_SIZE},
    {.name = "cycle", .type = NH_TYPE_INT, .flags = NH_COLUMN_KEY | NH_COLUMN_SAMPLE},
    {.name = "time_us", .type = NH_TYPE_REAL, .flags = NH_COLUMN_TIME},
};
static const nh_table_def samples = {NH_COLUMNS(sample_columns), .name = "gradient_times",
                                     .collective = "all-reduce", .title = "Averaging gradients"};

static const nh_column_def summary_columns[] = {
    {.name = "size_bytes", .flags = NH_COLUMN_KEY, .heading = "size", .format = "size"},
    {.name = "median_us",
     .type = NH_TYPE_REAL,
     .formula = "median time_us",
     .heading = "median us"},
    {.name = "GBs", .type = NH_TYPE_REAL, .formula = "algbw median_us", .heading = "GB/s"},
};
static const nh_table_def summary = {NH_COLUMNS(summary_columns), .name = "gradient_summary",
                                     .source = "gradient_times", .title = "Gradients, by size"};

static nh_status average(nh_case *c)
{
    ncclComm_t comm;
    cudaStream_t stream = nh_stream(c);
    NH_TRY(nh_comm_create(c, &comm));
    for (size_t count = 1024; count <= 65536; count *= 8) {
        nh_array a;
        NH_TRY(nh_alloc(c, ncclFloat32, count, &a));
        for (int cycle = -nh_warmups(c); cycle < nh_cycles(c); cycle++) {
            unsigned round = (unsigned)(cycle + nh_warmups(c));
            double time_us;
            NH_TRY(nh_fill(c, a, nh_input_for(round, ncclAvg, nh_rank(c)), stream));
            NH_TRY(nh_timer_start(c, comm, stream));
            NH_NCCL(c, ncclAllReduce(a.data, a.data, a.count, a.type, ncclAvg, comm, stream));
            NH_TRY(nh_timer_stop(c, NULL));
            NH_TRY(nh_timer_read(c, &time_us));
            NH_TRY(nh_verify(c, "the average", a, nh_reduction_of(round, ncclAvg, nh_rank_count(c)),
                             stream));
            if (cycle >= 0)
                NH_TRY(NH_RECORD(c, "gradient_times", NH_INT("size_bytes", nh_array_bytes(a)),
                                 NH_INT("cycle", cycle), NH_REAL("time_us", time_us)));
        }
    }
    return NH_OK;
}

static const nh_case_def cases[] = {
    {.name = "average", .checks = "an average, timed", .run = average}};
static const nh_table_def *const tables[] = {&samples, &summary, NULL};
static const nh_suite_def suite = NH_SUITE_WITH_TABLES("gradients", cases, tables);

int main(int argc, char **argv)
{
    const nh_suite_def *suites[] = {&suite};
    return nh_main(argc, argv, suites, 1);
}
