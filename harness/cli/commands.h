#ifndef NH_CLI_COMMANDS_H
#define NH_CLI_COMMANDS_H

#include "base/exit_code.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/text.h"

/* From a command that has set its error, which main then prints, exiting with NH_EXIT_USAGE. */
#define NH_REFUSED (-1)

typedef struct {
    const nh_syntax *syntax; /* for --help; NULL if `run` sees to that */
    /* Takes the arguments after the command's name, and returns the exit code or NH_REFUSED. */
    int (*run)(int argc, char **argv, nh_error *error);
} nh_command;

extern const nh_command nh_command_check, nh_command_run, nh_command_list, nh_command_reduce,
    nh_command_compare, nh_command_analyze, nh_command_audit, nh_command_ncu, nh_command_nsys,
    nh_command_exec, nh_command_diagnose, nh_command_trend;

/* To standard output; fails if that is full or closed. */
bool nh_print_text(const nh_text *text, nh_error *error);
/* To a path that the user named, making its directory. A plain file is replaced in one step. */
bool nh_save_text(const char *path, const nh_text *text, nh_error *error);

/* As a shell finds it. For the caller to free. */
char *nh_program_find(const char *name, nh_error *error);
/* Refuses a program whose calls preloaded libraries would not get. A script passes unseen. */
bool nh_program_check(const char *path, bool sim, nh_error *error);
/* Makes ours the profiler plugin of the next program, unless the site has one. */
bool nh_profiler_choose(nh_error *error);

#endif
