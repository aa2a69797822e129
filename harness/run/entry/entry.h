/* From `main` to the supervisor. */
#ifndef NH_RUN_ENTRY_ENTRY_H
#define NH_RUN_ENTRY_ENTRY_H

#include "base/text.h"
#include "run/options.h"
#include <nccl_harness/case.h>

/* Reads the process's real command line, of which nh_main may be given only a part, and sets
 * nh_own_program to the words that are not among `argv`'s arguments. */
void nh_command_line_read(int argc, char **argv);
/* Ends at a null. */
char **nh_command_line(void);
/* As shell words. */
void nh_text_add_command_line(nh_text *text);
/* --help and --list of a user's own program. Neither needs MPI or a GPU. Answers if the arguments
 * ask for either, and says whether they did. */
bool nh_describe(int argc, char **argv, const nh_suite_def *const *suites, size_t suite_count,
                 int *exit_code);

/* Executes the program afresh with the right preloads, unless it has them. Returns false if it
 * lacks them and cannot be given them. The probe then checks what was really loaded. */
bool nh_restart_if_needed(const nh_run_options *options, nh_error *error);
/* For workers, in which a variant may preload another NCCL: that would come ahead of a journal
 * that is only linked. */
bool nh_preload_journal(nh_error *error);
/* `run -g`: starts the ranks on this host, and stands for them towards the user. Returns false,
 * having started nothing, if this process is itself a rank. */
bool nh_run_local_ranks(const nh_run_options *options, int *exit_code);

/* Descriptors of the calling process's parent, which the ranks open through /proc. */
typedef struct {
    int output;
    int errors;
    int record;
} nh_rank_descriptors;

/* In a forked child: becomes MPI's launcher. Returns only on failure. */
void nh_launcher_exec(int rank_count, nh_rank_descriptors descriptors, nh_error *error);

#endif
