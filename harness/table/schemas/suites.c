/* The cases table, and those of the group, ordering, decomposition and memory suites. */
#include "table/schemas/columns.h"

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

const nh_schema nh_schema_cases = {
    .name = "cases",
    .help = "A row when a case starts on a rank, and one when it ends.",
    .columns = {RANK, COLUMN("case", TEXT, KEY, "`suite/name`"),
                COLUMN("status", TEXT, KEY,
                       "`started`, then `pass`, `fail`, `skip`, `timeout`, `crash`, "
                       "`not-run`, `interrupted` or `cancelled` (stopped for a peer's sake)"),
                COLUMN("duration_s", REAL, BLANK, "wall time, teardown included"),
                COLUMN("rows", INT, BLANK, "rows that the rank made in other tables for this case"),
                COLUMN("culprit_ranks", TEXT, BLANK, "ranks at fault, as ranges"), DETAIL,
                COLUMN("seed", INT, OPTIONAL, "of the pass that failed, under `--soak`"), BACKEND},
};

const nh_schema nh_schema_group = {
    .name = "group",
    .help = "A row per Group case, and per measured cycle of `group/completion`.",
    .columns = {RANK, COLUMN("kind", TEXT, KEY, "`semantic` or `completion`"),
                COLUMN("variant", TEXT, KEY, "name of the case, or of the payload"),
                COLUMN("cycle", INT, KEY, "from 0; -1 for a semantic row"),
                COLUMN("host_us", REAL, 0,
                       "from before GroupStart to after GroupEnd; 0 if untimed"),
                COLUMN("device_us", REAL, 0, "between CUDA events around the group; 0 if untimed"),
                COLUMN("event_ready_after_group_end", INT, NH_COLUMN_SUM | NH_COLUMN_TRISTATE,
                       "1 if the end event was ready at once, else 0; -1 if untimed"),
                CORRECT, DETAIL, CASE, MEANINGFUL, BACKEND},
};

const nh_schema nh_schema_ordering = {
    .name = "ordering",
    .help = "A row per ordering case.",
    .columns = {RANK, ORDERING_COLUMNS, CASE, BACKEND},
};

const nh_schema nh_schema_contracts = {
    .name = "contracts",
    .help = "A row per decomposition contract.",
    .columns = {RANK, COLUMN("name", TEXT, KEY, "name of the contract"), CORRECT, DETAIL, CASE,
                BACKEND},
};

const nh_schema nh_schema_timings = {
    .name = "timings",
    .help = "A row per measured sample of `decomposition/timing`.",
    .columns = {RANK, COLUMN("size_bytes", INT, KEY, "payload per rank"),
                COLUMN("mode", TEXT, KEY, "`direct` or `decomposed`"),
                COLUMN("cycle", INT, KEY, "from 0"),
                COLUMN("duration_us", REAL, NH_COLUMN_EACH, "between CUDA events"), CORRECT, CASE,
                MEANINGFUL, BACKEND, ENTRY},
};

const nh_schema nh_schema_memory = {
    .name = "memory",
    .help = "A row per memory measurement. In `nccl-*` modes the deltas come from "
            "`cudaMemGetInfo`.",
    .columns = {RANK, COLUMN("mode", TEXT, KEY, "what was measured"),
                COLUMN("payload_bytes", INT, 0, "payload per rank"),
                COLUMN("baseline_bytes", INT, 0, "held by the case before the measurement"),
                COLUMN("steady_delta_bytes", INT, 0, "held at the end, above the baseline"),
                COLUMN("peak_delta_bytes", INT, 0, "most held at once, above the baseline"),
                CORRECT,
                COLUMN("device_steady_bytes", INT, OPTIONAL,
                       "the steady delta by `cudaMemGetInfo`"),
                COLUMN("device_peak_bytes", INT, OPTIONAL, "the peak delta by `cudaMemGetInfo`"),
                CASE, BACKEND},
};

const nh_schema nh_schema_kernels = {
    .name = "kernels",
    .help = "A row per NCCL kernel name in each range of `decomposition/kernels`.",
    .columns = {RANK, COLUMN("mode", TEXT, KEY, "`direct` or `decomposed`"),
                COLUMN("nvtx_instances", INT, 0, "NVTX ranges"),
                COLUMN("kernel_instances", INT, NH_COLUMN_SUM, "launches"),
                COLUMN("total_time_ns", INT, NH_COLUMN_SUM, "time in the kernel"),
                COLUMN("kernel_name", TEXT, KEY, "as the profiler gives it"), CORRECT, CASE,
                MEANINGFUL, BACKEND},
};

const nh_schema nh_schema_completion_cycles = {
    .name = "completion_cycles",
    .help = "The completion rows of `group`, merged over ranks.",
    .columns = {COLUMN("cycle", INT, KEY, "from 0"),
                COLUMN("max_host_us", REAL, 0, "longest host interval"),
                COLUMN("max_device_us", REAL, 0, "longest event interval"),
                COLUMN("events_ready_immediately", INT, 0,
                       "ranks whose end event was ready at once"),
                MEANINGFUL, BACKEND, LAUNCH},
};

const nh_schema nh_schema_failure_summary = {
    .name = "failure_summary",
    .help = "`ordering` merged over ranks: the largest numbers, and the "
            "text of the lowest rank (of those that failed, if any did).",
    .input = NH_INPUT_IF_RECORDED,
    .columns = {ORDERING_COLUMNS, BACKEND, LAUNCH},
};

const nh_schema nh_schema_timing_summary = {
    .name = "timing_summary",
    .help = "Statistics over cycles of the slowest rank's time in `timings`.",
    .columns = {COLUMN("size_bytes", INT, KEY, "payload per rank"),
                COLUMN("mode", TEXT, KEY, "`direct` or `decomposed`"),
                COLUMN("cycles", INT, 0, "cycles in which every rank has a correct row"),
                COLUMN("median_us", REAL, 0, "median"),
                COLUMN("p95_us", REAL, 0, "95th percentile, interpolated"),
                COLUMN("cv_percent", REAL, 0, "population standard deviation over the mean"),
                COLUMN("payload_GBs", REAL, BLANK, "size over the median"),
                COLUMN("decomposed_over_direct", REAL, BLANK, "ratio of medians, stable or not"),
                MEANINGFUL, BACKEND, LAUNCH},
};

const nh_schema nh_schema_memory_summary = {
    .name = "memory_summary",
    .help = "`memory` merged over ranks.",
    .columns = {COLUMN("mode", TEXT, KEY, "what was measured"),
                COLUMN("steady_MiB_max_rank", REAL, 0, "largest steady delta"),
                COLUMN("peak_MiB_max_rank", REAL, 0, "largest peak delta"), BACKEND, LAUNCH},
};

const nh_schema nh_schema_kernel_summary = {
    .name = "kernel_summary",
    .help = "`kernels` added up over ranks. In a recorded run it is an input.",
    .input = NH_INPUT_IF_RECORDED,
    .columns = {COLUMN("mode", TEXT, KEY, "`direct` or `decomposed`"),
                COLUMN("nvtx_instances", INT, 0, "NVTX ranges"),
                COLUMN("kernel_instances", INT, 0, "launches"),
                COLUMN("total_time_ns", INT, 0, "time in the kernel"),
                COLUMN("average_ns", REAL, 0, "time per launch"),
                COLUMN("kernel_name", TEXT, KEY, "as the profiler gives it"), MEANINGFUL, BACKEND,
                LAUNCH},
};
