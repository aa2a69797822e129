/* The built-in suites' tables, declared as a user's own are. They need no CUDA: the offline
 * commands read them, and the library lets any case write to them. Stored files must stay readable,
 * so only ever append a column, after those that the harness adds, and mark it optional. */
#ifndef NH_CASES_TABLES_H
#define NH_CASES_TABLES_H

#include <nccl_harness/table.h>

/* clang-format off */
#define COLUMN(name_, type_, flags_, ...) {.name = (name_), .type = NH_TYPE_##type_, .flags = (flags_), .help = __VA_ARGS__}
#define TABLE(id, columns_, ...) static const nh_table_def id = {NH_COLUMNS(columns_), .name = #id, .help = __VA_ARGS__}
/* clang-format on */
#define KEY NH_COLUMN_KEY
#define OPTIONAL NH_COLUMN_OPTIONAL
#define BLANK NH_COLUMN_BLANK

#define CORRECT COLUMN("correct", BOOL, NH_COLUMN_VERDICT, "data and return codes were right")
#define DETAIL COLUMN("detail", TEXT, BLANK, "return codes seen, and the cause of a failure")
#define ORDER COLUMN("line", INT, KEY | NH_COLUMN_UNSUMMARISED, "orders the rows")
#define ENTRY_TIMES                                                                                \
    {.name = "case"}, {.name = "meaningful"}, {.name = "backend"},                                 \
        COLUMN("entry_us", REAL, OPTIONAL,                                                         \
               "when the rank began the work that was timed, on rank 0's clock"),                  \
        COLUMN("clock_error_us", REAL, OPTIONAL, "bound on the error of the rank's clock offset")
/* For a summary that copies its source's rows. */
#define COPIED (NH_TABLE_KEEPS_WRONG | NH_TABLE_IN_CASE_ORDER)

typedef const nh_table_def *const table_list[];
extern table_list nh_group_tables, nh_ordering_tables, nh_decomposition_tables, nh_memory_tables,
    nh_sweep_tables, nh_offload_tables, nh_pairs_tables, nh_check_tables;

#endif
