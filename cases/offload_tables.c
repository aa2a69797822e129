#include "tables.h"

#define VERDICT(name, ...) COLUMN(name, BIT, NH_COLUMN_VERDICT, __VA_ARGS__)
#define YES_OR_NO(heading_) .heading = (heading_), .format = "yes/no"
#define SHOWN(heading_) .heading = (heading_), .blank = "-"
#define MERGED (COPIED | NH_TABLE_NO_LAUNCHES)

static const nh_column_def algorithm_columns[] = {
    COLUMN("collective", TEXT, KEY, "as the sweep suite names it"),
    COLUMN("size_bytes", INT, KEY, "of the larger buffer, as in a sweep"),
    COLUMN("algorithm", TEXT, 0, "as `NCCL_ALGO` spells it"),
    COLUMN("protocol", TEXT, 0, "as `NCCL_PROTO` spells it"),
    COLUMN("network", TEXT, BLANK, "that NCCL chose"),
};
TABLE(algorithms, algorithm_columns,
      "From rank 0's NCCL log, a row per collective and size of `offload/path`.",
      .flags = NH_TABLE_SPARSE);

static const nh_column_def gpu_columns[] = {
    COLUMN("gpu", INT, KEY, "the rank that has it"),
    COLUMN("multicast_attr", BIT, 0, "the driver says that it supports multicast"),
    COLUMN("compute_capability", INT, 0, "90 for 9.0"),
    COLUMN("nvs_nodes", INT, 0, "1 if NCCL's topology has an NVSwitch, else 0"),
    COLUMN("host", TEXT, OPTIONAL, "of the rank"),
    COLUMN("device", INT, OPTIONAL, "CUDA's number for it"),
};
TABLE(capability, gpu_columns, "A row for the rank's GPU.", .flags = NH_TABLE_SPARSE);
TABLE(nvls_capability, gpu_columns, "The rows of `capability`.", .source = "capability",
      .flags = COPIED);

static const nh_column_def symbol_columns[] = {
    ORDER,
    COLUMN("kind", TEXT, 0, "`net` or `collnet`"),
    COLUMN("version", INT, 0, "of the ABI"),
    COLUMN("symbol", TEXT, KEY, "its name"),
    COLUMN("exported", BIT, 0, "the site's plugin has it"),
    COLUMN("accepted", BIT, OPTIONAL, "this NCCL looks for it"),
};
TABLE(symbols, symbol_columns, "From rank 0, a row per plugin symbol that is exported or accepted.",
      .flags = NH_TABLE_SPARSE);
TABLE(plugin_symbols, symbol_columns, "The rows of `symbols`.", .source = "symbols",
      .flags = COPIED);

#define PLUGIN(name)                                                                               \
    COLUMN(name, TEXT, KEY, "the plugin's state", .formula = "name", .heading = "plugin"),         \
        COLUMN("library_opened", BIT, 0, "NCCL opened the file", YES_OR_NO("opened")),             \
        COLUMN("net_v8_accepted", BIT, 0, "NCCL accepted a Net ABI, of whatever version",          \
               YES_OR_NO("ABI accepted")),                                                         \
        COLUMN("devices_usable", BIT, 0, "NCCL chose the plugin's network",                        \
               YES_OR_NO("devices usable")),                                                       \
        COLUMN("internal_socket_fallback", BIT, 0, "NCCL chose Socket"),                           \
        VERDICT("correct", "the data and the path were right", YES_OR_NO("correct")),              \
        COLUMN("net_abi", INT, OPTIONAL, "the version accepted, or 0"),                            \
        COLUMN("network", TEXT, OPTIONAL, "that the channels went through",                        \
               .heading = "network used", .format = "Socket if internal_socket_fallback")
static const nh_column_def plugin_columns[] = {PLUGIN("name")};
static const nh_column_def runtime_columns[] = {PLUGIN("case")};
TABLE(plugins, plugin_columns, "A row per state of `offload/plugin`.");
TABLE(plugin_runtime, runtime_columns, "`plugins` merged over ranks.", .source = "plugins",
      .flags = MERGED | NH_TABLE_FINDING, .title = "Net plugins");

static const nh_column_def forced_columns[] = {
    COLUMN("requested", TEXT, KEY, "the value of `NCCL_ALGO`", SHOWN("asked for")),
    COLUMN("returncode", INT, 0, "`ncclResult_t` of a 1 MiB AllReduce"),
    COLUMN("observed_algorithm_id", INT, 0, "NCCL's number for what ran, or -1"),
    COLUMN("observed_algorithm", TEXT, BLANK, "its name", SHOWN("ran")),
    COLUMN("fallback", BIT, 0, "another algorithm ran"),
    COLUMN("wrong", INT, NH_COLUMN_SUM, "elements"),
    COLUMN("outcome", TEXT, OPTIONAL, "`ran as asked`, `fell back` or `refused`", SHOWN("outcome")),
    COLUMN("predicted", TEXT, OPTIONAL, "the same, by the model", SHOWN("predicted")),
    COLUMN("shut_gate", TEXT, OPTIONAL, "why the algorithm cannot run",
           SHOWN("precondition not met")),
    COLUMN("correct", BIT, OPTIONAL | NH_COLUMN_VERDICT, "as predicted, with right data"),
};
TABLE(forced, forced_columns, "A row per algorithm of `offload/forced`.");
TABLE(forced_algorithm_fallback, forced_columns, "`forced` merged over ranks.", .source = "forced",
      .flags = MERGED | NH_TABLE_FINDING, .title = "Forced algorithms");

#define CONFIG(heading_) COLUMN("config", TEXT, KEY, "the setting", .heading = (heading_))
#define REPLICATE COLUMN("replicate", INT, KEY, "1 in forward order, 2 in reverse")
#define SIZE                                                                                       \
    COLUMN("size_bytes", INT, KEY | NH_COLUMN_SIZE, "of the AllReduce", .heading = "size",         \
           .format = "size")
#define SAMPLED                                                                                    \
    CONFIG(NULL), REPLICATE, COLUMN("cycle", INT, KEY, "from 0"), SIZE,                            \
        COLUMN("time_us", REAL, 0, "for one call, by the host's clock")
#define CHECKED                                                                                    \
    COLUMN("wrong", INT, NH_COLUMN_SUM, "elements, out of place"),                                 \
        COLUMN("in_place_wrong", INT, NH_COLUMN_SUM, "elements, in place")
#define RIGHT_DATA "wrong=0,in_place_wrong=0"
#define MEDIANS(busbw)                                                                             \
    SIZE,                                                                                          \
        COLUMN("samples", INT, 0, "cycles with right data, of both replicates",                    \
               .formula = "count", .heading = "samples"),                                          \
        COLUMN("median_time_us", REAL, 0, "median", .formula = "median time_us",                   \
               .heading = "median us", .format = "0.00"),                                          \
        COLUMN("median_busbw_GBs", REAL, 0, "median", .formula = (busbw), .heading = "busbw GB/s", \
               .format = "0.000")

static const nh_column_def timing_columns[] = {SAMPLED, CHECKED, CORRECT};
TABLE(offload_timings, timing_columns, "A row per sample of `offload/control` and `offload/speed`.",
      .flags = NH_TABLE_TIMED);

static const nh_column_def speed_columns[] = {
    CONFIG("algorithm"), MEDIANS("busbw time_us"),
    COLUMN("cv_percent", REAL, 0, "population standard deviation of the time, over its mean",
           .formula = "cv time_us"),
    COLUMN("time_over_ring", REAL, BLANK, "ratio of medians, stable or not",
           .formula = "ratio median_time_us config=Ring", .heading = "time over Ring",
           .format = "0.000x")};
TABLE(offload_speed, speed_columns,
      "Medians of the slowest rank's `offload_timings` of `offload/speed`.",
      .source = "offload_timings", .where = "case=offload/speed," RIGHT_DATA,
      .collective = "all-reduce",
      .flags = NH_TABLE_KEEPS_WRONG | NH_TABLE_NO_LAUNCHES | NH_TABLE_FINDING,
      .title = "Offload against Ring");

static const nh_column_def control_columns[] = {
    SAMPLED, COLUMN("busbw_GBs", REAL, 0, "by nccl-tests' formula", .formula = "busbw time_us"),
    CHECKED};
TABLE(negative_control_measurements, control_columns,
      "The slowest rank's `offload_timings` of `offload/control`.", .source = "offload_timings",
      .where = "case=offload/control", .collective = "all-reduce", .flags = MERGED);

static const nh_column_def median_columns[] = {CONFIG("setting"), MEDIANS("median busbw_GBs")};
TABLE(negative_control_summary, median_columns, "Medians of `negative_control_measurements`.",
      .source = "negative_control_measurements", .where = RIGHT_DATA,
      .flags = NH_TABLE_NO_LAUNCHES | NH_TABLE_FINDING, .title = "Negative controls over sockets");

static const nh_column_def path_columns[] = {
    CONFIG(NULL),
    REPLICATE,
    COLUMN("socket_connector", BIT, 0, "the channels went through Socket"),
    COLUMN("collnet_connector", BIT, 0, "NCCL tried to connect CollNet"),
    COLUMN("nvls_connected", BIT, 0, "NCCL set up NVLS buffers"),
    VERDICT("correct", "only Ring, Simple and Socket appeared"),
};
TABLE(control_paths, path_columns, "A row per launch of `offload/control`.");
TABLE(negative_control_paths, path_columns, "`control_paths` merged over ranks.",
      .source = "control_paths", .flags = MERGED);

#define SCENARIO(name)                                                                             \
    ORDER, COLUMN("topic", TEXT, KEY, "the precondition"),                                         \
        COLUMN(name, TEXT, KEY, "a made-up machine", .formula = "name"),                           \
        COLUMN("expected", TEXT, 0, "by this release's source"),                                   \
        COLUMN("observed", TEXT, 0, "by the model"), VERDICT("pass", "the two agree")
static const nh_column_def scenario_columns[] = {SCENARIO("name")};
static const nh_column_def model_columns[] = {SCENARIO("case")};
TABLE(scenarios, scenario_columns, "From rank 0, a row per scenario of `offload/model`.",
      .flags = NH_TABLE_SPARSE);
TABLE(offload_source_model, model_columns, "The rows of `scenarios`.", .source = "scenarios",
      .flags = COPIED);

const nh_table_def *const nh_offload_tables[] = {&algorithms,
                                                 &capability,
                                                 &nvls_capability,
                                                 &symbols,
                                                 &plugin_symbols,
                                                 &plugins,
                                                 &plugin_runtime,
                                                 &forced,
                                                 &forced_algorithm_fallback,
                                                 &offload_timings,
                                                 &offload_speed,
                                                 &negative_control_measurements,
                                                 &negative_control_summary,
                                                 &control_paths,
                                                 &negative_control_paths,
                                                 &scenarios,
                                                 &offload_source_model,
                                                 NULL};
