#include "base/clock.h"
#include "base/exit_code.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "run/libraries.h"
#include "run/options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RANK_0_HEAD_START_S 3.0

/* Before MPI is up, each rank would print the same error. So the others wait: rank 0's exit
 * usually ends them, and an error that only they have is still told. */
static int refuse(int exit_code, const nh_error *error)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"};
    const char *rank = NULL;
    for (size_t i = 0; !rank && i < NH_COUNT(variables); i++)
        rank = getenv(variables[i]);
    if (rank && strcmp(rank, "0") != 0) {
        nh_sleep_s(RANK_0_HEAD_START_S);
        nh_complain("rank %s: %s", rank, error->message);
    } else {
        nh_complain("%s", error->message);
    }
    return exit_code;
}

static void become_runner(int argc, char **argv, nh_error *error)
{
    char *runner = nh_own_file(NH_RUNNER_FILE, error);
    if (!runner)
        return;
    char **arguments = nh_calloc((size_t)argc + 2, sizeof(char *));
    arguments[0] = runner;
    memcpy(arguments + 1, argv, (size_t)argc * sizeof(char *));
    execv(runner, arguments);
    nh_error_set(error, "cannot start %s: %s", runner, strerror(errno));
    free(arguments);
    free(runner);
}

int nh_command_run(int argc, char **argv)
{
    if (nh_options_help(&nh_run_syntax, argc, argv))
        return NH_EXIT_PASS;
    nh_run_options options;
    nh_error error;
    bool usable = nh_run_options_parse(argc, argv, &options, &error);
    if (usable && nh_libraries_choose(options.sim, options.nccl, &error))
        become_runner(argc, argv, &error);
    nh_run_options_free(&options);
    return refuse(usable ? NH_EXIT_SETUP : NH_EXIT_USAGE, &error);
}
