/* The command. It links no CUDA, NCCL or MPI, so the offline commands work on any machine. */
#include "cli/commands.h"

#include <stdio.h>
#include <string.h>

#ifdef NH_OFFLINE
#define WITH_GPU(command) NULL
#else
#define WITH_GPU(command) command
#endif

static const struct {
    const char *name;
    const nh_command *command;
    const char *help;
} commands[] = {
    {"check", WITH_GPU(&nh_command_check),
     "check a node or a cluster against its hardware, and name the part at fault"},
    {"run", WITH_GPU(&nh_command_run), "run cases, under mpirun with one rank for each GPU"},
    {"list", WITH_GPU(&nh_command_list), "show the cases and what each checks"},
    {"reduce", &nh_command_reduce, "make summaries and reports from a run's rank files"},
    {"compare", &nh_command_compare, "test a run against a baseline for regressions"},
    {"trend", &nh_command_trend, "find the runs at which figures changed, over many nights"},
    {"analyze", &nh_command_analyze,
     "find stragglers, late ranks and slow hosts in a run or in nccl-tests output"},
    {"audit", &nh_command_audit, "show the path that NCCL took, from its logs"},
    {"ncu", &nh_command_ncu, "turn Nsight Compute exports into checked metrics"},
    {"nsys", &nh_command_nsys, "count kernels and NCCL's share in Nsight Systems exports"},
    {"exec", WITH_GPU(&nh_command_exec),
     "run any NCCL program on the simulator, or with a call journal"},
    {"diagnose", &nh_command_diagnose, "tell why a job died or hangs, from its logs or journals"},
};

static int run(const nh_command *command, int argc, char **argv)
{
    if (command->syntax && nh_options_help(command->syntax, argc, argv))
        return NH_EXIT_PASS;
    nh_error error;
    int exit_code = command->run(argc, argv, &error);
    if (exit_code != NH_REFUSED)
        return exit_code;
    nh_complain("%s", error.message);
    return NH_EXIT_USAGE;
}

static void print_usage(FILE *out)
{
    fputs("Usage: nccl-harness COMMAND [ARGUMENT...]\n\nExamples:\n"
          "    nccl-harness check\n    nccl-harness diagnose slurm-4711.out\n    nccl-harness "
          "compare monday tuesday\n\nCommands:\n",
          out);
    for (size_t i = 0; i < NH_COUNT(commands); i++)
        fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].help);
    fputs("\nEach takes --help. Exit codes: 0 pass, 1 a check failed, 2 bad usage or input,\n"
          "3 the set-up cannot run, 4 hang, crash or interruption, 5 a regression,\n"
          "77 all skipped.\n",
          out);
}

static int dispatch(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < NH_COUNT(commands); i++) {
        if (strcmp(name, commands[i].name) != 0)
            continue;
        if (commands[i].command)
            return run(commands[i].command, argc - 2, argv + 2);
        nh_complain("this is an offline build, and %s needs one with CUDA, NCCL and MPI", name);
        return NH_EXIT_SETUP;
    }
    if (strcmp(name, "--version") == 0) {
        puts("nccl-harness " NH_VERSION);
        return NH_EXIT_PASS;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_usage(stdout);
        return NH_EXIT_PASS;
    }
    NH_AUTO(nh_strings) names = {0};
    for (size_t i = 0; i < NH_COUNT(commands); i++)
        nh_strings_add(&names, commands[i].name);
    const char *nearest = nh_strings_nearest(&names, name);
    if (nearest) {
        nh_complain("unknown command '%s'; did you mean %s?", name, nearest);
        return NH_EXIT_USAGE;
    }
    if (*name)
        nh_complain("unknown command '%s'", name);
    print_usage(stderr);
    return NH_EXIT_USAGE;
}

int main(int argc, char **argv)
{
    int exit_code = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return exit_code;
    nh_complain("cannot write to standard output");
    return exit_code == NH_EXIT_PASS || exit_code == NH_EXIT_SKIPPED ? NH_EXIT_USAGE : exit_code;
}
