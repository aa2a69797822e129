/* Finds what is wrong, in time and memory that follow the number of calls. Only the few findings
 * that are shown get their ranks spelled out. */
#ifndef NH_DIAGNOSE_FINDINGS_H
#define NH_DIAGNOSE_FINDINGS_H

#include "diagnose/journal_set.h"

/* Causes come before what may be their effects. */
typedef enum {
    NH_FINDING_BAD_INIT,
    NH_FINDING_MISMATCH,
    NH_FINDING_LOST_MISMATCH, /* among calls that the rings no longer hold */
    NH_FINDING_OPEN_GROUP,
    NH_FINDING_CYCLE,
    NH_FINDING_NEVER_JOINED,
    NH_FINDING_ABSENT,
    NH_FINDING_UNMATCHED,
    NH_FINDING_NO_JOURNAL,
    NH_FINDING_TEARDOWN,
} nh_finding_kind;

/* In a cycle, `slot` cannot complete before the next step's does. */
typedef struct {
    const nh_slot *slot;
    bool by_absence; /* a rank has yet to make the call; otherwise it queued it behind the other */
} nh_cycle_step;

typedef struct {
    nh_finding_kind kind;
    nh_communicator *comm;
    const nh_slot *slot; /* NULL if no journal holds the call */
    uint64_t sequence;
    const char *field;
    nh_comm_rank *comm_rank; /* the one that an unmatched call waits for, or whose group is open */
    nh_cycle_step *steps;
    size_t step_count;
    bool secondary; /* the ranks that it waits for are waiting too */
    int64_t time_ns;
} nh_journal_finding;

/* A call that waits for a rank that has not made its own. */
typedef struct {
    const nh_slot *slot;
    nh_comm_rank *comm_rank;
} nh_absence;

typedef struct {
    nh_journal_finding *items;
    size_t count;
    nh_absence *absences;
    size_t absence_count;
    bool *broken; /* for each slot: it can never complete */
    /* Processes order two communicators' calls differently, though not on one stream. */
    bool loose_cycle;
} nh_journal_findings;

/* In order of importance. The journal set must be lined up. */
void nh_findings_find(nh_journal_set *journals, nh_journal_findings *findings);
void nh_findings_free(nh_journal_findings *findings);

/* Whether its thread has yet to return from the call, or from the end of the call's group. */
bool nh_call_is_unreturned(const nh_journal_file *file, const nh_call *call);
/* Whether the rank's thread left open the group that holds its newest call. */
bool nh_comm_rank_left_group_open(const nh_comm_rank *comm_rank);
/* Whether a rank that has not begun its teardown holds up those that have. */
bool nh_comm_rank_delays_teardown(const nh_comm_rank *comm_rank);
/* Follows who waits for whom, across communicators. Adds a finding for each job's first cycle, and
 * marks the threads that are held up. */
void nh_waits_trace(nh_journal_set *journals, nh_journal_findings *findings);

#endif
