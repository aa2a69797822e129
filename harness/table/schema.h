/* Every table's columns, declared once in schemas/ for the writer, the reader and docs/tables.md.
 * Stored files must stay readable: only ever append a column, and mark it optional. */
#ifndef NH_TABLE_SCHEMA_H
#define NH_TABLE_SCHEMA_H

#include <stdbool.h>
#include <stddef.h>

#define NH_MAX_COLUMNS 20

/* clang-format off */
/* One file per rank. Each starts with `rank`. */
#define NH_RANK_TABLES(X) \
    X(CASES, cases) \
    X(GROUP, group) \
    X(ORDERING, ordering) \
    X(CONTRACTS, contracts) \
    X(TIMINGS, timings) \
    X(MEMORY, memory) \
    X(KERNELS, kernels) \
    X(SWEEP, sweep) \
    X(ITERATIONS, iterations) \
    X(MEASUREMENTS, measurements) \
    X(ALGORITHMS, algorithms) \
    X(CAPABILITY, capability) \
    X(SYMBOLS, symbols) \
    X(PLUGINS, plugins) \
    X(OFFLOAD_TIMINGS, offload_timings) \
    X(CONTROL_PATHS, control_paths) \
    X(FORCED, forced) \
    X(SCENARIOS, scenarios) \
    X(TRIALS, trials) \
    X(HOSTS, hosts)
/* One file per run. */
#define NH_RUN_TABLES(X) \
    X(COMPLETION_CYCLES, completion_cycles) \
    X(FAILURE_SUMMARY, failure_summary) \
    X(TIMING_SUMMARY, timing_summary) \
    X(MEMORY_SUMMARY, memory_summary) \
    X(KERNEL_SUMMARY, kernel_summary) \
    X(SWEEP_SUMMARY, sweep_summary) \
    X(BASELINE, baseline) \
    X(COMPARISON, comparison) \
    X(NVLS_CAPABILITY, nvls_capability) \
    X(PLUGIN_SYMBOLS, plugin_symbols) \
    X(PLUGIN_RUNTIME, plugin_runtime) \
    X(NEGATIVE_CONTROL_MEASUREMENTS, negative_control_measurements) \
    X(NEGATIVE_CONTROL_PATHS, negative_control_paths) \
    X(NEGATIVE_CONTROL_SUMMARY, negative_control_summary) \
    X(FORCED_ALGORITHM_FALLBACK, forced_algorithm_fallback) \
    X(OFFLOAD_SPEED, offload_speed) \
    X(OFFLOAD_SOURCE_MODEL, offload_source_model) \
    X(PAIR_TRIALS, pair_trials) \
    X(PAIR_VERDICTS, pair_verdicts)
/* clang-format on */

#define NH_TABLE_ID(id, name) NH_TABLE_##id,
typedef enum { NH_RANK_TABLES(NH_TABLE_ID) NH_RUN_TABLES(NH_TABLE_ID) NH_TABLE_COUNT } nh_table;

#define NH_RANK_TABLE_COUNT NH_TABLE_COMPLETION_CYCLES

typedef enum {
    NH_TYPE_INT,
    NH_TYPE_REAL, /* never negative */
    NH_TYPE_BOOL, /* written as true or false */
    NH_TYPE_BIT,  /* a boolean written as 1 or 0 */
    NH_TYPE_TEXT,
} nh_column_type;

enum {
    NH_COLUMN_KEY = 1 << 0,      /* with the other keys and the rank, identifies a row */
    NH_COLUMN_OPTIONAL = 1 << 1, /* a file may lack the column, and a row the value */
    NH_COLUMN_BLANK = 1 << 2,    /* a row may lack the value */
    NH_COLUMN_SUM = 1 << 3,      /* ranks are merged by sum, not by maximum */
    NH_COLUMN_VERDICT = 1 << 4,  /* false means that a check failed */
    NH_COLUMN_EACH = 1 << 5,     /* the reducer also keeps each rank's value; one a table at most */
    NH_COLUMN_TRISTATE = 1 << 6, /* -1, 0 or 1 */
};

typedef struct {
    const char *name;
    nh_column_type type;
    unsigned flags;
    const char *help;
    const char *alias; /* another name that the reader accepts */
} nh_column;

/* When `reduce` reads a per-run table, and does not derive it. */
typedef enum { NH_INPUT_NEVER, NH_INPUT_IF_RECORDED, NH_INPUT_ALWAYS } nh_table_input;

typedef struct {
    const char *name;
    const char *help;
    nh_table_input input;
    bool sparse; /* of a per-rank table: a row need not come from every rank */
    nh_column columns[NH_MAX_COLUMNS + 1]; /* ends at a null name */
} nh_schema;

extern const nh_schema *const nh_schemas[NH_TABLE_COUNT];

int nh_column_count(nh_table table);
/* The index of a column, or -1. */
int nh_column_find(nh_table table, const char *name);
bool nh_table_find(const char *name, nh_table *table);

#endif
