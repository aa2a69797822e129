#include "tables.h"

static const nh_column_def columns[] = {
    COLUMN("label", TEXT, KEY, "name of the case", .heading = "case"),
    COLUMN("worker_case", TEXT, 0, "the fault that was provoked"),
    COLUMN("guard", TEXT, 0, "`on` or `off`", .alias = "distributed_debug", .heading = "guard"),
    COLUMN("expectation", TEXT, 0, "`success`, `fingerprint`, `runtime-failure` or `timeout`"),
    COLUMN("returncode", INT, 0, "`ncclResult_t` of the call under test", .heading = "return"),
    COLUMN("external_timeout", BIT, 0, "the call under test blocked on the host"),
    COLUMN("duration_s", REAL, 0, "from the call to its classification", .heading = "seconds",
           .format = "0.000"),
    COLUMN("outcome", TEXT, 0, "what happened, as listed in suites.md", .heading = "outcome"),
    COLUMN("signature", TEXT, BLANK, "the first divergence and the ranks on each side"),
    COLUMN("accepted", BIT, NH_COLUMN_VERDICT, "the outcome is the expected one",
           .heading = "result", .format = "as expected/NOT AS EXPECTED"),
};
TABLE(ordering, columns, "A row per ordering case.");
TABLE(failure_summary, columns,
      "`ordering` merged over ranks: the largest numbers, and the text of the lowest rank (of "
      "those that failed, if any did).",
      .source = "ordering", .flags = NH_TABLE_KEEPS_WRONG | NH_TABLE_KEEPS_PARTIAL | NH_TABLE_LONG,
      .title = "Ordering faults");

const nh_table_def *const nh_ordering_tables[] = {&ordering, &failure_summary, NULL};
