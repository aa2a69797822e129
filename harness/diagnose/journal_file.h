/* Reads journals, which may be being written, into memory. */
#ifndef NH_DIAGNOSE_JOURNAL_FILE_H
#define NH_DIAGNOSE_JOURNAL_FILE_H

#include "journal/ring.h"
#include "journal/slots.h"

#define NH_MOST_CALLS_IN_JOURNAL (NH_RING_CAPACITY + NH_RING_ROUTES + 3 * NH_RING_COMMS)

typedef struct {
    int32_t id;
    const nh_call *last;
    size_t mark;  /* scratch space of the wait graph */
    size_t node;  /* in that graph */
    bool held_up; /* one of its calls cannot complete, so it may be waiting */
} nh_thread;

typedef struct {
    char *path;
    nh_writer writer;
    nh_process_state process_state;
    int launcher_rank;
    bool simulated;
    uint64_t head;
    uint64_t route_head;
    bool moved; /* it made calls while it was watched */
    /* The ring's whole entries, after the older calls that were kept beside it. */
    nh_history history;
    nh_thread *threads; /* by id */
    size_t thread_count;
    nh_comm_facts *comms;
    size_t comm_count;
    nh_module *modules;
    size_t module_count;
    int64_t newest_ns;
    int64_t longest_pause_ns; /* between two of its calls */
    size_t job;               /* the same for processes that communicators connect */
} nh_journal_file;

/* The sorted paths of the journals. A source is a journal, or a directory that has some in itself
 * or else in its journal/. */
bool nh_journal_files_list(const nh_strings *sources, nh_strings *paths, nh_error *error);
/* A file that its process has not set up yet gives one with no path. */
bool nh_journal_file_load(const char *path, nh_journal_file *file, nh_error *error);
/* Drops the other calls. Each thread's last must be kept. */
void nh_journal_file_keep(nh_journal_file *file, const bool *kept);
/* Reads the header again, for `moved` and `process_state`. */
void nh_journal_file_refresh(nh_journal_file *file);
void nh_journal_file_free(nh_journal_file *file);

/* Whether it is lined up with the calls of other ranks. */
static inline bool nh_call_is_matched(const nh_call *call)
{
    return call->comm && nh_call_is_operation(call) && nh_call_stands(call) &&
           call->comm_rank >= 0 &&
           (!nh_call_is_transfer(call) || (call->root >= 0 && call->root < call->comm_size));
}

/* The thread that made one of the file's calls. */
nh_thread *nh_thread_of(const nh_journal_file *file, const nh_call *call);

static inline bool nh_process_state_is_final(nh_process_state process_state)
{
    return process_state == NH_PROCESS_EXITED || process_state == NH_PROCESS_GONE;
}

#endif
