#include "base/clock.h"
#include "base/launcher.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "run/libraries.h"
#include "run/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RANK_0_HEAD_START_S 3.0

/* Before MPI is up, each rank would print the same error. So the others wait: rank 0's exit
 * usually ends them, and an error that only they have is still told. */
static int refuse(int exit_code, const nh_error *error)
{
    int rank = nh_launcher_rank(true);
    if (rank > 0) {
        nh_sleep_s(RANK_0_HEAD_START_S);
        nh_complain("rank %d: %s", rank, error->message);
    } else {
        nh_complain("%s", error->message);
    }
    return exit_code;
}

/* The loader lists what it would load, and runs none of it. */
static bool loader_lacks_nccl(const char *runner)
{
    NH_AUTO(nh_text) command = {0};
    nh_text_add(&command, "LD_TRACE_LOADED_OBJECTS=1 exec ");
    nh_text_add_shell_word(&command, runner);
    FILE *list = popen(command.data, "re"); /* NOLINT(cert-env33-c): our own file, quoted */
    bool lacks = false;
    for (char line[512]; list && fgets(line, sizeof(line), list);)
        lacks |= strstr(line, "libnccl.so.2 => not found") != NULL;
    if (list)
        pclose(list);
    return lacks;
}

static bool choose_libraries(const nh_run_options *options, const char *runner, nh_error *error)
{
    unsetenv(NH_ENV_NCCL_WHEEL);
    if (options->sim || options->nccl || !loader_lacks_nccl(runner))
        return nh_libraries_choose(options->sim, options->nccl, error);
    NH_AUTO_FREE char *wheel = nh_nccl_wheel_find();
    if (!wheel)
        return nh_error_set(
            error,
            "NCCL was not found: libnccl.so.2 is not on the loader's path, and no nvidia-nccl "
            "wheel is installed in the usual places. Name it with --nccl PATH. To try the harness "
            "without a GPU, add --sim");
    setenv(NH_ENV_NCCL_WHEEL, "1", 1);
    return nh_libraries_choose(false, wheel, error);
}

static void become_runner(char *runner, int argc, char **argv, nh_error *error)
{
    NH_AUTO_FREE char **arguments = nh_calloc((size_t)argc + 2, sizeof(char *));
    arguments[0] = runner;
    memcpy(arguments + 1, argv, (size_t)argc * sizeof(char *));
    execv(runner, arguments);
    nh_error_set(error, "cannot start %s: %s", runner, strerror(errno));
}

static int run(int argc, char **argv, nh_error *error)
{
    NH_AUTO(nh_run_options) options = {0};
    bool usable = nh_run_options_parse(argc, argv, &options, error);
    NH_AUTO_FREE char *runner = usable ? nh_own_file(NH_RUNNER_FILE, error) : NULL;
    if (runner && choose_libraries(&options, runner, error))
        become_runner(runner, argc, argv, error);
    return refuse(usable ? NH_EXIT_SETUP : NH_EXIT_USAGE, error);
}

const nh_command nh_command_run = {&nh_run_syntax, run};

/* From cases/. */
extern const char nh_check_case[];

static const nh_syntax check_syntax = {
    .usage =
        "nccl-harness check [OPTION...]\n"
        "       mpirun -np N nccl-harness check [OPTION...]\n\n"
        "Checks this node with all its GPUs, or under a launcher the whole allocation: hardware,\n"
        "data, path, and bandwidth against the hardware's ceiling. It names the part at fault.\n"
        "Its own options are --budget, --all-pairs and --expect-busbw.",
    .examples = {"nccl-harness check",
                 "srun --mpi=pmix -N 16 --ntasks-per-node 8 nccl-harness check --budget 600",
                 "nccl-harness check -g 24 --sim --sim-model nvswitch-ib --sim-hosts 3"},
    .continuation = &nh_run_options_syntax,
};

static int check(int argc, char **argv, nh_error *error)
{
    NH_AUTO(nh_run_options) options = {0};
    if (!nh_run_options_parse(argc, argv, &options, error) ||
        (options.patterns.count &&
         !nh_error_set(error, "check takes options only, not '%s'", options.patterns.items[0])))
        return refuse(NH_EXIT_USAGE, error);
    NH_AUTO_FREE char **arguments = nh_calloc((size_t)argc + 2, sizeof(char *));
    int count = 0;
    arguments[count++] = (char *)nh_check_case;
    if (!options.gpus_text && !nh_mpi_processes())
        arguments[count++] = "--ngpus=all";
    memcpy(arguments + count, argv, (size_t)argc * sizeof(char *));
    return run(count + argc, arguments, error);
}

const nh_command nh_command_check = {&check_syntax, check};
