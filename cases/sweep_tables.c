#include "tables.h"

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

static const nh_column_def sweep_columns[] = {
    LINE,
    PLACEMENT,
    SWEPT_CALL,
    COLUMN("time_us", REAL, NH_COLUMN_EACH, "for one call, by the host's clock"),
    WRONG,
    CORRECT,
    ENTRY_TIMES,
    COLUMN("cpu_us", REAL, OPTIONAL, "with `-C 1`, on rank 0: the host's time to issue one call"),
    COLUMN("ended_s", INT, OPTIONAL, "with `-S 1`: when the loop ended, since 1970"),
};
TABLE(sweep, sweep_columns, "A row per timed loop of a sweep.");

static const nh_column_def iteration_columns[] = {
    LINE,
    PLACEMENT,
    COLUMN("iteration", INT, KEY, "from 0"),
    SWEPT_SIZE,
    COLUMN("duration_us", REAL, NH_COLUMN_EACH, "for one call, between CUDA events"),
    ENTRY_TIMES,
    COLUMN("idle_us", REAL, OPTIONAL,
           "how long the stream had waited for the work; empty where the ranks were "
           "aligned first"),
};
TABLE(iterations, iteration_columns, "With `-I 1`, a row per iteration of a sweep.");

/* The harness fills this one by nccl-tests' formulas, along with the files in nccl-tests' forms. */
static const nh_column_def summary_columns[] = {
    COLUMN("case", TEXT, KEY, "the sweep"),
    LINE,
    PLACEMENT,
    SWEPT_CALL,
    COLUMN("time_us", REAL, 0, "over the ranks, as `-a` says"),
    COLUMN("algbw_GBs", REAL, 0, "size over time"),
    COLUMN("busbw_GBs", REAL, 0, "that, times nccl-tests' factor for the collective"),
    WRONG,
    {.name = "meaningful"},
    {.name = "backend"},
};
TABLE(sweep_summary, summary_columns, "`sweep` merged over ranks.", .source = "");

static const nh_column_def memory_columns[] = {
    COLUMN("init_bytes", INT, 0, "taken by the communicator's init"),
    COLUMN("buffer_bytes", INT, 0, "taken by the sweep's buffers"),
    COLUMN("collective_bytes", INT, 0, "taken while the calls ran"),
};
TABLE(sweep_memory, memory_columns,
      "With `-M 1`, a row per sweep: the GPU's memory, by `cudaMemGetInfo`.");

const nh_table_def *const nh_sweep_tables[] = {&sweep, &iterations, &sweep_summary, &sweep_memory,
                                               NULL};
