/* What is known of a user's own program that hosts the library. */
#ifndef NH_BASE_PROGRAM_H
#define NH_BASE_PROGRAM_H

/* Its name and its own arguments, as shell words; NULL under the nccl-harness command. */
extern const char *nh_own_program;
/* Why it cannot be spawned as a worker; NULL if it can. */
extern const char *nh_why_no_workers;

/* The shell words that start a run, up to the patterns and options. */
const char *nh_run_command(void);

#endif
