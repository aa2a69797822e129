/* A directory of journals, with each communicator's ranks and calls brought together. */
#ifndef NH_DIAGNOSE_JOURNAL_SET_H
#define NH_DIAGNOSE_JOURNAL_SET_H

#include "diagnose/journal_file.h"

/* One rank of one communicator. */
typedef struct {
    const nh_comm_facts *facts;
    nh_journal_file *file;
    int rank;
    int job_rank;          /* the launcher's, or else in the communicator's oldest ancestor */
    const nh_call *latest; /* its newest call on the communicator; NULL if there is none */
    size_t waiting_routes; /* of sends and receives that wait for it */
} nh_comm_rank;

typedef struct {
    uint64_t identity;
    int size;
    nh_comm_rank *comm_ranks; /* by rank */
    size_t comm_rank_count;
    nh_slot *slots; /* the collectives in order, then each route's transfers in order */
    size_t slot_count;
    size_t job;
    bool ready;    /* some rank completed its init, so all have joined */
    bool excused;  /* on every rank */
    bool finished; /* every rank destroyed it, or exited with status 0 */
    bool sound;    /* no rank is there twice, and all agree on the size */
} nh_communicator;

/* Processes that communicators connect. */
typedef struct {
    bool communicates; /* it has a communicator */
    bool running;
    bool alive;     /* some process may still exist */
    bool elsewhere; /* on another machine */
    int64_t newest_ns;
    int64_t longest_pause_ns;
} nh_journal_job;

typedef struct {
    nh_journal_file *files;
    nh_history *histories; /* one for each file */
    size_t file_count;
    size_t blank_count; /* files that their processes had not set up yet */
    size_t newest_kept; /* of each journal's calls, if there are too many to keep all; else 0 */
    nh_comm_rank *comm_ranks;
    size_t comm_rank_count;
    nh_communicator *comms; /* by identity */
    size_t comm_count;
    nh_call_record *records;
    size_t record_count;
    nh_slot *slots;
    size_t slot_count;
    nh_journal_job *jobs;
    size_t job_count;
} nh_journal_set;

/* Reads the files, and finds the communicators and the jobs. Free the journal set after a failure
 * too. */
bool nh_journal_set_load(const nh_strings *sources, nh_journal_set *journals, nh_error *error);
/* Works out the jobs' states, and which communicators are finished, from the files'. */
void nh_journal_set_update(nh_journal_set *journals);
/* Fills the slots. */
void nh_journal_set_line_up(nh_journal_set *journals);
void nh_journal_set_free(nh_journal_set *journals);

/* These give NULL for what no journal tells of. */
nh_communicator *nh_journal_set_comm(const nh_journal_set *journals, uint64_t identity);
nh_comm_rank *nh_comm_rank_at(const nh_communicator *comm, int rank);
nh_thread *nh_comm_rank_thread(const nh_comm_rank *comm_rank);

/* Loads the journal set, and watches the processes that are alive for `wait_s`. If that is
 * negative, the jobs' own pace decides. Free the journal set after a failure too. */
bool nh_journal_set_watch(const nh_strings *sources, double wait_s, nh_journal_set *journals,
                          nh_error *error);
double nh_seconds_since(int64_t time_ns);

#endif
