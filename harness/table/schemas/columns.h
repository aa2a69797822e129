/* Shorthand for the files that declare tables. */
#ifndef NH_TABLE_SCHEMAS_COLUMNS_H
#define NH_TABLE_SCHEMAS_COLUMNS_H

#include "table/schema.h"

#define COLUMN(name_, type_, flags_, help_)                                                        \
    {                                                                                              \
        .name = (name_), .type = NH_TYPE_##type_, .flags = (flags_), .help = (help_)               \
    }
#define KEY NH_COLUMN_KEY
#define OPTIONAL NH_COLUMN_OPTIONAL
#define BLANK NH_COLUMN_BLANK

#define RANK COLUMN("rank", INT, 0, "MPI rank that made the row")
#define CASE COLUMN("case", TEXT, KEY | OPTIONAL, "case that made the row")
#define BACKEND COLUMN("backend", TEXT, OPTIONAL, "`gpu` or `sim`")
#define CORRECT COLUMN("correct", BOOL, NH_COLUMN_VERDICT, "data and return codes were right")
#define DETAIL COLUMN("detail", TEXT, BLANK, "return codes seen, and the cause of a failure")
#define MEANINGFUL                                                                                 \
    COLUMN("meaningful", BOOL, OPTIONAL, "false if the times are simulated or from a shared GPU")

#define ENTRY                                                                                      \
    COLUMN("entry_us", REAL, OPTIONAL,                                                             \
           "when the rank began the work that was timed, on rank 0's clock"),                      \
        COLUMN("clock_error_us", REAL, OPTIONAL, "bound on the error of the rank's clock offset")
#define ORDER COLUMN("line", INT, KEY, "orders the rows")
#define LAUNCH COLUMN("launch", TEXT, KEY | OPTIONAL, "`VARIANT.N`, in a run with launches")

#endif
