#include "run/options.h"

#include "base/launcher.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/program.h"
#include "base/rank_set.h"
#include "compare/compare.h"
#include "run/sim_options.h"
#include "sim/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define AB_LAUNCHES 6
#define MOST_LOCAL_RANKS 1024
#define MAX_SIZE_BYTES (1024 * NH_GIB)

#define NH_OPTIONS nh_run_options

static const nh_option table[] = {
    NH_OPTION("ngpus", TEXT, gpus_text, "N",
              "without mpirun, start N ranks on this host, or 'all' for one on each GPU",
              .letter = 'g'),
    NH_OPTION("nthreads", INT, threads, "N",
              "nccl-tests' threads for each process; only 1 is supported", .min = 1, .max = 1e6,
              .letter = 't'),
    NH_OPTION("out", TEXT, out, "DIR", "new or empty run directory (default: a time-stamped one)"),
    NH_OPTION("quick", FLAG, quick, NULL, "use small payloads and few cycles"),
    NH_OPTION("timeout", REAL, timeout_s, "SECONDS",
              "the time limit of each case (default: 120, and 600 for timed cases)", .min = 0.001,
              .max = 1e7, .letter = 'T'),
    NH_OPTION("full", FLAG, full, NULL,
              "test every combination in the collectives suite, not only a subset"),
    NH_OPTION("soak", REAL, soak_s, "SECONDS",
              "repeat the collectives suite with fresh seeds for this long", .min = 0.001,
              .max = 1e8),
    NH_OPTION("isolate", FLAG, isolate, NULL,
              "run cases in workers, and go on after a hang or a crash"),
    NH_OPTION("no-skip", FLAG, no_skip, NULL, "count a skipped case as failed"),
    NH_OPTION("no-locate", FLAG, no_locate, NULL,
              "do not follow a failure up with trials to find its source"),
    NH_OPTION("seed", INT, seed, "N", "seed of the test data (default: 1)", .min = 0,
              .max = 0x1p53),
    NH_OPTION("sizes", TEXT, sizes_text, "LIST", "payloads to time (default: 1K,64K,1M,16M,256M)"),
    NH_OPTION("warmups", INT, warmups, "N",
              "untimed cycles before each measurement (default: 3; 1 with --quick)", .min = 0,
              .max = 1e6),
    NH_OPTION("cycles", INT, cycles, "N",
              "timed cycles of each measurement (default: 10; 4 with --quick)", .min = 1,
              .max = 1e6),
    NH_OPTION("progress", FLAG, progress, NULL, "draw a live progress bar"),
    NH_OPTION("nccl", TEXT, nccl, "PATH",
              "use this libnccl.so.2, or the one in this folder (default: the loader's)"),
    NH_OPTION("share-gpu", FLAG, share_gpu, NULL,
              "let ranks share a GPU; timings are then not meaningful"),
    NH_OPTION("launches", INT, launches, "N",
              "repeat the cases in fresh processes (default: 1; with --variant 6)", .min = 1,
              .max = 1000),
    NH_OPTION("variant", LIST, variant_specs, "NAME:SETTINGS",
              "compare settings, such as new:nccl=PATH or tree:NCCL_ALGO=Tree; may be repeated"),
    NH_OPTION("baseline", LIST, baselines, "PATH",
              "compare with this run or folder of runs; may be repeated"),
    NH_OPTION("margin", REAL, margin_percent, "PERCENT",
              "the slowdown to tolerate in a comparison (default: 3), or in the pairs suite",
              .min = 0, .max = NH_MAX_MARGIN_PERCENT),
    NH_OPTION("expect-ranks", INT, expect_ranks, "N", "refuse to run with another number of ranks",
              .min = 1, .max = NH_MAX_RANKS, .once = true),
    NH_OPTION("expect-nodes", INT, expect_nodes, "N", "refuse to run on another number of hosts",
              .min = 1, .max = NH_MAX_RANKS, .once = true),
    NH_OPTION("allow-differences", FLAG, allow_differences, NULL,
              "only warn if ranks differ in NCCL's build, driver or settings"),
    NH_OPTION("expect-net", LIST, expect.nets, "NAME",
              "fail unless NCCL's log shows this network in use"),
    NH_OPTION("expect-algo", LIST, expect.algos, "NAME",
              "fail unless NCCL's log shows that AllReduce used this algorithm"),
    NH_OPTION("expect-nvls", FLAG, expect.nvls, NULL, "fail unless NCCL's log shows NVLS in use"),
    NH_OPTION("expect-collnet", FLAG, expect.collnet, NULL,
              "fail unless NCCL's log shows CollNet in use"),
    NH_OPTION("expect-gpudirect", FLAG, expect.gpudirect, NULL,
              "fail unless NCCL's log shows GPUDirect RDMA in use"),
    NH_OPTION("expect-busbw", REAL, expect_busbw_GBs, "GB/s",
              "fail check or a sweep if its bus bandwidth is below this", .min = 1e-6, .max = 1e6),
    NH_OPTION("budget", REAL, budget_s, "SECONDS",
              "stop check after this time, and say what it did not cover (default: no limit)",
              .min = 0.001, .max = 1e7),
    NH_OPTION("all-pairs", FLAG, all_pairs, NULL,
              "make check test every pair of hosts, which takes a round for each host"),
    NH_OPTION("sim", FLAG, sim, NULL, "use the simulator in place of CUDA and NCCL"),
    NH_OPTION("sim-fault", LIST, sim_faults, "SPEC",
              "inject a simulated fault, such as hang:rank=2,call=init; may be repeated"),
    NH_OPTION("sim-nccl", TEXT, sim_nccl, "RELEASE",
              "simulate NCCL 2.22, 2.28, 2.30, 2.31 or 2.32 (default: 2.28)"),
    NH_OPTION("sim-gpus", INT, sim_gpus, "N",
              "simulated GPUs on each host (default: enough for the ranks)", .min = 1,
              .max = NH_SIM_MAX_GPUS),
    NH_OPTION("sim-mib", INT, sim_mib, "N",
              "MiB of each simulated GPU (default: a share of the host's)", .min = 1024,
              .max = 1e6),
    NH_OPTION("sim-hosts", INT, sim_hosts, "N",
              "simulated hosts to spread the ranks over (default: 1)", .min = 1,
              .max = NH_SIM_MAX_GPUS),
    NH_OPTION("sim-fabric", TEXT, sim_fabric, "LIST",
              "the links to simulate, such as nvls,ib (default: pcie)"),
    NH_OPTION("sim-model", TEXT, sim_model, "NAME",
              "simulate hardware, at a thousandth of its rates; the one model is nvswitch-ib"),
    NH_OPTION("sim-leaves", INT, sim_leaves, "N",
              "simulated leaf switches, which take the hosts in turn (default: 1)", .min = 1,
              .max = NH_SIM_MAX_GPUS),
};

const nh_syntax nh_run_syntax = {
    .usage =
        "nccl-harness run -g N|all [PATTERN...] [OPTION...]\n"
        "       mpirun -np N nccl-harness run [PATTERN...] [OPTION...]\n\n"
        "Runs cases, one rank for each GPU. A pattern is a suite (group), a case with wildcards\n"
        "('group/nested-*') or 'all'. With no pattern it runs the default suites.",
    .examples = {"nccl-harness run -g all",
                 "mpirun -np 16 nccl-harness run sweep/all-reduce -b 8 -e 1G -f 2",
                 "nccl-harness run -g all sweep/all-reduce --variant new:nccl=/opt/nccl-2.30"},
    .continuation = &nh_sweep_syntax,
    .options = table,
    .option_count = NH_COUNT(table),
};

const nh_syntax nh_run_options_syntax = {
    .usage = "Options:", .options = table, .option_count = NH_COUNT(table)};

static bool parse_sizes(nh_run_options *options, nh_error *error)
{
    NH_AUTO(nh_strings) pieces = {0};
    nh_strings_split(&pieces, options->sizes_text, ',');
    bool ok = pieces.count || nh_error_set(error, "--sizes needs at least one size");
    for (size_t i = 0; ok && i < pieces.count; i++) {
        int64_t *size = NH_APPEND(options->sizes, options->size_count);
        if (!nh_parse_size(pieces.items[i], size) || *size < 1 || *size > MAX_SIZE_BYTES)
            ok = nh_error_set(error,
                              "--sizes takes sizes from 1 to 1024G, such as 4096,64K,16M; not '%s'",
                              pieces.items[i]);
    }
    return ok;
}

static bool settle_launches(nh_run_options *options, nh_error *error)
{
    if (!nh_variants_parse(&options->variant_specs, &options->variants, error))
        return false;
    if (options->variant_specs.count && options->baselines.count)
        return nh_error_set(error,
                            "--variant compares within the run, and cannot go with --baseline");
    if (!options->launches)
        options->launches = options->variant_specs.count ? AB_LAUNCHES : 1;
    options->isolate |= nh_run_has_launches(options);
    return true;
}

static void add_value(nh_text *text, const char *name, const char *value, const nh_strings *specs)
{
    nh_text_separate(text, " ");
    nh_text_printf(text, "--%s%c", name, strncmp(value, "--", 2) == 0 ? '=' : ' ');
    nh_text_add_shown_word(text, value, specs);
}

int64_t nh_mpi_processes(void)
{
    const char *variable;
    int64_t processes = nh_launched_processes(&variable);
    return processes == 1 && strncmp(variable, "SLURM", strlen("SLURM")) == 0 ? 0 : processes;
}

static bool refuse_several_gpus(const nh_run_options *options, nh_error *error)
{
    NH_AUTO(nh_text) command = {0};
    if (options->local_ranks == NH_ALL_GPUS)
        nh_text_printf(&command, "mpirun -np GPUS %s", nh_run_command());
    else
        nh_text_printf(&command, "mpirun -np %.0f %s",
                       (double)(NH_MAX(options->local_ranks, 1) * options->threads) *
                           (double)NH_MAX(nh_mpi_processes(), 1),
                       nh_run_command());
    for (size_t i = 0; i < options->patterns.count; i++) {
        nh_text_add(&command, " ");
        nh_text_add_shell_word(&command, options->patterns.items[i]);
    }
    nh_text_add_run_options(&command, options, NH_WITH_ALL);
    nh_error_set(error, "one rank drives one GPU. In place of -g and -t, start more ranks:\n    %s",
                 command.data);
    return false;
}

static bool parse(int argc, char *const *argv, nh_run_options *options, nh_error *error)
{
    *options = (nh_run_options){
        .sweep = nh_sweep_defaults, .threads = 1, .seed = 1, .warmups = -1, .margin_percent = -1};
    if (!nh_options_parse(&nh_run_syntax, argc, argv, options, &options->patterns, error))
        return false;
    /* No flag has a fraction, so the bytes tell. */
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison) */
    options->sweep_given = memcmp(&options->sweep, &nh_sweep_defaults, sizeof(nh_sweep_flags)) != 0;
    nh_sweep_variables_read(&options->sweep, &options->sweep_refusal);
    if (options->warmups < 0)
        options->warmups = options->quick ? 1 : 3;
    if (!options->cycles)
        options->cycles = options->quick ? 4 : 10;
    options->sizes_given = options->sizes_text;
    if (!options->sizes_given)
        options->sizes_text = options->quick ? "1K,64K,1M" : "1K,64K,1M,16M,256M";
    return parse_sizes(options, error) && nh_sim_options_settle(options, error) &&
           settle_launches(options, error) &&
           nh_sweep_flags_settle(&options->sweep, options->quick, error);
}

static bool settle_local_ranks(nh_run_options *options, nh_error *error)
{
    const char *text = options->gpus_text;
    if (!text || getenv(NH_ENV_LAUNCH_RECORD))
        return true;
    if (strcmp(text, "all") == 0)
        options->local_ranks = NH_ALL_GPUS;
    else if (!nh_parse_int(text, &options->local_ranks) || options->local_ranks < 1 ||
             options->local_ranks > MOST_LOCAL_RANKS)
        return nh_error_set(error, "-g takes a number from 1 to %d, or all; not '%s'",
                            MOST_LOCAL_RANKS, text);
    /* As in nccl-tests, -g 1 asks nothing of a launched rank, nor of a program with its own main.
     */
    if (options->local_ranks == 1 && (nh_mpi_processes() || nh_own_program))
        options->local_ranks = 0;
    return true;
}

bool nh_run_options_parse(int argc, char *const *argv, nh_run_options *options, nh_error *error)
{
    if (!parse(argc, argv, options, error) || !settle_local_ranks(options, error))
        return false;
    return (options->threads == 1 && (!options->local_ranks || !nh_mpi_processes())) ||
           refuse_several_gpus(options, error);
}

/* Nothing if the value is the `usual` one. */
static void add_option(nh_text *text, const nh_option *option, const void *value, const void *usual,
                       const nh_strings *specs)
{
    NH_AUTO(nh_text) word = {0};
    bool is_int = option->kind == NH_OPTION_INT || option->kind == NH_OPTION_SIZE;
    if (option->kind == NH_OPTION_FLAG && *(const bool *)value) {
        nh_text_separate(text, " ");
        nh_text_printf(text, "--%s", option->name);
    } else if (is_int && *(const int64_t *)value != *(const int64_t *)usual) {
        nh_text_printf(&word, "%" PRId64, *(const int64_t *)value);
    } else if (option->kind == NH_OPTION_REAL && *(const double *)value != *(const double *)usual) {
        nh_text_printf(&word, "%.15g", *(const double *)value);
    } else if (option->kind == NH_OPTION_TEXT &&
               *(const char *const *)value != *(const char *const *)usual) {
        nh_text_add(&word, *(const char *const *)value);
    } else if (option->kind == NH_OPTION_LIST) {
        const nh_strings *list = value;
        for (size_t i = 0; i < list->count; i++)
            add_value(text, option->name, list->items[i], specs);
    }
    if (word.length)
        add_value(text, option->name, word.data, specs);
}

/* Which NH_WITH_ flag the option that is stored at `value` needs, or 0. */
static unsigned needs(const nh_run_options *options, const nh_syntax *syntax, const void *value)
{
    if (value == &options->seed || value == &options->soak_s || value == &options->baselines ||
        value == &options->out || value == &options->progress || value == &options->sweep.json_path)
        return NH_WITH_OCCASION;
    if (value == &options->margin_percent && !options->variant_specs.count)
        return NH_WITH_MARGIN;
    if (value == &options->budget_s || value == &options->all_pairs)
        return NH_WITH_CHECK;
    if (value == &options->expect_busbw_GBs)
        return NH_WITH_FLOOR;
    if (value == &options->full)
        return NH_WITH_FULL;
    return syntax == &nh_sweep_syntax ? NH_WITH_SWEEP : 0;
}

void nh_text_add_run_options(nh_text *text, const nh_run_options *options, unsigned with)
{
    NH_AUTO(nh_run_options) usual = {0};
    nh_error error;
    parse(options->quick, (char *[]){"--quick"}, &usual, &error);
    if (options->variant_specs.count)
        usual.launches = AB_LAUNCHES;
    for (const nh_syntax *syntax = &nh_run_syntax; syntax; syntax = syntax->continuation) {
        for (const nh_option *option = syntax->options;
             option < syntax->options + syntax->option_count; option++) {
            const void *value = (const char *)options + option->offset;
            if (value == &options->gpus_text || value == &options->threads)
                continue; /* they belong to the launch */
            if (!(needs(options, syntax, value) & ~with))
                add_option(text, option, value, (const char *)&usual + option->offset,
                           &options->variant_specs);
        }
    }
}

void nh_run_options_free(nh_run_options *options)
{
    nh_strings_free(&options->patterns);
    nh_strings_free(&options->sim_faults);
    nh_strings_free(&options->variant_specs);
    nh_strings_free(&options->baselines);
    nh_expectations_free(&options->expect);
    nh_variants_free(&options->variants);
    free(options->sizes);
    *options = (nh_run_options){0};
}
