/* The program that `exec` is to become. */
#ifndef NH_CLI_EXEC_PROGRAM_H
#define NH_CLI_EXEC_PROGRAM_H

#include "base/text.h"

/* As a shell finds it. For the caller to free. */
char *nh_program_find(const char *name, nh_error *error);
/* Refuses a program whose calls preloaded libraries would not get. A script passes unseen. */
bool nh_program_check(const char *path, bool sim, nh_error *error);

#endif
