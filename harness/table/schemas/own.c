/* The tables of users' own cases. */
#include "table/schemas/columns.h"

const nh_schema nh_schema_measurements = {
    .name = "measurements",
    .help = "A row per figure that a user's own case records, on any of its ranks.",
    .sparse = true,
    .columns = {RANK, COLUMN("name", TEXT, KEY, "of the figure"),
                COLUMN("size_bytes", INT, KEY | BLANK, "payload, for a figure that has several"),
                COLUMN("sample", INT, KEY | BLANK, "number, for a figure that is taken repeatedly"),
                COLUMN("value", REAL, NH_COLUMN_EACH, "the figure"),
                COLUMN("unit", TEXT, BLANK, "of the value"), CASE, MEANINGFUL, BACKEND},
};
