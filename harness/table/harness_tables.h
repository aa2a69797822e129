/* The tables that belong to no suite. */
#ifndef NH_TABLE_HARNESS_TABLES_H
#define NH_TABLE_HARNESS_TABLES_H

#include <nccl_harness/table.h>

/* `cases` is the first. Ends at a null pointer. */
extern const nh_table_def *const nh_harness_tables[];

#endif
