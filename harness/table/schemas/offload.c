/* The tables of the offload suite. Most per-run ones are a per-rank one merged over the ranks. */
#include "table/schemas/columns.h"

#define VERDICT(name, help) COLUMN(name, BIT, NH_COLUMN_VERDICT, help)

#define CAPABILITY_COLUMNS                                                                         \
    COLUMN("gpu", INT, KEY, "the rank that has it"),                                               \
        COLUMN("multicast_attr", BIT, 0, "the driver says that it supports multicast"),            \
        COLUMN("compute_capability", INT, 0, "90 for 9.0"),                                        \
        COLUMN("nvs_nodes", INT, 0, "1 if NCCL's topology has an NVSwitch, else 0"),               \
        COLUMN("host", TEXT, OPTIONAL, "of the rank"),                                             \
        COLUMN("device", INT, OPTIONAL, "CUDA's number for it")

#define SYMBOL_COLUMNS                                                                             \
    COLUMN("kind", TEXT, 0, "`net` or `collnet`"), COLUMN("version", INT, 0, "of the ABI"),        \
        COLUMN("symbol", TEXT, KEY, "its name"),                                                   \
        COLUMN("exported", BIT, 0, "the site's plugin has it"),                                    \
        COLUMN("accepted", BIT, OPTIONAL, "this NCCL looks for it")

#define PLUGIN_COLUMNS(name)                                                                       \
    COLUMN(name, TEXT, KEY, "the plugin's state"),                                                 \
        COLUMN("library_opened", BIT, 0, "NCCL opened the file"),                                  \
        COLUMN("net_v8_accepted", BIT, 0, "NCCL accepted a Net ABI, of whatever version"),         \
        COLUMN("devices_usable", BIT, 0, "NCCL chose the plugin's network"),                       \
        COLUMN("internal_socket_fallback", BIT, 0, "NCCL chose Socket"),                           \
        VERDICT("correct", "the data and the path were right"),                                    \
        COLUMN("net_abi", INT, OPTIONAL, "the version accepted, or 0"),                            \
        COLUMN("network", TEXT, OPTIONAL, "that the channels went through")

#define LAUNCHED                                                                                   \
    COLUMN("config", TEXT, KEY, "the setting"),                                                    \
        COLUMN("replicate", INT, KEY, "1 in forward order, 2 in reverse")
#define SAMPLED                                                                                    \
    LAUNCHED, COLUMN("cycle", INT, KEY, "from 0"),                                                 \
        COLUMN("size_bytes", INT, KEY, "of the AllReduce"),                                        \
        COLUMN("time_us", REAL, 0, "for one call, by the host's clock")
#define CHECKED                                                                                    \
    COLUMN("wrong", INT, NH_COLUMN_SUM, "elements, out of place"),                                 \
        COLUMN("in_place_wrong", INT, NH_COLUMN_SUM, "elements, in place")

#define PATH_COLUMNS                                                                               \
    LAUNCHED, COLUMN("socket_connector", BIT, 0, "the channels went through Socket"),              \
        COLUMN("collnet_connector", BIT, 0, "NCCL tried to connect CollNet"),                      \
        COLUMN("nvls_connected", BIT, 0, "NCCL set up NVLS buffers"),                              \
        VERDICT("correct", "only Ring, Simple and Socket appeared")

#define MEDIAN_COLUMNS                                                                             \
    COLUMN("config", TEXT, KEY, "the setting"),                                                    \
        COLUMN("size_bytes", INT, KEY, "of the AllReduce"),                                        \
        COLUMN("samples", INT, 0, "cycles with right data, of both replicates"),                   \
        COLUMN("median_time_us", REAL, 0, "median"), COLUMN("median_busbw_GBs", REAL, 0, "median")

#define FORCED_COLUMNS                                                                             \
    COLUMN("requested", TEXT, KEY, "the value of `NCCL_ALGO`"),                                    \
        COLUMN("returncode", INT, 0, "`ncclResult_t` of a 1 MiB AllReduce"),                       \
        COLUMN("observed_algorithm_id", INT, 0, "NCCL's number for what ran, or -1"),              \
        COLUMN("observed_algorithm", TEXT, BLANK, "its name"),                                     \
        COLUMN("fallback", BIT, 0, "another algorithm ran"),                                       \
        COLUMN("wrong", INT, NH_COLUMN_SUM, "elements"),                                           \
        COLUMN("outcome", TEXT, OPTIONAL, "`ran as asked`, `fell back` or `refused`"),             \
        COLUMN("predicted", TEXT, OPTIONAL, "the same, by the model"),                             \
        COLUMN("shut_gate", TEXT, OPTIONAL, "why the algorithm cannot run"),                       \
        COLUMN("correct", BIT, OPTIONAL | NH_COLUMN_VERDICT, "as predicted, with right data")

#define SCENARIO_COLUMNS(name)                                                                     \
    COLUMN("topic", TEXT, KEY, "the gate"), COLUMN(name, TEXT, KEY, "a made-up machine"),          \
        COLUMN("expected", TEXT, 0, "by this release's source"),                                   \
        COLUMN("observed", TEXT, 0, "by the model"), VERDICT("pass", "the two agree")

#define PER_RANK(id, help_, is_sparse, ...)                                                        \
    const nh_schema nh_schema_##id = {                                                             \
        .name = #id, .help = (help_), .sparse = (is_sparse), .columns = {RANK, __VA_ARGS__}}
#define PER_RUN(id, help_, ...)                                                                    \
    const nh_schema nh_schema_##id = {                                                             \
        .name = #id, .help = (help_), .input = NH_INPUT_IF_RECORDED, .columns = {__VA_ARGS__}}

PER_RANK(algorithms, "From rank 0's NCCL log, a row per collective and size of `offload/path`.",
         true, COLUMN("collective", TEXT, KEY, "as the sweep suite names it"),
         COLUMN("size_bytes", INT, KEY, "of the larger buffer, as in a sweep"),
         COLUMN("algorithm", TEXT, 0, "as `NCCL_ALGO` spells it"),
         COLUMN("protocol", TEXT, 0, "as `NCCL_PROTO` spells it"),
         COLUMN("network", TEXT, BLANK, "that NCCL chose"), CASE, BACKEND);
PER_RANK(capability, "A row for the rank's GPU.", true, CAPABILITY_COLUMNS, CASE, BACKEND);
PER_RANK(symbols, "From rank 0, a row per plugin symbol that is exported or accepted.", true, ORDER,
         SYMBOL_COLUMNS, CASE, BACKEND);
PER_RANK(plugins, "A row per state of `offload/plugin`.", false, PLUGIN_COLUMNS("name"), CASE,
         BACKEND);
PER_RANK(offload_timings, "A row per sample of `offload/control` and `offload/speed`.", false,
         SAMPLED, CHECKED, CORRECT, CASE, MEANINGFUL, BACKEND);
PER_RANK(control_paths, "A row per launch of `offload/control`.", false, PATH_COLUMNS, CASE,
         BACKEND);
PER_RANK(forced, "A row per algorithm of `offload/forced`.", false, FORCED_COLUMNS, CASE, BACKEND);
PER_RANK(scenarios, "From rank 0, a row per scenario of `offload/model`.", true, ORDER,
         SCENARIO_COLUMNS("name"), CASE, BACKEND);

PER_RUN(nvls_capability, "The rows of `capability`.", CAPABILITY_COLUMNS, BACKEND, LAUNCH);
PER_RUN(plugin_symbols, "The rows of `symbols`.", SYMBOL_COLUMNS, BACKEND, LAUNCH);
PER_RUN(plugin_runtime, "`plugins` merged over ranks.", PLUGIN_COLUMNS("case"), BACKEND);
PER_RUN(negative_control_measurements, "The slowest rank's `offload_timings` of `offload/control`.",
        SAMPLED, COLUMN("busbw_GBs", REAL, 0, "by nccl-tests' formula"), CHECKED, MEANINGFUL,
        BACKEND);
PER_RUN(negative_control_paths, "`control_paths` merged over ranks.", PATH_COLUMNS, BACKEND);
PER_RUN(forced_algorithm_fallback, "`forced` merged over ranks.", FORCED_COLUMNS, BACKEND);
PER_RUN(offload_source_model, "The rows of `scenarios`.", SCENARIO_COLUMNS("case"), BACKEND,
        LAUNCH);

const nh_schema nh_schema_negative_control_summary = {
    .name = "negative_control_summary",
    .help = "Medians of `negative_control_measurements`.",
    .columns = {MEDIAN_COLUMNS, MEANINGFUL, BACKEND},
};

const nh_schema nh_schema_offload_speed = {
    .name = "offload_speed",
    .help = "Medians of the slowest rank's `offload_timings` of `offload/speed`.",
    .columns = {MEDIAN_COLUMNS,
                COLUMN("cv_percent", REAL, 0,
                       "population standard deviation of the time, over its mean"),
                COLUMN("time_over_ring", REAL, BLANK, "ratio of medians, stable or not"),
                MEANINGFUL, BACKEND},
};
