/* Inside the NCCL log reader: which process wrote a line. Where processes share a file, other
 * output runs into the host name that starts a line, or tears a piece off it. */
#ifndef NH_FORMATS_NCCL_LOG_PROCESSES_H
#define NH_FORMATS_NCCL_LOG_PROCESSES_H

#include "formats/nccl_log.h"

/* The processes of one file. */
typedef struct {
    nh_nccl_log *log;
    size_t first;
    int *slots; /* a hash table of process indices, plus one */
    size_t slot_count;
} nh_log_roster;

/* Counts a line for the process whose host name ends `word`, and returns its index, or -1 if the
 * log has NH_MAX_RANKS others. */
int nh_log_roster_count(nh_log_roster *roster, const char *word, size_t length, int pid);
/* Gives the lines with a damaged host name to their real process, and frees the table. */
void nh_log_roster_finish(nh_log_roster *roster);

#endif
