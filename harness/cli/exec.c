#include "base/files.h"
#include "base/launcher.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "journal/settings.h"
#include "journal/writer.h"
#include "run/libraries.h"
#include "run/loader.h"
#include "run/sim_options.h"
#include "sim/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GPUS_WITHOUT_LAUNCHER 4

typedef struct {
    nh_run_options run; /* first, since its table counts offsets from itself */
    const char *trace;
    bool device_progress;
    bool skip_kernels;
    char **command;
    int rank;
    int rank_count; /* 0 without a launcher */
} exec_options;

#define NH_OPTIONS exec_options
static const nh_option own_options[] = {
    NH_OPTION("trace", TEXT, trace, "DIR",
              "keep a journal of each process's NCCL calls here, for diagnose"),
    NH_OPTION("device-progress", FLAG, device_progress, NULL,
              "make --trace record whether each kernel starts and ends; this costs a core"),
    NH_OPTION("skip-kernels", FLAG, skip_kernels, NULL,
              "skip the program's own kernels, which --sim cannot run"),
};

/* Takes the choice of libraries from the table of `run`. The caller frees the options. */
static nh_syntax make_syntax(void)
{
    nh_option *options = NULL;
    size_t count = 0;
    for (size_t i = 0; i < NH_COUNT(own_options); i++)
        *NH_APPEND(options, count) = own_options[i];
    for (size_t i = 0; i < nh_run_syntax.option_count; i++) {
        const char *name = nh_run_syntax.options[i].name;
        if (!strcmp(name, "nccl") || !strcmp(name, "sim") || !strncmp(name, "sim-", strlen("sim-")))
            *NH_APPEND(options, count) = nh_run_syntax.options[i];
    }
    return (nh_syntax){
        .usage = "nccl-harness exec [OPTION...] -- PROGRAM [ARGUMENT...]\n\n"
                 "Runs an NCCL program as it is: with a call journal, on the simulator, or on\n"
                 "another NCCL. Put it after mpirun or srun. It exits as the program does.",
        .examples = {"mpirun -np 8 nccl-harness exec --trace journals -- ./train",
                     "nccl-harness exec --trace journals --device-progress -- torchrun train.py",
                     "nccl-harness exec --sim -- ./my_test"},
        .options = options,
        .option_count = count};
}

static bool check_simulation(exec_options *options, nh_error *error)
{
    nh_run_options *run = &options->run;
    if (!nh_sim_options_settle(run, error))
        return false;
    if (options->skip_kernels && !run->sim)
        return nh_error_set(error, "--skip-kernels needs --sim");
    if (run->sim && run->nccl)
        return nh_error_set(error,
                            "--sim brings its own NCCL, so it excludes --nccl; see --sim-nccl");
    if (run->sim_hosts > 1 && !options->rank_count)
        return nh_error_set(error,
                            "--sim-hosts spreads a launcher's processes: put exec after mpirun");
    if (options->rank_count && run->highest_fault_rank >= options->rank_count)
        return nh_error_set(error,
                            "--sim-fault names rank %" PRId64 ", but the processes are 0 to %d",
                            run->highest_fault_rank, options->rank_count - 1);
    return true;
}

static bool parse(const nh_syntax *syntax, int argc, char **argv, exec_options *options,
                  nh_error *error)
{
    int own_count = 0;
    while (own_count < argc && strcmp(argv[own_count], "--") != 0)
        own_count++;
    options->command = argv + NH_MIN(own_count + 1, argc);
    if (own_count + 1 >= argc)
        return nh_error_set(error, "exec needs -- and then a program; see --help");
    if (!nh_options_parse(syntax, own_count, argv, options, &options->run.patterns, error))
        return false;
    if (options->run.patterns.count)
        return nh_error_set(error, "'%s' is no option; the program goes after --",
                            options->run.patterns.items[0]);
    if (options->device_progress && !options->trace)
        return nh_error_set(error, "--device-progress needs --trace");
    const char *variable;
    int64_t launched = nh_launched_processes(&variable);
    options->rank = NH_MAX(nh_launcher_rank(false), 0);
    options->rank_count = launched > 0 && launched <= INT32_MAX ? (int)launched : 0;
    return check_simulation(options, error) &&
           (options->trace || options->run.sim || options->run.nccl ||
            nh_error_set(error, "exec needs --trace, --sim or --nccl; see --help"));
}

/* Absolute, since the program may change its directory. */
static bool prepare_trace(const char *directory, nh_error *error)
{
    if (!nh_make_directories(directory, error))
        return false;
    NH_AUTO_FREE char *path = realpath(directory, NULL);
    bool ok = path && access(path, W_OK | X_OK) == 0;
    if (ok)
        setenv(NH_ENV_TRACE, path, 1);
    else
        nh_error_set(error, "cannot write journals into %s: %s", directory, strerror(errno));
    return ok;
}

/* A program on its own may fill every GPU, and their memory is the host's. */
static void prepare_simulator(const exec_options *options)
{
    nh_run_options run = options->run;
    if (!options->rank_count && !run.sim_gpus)
        run.sim_gpus = GPUS_WITHOUT_LAUNCHER;
    char host[256] = "";
    gethostname(host, sizeof(host) - 1);
    nh_sim_options_export(&run, options->rank,
                          options->rank_count ? options->rank_count : (int)run.sim_gpus, host,
                          sizeof(host));
    setenv(NH_SIM_ENV_SKIP_KERNELS, options->skip_kernels ? "1" : "0", 1);
    if (options->rank)
        return;
    nh_complain("SIMULATED: no GPU is used, and times are not a GPU's%s",
                options->skip_kernels ? "; the program's own kernels are skipped" : "");
    if (!options->rank_count && options->run.highest_fault_rank > 0)
        nh_complain("a fault's rank= is a process's rank under a launcher; one alone is rank 0");
}

static bool preload(const exec_options *options, nh_error *error)
{
    return nh_libraries_choose(options->run.sim, options->run.nccl, error) &&
           (!options->run.sim ||
            nh_loader_preload(nh_own_file(NH_SIM_BOUNDARY_FILE, error), NULL, error)) &&
           nh_loader_preload(nh_own_file(NH_LOOKUP_FILE, error), NULL, error);
}

/* Returns only after a failure, with the exit code. */
static int become_program(const exec_options *options, nh_error *error)
{
    NH_AUTO_FREE char *path = nh_program_find(options->command[0], error);
    if (!path)
        return NH_EXIT_USAGE;
    int exit_code = NH_EXIT_SETUP;
    if (nh_program_check(path, options->run.sim, error) && preload(options, error)) {
        exit_code = NH_EXIT_USAGE;
        if ((!options->device_progress || nh_profiler_choose(error)) &&
            (!options->trace || prepare_trace(options->trace, error))) {
            if (options->run.sim)
                prepare_simulator(options);
            execvp(path, options->command);
            nh_error_set(error, "cannot run %s: %s", path, strerror(errno));
        }
    }
    return exit_code;
}

static int exec_program(int argc, char **argv, nh_error *error)
{
    nh_syntax syntax = make_syntax();
    exec_options options = {0};
    int exit_code = NH_EXIT_PASS;
    if (!nh_options_help(&syntax, argc, argv)) {
        exit_code = parse(&syntax, argc, argv, &options, error) ? become_program(&options, error)
                                                                : NH_EXIT_USAGE;
        nh_complain("%s", error->message);
    }
    nh_run_options_free(&options.run);
    free((void *)syntax.options);
    return exit_code;
}

const nh_command nh_command_exec = {NULL, exec_program};
