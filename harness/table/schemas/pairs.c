/* The tables of the pairs suite. */
#include "table/schemas/columns.h"

#define TRIAL_COLUMNS                                                                              \
    COLUMN("round", INT, 0, "from 1; the trials of a round run at once"),                          \
        COLUMN("host", TEXT, 0, "as it names itself"),                                             \
        COLUMN("peer", TEXT, BLANK, "empty for a host alone"),                                     \
        COLUMN("ranks", INT, 0, "in the trial"), COLUMN("size_bytes", INT, 0, "of the AllReduce"), \
        COLUMN("result", TEXT, 0, "`ok`, `slow`, `hung`, `wrong data` or `error`"),                \
        COLUMN("median_us", REAL, 0, "the largest of the ranks' medians; 0 if none ended"),        \
        COLUMN("worst_us", REAL, 0, "the slowest iteration")

#define HOST_COLUMNS                                                                               \
    COLUMN("host", TEXT, 0, "as it names itself"),                                                 \
        COLUMN("verdict", TEXT, 0, "`passed`, `not compared`, `not localised`, `link` or `node`"), \
        COLUMN("peer", TEXT, BLANK, "the other host of a bad pair"),                               \
        COLUMN("symptom", TEXT, BLANK, "the worst result that the verdict rests on")

const nh_schema nh_schema_trials = {
    .name = "trials",
    .help = "From rank 0, a row per trial of `pairs/nodes`.",
    .sparse = true,
    .columns = {RANK, ORDER, TRIAL_COLUMNS, CASE, MEANINGFUL, BACKEND},
};

const nh_schema nh_schema_hosts = {
    .name = "hosts",
    .help = "From rank 0, a row per host of `pairs/nodes`.",
    .sparse = true,
    .columns = {RANK, ORDER, HOST_COLUMNS, CASE, BACKEND},
};

const nh_schema nh_schema_pair_trials = {
    .name = "pair_trials",
    .help = "The rows of `trials`.",
    .columns = {TRIAL_COLUMNS, MEANINGFUL, BACKEND, LAUNCH},
};

const nh_schema nh_schema_pair_verdicts = {
    .name = "pair_verdicts",
    .help = "The rows of `hosts`.",
    .columns = {HOST_COLUMNS, BACKEND, LAUNCH},
};
