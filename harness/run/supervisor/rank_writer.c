#include "run/supervisor/rank_writer.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/memory.h"
#include "mpi/link.h"
#include "run/protocol.h"
#include "run/supervisor/rank_files.h"
#include "run/supervisor/signals.h"
#include "table/csv_write.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define JOURNAL_DIRECTORY "journal"
#define NCCL_LOG_DIRECTORY "nccl-logs"

static void keep_error(nh_rank_writer *log, const nh_error *error)
{
    if (!log->write_error.message[0])
        log->write_error = *error;
}

static bool open_table(nh_rank_writer *log, const nh_table *table, nh_error *error)
{
    if (!log->is_open[table->index]) {
        log->fds[table->index] = nh_rank_file_create(log->directory, log->rank, table, error);
        log->is_open[table->index] = log->fds[table->index] >= 0;
    }
    return log->is_open[table->index];
}

static bool make_subdirectory(const char *directory, const char *name, nh_error *error)
{
    NH_AUTO_FREE char *path = nh_path_join(directory, name);
    return nh_make_directories(path, error);
}

void nh_rank_writer_open(nh_rank_writer *log, const char *run_id, const char *directory)
{
    NH_COPY_TEXT(log->run_id, run_id);
    log->directory = nh_strdup(directory);
    nh_text_printf(&log->journal_path, "%s/" JOURNAL_DIRECTORY "/rank%d.journal", directory,
                   log->rank);
    nh_error error;
    if (make_subdirectory(directory, NH_RAW_DIRECTORY, &error) &&
        make_subdirectory(directory, JOURNAL_DIRECTORY, &error) &&
        open_table(log, nh_built_in("cases"), &error))
        log->ring = nh_ring_create(log->journal_path.data, log->rank,
                                   strcmp(log->backend, "sim") == 0, &error);
    if (!log->ring)
        keep_error(log, &error);
}

static void stop_for_nccl_log(nh_rank_writer *log, const char *path, const char *cause)
{
    nh_error error;
    nh_error_set(&error, "cannot write NCCL's log %s: %s", path, cause);
    keep_error(log, &error);
    nh_rank_writer_finish(log, NH_OUTCOME_NOT_RUN, NULL, error.message);
}

bool nh_rank_writer_place_nccl_log(nh_rank_writer *log, nh_text *path)
{
    nh_error error;
    nh_text_printf(path, "%s/" NCCL_LOG_DIRECTORY "/%s", log->directory, log->case_name);
    bool ok = nh_make_directories(path->data, &error);
    nh_text_printf(path, "/rank%d.log", log->rank);
    if (!ok)
        stop_for_nccl_log(log, path->data, error.message);
    return ok;
}

/* NCCL ignores a failed write, so the only sign of one is that ours fails too. Free space would
 * not show a quota. */
void nh_rank_writer_check_nccl_log(nh_rank_writer *log, const char *path)
{
    NH_AUTO(nh_text) trial = {0};
    nh_text_printf(&trial, "%s.trial", path);
    int fd = open(trial.data, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    bool ok = fd >= 0 && nh_write_all(fd, "\n", 1);
    if (fd >= 0)
        ok = close(fd) == 0 && ok;
    if (!ok)
        stop_for_nccl_log(log, path, strerror(errno));
    unlink(trial.data);
}

void nh_rank_writer_close(nh_rank_writer *log)
{
    nh_crash_arm(-1);
    for (size_t table = 0; table < NH_MAX_TABLES; table++)
        if (log->is_open[table])
            close(log->fds[table]);
    nh_ring_close(log->ring);
    nh_text_free(&log->journal_path);
    nh_text_free(&log->who);
    free(log->directory);
}

static void send_row(const nh_row *row)
{
    NH_AUTO(nh_text) packed = {0};
    nh_row_pack(row, &packed);
    nh_link_send(0, NH_MSG_ROW, NULL, 0, packed.data, packed.length);
}

/* The file comes first: the lead keeps a copy of any file that it cannot see. */
static void write_row(nh_rank_writer *log, const nh_row *row)
{
    nh_error error;
    if (!open_table(log, row->table, &error) ||
        !nh_rank_file_append(log->fds[row->table->index], row, &error))
        keep_error(log, &error);
    send_row(row);
}

void nh_rank_writer_add(nh_rank_writer *log, const nh_row *row)
{
    log->row_count++;
    write_row(log, row);
}

nh_row nh_rank_writer_row(const nh_rank_writer *log, const char *table)
{
    nh_row row = {.table = nh_built_in(table)};
    nh_row_set_int(&row, "rank", log->rank);
    nh_row_set_text(&row, "case", log->case_name);
    nh_row_set_int(&row, "meaningful", log->meaningful);
    nh_row_set_text(&row, "backend", log->backend);
    return row;
}

void nh_rank_writer_add_symptom(nh_rank_writer *log, nh_symptom symptom, int source)
{
    if (symptom == NH_SYMPTOM_NONE)
        return;
    nh_row row = nh_rank_writer_row(log, "symptoms");
    nh_row_set_text(&row, "symptom", nh_symptom_name(symptom));
    if (source >= 0)
        nh_row_set_int(&row, "source", source);
    nh_rank_writer_add(log, &row);
}

static nh_row case_row(const nh_rank_writer *log, nh_outcome outcome, const char *detail)
{
    nh_row row = nh_rank_writer_row(log, "cases");
    nh_row_set_text(&row, "status", nh_outcome_name(outcome));
    nh_row_set_text(&row, "detail", detail);
    return row;
}

static nh_row crash_row(const nh_rank_writer *log, int cause, const char *note, nh_text *detail)
{
    nh_text_clear(detail);
    nh_text_printf(detail, "%s: crashed with ", log->who.data);
    nh_text_add_crash_cause(detail, cause);
    nh_text_printf(detail, "%s; with --isolate the run would go on", note);
    return case_row(log, NH_OUTCOME_CRASH, detail->data);
}

void nh_rank_writer_turn_to(nh_rank_writer *log, const char *case_name)
{
    log->case_name = case_name;
    log->started_s = 0;
    log->first_call = log->ring ? log->ring->head : 0;
    log->row_count = 0;
    log->seed = -1;
    log->outcome = NH_OUTCOME_STARTED;
}

void nh_rank_writer_start(nh_rank_writer *log, const char *crash_note)
{
    log->started_s = nh_now_s();
    log->ring->waits = 0;
    nh_row row = case_row(log, NH_OUTCOME_STARTED, log->run_id);
    write_row(log, &row);
    if (!crash_note)
        return;
    NH_AUTO(nh_text) detail = {0};
    NH_AUTO(nh_text) line = {0};
    for (int cause = 0; cause < NH_CRASH_CAUSES; cause++) {
        row = crash_row(log, cause, crash_note, &detail);
        nh_text_clear(&line);
        nh_csv_add_row(&line, &row);
        nh_crash_prepare(cause, &line);
    }
    nh_crash_arm(log->fds[nh_built_in("cases")->index]);
}

void nh_rank_writer_finish(nh_rank_writer *log, nh_outcome outcome, const char *culprits,
                           const char *detail)
{
    nh_row row = case_row(log, outcome, detail);
    if (log->started_s > 0)
        nh_row_set_real(&row, "duration_s", round((nh_now_s() - log->started_s) * 1e3) / 1e3);
    /* Only the first final row carries the count, which the reducer adds up. */
    if (log->outcome == NH_OUTCOME_STARTED)
        nh_row_set_int(&row, "rows", log->row_count);
    if (log->seed >= 0 && outcome == NH_OUTCOME_FAIL)
        nh_row_set_int(&row, "seed", log->seed);
    nh_row_set_text(&row, "culprit_ranks", culprits);
    write_row(log, &row);
    log->outcome = outcome;
    /* Some cases make the ranks' calls differ on purpose. */
    if (log->ring && (outcome == NH_OUTCOME_PASS || outcome == NH_OUTCOME_SKIP))
        nh_ring_excuse(log->ring, log->first_call);
}

void nh_rank_writer_finish_crashed(nh_rank_writer *log, int cause, const char *crash_note,
                                   bool written)
{
    NH_AUTO(nh_text) detail = {0};
    nh_row row = crash_row(log, cause, crash_note, &detail);
    if (written)
        send_row(&row);
    else
        write_row(log, &row);
    log->outcome = NH_OUTCOME_CRASH;
}

const nh_call *nh_rank_writer_last_call(const nh_rank_writer *log)
{
    uint64_t head = log->ring ? log->ring->head : 0;
    return head > log->first_call ? nh_ring_at(log->ring, head - 1) : NULL;
}
