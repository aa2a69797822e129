/* Which process writes a journal, and what has become of it. Part of the journal's file format. */
#ifndef NH_JOURNAL_WRITER_H
#define NH_JOURNAL_WRITER_H

#include <stdint.h>

typedef enum {
    NH_WRITER_SUPERVISOR, /* of `run`, whose journal does not tell how its workers ended */
    NH_WRITER_TRACED,
    NH_WRITER_EXITED,
} nh_writer_stage;

typedef struct {
    char host[72];
    uint64_t boot;        /* the same for processes under one running kernel */
    uint64_t pid_space;   /* and for those that mean the same by a process id */
    uint64_t start_ticks; /* since process ids are used again */
    int32_t pid;
    int32_t stage;
    int32_t exit_status;
    char reserved[20];
} nh_writer;

typedef enum {
    NH_PROCESS_ALIVE,
    NH_PROCESS_STOPPED, /* by a signal or a debugger */
    NH_PROCESS_EXITED,
    NH_PROCESS_GONE,      /* without a call of exit */
    NH_PROCESS_UNSEEN,    /* in another container of this machine */
    NH_PROCESS_ELSEWHERE, /* on another machine, or before a reboot */
} nh_process_state;

void nh_writer_describe_self(nh_writer *writer);
nh_process_state nh_writer_process_state(const nh_writer *writer);

#endif
