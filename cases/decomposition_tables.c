#include "tables.h"

#define TITLE "AllReduce against ReduceScatter + AllGather"
#define SIZE                                                                                       \
    COLUMN("size_bytes", INT, KEY | NH_COLUMN_SIZE, "payload per rank", .heading = "size",         \
           .format = "size")
#define MODE                                                                                       \
    COLUMN("mode", TEXT, KEY, "`direct` or `decomposed`", .first = "direct", .heading = "mode")
#define KERNEL_NAME                                                                                \
    COLUMN("kernel_name", TEXT, KEY, "as the profiler gives it", .heading = "kernel")

static const nh_column_def contract_columns[] = {COLUMN("name", TEXT, KEY, "name of the contract"),
                                                 CORRECT, DETAIL};
TABLE(contracts, contract_columns, "A row per decomposition contract.");

static const nh_column_def timing_columns[] = {
    SIZE,
    MODE,
    COLUMN("cycle", INT, KEY | NH_COLUMN_SAMPLE, "from 0"),
    COLUMN("duration_us", REAL, NH_COLUMN_TIME, "between CUDA events"),
    CORRECT,
    ENTRY_TIMES};
TABLE(timings, timing_columns, "A row per measured sample of `decomposition/timing`.",
      .collective = "all-reduce", .title = TITLE, .lines = "direct=AR,decomposed=RS+AG");

static const nh_column_def statistic_columns[] = {
    SIZE,
    MODE,
    COLUMN("cycles", INT, 0, "cycles in which every rank has a correct row", .formula = "count",
           .heading = "cycles"),
    COLUMN("median_us", REAL, 0, "median", .formula = "median duration_us", .heading = "median us",
           .format = "0.000"),
    COLUMN("p95_us", REAL, 0, "95th percentile, interpolated", .formula = "p95 duration_us",
           .heading = "P95 us", .format = "0.000"),
    COLUMN("cv_percent", REAL, 0, "population standard deviation over the mean",
           .formula = "cv duration_us", .heading = "CV", .format = "0.00%"),
    COLUMN("payload_GBs", REAL, BLANK, "size over the median", .formula = "algbw median_us",
           .heading = "payload GB/s", .format = "0.000"),
    COLUMN("decomposed_over_direct", REAL, BLANK, "ratio of medians, stable or not",
           .formula = "ratio-of-others median_us mode=direct", .heading = "RS+AG / AR",
           .format = "0.000x"),
};
TABLE(timing_summary, statistic_columns,
      "Statistics over cycles of the slowest rank's time in `timings`.", .source = "timings",
      .title = TITLE,
      .note = "Each cycle's time is that of its slowest rank. The ratio is given only if both "
              "modes have a CV of at most 5%.");

static const nh_column_def kernel_columns[] = {
    MODE,
    COLUMN("nvtx_instances", INT, 0, "NVTX ranges"),
    COLUMN("kernel_instances", INT, NH_COLUMN_SUM, "launches"),
    COLUMN("total_time_ns", INT, NH_COLUMN_SUM, "time in the kernel"),
    KERNEL_NAME,
    CORRECT};
TABLE(kernels, kernel_columns,
      "A row per NCCL kernel name in each range of `decomposition/kernels`.",
      .flags = NH_TABLE_TIMED);

static const nh_column_def total_columns[] = {
    MODE,
    COLUMN("nvtx_instances", INT, 0, "NVTX ranges"),
    COLUMN("kernel_instances", INT, 0, "launches", .heading = "launches"),
    COLUMN("total_time_ns", INT, 0, "time in the kernel"),
    COLUMN("average_ns", REAL, 0, "time per launch",
           .formula = "quotient total_time_ns kernel_instances", .heading = "average us",
           .format = "0.000/1000"),
    KERNEL_NAME};
TABLE(kernel_summary, total_columns,
      "`kernels` added up over ranks. In a recorded run it is an input.", .source = "kernels",
      .flags = NH_TABLE_KEEPS_WRONG | NH_TABLE_LONG, .title = "NCCL kernels",
      .note = "A kernel's name does not tell the algorithm or the protocol.");

const nh_table_def *const nh_decomposition_tables[] = {&contracts, &timings,        &timing_summary,
                                                       &kernels,   &kernel_summary, NULL};
