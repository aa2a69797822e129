/* A finding spelled out: which ranks stand on each rank group of it, and where in the program. */
#ifndef NH_DIAGNOSE_FINDING_REPORT_H
#define NH_DIAGNOSE_FINDING_REPORT_H

#include "base/rank_set.h"
#include "diagnose/findings.h"

#define NH_PROCESSES_NAMED 4

typedef enum {
    NH_ROLE_CALLED,
    NH_ROLE_ABSENT, /* `call` is the last that they made */
    NH_ROLE_AHEAD,  /* they made the call, but their rings have moved on */
    NH_ROLE_QUEUED, /* behind `before` */
    NH_ROLE_LATE,   /* they have not made the call, and have made `before` */
    NH_ROLE_STANDING,
} nh_role;

/* Where the thread of an absent or a standing rank is. */
typedef enum {
    NH_STATE_NONE,
    NH_STATE_OUTSIDE,
    NH_STATE_WAITING,
    NH_STATE_INSIDE,
    NH_STATE_STOPPED,
    NH_STATE_EXITED,
} nh_state;

typedef struct {
    nh_role role;
    nh_state state;
    bool ended; /* the process is gone, and `state` is where it was then */
    uint64_t comm;
    nh_rank_set ranks;
    nh_rank_set job_ranks;
    const nh_journal_file *file; /* of the first rank, whose calls stand for the rank group's */
    const nh_call *call;
    const nh_journal_file *call_file;
    const nh_call *before;
    const nh_journal_file *processes[NH_PROCESSES_NAMED];
    size_t process_count; /* those named */
    bool more_processes;
    bool mixed; /* it also takes ranks that fit no rank group */
} nh_rank_group;

typedef struct {
    const char *kind;
    const char *field;
    const nh_communicator *comm;
    uint64_t sequence;
    bool has_sequence;
    bool secondary;
    nh_text text;
    nh_rank_group *rank_groups;
    size_t rank_group_count;
} nh_finding_report;

void nh_report_finding(const nh_journal_set *journals, const nh_journal_finding *finding,
                       nh_finding_report *report);
/* Where the threads of the communicator's ranks are, when nothing is found. */
void nh_report_positions(const nh_communicator *comm, nh_finding_report *report);
void nh_finding_report_free(nh_finding_report *report);

/* The short form of an identity. */
#define NH_COMM_FORMAT "%08x"
#define NH_COMM_NAME(identity) ((unsigned)(identity))

#endif
