#include "tables.h"

#define HOST COLUMN("host", TEXT, 0, "as it names itself", .heading = "host")
#define RATE(name, heading_, help)                                                                 \
    COLUMN(name, REAL, BLANK, help, .heading = (heading_), .blank = "-")
#define OF_FLEET                                                                                   \
    COLUMN("of_fleet_percent", REAL, BLANK, "its worst figure over the median of its kind",        \
           .heading = "of the median host", .format = "0.0%", .blank = "-")
#define FACT(name, heading_, help)                                                                 \
    COLUMN(name, TEXT, BLANK, help, .heading = (heading_), .blank = "unknown")
#define SPARSE_TIMES (NH_TABLE_SPARSE | NH_TABLE_TIMED)
#define AT_THE_TOP (COPIED | NH_TABLE_FINDING | NH_TABLE_LONG | NH_TABLE_TIMED)

static const nh_column_def coverage_columns[] = {
    ORDER,
    COLUMN("subject", TEXT, 0, "what was to be checked", .heading = "subject"),
    COLUMN("result", TEXT, 0, "what was found, or that it was not covered", .heading = "result"),
};
TABLE(coverage, coverage_columns, "From rank 0, what `check` covered.", .flags = SPARSE_TIMES);
TABLE(check_coverage, coverage_columns, "The rows of `coverage`.", .source = "coverage",
      .flags = COPIED | NH_TABLE_FINDING | NH_TABLE_TIMED, .title = "What was covered");

static const nh_column_def node_columns[] = {
    ORDER,
    HOST,
    COLUMN("verdict", TEXT, 0, "`passed`, `at fault`, `not cleared` or `not tested`",
           .heading = "verdict"),
    COLUMN("group", INT, 0, "hosts that are fast with each other share one, from 0"),
    COLUMN("side", INT, BLANK, "its place among a boundary's `groups`, from 0"),
    RATE("alone_GBs", "alone, GB/s", "its best ring alone"),
    RATE("alone_expected_GBs", "expected", "the ceiling of that"),
    RATE("pair_GBs", "in a pair, GB/s", "its best ring with another host"),
    RATE("pair_expected_GBs", "expected", "the ceiling of that"),
    RATE("all_to_all_GBs", "AlltoAll, GB/s", "its best with another host"),
    RATE("all_to_all_expected_GBs", "expected", "the ceiling of that"),
    OF_FLEET,
};
TABLE(nodes, node_columns, "From rank 0, a row per host of `check`, the slowest first.",
      .flags = SPARSE_TIMES);
TABLE(check_nodes, node_columns, "The rows of `nodes`.", .source = "nodes", .flags = AT_THE_TOP,
      .title = "Nodes, the slowest first");

static const nh_column_def nic_columns[] = {
    ORDER,
    HOST,
    COLUMN("gpu_rank", INT, 0, "whose GPU it serves", .heading = "rank"),
    FACT("device", "NIC", "the adapters nearest to that GPU"),
    RATE("measured_GBs", "GB/s each way", "its best, with all rails loaded both ways"),
    RATE("expected_GBs", "expected", "the ceiling of that"),
    OF_FLEET,
};
TABLE(nics, nic_columns, "From rank 0, a row per host and rail of `check`, the slowest first.",
      .flags = SPARSE_TIMES);
TABLE(check_nics, nic_columns, "The rows of `nics`.", .source = "nics", .flags = AT_THE_TOP,
      .title = "NICs, the slowest first");

static const nh_column_def hardware_columns[] = {
    ORDER,
    HOST,
    COLUMN("gpu_rank", INT, 0, "that read it", .heading = "rank"),
    FACT("gpu", "GPU", "its model and PCI address"),
    FACT("pcie", "PCIe", "the GPU's width, of its most"),
    FACT("nvlinks", "NVLinks", "the active ones"),
    FACT("nics", "NICs", "the nearest active adapters, and their rate"),
    FACT("nic_pcie", "NIC's PCIe", "their width, of its most"),
    FACT("counters", "error counters", "those that rose under the load"),
};
TABLE(hardware, hardware_columns,
      "From rank 0, a row per rank of `check`. An empty cell is unknown.",
      .flags = NH_TABLE_SPARSE);
TABLE(check_hardware, hardware_columns, "The rows of `hardware`.", .source = "hardware",
      .flags = COPIED | NH_TABLE_LONG, .title = "Hardware");

static const nh_column_def load_columns[] = {
    ORDER,
    COLUMN("round", INT, 0, "from 1; the trials of a round run at once"),
    COLUMN("host", TEXT, 0, "as it names itself"),
    COLUMN("peer", TEXT, BLANK, "empty for a host alone"),
    COLUMN("result", TEXT, 0,
           "`ok` at any speed, `hung`, `wrong data`, `error`, `crashed` or `void`"),
    COLUMN("ring_GBs", REAL, BLANK, "AllReduce's bus bandwidth"),
    COLUMN("all_to_all_GBs", REAL, BLANK, "AlltoAll's"),
    COLUMN("of_peers_percent", REAL, BLANK, "the worse of the two, over what like trials reach"),
};
TABLE(loads, load_columns, "From rank 0, a row per trial of `check`.", .flags = SPARSE_TIMES);
TABLE(check_trials, load_columns, "The rows of `loads`.", .source = "loads", .flags = COPIED);

const nh_table_def *const nh_check_tables[] = {
    &coverage, &check_coverage, &nodes, &check_nodes,  &nics, &check_nics,
    &hardware, &check_hardware, &loads, &check_trials, NULL};
