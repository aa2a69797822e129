#include "table/harness_tables.h"

/* clang-format off */
#define COLUMN(name_, type_, flags_, ...) {.name = (name_), .type = NH_TYPE_##type_, .flags = (flags_), .help = __VA_ARGS__}
#define TABLE(id, columns_, ...) static const nh_table_def id = {NH_COLUMNS(columns_), .name = #id, .help = __VA_ARGS__}
/* clang-format on */

static const nh_column_def cases_columns[] = {
    COLUMN("case", TEXT, NH_COLUMN_KEY, "`suite/name`"),
    COLUMN("status", TEXT, NH_COLUMN_KEY,
           "`started`, then `pass`, `fail`, `skip`, `timeout`, `crash`, "
           "`not-run`, `interrupted` or `cancelled` (stopped for a peer's sake)"),
    COLUMN("duration_s", REAL, NH_COLUMN_BLANK, "wall time, teardown included"),
    COLUMN("rows", INT, NH_COLUMN_BLANK, "rows that the rank made in other tables for this case"),
    COLUMN("culprit_ranks", TEXT, NH_COLUMN_BLANK, "ranks at fault, as ranges"),
    COLUMN("detail", TEXT, NH_COLUMN_BLANK,
           "return codes seen, and the cause of a failure; when it starts, the run's id"),
    COLUMN("seed", INT, NH_COLUMN_OPTIONAL, "of the pass that failed, under `--soak`"),
};
TABLE(cases, cases_columns, "A row when a case starts on a rank, and one when it ends.");

static const nh_column_def measurement_columns[] = {
    COLUMN("name", TEXT, NH_COLUMN_KEY, "of the figure"),
    COLUMN("size_bytes", INT, NH_COLUMN_KEY | NH_COLUMN_BLANK,
           "payload, for a figure that has several"),
    COLUMN("sample", INT, NH_COLUMN_KEY | NH_COLUMN_BLANK,
           "number, for a figure that is taken repeatedly"),
    COLUMN("value", REAL, NH_COLUMN_EACH, "the figure"),
    COLUMN("unit", TEXT, NH_COLUMN_BLANK, "of the value"),
};
TABLE(measurements, measurement_columns,
      "A row per figure that a user's own case records, on any of its ranks.",
      .flags = NH_TABLE_SPARSE | NH_TABLE_TIMED);

static const nh_column_def symptom_columns[] = {
    COLUMN("symptom", TEXT, NH_COLUMN_KEY,
           "`wrong-data`, `remote-error`, `bystander` (not to blame), `error`, `refusal` (of an "
           "argument, a setting or an allocation) or `known-crash`; "
           "for a hang, from rank 0, `stuck` (behind an unknown rank), `stuck-gpu`, `silent`, "
           "`mismatch` or `slow`"),
    COLUMN("source", INT, NH_COLUMN_KEY | NH_COLUMN_BLANK,
           "the rank that wrong data came from, where the case can tell"),
};
TABLE(symptoms, symptom_columns, "What kind of failure a rank saw.", .flags = NH_TABLE_SPARSE);

static const nh_column_def gpu_trial_columns[] = {
    COLUMN("line", INT, NH_COLUMN_KEY, "orders the rows"),
    COLUMN("round", INT, 0, "from 1; the trials of a round run at once"),
    COLUMN("trial_ranks", TEXT, 0, "one rank or two"),
    COLUMN("result", TEXT, 0, "`ok`, `hung`, `wrong data`, `error`, `crashed` or `void`"),
    COLUMN("seen_by", TEXT, NH_COLUMN_BLANK, "the ranks that saw that"),
};
TABLE(gpu_trials, gpu_trial_columns, "From rank 0, a row per trial of the follow-up to a failure.",
      .flags = NH_TABLE_SPARSE);

static const nh_column_def source_columns[] = {
    COLUMN("line", INT, NH_COLUMN_KEY, "orders the rows"),
    COLUMN("part", TEXT, 0, "as in a fault"),
    COLUMN("cause", TEXT, 0, "as in a fault"),
    COLUMN("direction", TEXT, NH_COLUMN_BLANK, "`sender` or `receiver`"),
    COLUMN("source_ranks", TEXT, NH_COLUMN_BLANK, "as ranges"),
    COLUMN("evidence", TEXT, 0, "what the trials showed"),
    {.name = "case"},
    COLUMN("devices", TEXT, NH_COLUMN_OPTIONAL, "adapters, between commas"),
    COLUMN("confirmed", BOOL, NH_COLUMN_OPTIONAL,
           "as in a fault; from `check`, whose `unknown` is a fault too"),
};
TABLE(sources, source_columns,
      "From rank 0, a row per fault that trials found, or one for the part `unknown` if they found "
      "none.",
      .flags = NH_TABLE_SPARSE);

/* These two are files of the run, and no summaries: their source is none of the tables. */
static const nh_column_def baseline_columns[] = {
    COLUMN("entry", INT, NH_COLUMN_KEY, "from 0"),
    COLUMN("kind", TEXT, 0,
           "`warning`; `run`, followed by its `fact`, `case`, `time` and `memory` "
           "rows; and last, `end`"),
    COLUMN("subject", TEXT, NH_COLUMN_BLANK, "the name of the run, fact, case or baseline"),
    COLUMN("text", TEXT, NH_COLUMN_BLANK,
           "the warning, a run's fault, a fact's value, a case's status or a "
           "sample's form"),
    COLUMN("size_bytes", INT, NH_COLUMN_BLANK, "of a sample"),
    COLUMN("launch_number", INT, NH_COLUMN_BLANK, "of a sample, from 1"),
    COLUMN("figure", REAL, NH_COLUMN_BLANK, "a time in us, or memory in MiB"),
    COLUMN("algorithm", TEXT, NH_COLUMN_BLANK, "with the protocol, where known"),
};
TABLE(baseline, baseline_columns,
      "What `run --baseline` read, kept so that `reduce` gives the same verdict.", .source = "");

static const nh_column_def comparison_columns[] = {
    COLUMN("baseline", TEXT, NH_COLUMN_KEY, "its paths, or the first variant"),
    COLUMN("new", TEXT, NH_COLUMN_KEY, "the variant, or `this run`"),
    COLUMN("case", TEXT, NH_COLUMN_KEY, "without its launch"),
    COLUMN("form", TEXT, NH_COLUMN_KEY, "type, operator, root and placement; or the mode"),
    COLUMN("size_bytes", INT, NH_COLUMN_KEY, "as in the case's own table"),
    COLUMN("unit", TEXT, 0, "`us` or `MiB`"),
    COLUMN("baseline_value", REAL, NH_COLUMN_BLANK,
           "geometric mean of times, without outliers; median of memory"),
    COLUMN("new_value", REAL, NH_COLUMN_BLANK, "the same"),
    COLUMN("ratio", REAL, NH_COLUMN_BLANK, "new over baseline"),
    COLUMN("low", REAL, NH_COLUMN_BLANK, "of the ratio, at 95% for all cells at once"),
    COLUMN("high", REAL, NH_COLUMN_BLANK, "the same"),
    COLUMN("low_alone", REAL, NH_COLUMN_BLANK, "of the ratio, at 90% for this cell"),
    COLUMN("high_alone", REAL, NH_COLUMN_BLANK, "the same"),
    COLUMN("verdict", TEXT, 0,
           "`regressed`, `improved`, `unchanged`, `inconclusive`, `missing` or `new`"),
    COLUMN("method", TEXT, 0, "`paired`, `welch`, `prediction`, `single`, `range` or `none`"),
    COLUMN("algorithm_change", TEXT, NH_COLUMN_BLANK, "`OLD -> NEW`, where known"),
    {.name = "meaningful"},
    {.name = "backend"},
};
TABLE(comparison, comparison_columns,
      "A row per cell of each comparison that `--baseline` or `--variant` asked for.",
      .source = "");

const nh_table_def *const nh_harness_tables[] = {&cases,   &measurements, &symptoms,   &gpu_trials,
                                                 &sources, &baseline,     &comparison, NULL};
