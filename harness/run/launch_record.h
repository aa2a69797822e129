/* What rank 0 tells the process that started it under -g. The writers do nothing otherwise. */
#ifndef NH_RUN_LAUNCH_RECORD_H
#define NH_RUN_LAUNCH_RECORD_H

#include <limits.h>
#include <stdbool.h>

/* The whole of the file that NH_ENV_LAUNCH_RECORD names. */
typedef struct {
    bool ended;
    int exit_code;
    char directory[PATH_MAX]; /* empty until it is claimed */
} nh_launch_record;

void nh_launch_record_directory(const char *directory);
void nh_launch_record_exit(int exit_code);

#endif
