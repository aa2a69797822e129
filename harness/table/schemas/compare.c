/* The tables of the regression gate. */
#include "table/schemas/columns.h"

const nh_schema nh_schema_baseline = {
    .name = "baseline",
    .help = "What `run --baseline` read, kept so that `reduce` gives the same verdict.",
    .input = NH_INPUT_ALWAYS,
    .columns = {COLUMN("entry", INT, KEY, "from 0"),
                COLUMN("kind", TEXT, 0,
                       "`warning`; `run`, followed by its `fact`, `case`, `time` and `memory` "
                       "rows; and last, `end`"),
                COLUMN("subject", TEXT, BLANK, "the name of the run, fact, case or baseline"),
                COLUMN("text", TEXT, BLANK,
                       "the warning, a run's fault, a fact's value, a case's status or a "
                       "sample's form"),
                COLUMN("size_bytes", INT, BLANK, "of a sample"),
                COLUMN("launch_number", INT, BLANK, "of a sample, from 1"),
                COLUMN("figure", REAL, BLANK, "a time in us, or memory in MiB"),
                COLUMN("algorithm", TEXT, BLANK, "with the protocol, where known")},
};

const nh_schema nh_schema_comparison = {
    .name = "comparison",
    .help = "A row per cell of each comparison that `--baseline` or `--variant` asked for.",
    .columns = {COLUMN("baseline", TEXT, KEY, "its paths, or the first variant"),
                COLUMN("new", TEXT, KEY, "the variant, or `this run`"),
                COLUMN("case", TEXT, KEY, "without its launch"),
                COLUMN("form", TEXT, KEY, "type, operator, root and placement; or the mode"),
                COLUMN("size_bytes", INT, KEY, "as in the case's own table"),
                COLUMN("unit", TEXT, 0, "`us` or `MiB`"),
                COLUMN("baseline_value", REAL, BLANK, "geometric mean of times; median of memory"),
                COLUMN("new_value", REAL, BLANK, "the same"),
                COLUMN("ratio", REAL, BLANK, "new over baseline"),
                COLUMN("low", REAL, BLANK, "of the ratio, at 95% for all cells at once"),
                COLUMN("high", REAL, BLANK, "the same"),
                COLUMN("low_alone", REAL, BLANK, "of the ratio, at 90% for this cell"),
                COLUMN("high_alone", REAL, BLANK, "the same"),
                COLUMN("verdict", TEXT, 0,
                       "`regressed`, `improved`, `unchanged`, `inconclusive`, `missing` or `new`"),
                COLUMN("method", TEXT, 0,
                       "`paired`, `welch`, `prediction`, `single`, `range` or `none`"),
                COLUMN("algorithm_change", TEXT, BLANK, "`OLD -> NEW`, where known"), MEANINGFUL,
                BACKEND},
};
