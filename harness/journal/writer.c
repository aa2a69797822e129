#include "journal/writer.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/rank_set.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIELDS_FROM_STATE_TO_START 19

static void read_line(const char *path, char *line, int size)
{
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file))
        line[0] = '\0';
    if (file)
        fclose(file);
}

/* Returns the kernel's letter for the process's state, or 0 if there is no such process. */
static char read_process(int pid, uint64_t *start_ticks)
{
    char path[32];
    char line[1024];
    snprintf(path, sizeof(path), "/proc/%d/stat", pid);
    read_line(path, line, sizeof(line));
    const char *name_end = strrchr(line, ')');
    const char *field = name_end ? strchr(name_end, ' ') : NULL;
    for (int i = 0; field && i < FIELDS_FROM_STATE_TO_START; i++)
        field = strchr(field + 1, ' ');
    if (!field)
        return 0;
    *start_ticks = strtoull(field, NULL, 10);
    return name_end[2];
}

void nh_writer_describe_self(nh_writer *writer)
{
    char boot[64];
    struct stat space = {0};
    read_line("/proc/sys/kernel/random/boot_id", boot, sizeof(boot));
    stat("/proc/self/ns/pid", &space);
    *writer = (nh_writer){.boot = nh_hash(NH_HASH_START, boot, strlen(boot)),
                          .pid_space = space.st_ino,
                          .pid = getpid()};
    gethostname(writer->host, sizeof(writer->host) - 1);
    read_process(writer->pid, &writer->start_ticks);
}

nh_process_state nh_writer_process_state(const nh_writer *writer)
{
    static nh_writer self;
    if (!self.pid)
        nh_writer_describe_self(&self);
    if (writer->stage == NH_WRITER_EXITED)
        return NH_PROCESS_EXITED;
    if (writer->boot != self.boot)
        return NH_PROCESS_ELSEWHERE;
    if (writer->pid_space != self.pid_space)
        return NH_PROCESS_UNSEEN;
    uint64_t start_ticks = 0;
    char state = read_process(writer->pid, &start_ticks);
    if (!state || state == 'Z' || state == 'X' || start_ticks != writer->start_ticks)
        return NH_PROCESS_GONE;
    return state == 'T' || state == 't' ? NH_PROCESS_STOPPED : NH_PROCESS_ALIVE;
}
