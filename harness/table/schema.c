#include "table/schema.h"

#include <string.h>

#define COLUMN(name_, type_, flags_, help_)                                                        \
    {                                                                                              \
        .name = (name_), .type = NH_TYPE_##type_, .flags = (flags_), .help = (help_)               \
    }
#define KEY NH_COLUMN_KEY
#define OPTIONAL NH_COLUMN_OPTIONAL
#define BLANK NH_COLUMN_BLANK

#define RANK COLUMN("rank", INT, 0, "MPI rank that made the row")
#define CASE COLUMN("case", TEXT, KEY | OPTIONAL, "case that made the row")
#define BACKEND COLUMN("backend", TEXT, OPTIONAL, "`gpu` or `sim`")
#define CORRECT COLUMN("correct", BOOL, NH_COLUMN_VERDICT, "data and return codes were right")
#define DETAIL COLUMN("detail", TEXT, BLANK, "return codes seen, and the cause of a failure")
#define MEANINGFUL                                                                                 \
    COLUMN("meaningful", BOOL, OPTIONAL, "false if the times are simulated or from a shared GPU")

#define ORDERING_COLUMNS                                                                           \
    COLUMN("label", TEXT, KEY, "name of the case"),                                                \
        COLUMN("worker_case", TEXT, 0, "the fault that was provoked"),                             \
        {.name = "guard",                                                                          \
         .type = NH_TYPE_TEXT,                                                                     \
         .help = "`on` or `off`",                                                                  \
         .alias = "distributed_debug"},                                                            \
        COLUMN("expectation", TEXT, 0,                                                             \
               "`success`, `fingerprint`, `runtime-failure` or `timeout`"),                        \
        COLUMN("returncode", INT, 0, "`ncclResult_t` of the call under test"),                     \
        COLUMN("external_timeout", BIT, 0, "the call under test blocked on the host"),             \
        COLUMN("duration_s", REAL, 0, "from the call to its classification"),                      \
        COLUMN("outcome", TEXT, 0, "what happened, as listed in suites.md"),                       \
        COLUMN("signature", TEXT, BLANK, "the first divergence and the ranks on each side"),       \
        COLUMN("accepted", BIT, NH_COLUMN_VERDICT, "the outcome is the expected one")

#define LINE COLUMN("line", INT, KEY, "of the sweep's table, from 0")
#define PLACEMENT COLUMN("placement", TEXT, KEY, "`out-of-place` or `in-place`")
#define SWEPT_SIZE COLUMN("size_bytes", INT, 0, "of the larger buffer")
#define SWEPT_CALL                                                                                 \
    COLUMN("timing", TEXT, 0,                                                                      \
           "`back-to-back`, `one-at-a-time`, `one-at-a-time-unaligned` or `graph`; never compare " \
           "two"),                                                                                 \
        SWEPT_SIZE, COLUMN("count", INT, 0, "as passed to NCCL"),                                  \
        COLUMN("type", TEXT, 0, "as nccl-tests spells it"),                                        \
        COLUMN("redop", TEXT, 0, "the operator, or `none`"),                                       \
        COLUMN("root", INT, 0, "-1 for none"), COLUMN("cycle", INT, 0, "of `-N`, from 0")
#define WRONG COLUMN("wrong", INT, BLANK | NH_COLUMN_SUM, "wrong elements; empty if unchecked")

const nh_schema nh_schemas[NH_TABLE_COUNT] = {
    [NH_TABLE_CASES] =
        {.name = "cases",
         .help = "A row when a case starts on a rank, and one when it ends.",
         .columns =
             {
                 RANK,
                 COLUMN("case", TEXT, KEY, "`suite/name`"),
                 COLUMN("status", TEXT, KEY,
                        "`started`, then `pass`, `fail`, `skip`, `timeout`, `crash`, "
                        "`not-run`, `interrupted` or `cancelled` (stopped for a peer's sake)"),
                 COLUMN("duration_s", REAL, BLANK, "wall time, teardown included"),
                 COLUMN("rows", INT, BLANK,
                        "rows that the rank made in other tables for this case"),
                 COLUMN("culprit_ranks", TEXT, BLANK, "ranks at fault, as ranges"),
                 DETAIL,
                 COLUMN("seed", INT, OPTIONAL, "of the pass that failed, under `--soak`"),
                 BACKEND,
             }},
    [NH_TABLE_GROUP] =
        {.name = "group",
         .help = "A row per Group case, and per measured cycle of `group/completion`.",
         .columns =
             {
                 RANK,
                 COLUMN("kind", TEXT, KEY, "`semantic` or `completion`"),
                 COLUMN("variant", TEXT, KEY, "name of the case, or of the payload"),
                 COLUMN("cycle", INT, KEY, "from 0; -1 for a semantic row"),
                 COLUMN("host_us", REAL, 0,
                        "from before GroupStart to after GroupEnd; 0 if untimed"),
                 COLUMN("device_us", REAL, 0, "between CUDA events around the group; 0 if untimed"),
                 COLUMN("event_ready_after_group_end", INT, NH_COLUMN_SUM | NH_COLUMN_TRISTATE,
                        "1 if the end event was ready at once, else 0; -1 if untimed"),
                 CORRECT,
                 DETAIL,
                 CASE,
                 MEANINGFUL,
                 BACKEND,
             }},
    [NH_TABLE_ORDERING] = {.name = "ordering",
                           .help = "A row per ordering case.",
                           .columns = {RANK, ORDERING_COLUMNS, CASE, BACKEND}},
    [NH_TABLE_CONTRACTS] = {.name = "contracts",
                            .help = "A row per decomposition contract.",
                            .columns = {RANK, COLUMN("name", TEXT, KEY, "name of the contract"),
                                        CORRECT, DETAIL, CASE, BACKEND}},
    [NH_TABLE_TIMINGS] = {.name = "timings",
                          .help = "A row per measured sample of `decomposition/timing`.",
                          .columns =
                              {
                                  RANK,
                                  COLUMN("size_bytes", INT, KEY, "payload per rank"),
                                  COLUMN("mode", TEXT, KEY, "`direct` or `decomposed`"),
                                  COLUMN("cycle", INT, KEY, "from 0"),
                                  COLUMN("duration_us", REAL, 0, "between CUDA events"),
                                  CORRECT,
                                  CASE,
                                  MEANINGFUL,
                                  BACKEND,
                              }},
    [NH_TABLE_MEMORY] =
        {.name = "memory",
         .help = "A row per memory measurement. In `nccl-*` modes the deltas come from "
                 "`cudaMemGetInfo`.",
         .columns =
             {
                 RANK,
                 COLUMN("mode", TEXT, KEY, "what was measured"),
                 COLUMN("payload_bytes", INT, 0, "payload per rank"),
                 COLUMN("baseline_bytes", INT, 0, "held by the case before the measurement"),
                 COLUMN("steady_delta_bytes", INT, 0, "held at the end, above the baseline"),
                 COLUMN("peak_delta_bytes", INT, 0, "most held at once, above the baseline"),
                 CORRECT,
                 COLUMN("device_steady_bytes", INT, OPTIONAL,
                        "the steady delta by `cudaMemGetInfo`"),
                 COLUMN("device_peak_bytes", INT, OPTIONAL, "the peak delta by `cudaMemGetInfo`"),
                 CASE,
                 BACKEND,
             }},
    [NH_TABLE_KERNELS] =
        {.name = "kernels",
         .help = "A row per NCCL kernel name in each range of `decomposition/kernels`.",
         .columns = {RANK, COLUMN("mode", TEXT, KEY, "`direct` or `decomposed`"),
                     COLUMN("nvtx_instances", INT, 0, "NVTX ranges"),
                     COLUMN("kernel_instances", INT, NH_COLUMN_SUM, "launches"),
                     COLUMN("total_time_ns", INT, NH_COLUMN_SUM, "time in the kernel"),
                     COLUMN("kernel_name", TEXT, KEY, "as the profiler gives it"), CORRECT, CASE,
                     MEANINGFUL, BACKEND}},
    [NH_TABLE_SWEEP] = {.name = "sweep",
                        .help = "A row per timed loop of a sweep.",
                        .columns = {RANK, LINE, PLACEMENT, SWEPT_CALL,
                                    COLUMN("time_us", REAL, NH_COLUMN_EACH,
                                           "for one call, by the host's clock"),
                                    WRONG, CORRECT, CASE, MEANINGFUL, BACKEND}},
    [NH_TABLE_ITERATIONS] = {.name = "iterations",
                             .help = "With `-I 1`, a row per iteration of a sweep.",
                             .columns = {RANK, LINE, PLACEMENT,
                                         COLUMN("iteration", INT, KEY, "from 0"), SWEPT_SIZE,
                                         COLUMN("duration_us", REAL, NH_COLUMN_EACH,
                                                "for one call, between CUDA events"),
                                         CASE, MEANINGFUL, BACKEND}},
    [NH_TABLE_SWEEP_SUMMARY] =
        {.name = "sweep_summary",
         .help = "`sweep` merged over ranks.",
         .columns = {COLUMN("case", TEXT, KEY, "the sweep"), LINE, PLACEMENT, SWEPT_CALL,
                     COLUMN("time_us", REAL, 0, "over the ranks, as `-a` says"),
                     COLUMN("algbw_GBs", REAL, 0, "size over time"),
                     COLUMN("busbw_GBs", REAL,
                            0, "that, times nccl-tests' factor for the collective"),
                     WRONG, MEANINGFUL, BACKEND}},
    [NH_TABLE_COMPLETION_CYCLES] = {.name = "completion_cycles",
                                    .help = "The completion rows of `group`, merged over ranks.",
                                    .columns =
                                        {
                                            COLUMN("cycle", INT, KEY, "from 0"),
                                            COLUMN("max_host_us", REAL, 0, "longest host interval"),
                                            COLUMN("max_device_us", REAL, 0,
                                                   "longest event interval"),
                                            COLUMN("events_ready_immediately", INT, 0,
                                                   "ranks whose end event was ready at once"),
                                            MEANINGFUL,
                                            BACKEND,
                                        }},
    [NH_TABLE_FAILURE_SUMMARY] = {.name = "failure_summary",
                                  .help =
                                      "`ordering` merged over ranks: the largest numbers, and the "
                                      "text of the lowest rank (of those that failed, if any did).",
                                  .columns = {ORDERING_COLUMNS, BACKEND}},
    [NH_TABLE_TIMING_SUMMARY] =
        {.name = "timing_summary",
         .help = "Statistics over cycles of the slowest rank's time in `timings`.",
         .columns =
             {
                 COLUMN("size_bytes", INT, KEY, "payload per rank"),
                 COLUMN("mode", TEXT, KEY, "`direct` or `decomposed`"),
                 COLUMN("cycles", INT, 0, "cycles in which every rank has a correct row"),
                 COLUMN("median_us", REAL, 0, "median"),
                 COLUMN("p95_us", REAL, 0, "95th percentile, interpolated"),
                 COLUMN("cv_percent", REAL, 0, "population standard deviation over the mean"),
                 COLUMN("payload_GBs", REAL, BLANK, "size over the median"),
                 COLUMN("decomposed_over_direct", REAL, BLANK, "ratio of medians, stable or not"),
                 MEANINGFUL,
                 BACKEND,
             }},
    [NH_TABLE_MEMORY_SUMMARY] = {.name = "memory_summary",
                                 .help = "`memory` merged over ranks.",
                                 .columns =
                                     {
                                         COLUMN("mode", TEXT, KEY, "what was measured"),
                                         COLUMN("steady_MiB_max_rank", REAL,
                                                0, "largest steady delta"),
                                         COLUMN("peak_MiB_max_rank", REAL, 0, "largest peak delta"),
                                         BACKEND,
                                     }},
    [NH_TABLE_KERNEL_SUMMARY] =
        {.name = "kernel_summary",
         .help = "`kernels` added up over ranks. In a recorded run it is an input.",
         .columns =
             {
                 COLUMN("mode", TEXT, KEY, "`direct` or `decomposed`"),
                 COLUMN("nvtx_instances", INT, 0, "NVTX ranges"),
                 COLUMN("kernel_instances", INT, 0, "launches"),
                 COLUMN("total_time_ns", INT, 0, "time in the kernel"),
                 COLUMN("average_ns", REAL, 0, "time per launch"),
                 COLUMN("kernel_name", TEXT, KEY, "as the profiler gives it"),
                 MEANINGFUL,
                 BACKEND,
             }},
};

int nh_column_count(nh_table table)
{
    int count = 0;
    while (nh_schemas[table].columns[count].name)
        count++;
    return count;
}

int nh_column_find(nh_table table, const char *name)
{
    const nh_column *columns = nh_schemas[table].columns;
    for (int i = 0; columns[i].name; i++)
        if (strcmp(columns[i].name, name) == 0)
            return i;
    return -1;
}

bool nh_table_find(const char *name, nh_table *table)
{
    for (nh_table candidate = 0; candidate < NH_TABLE_COUNT; candidate++) {
        if (strcmp(nh_schemas[candidate].name, name) == 0) {
            *table = candidate;
            return true;
        }
    }
    return false;
}
