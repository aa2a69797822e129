#include "formats/legacy_run.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_TRACE_ITERATIONS 5

static const char *const modes[] = {"direct", "decomposed"};

/* A set of cases is due if the manifest has its key or the run has its table. */
static const struct {
    const char *key;
    const char *table;
    const char *cases;
} probes[] = {
    {"world_size_native", "group",
     "group/group-end-without-start,group/nested-depth-two,group/two-user-streams,"
     "group/async-error-after-success,group/invalid-root-group-cleanup,"
     "group/valid-op-after-group-error,group/nonblocking-init-poll,group/nonblocking-group-poll,"
     "group/nonblocking-finalize-poll,group/completion"},
    {"world_size_failure_matrix", "failure_summary",
     "ordering/ordered_off,ordering/op_mismatch_detail,ordering/size_mismatch_detail,"
     "ordering/op_mismatch_raw,ordering/rank_skip_raw"},
    {"memory_bytes", "contracts", /* one probe wrote both tables */
     "decomposition/exact-sum-equivalence,decomposition/wrong-shard-order-rejected,"
     "decomposition/wrong-reduction-op-rejected,decomposition/padding-and-trim-equivalence,"
     "decomposition/nondivisible-without-padding-rejected"},
    {"sizes_bytes", "timings", "decomposition/timing"},
    {"trace_iterations", "kernel_summary", "decomposition/kernels"},
    {"memory_bytes", "memory",
     "memory/allreduce-full,memory/reduce-scatter-shard,memory/rs-ag-naive-lifetime,"
     "memory/rs-ag-optimized-lifetime"},
    {"nvls_multicast_attr", "nvls_capability", "offload/capability"},
    {"source_model_rows", "offload_source_model", "offload/model"},
    {"plugin_symbols", "plugin_symbols", "offload/plugin-symbols"},
    {"plugin_runtime", "plugin_runtime", "offload/plugin"},
    {"negative_control_rows", "negative_control_measurements", "offload/control"},
    {"offload_paths", "negative_control_paths", "offload/control"},
    {"forced_algorithm_fallback", "forced_algorithm_fallback", "offload/forced"},
};

bool nh_legacy_reads(const nh_table *table)
{
    for (size_t i = 0; !table->per_rank && i < NH_COUNT(probes); i++)
        if (table == nh_built_in(probes[i].table))
            return true;
    return false;
}

void nh_legacy_plan(const nh_run_plan *plan, const nh_row_index *row_index, nh_case_rows_list *list)
{
    NH_AUTO(nh_strings) names = {0};
    for (size_t i = 0; i < NH_COUNT(probes); i++)
        if (nh_manifest_get(plan->manifest, probes[i].key) ||
            row_index->has_table[nh_built_in(probes[i].table)->index])
            nh_strings_split(&names, probes[i].cases, ',');
    for (size_t i = 0; i < names.count; i++)
        nh_case_rows_for(list, names.items[i])->planned = true;
}

void nh_legacy_case_name(const nh_row *row, nh_text *name)
{
    for (size_t i = 0; i < NH_COUNT(probes); i++) {
        if (nh_built_in(probes[i].table) == row->table &&
            strncmp(probes[i].cases, "offload/", 8) == 0) {
            nh_text_add(name, probes[i].cases);
            return;
        }
    }
    if (row->table == nh_built_in("group"))
        nh_text_printf(name, "group/%s",
                       strcmp(nh_row_text(row, "kind"), "completion") == 0
                           ? "completion"
                           : nh_row_text(row, "variant"));
    else if (row->table == nh_built_in("contracts"))
        nh_text_printf(name, "decomposition/%s", nh_row_text(row, "name"));
    else if (row->table == nh_built_in("memory"))
        nh_text_printf(name, "memory/%s", nh_row_text(row, "mode"));
    else if (row->table == nh_built_in("timings"))
        nh_text_add(name, "decomposition/timing");
    else if (row->table == nh_built_in("kernel_summary"))
        nh_text_add(name, "decomposition/kernels");
    else if (row->table != nh_built_in("ordering") && row->table != nh_built_in("failure_summary"))
        nh_text_add(name, row->table->def.name);
    else
        nh_text_printf(name, "ordering/%s", nh_row_text(row, "label"));
}

static int64_t cycle_count(const nh_run_plan *plan, const nh_case_rows *case_rows)
{
    int64_t last = 0;
    for (size_t i = 0; i < case_rows->merged_count; i++)
        last = NH_MAX(last, nh_row_int(&case_rows->merged_rows[i]->row, "cycle"));
    return plan->cycles ? plan->cycles : NH_MIN(last, INT32_MAX) + 1;
}

static void report_missing(nh_case_rows *case_rows, const char *series, int64_t first, int64_t end)
{
    if (first + 1 == end)
        nh_strings_printf(&case_rows->gaps, "missing on every rank: %s, cycle=%" PRId64, series,
                          first);
    else if (first < end)
        nh_strings_printf(&case_rows->gaps,
                          "missing on every rank: %s, cycles %" PRId64 " to %" PRId64, series,
                          first, end - 1);
}

/* Completion rows have no size or mode, and so match 0 and "". */
static void check_cycles(nh_case_rows *case_rows, int64_t size, const char *mode, int64_t cycles)
{
    NH_AUTO(nh_text) series = {0};
    if (size)
        nh_text_printf(&series, "timings (size_bytes=%" PRId64 ", mode=%s)", size, mode);
    else
        nh_text_add(&series, "completion");
    int64_t next = 0;
    for (size_t i = 0; i < case_rows->merged_count; i++) {
        const nh_row *row = &case_rows->merged_rows[i]->row;
        if (nh_row_int(row, "size_bytes") != size || strcmp(nh_row_text(row, "mode"), mode) != 0)
            continue;
        int64_t cycle = nh_row_int(row, "cycle");
        if (cycle < next || cycle >= cycles) {
            nh_strings_printf(&case_rows->gaps, "unexpected: %s, cycle=%" PRId64, series.data,
                              cycle);
            continue;
        }
        report_missing(case_rows, series.data, next, cycle);
        next = cycle + 1;
    }
    report_missing(case_rows, series.data, next, cycles);
}

static void add_size(int64_t **sizes, size_t *count, int64_t size)
{
    for (size_t i = 0; i < *count; i++)
        if ((*sizes)[i] == size)
            return;
    *NH_APPEND(*sizes, *count) = size;
}

static void check_timings(const nh_run_plan *plan, nh_case_rows *case_rows)
{
    NH_AUTO_FREE int64_t *sizes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < plan->size_count; i++)
        add_size(&sizes, &count, plan->sizes[i]);
    for (size_t i = 0; i < case_rows->merged_count; i++)
        add_size(&sizes, &count, nh_row_int(&case_rows->merged_rows[i]->row, "size_bytes"));
    int64_t cycles = cycle_count(plan, case_rows);
    for (size_t i = 0; i < count; i++)
        for (size_t mode = 0; mode < NH_COUNT(modes); mode++)
            check_cycles(case_rows, sizes[i], modes[mode], cycles);
}

static bool check_kernels(const nh_run_plan *plan, int rank_count, const nh_case_rows *case_rows,
                          nh_text *failure)
{
    int64_t iterations = plan->trace_iterations ? plan->trace_iterations : DEFAULT_TRACE_ITERATIONS;
    for (size_t mode = 0; mode < NH_COUNT(modes); mode++) {
        double launches = 0;
        for (size_t i = 0; i < case_rows->merged_count; i++)
            if (strcmp(nh_row_text(&case_rows->merged_rows[i]->row, "mode"), modes[mode]) == 0)
                launches += (double)nh_row_int(&case_rows->merged_rows[i]->row, "kernel_instances");
        double expected = (double)iterations * rank_count * (double)(mode + 1);
        if (launches != expected) {
            nh_text_printf(failure, "kernel_summary has %.0f %s kernels, expected %.0f", launches,
                           modes[mode], expected);
            return false;
        }
    }
    return true;
}

/* The manifest counts the rows, as "140" or as "3/3 PASS". */
static void check_row_counts(const nh_run_plan *plan, nh_case_rows *case_rows)
{
    for (size_t p = 0; p < NH_COUNT(probes); p++) {
        const char *count = nh_manifest_get(plan->manifest, probes[p].key);
        if (!count || strcmp(probes[p].cases, case_rows->name) != 0)
            continue;
        long expected = strtol(strchr(count, '/') ? strchr(count, '/') + 1 : count, NULL, 10);
        long found = 0;
        for (size_t i = 0; i < case_rows->merged_count; i++)
            found += case_rows->merged_rows[i]->row.table == nh_built_in(probes[p].table);
        if (found != expected)
            nh_strings_printf(&case_rows->gaps, "%s has %ld rows, and the manifest says %ld",
                              probes[p].table, found, expected);
    }
}

static bool check_offload(const nh_run_plan *plan, nh_case_rows *case_rows, nh_text *failure)
{
    static const char *const must_be_zero[] = {"wrong", "in_place_wrong", "collnet_connector",
                                               "nvls_connected"};
    check_row_counts(plan, case_rows);
    for (size_t i = 0; i < case_rows->merged_count; i++) {
        const nh_row *row = &case_rows->merged_rows[i]->row;
        const char *fault =
            nh_row_has(row, "socket_connector") && !nh_row_int(row, "socket_connector")
                ? "socket_connector"
                : NULL;
        for (size_t k = 0; k < NH_COUNT(must_be_zero); k++)
            fault = nh_row_int(row, must_be_zero[k]) ? must_be_zero[k] : fault;
        if (fault) {
            nh_text_printf(failure, "%s is %" PRId64 " in ", fault, nh_row_int(row, fault));
            nh_text_add_row_key(failure, row);
            return false;
        }
    }
    return true;
}

bool nh_legacy_check(const nh_run_plan *plan, int rank_count, nh_case_rows *case_rows,
                     nh_text *failure)
{
    if (!case_rows->merged_count)
        nh_strings_add(&case_rows->gaps, "missing on every rank: no row at all");
    else if (strcmp(case_rows->name, "group/completion") == 0)
        check_cycles(case_rows, 0, "", cycle_count(plan, case_rows));
    else if (strcmp(case_rows->name, "decomposition/timing") == 0)
        check_timings(plan, case_rows);
    else if (strcmp(case_rows->name, "decomposition/kernels") == 0)
        return check_kernels(plan, rank_count, case_rows, failure);
    else if (strncmp(case_rows->name, "offload/", 8) == 0)
        return check_offload(plan, case_rows, failure);
    return true;
}
