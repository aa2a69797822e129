#include "tables.h"

static const nh_column_def group_columns[] = {
    COLUMN("kind", TEXT, KEY, "`semantic` or `completion`"),
    COLUMN("variant", TEXT, KEY, "name of the case, or of the payload"),
    COLUMN("cycle", INT, KEY, "from 0; -1 for a semantic row"),
    COLUMN("host_us", REAL, 0, "from before GroupStart to after GroupEnd; 0 if untimed"),
    COLUMN("device_us", REAL, 0, "between CUDA events around the group; 0 if untimed"),
    COLUMN("event_ready_after_group_end", INT, NH_COLUMN_SUM | NH_COLUMN_TRISTATE,
           "1 if the end event was ready at once, else 0; -1 if untimed"),
    CORRECT,
    DETAIL,
};
TABLE(group, group_columns, "A row per Group case, and per measured cycle of `group/completion`.",
      .flags = NH_TABLE_TIMED);

static const nh_column_def cycle_columns[] = {
    COLUMN("cycle", INT, KEY, "from 0"),
    COLUMN("max_host_us", REAL, 0, "longest host interval", .formula = "host_us"),
    COLUMN("max_device_us", REAL, 0, "longest event interval", .formula = "device_us"),
    COLUMN("events_ready_immediately", INT, 0, "ranks whose end event was ready at once",
           .formula = "event_ready_after_group_end"),
};
TABLE(completion_cycles, cycle_columns, "The completion rows of `group`, merged over ranks.",
      .source = "group", .where = "kind=completion");

const nh_table_def *const nh_group_tables[] = {&group, &completion_cycles, NULL};
