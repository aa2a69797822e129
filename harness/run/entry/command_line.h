/* The process's real command line, of which nh_main may be given only a part. */
#ifndef NH_RUN_ENTRY_COMMAND_LINE_H
#define NH_RUN_ENTRY_COMMAND_LINE_H

#include "base/text.h"

/* Reads it once, and sets nh_own_program to the words that are not among `argv`'s arguments. */
void nh_command_line_read(int argc, char **argv);
/* Ends at a null. */
char **nh_command_line(void);
/* As shell words. */
void nh_text_add_command_line(nh_text *text);

#endif
