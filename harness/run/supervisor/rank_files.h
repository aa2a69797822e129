/* raw/rank<N>_<table>.csv. Each row is one write, so a kill loses none that was made. */
#ifndef NH_RUN_SUPERVISOR_RANK_FILES_H
#define NH_RUN_SUPERVISOR_RANK_FILES_H

#include "table/row.h"

#define NH_RAW_DIRECTORY "raw"

/* Makes the file with its header. Returns a descriptor, or -1 with errno set: EEXIST if the file
 * is there, for it is never overwritten. */
int nh_rank_file_create(const char *directory, int rank, const nh_table *table, nh_error *error);
int nh_rank_file_reopen(const char *directory, int rank, const nh_table *table, nh_error *error);
bool nh_rank_file_append(int fd, const nh_row *row, nh_error *error);

#endif
