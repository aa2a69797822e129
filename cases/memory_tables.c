#include "tables.h"

static const nh_column_def memory_columns[] = {
    COLUMN("mode", TEXT, KEY, "what was measured"),
    COLUMN("payload_bytes", INT, NH_COLUMN_SIZE, "payload per rank"),
    COLUMN("baseline_bytes", INT, 0, "held by the case before the measurement"),
    COLUMN("steady_delta_bytes", INT, NH_COLUMN_MEMORY, "held at the end, above the baseline",
           .heading = "steady"),
    COLUMN("peak_delta_bytes", INT, NH_COLUMN_MEMORY, "most held at once, above the baseline",
           .heading = "peak"),
    CORRECT,
    COLUMN("device_steady_bytes", INT, OPTIONAL, "the steady delta by `cudaMemGetInfo`"),
    COLUMN("device_peak_bytes", INT, OPTIONAL, "the peak delta by `cudaMemGetInfo`"),
};
TABLE(memory, memory_columns,
      "A row per memory measurement. In `nccl-*` modes the deltas come from `cudaMemGetInfo`.",
      .title = "Device memory");

static const nh_column_def summary_columns[] = {
    COLUMN("mode", TEXT, KEY, "what was measured", .heading = "mode"),
    COLUMN("steady_MiB_max_rank", REAL, 0, "largest steady delta",
           .formula = "MiB steady_delta_bytes", .heading = "steady MiB", .format = "0.0"),
    COLUMN("peak_MiB_max_rank", REAL, 0, "largest peak delta", .formula = "MiB peak_delta_bytes",
           .heading = "peak MiB", .format = "0.0"),
};
TABLE(memory_summary, summary_columns, "`memory` merged over ranks.", .source = "memory",
      .title = "Device memory, largest of any rank");

const nh_table_def *const nh_memory_tables[] = {&memory, &memory_summary, NULL};
