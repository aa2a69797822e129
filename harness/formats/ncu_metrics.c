#include "formats/ncu_metrics.h"

#include "base/memory.h"
#include "table/csv_name.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const nh_ncu_metric nh_ncu_metrics[NH_NCU_METRIC_COUNT] = {
    {.key = "duration_ns",
     .name = "gpu__time_duration.sum",
     .labels = {"Duration"},
     .quantity = NH_NCU_TIME},
    {.key = "registers_per_thread",
     .name = "launch__registers_per_thread",
     .labels = {"Registers Per Thread"}},
    {.key = "achieved_occupancy_percent",
     .name = "sm__warps_active.avg.pct_of_peak_sustained_active",
     .labels = {"Achieved Occupancy"},
     .quantity = NH_NCU_PERCENT},
    {.key = "eligible_warps_per_scheduler",
     .name = "smsp__warps_eligible.avg.per_cycle_active",
     .labels = {"Eligible Warps Per Scheduler"}},
    {.key = "issue_active_percent",
     .name = "smsp__issue_active.avg.pct_of_peak_sustained_active",
     .labels = {"One or More Eligible"},
     .quantity = NH_NCU_PERCENT},
    {.key = "sm_throughput_percent",
     .name = "sm__throughput.avg.pct_of_peak_sustained_elapsed",
     .labels = {"Compute (SM) Throughput", "SM [%]"},
     .quantity = NH_NCU_PERCENT},
    {.key = "tensor_pipe_active_percent",
     .name = "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed",
     .quantity = NH_NCU_PERCENT},
    {.key = "l2_requested_bytes",
     .name = "lts__t_bytes.sum",
     .quantity = NH_NCU_BYTES,
     .traffic = true},
    {.key = "l2_hit_rate_percent",
     .name = "lts__t_sector_hit_rate.pct",
     .labels = {"L2 Hit Rate"},
     .quantity = NH_NCU_PERCENT,
     .traffic = true},
    {.key = "l2_throughput_percent",
     .name = "lts__throughput.avg.pct_of_peak_sustained_elapsed",
     .labels = {"L2 Cache Throughput", "SOL L2"},
     .quantity = NH_NCU_PERCENT},
    {.key = "memory_throughput_percent",
     .name = "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed",
     .labels = {"Memory Throughput", "Memory [%]"},
     .quantity = NH_NCU_PERCENT,
     .traffic = true},
    {.key = "local_spilling_requests", .name = "derived__local_spilling_requests"},
};

/* The reason in a stall's name, in lower case and for the caller to free; or NULL. */
static char *stall_reason(const char *name)
{
    static const char prefix[] = "smsp_average_warps_issue_stalled_";
    static const char suffix[] = "_per_issue_active.ratio";
    if ((*name | 0x20) != 's')
        return NULL;
    NH_AUTO_FREE char *plain = nh_strdup(name);
    size_t length = 0;
    for (const char *c = name; *c; c++)
        if (!strchr(" _-", *c))
            plain[length++] = (char)(*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
        else if (plain[length - 1] != '_')
            plain[length++] = '_';
    plain[length] = '\0';
    char *reason = NULL;
    if (length > strlen(prefix) + strlen(suffix) && strncmp(plain, prefix, strlen(prefix)) == 0 &&
        strcmp(plain + length - strlen(suffix), suffix) == 0) {
        plain[length - strlen(suffix)] = '\0';
        reason = nh_strdup(plain + strlen(prefix));
    }
    return reason;
}

static const char *intern(nh_strings *reasons, const char *reason)
{
    for (size_t i = 0; i < reasons->count; i++)
        if (strcmp(reasons->items[i], reason) == 0)
            return reasons->items[i];
    if (reasons->count == NH_NCU_MAX_STALL_REASONS)
        return NULL;
    nh_strings_add(reasons, reason);
    return reasons->items[reasons->count - 1];
}

bool nh_ncu_find_target(nh_nsight_file *file, nh_ncu_export *export, size_t line, const char *name,
                        const char *unit, nh_ncu_target *target)
{
    for (const nh_ncu_metric *m = nh_ncu_metrics; m < nh_ncu_metrics + NH_NCU_METRIC_COUNT; m++) {
        /* One label serves both a percentage and a rate: "Memory Throughput". */
        bool labelled =
            (nh_csv_same_name(name, m->labels[0]) || nh_csv_same_name(name, m->labels[1])) &&
            (m->quantity != NH_NCU_PERCENT || strcmp(unit, "%") == 0);
        *target = (nh_ncu_target){.metric = m, .labelled = labelled};
        if (labelled || nh_csv_same_name(name, m->name))
            return true;
    }
    NH_AUTO_FREE char *reason = stall_reason(name);
    *target = (nh_ncu_target){.reason = reason ? intern(&export->stall_reasons, reason) : NULL};
    if (reason && !target->reason)
        nh_nsight_fail(file, line, "more stall reasons than the limit of %d",
                       NH_NCU_MAX_STALL_REASONS);
    return target->reason != NULL;
}

static bool is_missing(const char *cell)
{
    static const char *const words[] = {"", "n/a", "no data", "nan", "#N/A", "(!) n/a"};
    for (size_t i = 0; i < NH_COUNT(words); i++)
        if (nh_csv_same_name(cell, words[i]))
            return true;
    return false;
}

static nh_ncu_value *place_of(nh_ncu_launch *launch, const nh_ncu_target *target)
{
    if (target->metric)
        return &launch->metrics[target->metric - nh_ncu_metrics];
    for (size_t i = 0; i < launch->stall_count; i++)
        if (launch->stalls[i].reason == target->reason)
            return &launch->stalls[i];
    return NH_APPEND(launch->stalls, launch->stall_count);
}

static bool same_number(const nh_csv_number *a, const nh_csv_number *b)
{
    return a->readings[0] == b->readings[0] || a->readings[1] == b->readings[1];
}

bool nh_ncu_store(nh_nsight_file *file, nh_ncu_launch *launch, const nh_ncu_target *target,
                  size_t line, const char *unit, const char *cell)
{
    if (is_missing(cell))
        return true;
    const char *name = target->metric ? target->metric->name : target->reason;
    nh_ncu_quantity quantity = target->metric ? target->metric->quantity : NH_NCU_PLAIN;
    bool scaled = quantity == NH_NCU_TIME || quantity == NH_NCU_BYTES;
    int exponent = quantity == NH_NCU_TIME ? nh_nsight_time_exponent(unit)
                   : scaled                ? nh_nsight_size_exponent(unit)
                                           : 0;
    if (exponent < 0)
        return nh_nsight_fail(file, line, "%s needs a unit of %s, and has '%.40s'", name,
                              quantity == NH_NCU_TIME ? "time" : "size", unit);
    nh_ncu_value value = {.line = line, .labelled = target->labelled, .reason = target->reason};
    if (!nh_csv_number_parse(cell, exponent, scaled && !exponent, &value.number))
        return nh_nsight_fail(file, line, "%s is '%.60s'; expected a number with all its digits",
                              name, cell);
    nh_csv_numbers_observe(&file->numbers, &value.number, line);
    nh_ncu_value *place = place_of(launch, target);
    if (place->line && place->labelled == value.labelled &&
        !same_number(&place->number, &value.number))
        return nh_nsight_fail(file, line, "launch %d has another value of %s on line %zu",
                              launch->id, name, place->line);
    /* The metric's own name is surer than a label. */
    if (!place->line || !value.labelled)
        *place = value;
    return true;
}

bool nh_ncu_settle(nh_nsight_file *file, nh_ncu_launch *launch)
{
    for (size_t i = 0; i < NH_NCU_METRIC_COUNT; i++) {
        nh_ncu_value *metric = &launch->metrics[i];
        metric->value = NAN;
        if (metric->line && !nh_nsight_value(file, &metric->number, metric->line,
                                             nh_ncu_metrics[i].name, &metric->value))
            return false;
    }
    /* An insertion sort, which keeps equal stalls in the file's order. */
    for (size_t i = 0; i < launch->stall_count; i++) {
        nh_ncu_value stall = launch->stalls[i];
        if (!nh_nsight_value(file, &stall.number, stall.line, stall.reason, &stall.value))
            return false;
        size_t at = i;
        for (; at && launch->stalls[at - 1].value < stall.value; at--)
            launch->stalls[at] = launch->stalls[at - 1];
        launch->stalls[at] = stall;
    }
    return true;
}
