/* What one rank writes: its tables and its journal. Every row also goes to the lead. */
#ifndef NH_RUN_SUPERVISOR_RANK_WRITER_H
#define NH_RUN_SUPERVISOR_RANK_WRITER_H

#include "journal/ring.h"
#include "table/outcome.h"
#include "table/row.h"

typedef struct {
    int rank;
    const char *backend;
    bool meaningful;
    nh_text who; /* "rank 2 (node0, GPU 2)" */
    char run_id[32];
    char *directory;
    nh_text journal_path;
    nh_ring *ring;
    int fds[NH_MAX_TABLES]; /* valid where is_open */
    bool is_open[NH_MAX_TABLES];
    nh_error write_error; /* the first one; empty if none */

    const char *case_name;
    double started_s; /* 0 if the case was never started here */
    uint64_t first_call;
    int64_t row_count;
    int64_t seed;       /* for the final row, or -1 */
    nh_outcome outcome; /* "started" until the case has its final row */
} nh_rank_writer;

/* A failure here or later is kept in write_error. */
void nh_rank_writer_open(nh_rank_writer *log, const char *run_id, const char *directory);
void nh_rank_writer_close(nh_rank_writer *log);

/* Turns to a case, which may be skipped without being started. */
void nh_rank_writer_turn_to(nh_rank_writer *log, const char *case_name);
/* `crash_note` goes into the row that an in-process crash would write; NULL for a worker. */
void nh_rank_writer_start(nh_rank_writer *log, const char *crash_note);
/* Makes the folder for NCCL's log of the case, and gives the file's path. If it cannot, it
 * finishes the case as not run. */
bool nh_rank_writer_place_nccl_log(nh_rank_writer *log, nh_text *path);
/* The same if the log may have been cut short, for what the case concluded from it is then void. */
void nh_rank_writer_check_nccl_log(nh_rank_writer *log, const char *path);
void nh_rank_writer_add(nh_rank_writer *log, const nh_row *row);
/* A row of one of the harness's tables, with the columns that every table has. */
nh_row nh_rank_writer_row(const nh_rank_writer *log, const char *table);
/* Nothing for NH_SYMPTOM_NONE. `source` is -1 for none. */
void nh_rank_writer_add_symptom(nh_rank_writer *log, nh_symptom symptom, int source);
void nh_rank_writer_finish(nh_rank_writer *log, nh_outcome outcome, const char *culprits,
                           const char *detail);
/* The same row as the crash handler's, which is only sent on if that was `written`. */
void nh_rank_writer_finish_crashed(nh_rank_writer *log, int cause, const char *crash_note,
                                   bool written);
/* The case's newest call, or NULL. */
const nh_call *nh_rank_writer_last_call(const nh_rank_writer *log);

#endif
