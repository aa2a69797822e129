#include "tables.h"

static const nh_column_def trial_columns[] = {
    ORDER,
    COLUMN("round", INT, 0, "from 1; the trials of a round run at once", .heading = "round"),
    COLUMN("host", TEXT, 0, "as it names itself", .heading = "host"),
    COLUMN("peer", TEXT, BLANK, "empty for a host alone", .heading = "with", .blank = "(alone)"),
    COLUMN("ranks", INT, 0, "in the trial"),
    COLUMN("size_bytes", INT, 0, "of the AllReduce"),
    COLUMN("result", TEXT, 0,
           "`ok`, `unsteady`, `slow`, `hung`, `wrong data`, `error`, `crashed` or `void`",
           .heading = "result"),
    COLUMN("median_us", REAL, 0, "the largest of the ranks' medians; 0 if none ended",
           .heading = "median us", .format = "0.0", .blank = "-"),
    COLUMN("worst_us", REAL, 0, "the slowest iteration"),
};
TABLE(trials, trial_columns, "From rank 0, a row per trial and size of `pairs/nodes`.",
      .flags = NH_TABLE_SPARSE | NH_TABLE_TIMED);
TABLE(pair_trials, trial_columns, "The rows of `trials`.", .source = "trials",
      .flags = COPIED | NH_TABLE_FINDING, .title = "Trials that went badly",
      .shown_where = "result!=ok");

static const nh_column_def host_columns[] = {
    ORDER,
    COLUMN("host", TEXT, 0, "as it names itself"),
    COLUMN("verdict", TEXT, 0,
           "`passed`, `not compared`, `not tested`, `not localised`, `link` or `node`"),
    COLUMN("peer", TEXT, BLANK, "the other host of a bad pair"),
    COLUMN("symptom", TEXT, BLANK, "the worst result that the verdict rests on"),
};
TABLE(hosts, host_columns, "From rank 0, a row per host of `pairs/nodes`.",
      .flags = NH_TABLE_SPARSE);
TABLE(pair_verdicts, host_columns, "The rows of `hosts`.", .source = "hosts", .flags = COPIED);

const nh_table_def *const nh_pairs_tables[] = {&trials, &pair_trials, &hosts, &pair_verdicts, NULL};
