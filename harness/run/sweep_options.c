#include "run/sweep_options.h"

#include "base/memory.h"
#include "base/number.h"

#include <inttypes.h>
#include <string.h>

#define NH_OPTIONS nh_sweep_flags
#define FLAG(letter_, name, kind, field, value_name, least, most, help)                            \
    NH_OPTION(name, kind, field, value_name, help, .letter = (letter_), .min = (least),            \
              .max = (most))

static const nh_option table[] = {
    FLAG('b', "minbytes", SIZE, settings.min_bytes, "SIZE", 0, 0x1p50,
         "the first size (default: 32M; 1M with --quick)"),
    FLAG('e', "maxbytes", SIZE, settings.max_bytes, "SIZE", 0, 0x1p50,
         "the last size (default: 32M; 1M with --quick)"),
    FLAG('i', "stepbytes", SIZE, settings.step_bytes, "SIZE", 1, 0x1p50,
         "the step from one size to the next (default: 1M)"),
    FLAG('f', "stepfactor", INT, settings.step_factor, "N", 1, 1024,
         "multiply each size by N, in place of -i"),
    FLAG('n', "iters", INT, settings.iterations, "N", 1, 1e9, "timed iterations (default: 20)"),
    FLAG('w', "warmup_iters", INT, settings.warmups, "N", 0, 1e9,
         "warm-up iterations (default: 1)"),
    FLAG('m', "agg_iters", INT, settings.aggregated, "N", 1, 1e6,
         "calls grouped into each iteration (default: 1)"),
    FLAG('N', "run_cycles", INT, settings.cycles, "N", 0, 1e9,
         "passes over the sizes; 0 for no end (default: 1)"),
    FLAG('d', "datatype", TEXT, type_name, "TYPE", 0, 0, "the data type, or all (default: float)"),
    FLAG('o', "op", TEXT, op_name, "OP", 0, 0,
         "the operator: sum, prod, max, min, avg, mulsum or all (default: sum)"),
    FLAG('r', "root", TEXT, root_name, "RANK", 0, 0, "the root's rank, or all (default: 0)"),
    FLAG('c', "check", INT, settings.checks, "N", 0, 1e9,
         "verified calls for each result (default: 1)"),
    FLAG('a', "average", INT, settings.average, "N", 0, 3,
         "the time to report. 0: rank 0's, 1: the mean, 2: the least, 3: the most (default: 1)"),
    FLAG('z', "blocking", INT, settings.blocking, "N", 0, 3,
         "1 or 3: time one call at a time; 2: do so without aligning the ranks (default: 0)"),
    FLAG('G', "cudagraph", INT, settings.graph_launches, "N", 0, 1e6,
         "capture the iterations, and launch the graph N times (default: 0)"),
    FLAG('R', "local_register", INT, settings.registration, "N", 0, 2,
         "1: register the buffers; 2: register them as symmetric windows (default: 0)"),
    FLAG('u', "unalign", INT, settings.unalign, "N", 0, 1e6,
         "start the buffers N elements late (default: 0)"),
    FLAG('I', "per_iter_timing", INT, settings.per_iteration, "N", 0, 1,
         "1: also time each iteration with CUDA events (default: 0)"),
    FLAG('K', "per_iter_skip", INT, settings.skipped_iterations, "N", 0, 1e9,
         "leave the first N iterations out of the statistics of -I (default: 0)"),
    FLAG('C', "report_cputime", INT, settings.cpu_time, "N", 0, 1,
         "1: show the time that rank 0 took to issue the calls (default: 0)"),
    FLAG('S', "report_timestamps", INT, settings.timestamps, "N", 0, 1,
         "1: end each row with the time of day, in UTC (default: 0)"),
    FLAG('M', "memory", INT, settings.memory_report, "N", 0, 1,
         "1: report the GPU memory that the sweep took (default: 0)"),
    FLAG('p', "parallel_init", INT, parallel_init, "N", 0, 1,
         "not supported: each rank has one thread"),
    FLAG('y', "stream_null", INT, stream_null, "N", 0, 1,
         "not supported: sweeps use a stream of their own"),
    FLAG('x', "cta_policy", INT, cta_policy, "N", 0, 1e6,
         "not supported: set NCCL_CTA_POLICY in its place"),
    FLAG('D', "device_implementation", INT, device_implementation, "N", 0, 1e6,
         "not supported: sweeps do not use NCCL's device API"),
    FLAG('V', "device_cta_count", INT, device_cta_count, "N", 0, 1e6,
         "not supported: sweeps do not use NCCL's device API"),
    FLAG('J', "output_file", TEXT, json_path, "FILE", 0, 0, "also write nccl-tests' JSON here"),
};

const nh_syntax nh_sweep_syntax = {.usage = "For the sweep suite, as in nccl-tests:",
                                   .options = table,
                                   .option_count = NH_COUNT(table)};

const nh_sweep_flags nh_sweep_defaults = {
    .settings = {.min_bytes = -1,
                 .max_bytes = -1,
                 .step_bytes = NH_MIB,
                 .step_factor = 1,
                 .iterations = 20,
                 .warmups = 1,
                 .aggregated = 1,
                 .cycles = 1,
                 .checks = 1,
                 .average = 1},
    .type_name = "float",
    .op_name = "sum",
    .root_name = "0",
};

const char *nh_sweep_type_name(int type)
{
    static const char *const names[] = {"int8", "uint8", "int32",  "uint32",   "int64",  "uint64",
                                        "half", "float", "double", "bfloat16", "f8e4m3", "f8e5m2"};
    return (size_t)type < NH_COUNT(names) ? names[type] : NULL;
}

const char *nh_sweep_op_name(int op)
{
    static const char *const names[] = {"sum", "prod", "max", "min", "avg", "mulsum"};
    return (size_t)op < NH_COUNT(names) ? names[op] : NULL;
}

static bool resolve(char letter, const char *given, const char *(*name_of)(int), int64_t *value,
                    nh_error *error)
{
    NH_AUTO(nh_text) known = {0};
    *value = NH_SWEEP_ALL;
    for (int i = 0; name_of(i); i++) {
        nh_text_printf(&known, "%s, ", name_of(i));
        *value = strcmp(given, name_of(i)) == 0 ? i : *value;
    }
    bool ok =
        *value != NH_SWEEP_ALL || strcmp(given, "all") == 0 ||
        nh_error_set(error, "-%c takes %sor all; not '%s'", letter, nh_text_str(&known), given);
    return ok;
}

bool nh_sweep_flags_settle(nh_sweep_flags *flags, bool quick, nh_error *error)
{
    nh_sweep_options *s = &flags->settings;
    for (const nh_option *option = table; option < table + NH_COUNT(table); option++)
        if (nh_sweep_lacks(option) && *(const int64_t *)((const char *)flags + option->offset))
            return nh_error_set(error, "nccl-tests' -%c (--%s) is %s", option->letter, option->name,
                                option->help);
    int64_t usual_bytes = quick ? NH_MIB : 32 * NH_MIB;
    s->min_bytes = s->min_bytes < 0 ? usual_bytes : s->min_bytes;
    s->max_bytes = s->max_bytes < 0 ? usual_bytes : s->max_bytes;
    if (!resolve('d', flags->type_name, nh_sweep_type_name, &s->type, error) ||
        !resolve('o', flags->op_name, nh_sweep_op_name, &s->op, error))
        return false;
    s->root = NH_SWEEP_ALL;
    if (strcmp(flags->root_name, "all") != 0 &&
        (!nh_parse_int(flags->root_name, &s->root) || s->root < NH_SWEEP_ALL))
        return nh_error_set(error, "-r takes a rank or all, not '%s'", flags->root_name);
    if (s->min_bytes > s->max_bytes)
        return nh_error_set(error, "-b (%" PRId64 ") is above -e (%" PRId64 ")", s->min_bytes,
                            s->max_bytes);
    if (s->graph_launches && (s->per_iteration || s->blocking))
        return nh_error_set(error, "-G cannot go with -%c: a graph runs as a whole",
                            s->blocking ? 'z' : 'I');
    if (s->skipped_iterations && (!s->per_iteration || s->skipped_iterations >= s->iterations))
        return nh_error_set(error, "-K needs -I 1, and must be below -n");
    return true;
}
