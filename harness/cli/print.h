/* Where a command's result goes. */
#ifndef NH_CLI_PRINT_H
#define NH_CLI_PRINT_H

#include "base/text.h"

/* To standard output; fails if that is full or closed. */
bool nh_print_text(const nh_text *text, nh_error *error);
/* To a path that the user named, making its directory. A plain file is replaced in one step. */
bool nh_save_text(const char *path, const nh_text *text, nh_error *error);

#endif
