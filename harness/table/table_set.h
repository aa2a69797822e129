/* The tables that a run knows: the harness's, the built-in suites', and then a user's own. */
#ifndef NH_TABLE_TABLE_SET_H
#define NH_TABLE_TABLE_SET_H

#include "table/manifest.h"
#include "table/table.h"

#define NH_MAX_TABLES 128

/* A zeroed set holds no tables of a user's. */
typedef struct {
    nh_table **own;
    size_t own_count;
    nh_strings texts; /* of those that were read from a manifest */
} nh_table_set;

/* These come from cases/. Each list ends at a null pointer, and so does the list of them. */
extern const nh_table_def *const *const nh_suite_tables[];
/* The case that `run` adds by itself, and only to some runs. */
extern const char nh_incidental_case[];
/* The one to suggest to a user who wants times. */
extern const char nh_timing_case[];

/* A table that is no user's. */
const nh_table *nh_built_in(const char *name);
/* NULL past the last. `set` may be NULL, here and in nh_table_find. */
const nh_table *nh_table_at(const nh_table_set *set, size_t index);
/* NULL if there is none. A user's table hides a suite's, which may be of a later release. */
const nh_table *nh_table_find(const nh_table_set *set, const char *name);

bool nh_table_set_add(nh_table_set *set, const nh_table_def *def, nh_error *error);
/* A user's tables are kept in the manifest, so that the offline commands know them. */
void nh_table_set_write(const nh_table_set *set, nh_manifest *manifest);
bool nh_table_set_read(nh_table_set *set, const nh_manifest *manifest, nh_error *error);
void nh_table_set_free(nh_table_set *set);

#endif
