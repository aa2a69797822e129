#include "diagnose/progress_read.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/rank_set.h"
#include "journal/profiler_abi.h"
#include "journal/progress_file.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>

static bool has_step(const nh_network_progress *op, int state)
{
    return memchr(op->steps, state, sizeof(op->steps));
}

/* Of an operation's steps, the oldest is the one that holds up the others. */
static nh_wait_kind kind_of(const nh_network_progress *op)
{
    if (op->is_send)
        return has_step(op, NH_STEP_SEND_IN_FLIGHT)        ? NH_WAIT_IN_FLIGHT
               : has_step(op, NH_STEP_SEND_WAITS_FOR_PEER) ? NH_WAIT_FOR_ROOM
                                                           : NH_WAIT_KINDS;
    if (has_step(op, NH_STEP_RECEIVE_WAITS_FOR_GPU) || has_step(op, NH_STEP_RECEIVE_FLUSHES))
        return NH_WAIT_TO_BE_READ;
    return has_step(op, NH_STEP_RECEIVE_WAITS_FOR_NETWORK) ? NH_WAIT_FOR_DATA : NH_WAIT_KINDS;
}

static void take(const nh_progress_file *file, nh_job_progress *job)
{
    nh_rank_progress common = {.stalled_s =
                                   ((double)file->alive_ns - (double)file->changed_ns) / 1e9};
    job->file_count++;
    nh_writer writer = file->writer;
    writer.host[sizeof(writer.host) - 1] = '\0';
    NH_COPY_TEXT(common.host, writer.host);
    nh_process_state state = nh_writer_process_state(&writer);
    common.alive = !nh_process_state_is_final(state) && state != NH_PROCESS_STOPPED;
    size_t sibling_gpus = 0;
    for (const nh_comm_progress *c = file->comms; c < file->comms + NH_PROGRESS_COMMS; c++) {
        common.process_inside |= c->in_use && c->open_channels > 0;
        for (const nh_comm_progress *other = file->comms; c->in_use && other < c; other++)
            sibling_gpus += other->in_use && other->hash == c->hash;
    }
    for (uint32_t i = 0; i < NH_PROGRESS_COMMS; i++) {
        const nh_comm_progress *comm = &file->comms[i];
        if (!comm->in_use || comm->rank < 0 || comm->rank >= NH_MAX_RANKS)
            continue;
        nh_rank_progress *rank = NH_APPEND(job->ranks, job->count);
        *rank = common;
        rank->comm = comm->hash;
        rank->rank = comm->rank;
        rank->inside = comm->open_channels > 0;
        rank->queued = comm->sees_kernels && !rank->inside && comm->started < comm->issued;
        /* A process with several GPUs has one launcher's rank, and its other GPUs hold up nothing.
         */
        rank->job_rank =
            file->rank >= 0 && file->rank < NH_MAX_RANKS && !sibling_gpus ? file->rank : comm->rank;
        rank->process_inside &= !sibling_gpus;
        for (const nh_network_progress *op = file->ops; op < file->ops + NH_PROGRESS_OPS; op++)
            if (op->in_use && op->comm == i && kind_of(op) != NH_WAIT_KINDS)
                *NH_APPEND(rank->waits, rank->wait_count) =
                    (nh_network_wait){kind_of(op), op->peer, op->channel};
    }
}

static bool read_file(const char *path, nh_progress_file *file, nh_job_progress *job,
                      nh_error *error)
{
    FILE *in = fopen(path, "re");
    if (!in)
        return nh_error_set(error, "cannot read %s: %s", path, strerror(errno));
    size_t size = fread(file, 1, sizeof(*file), in);
    fclose(in);
    if (!size || !*file->magic)
        return true; /* its process has not set it up yet */
    if (size != sizeof(*file) || memcmp(file->magic, NH_PROGRESS_MAGIC, sizeof(file->magic)) != 0 ||
        file->version != NH_PROGRESS_VERSION)
        return nh_error_set(error, "%s is not a whole progress file of version %d", path,
                            NH_PROGRESS_VERSION);
    take(file, job);
    return true;
}

static int by_comm_and_rank(const void *first, const void *second)
{
    const nh_rank_progress *a = first;
    const nh_rank_progress *b = second;
    return a->comm != b->comm ? NH_COMPARE(a->comm, b->comm) : NH_COMPARE(a->rank, b->rank);
}

bool nh_job_progress_read(const nh_journal_set *journals, nh_job_progress *job, nh_error *error)
{
    NH_AUTO(nh_strings) folders = {0};
    NH_AUTO(nh_strings) paths = {0};
    for (size_t i = 0; i < journals->file_count; i++) {
        NH_AUTO_FREE char *path = nh_strdup(journals->files[i].path);
        const char *folder = dirname(path);
        if (!nh_strings_has(&folders, folder)) {
            nh_strings_add(&folders, folder);
            nh_files_with_suffix(folder, NH_PROGRESS_SUFFIX, &paths);
        }
    }
    NH_AUTO_FREE nh_progress_file *file = nh_calloc(1, sizeof(*file));
    for (size_t i = 0; i < paths.count; i++)
        if (!read_file(paths.items[i], file, job, error))
            return false;
    nh_sort(job->ranks, job->count, sizeof(*job->ranks), by_comm_and_rank);
    return true;
}

void nh_job_progress_free(nh_job_progress *job)
{
    for (size_t i = 0; i < job->count; i++)
        free(job->ranks[i].waits);
    free(job->ranks);
}
