/* The tables of the sweep suite. */
#include "table/schemas/columns.h"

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

const nh_schema nh_schema_sweep = {
    .name = "sweep",
    .help = "A row per timed loop of a sweep.",
    .columns = {RANK, LINE, PLACEMENT, SWEPT_CALL,
                COLUMN("time_us", REAL, NH_COLUMN_EACH, "for one call, by the host's clock"), WRONG,
                CORRECT, CASE, MEANINGFUL, BACKEND, ENTRY},
};

const nh_schema nh_schema_iterations = {
    .name = "iterations",
    .help = "With `-I 1`, a row per iteration of a sweep.",
    .columns = {RANK, LINE, PLACEMENT, COLUMN("iteration", INT, KEY, "from 0"), SWEPT_SIZE,
                COLUMN("duration_us", REAL, NH_COLUMN_EACH, "for one call, between CUDA events"),
                CASE, MEANINGFUL, BACKEND, ENTRY,
                COLUMN("idle_us", REAL, OPTIONAL,
                       "how long the stream had waited for the work; empty where the ranks were "
                       "aligned first")},
};

const nh_schema nh_schema_sweep_summary = {
    .name = "sweep_summary",
    .help = "`sweep` merged over ranks.",
    .columns = {COLUMN("case", TEXT, KEY, "the sweep"), LINE, PLACEMENT, SWEPT_CALL,
                COLUMN("time_us", REAL, 0, "over the ranks, as `-a` says"),
                COLUMN("algbw_GBs", REAL, 0, "size over time"),
                COLUMN("busbw_GBs", REAL, 0, "that, times nccl-tests' factor for the collective"),
                WRONG, MEANINGFUL, BACKEND},
};
