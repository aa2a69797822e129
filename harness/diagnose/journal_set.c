#include "diagnose/journal_set.h"

#include "base/memory.h"
#include "diagnose/thinning.h"

#include <stdlib.h>

static int by_identity_and_rank(const void *first, const void *second)
{
    const nh_comm_rank *a = first;
    const nh_comm_rank *b = second;
    return a->facts->identity != b->facts->identity
               ? NH_COMPARE(a->facts->identity, b->facts->identity)
           : a->rank != b->rank ? NH_COMPARE(a->rank, b->rank)
                                : NH_COMPARE(a->file, b->file);
}

static int by_key(const void *first, const void *second)
{
    const nh_comm_facts *a = ((const nh_comm_rank *)first)->facts;
    const nh_comm_facts *b = ((const nh_comm_rank *)second)->facts;
    return a->key != b->key ? NH_COMPARE(a->key, b->key)
                            : NH_COMPARE(a->parent_rank, b->parent_rank);
}

/* A rank learns its place in a split's child only at its first call there. The keys tell it too. */
static void place_newcomers(nh_communicator *comm)
{
    if (comm->comm_ranks[0].rank >= 0)
        return;
    if (comm->size < 0 || comm->comm_rank_count == (size_t)comm->size) {
        nh_sort(comm->comm_ranks, comm->comm_rank_count, sizeof(nh_comm_rank), by_key);
        comm->size = (int)comm->comm_rank_count;
        for (int rank = 0; rank < comm->size; rank++)
            comm->comm_ranks[rank].rank = rank;
    }
    while (comm->comm_rank_count > 1 && comm->comm_ranks[0].rank < 0) {
        comm->comm_ranks++;
        comm->comm_rank_count--;
    }
}

static void assess(nh_communicator *comm)
{
    comm->size = -1;
    comm->excused = true;
    for (size_t i = 0; i < comm->comm_rank_count; i++) {
        const nh_comm_facts *facts = comm->comm_ranks[i].facts;
        comm->size = NH_MAX(comm->size, facts->size);
        comm->ready |= facts->parent || facts->flags & NH_COMM_READY;
        comm->excused &= (facts->flags & NH_COMM_EXCUSED) != 0;
    }
    place_newcomers(comm);
    comm->sound = true;
    for (size_t i = 0; i < comm->comm_rank_count; i++) {
        const nh_comm_rank *comm_rank = &comm->comm_ranks[i];
        comm->sound &= comm_rank->rank >= 0 && comm_rank->rank < comm->size &&
                       (comm_rank->facts->size < 0 || comm_rank->facts->size == comm->size) &&
                       (i == 0 || comm_rank->rank != comm_rank[-1].rank);
    }
}

static void gather_communicators(nh_journal_set *journals)
{
    for (nh_journal_file *file = journals->files; file < journals->files + journals->file_count;
         file++)
        for (size_t i = 0; i < file->comm_count; i++)
            *NH_APPEND(journals->comm_ranks, journals->comm_rank_count) =
                (nh_comm_rank){.facts = &file->comms[i], .file = file, .rank = file->comms[i].rank};
    nh_sort(journals->comm_ranks, journals->comm_rank_count, sizeof(nh_comm_rank),
            by_identity_and_rank);
    for (size_t i = 0; i < journals->comm_rank_count; i++) {
        nh_comm_rank *comm_rank = &journals->comm_ranks[i];
        if (i == 0 || comm_rank->facts->identity != comm_rank[-1].facts->identity)
            *NH_APPEND(journals->comms, journals->comm_count) =
                (nh_communicator){.identity = comm_rank->facts->identity, .comm_ranks = comm_rank};
        journals->comms[journals->comm_count - 1].comm_rank_count++;
    }
    for (size_t i = 0; i < journals->comm_count; i++)
        assess(&journals->comms[i]);
}

/* They do not if a process drives several GPUs, or has inherited its parent's number. */
static bool launcher_ranks_tell_apart(const nh_journal_set *journals)
{
    int highest = 0;
    for (size_t i = 0; i < journals->file_count; i++)
        highest = NH_MAX(highest, journals->files[i].launcher_rank);
    NH_AUTO_FREE size_t *seen_in = nh_calloc((size_t)highest + 1, sizeof(size_t));
    bool apart = true;
    for (size_t c = 0; apart && c < journals->comm_count; c++) {
        for (size_t i = 0; apart && i < journals->comms[c].comm_rank_count; i++) {
            int rank = journals->comms[c].comm_ranks[i].file->launcher_rank;
            apart = rank >= 0 && seen_in[rank] != c + 1;
            if (apart)
                seen_in[rank] = c + 1;
        }
    }
    return apart;
}

static size_t root_of(size_t *parents, size_t file)
{
    while (parents[file] != file)
        file = parents[file] = parents[parents[file]];
    return file;
}

static void find_jobs(nh_journal_set *journals)
{
    NH_AUTO_FREE size_t *parents = nh_calloc(journals->file_count, sizeof(size_t));
    for (size_t i = 0; i < journals->file_count; i++)
        parents[i] = i;
    for (size_t i = 1; i < journals->comm_rank_count; i++) {
        const nh_comm_rank *comm_rank = &journals->comm_ranks[i];
        if (comm_rank->facts->identity != comm_rank[-1].facts->identity)
            continue;
        size_t a = root_of(parents, (size_t)(comm_rank->file - journals->files));
        size_t b = root_of(parents, (size_t)(comm_rank[-1].file - journals->files));
        parents[NH_MAX(a, b)] = NH_MIN(a, b);
    }
    for (size_t i = 0; i < journals->file_count; i++) {
        size_t root = root_of(parents, i);
        journals->files[i].job = root == i ? journals->job_count++ : journals->files[root].job;
    }
    journals->jobs = nh_calloc(journals->job_count, sizeof(nh_journal_job));
    for (size_t i = 0; i < journals->comm_count; i++)
        journals->comms[i].job = journals->comms[i].comm_ranks[0].file->job;
}

static bool is_done(const nh_comm_rank *comm_rank)
{
    return comm_rank->facts->flags & NH_COMM_DESTROYED ||
           (comm_rank->file->process_state == NH_PROCESS_EXITED &&
            !comm_rank->file->writer.exit_status &&
            comm_rank->facts->teardown.function != NH_FN_ABORT);
}

void nh_journal_set_update(nh_journal_set *journals)
{
    memset(journals->jobs, 0, journals->job_count * sizeof(nh_journal_job));
    for (nh_journal_file *file = journals->files; file < journals->files + journals->file_count;
         file++) {
        nh_journal_job *job = &journals->jobs[file->job];
        job->communicates |= file->comm_count > 0;
        job->running |= file->moved;
        job->alive |= !nh_process_state_is_final(file->process_state);
        job->elsewhere |= file->process_state == NH_PROCESS_ELSEWHERE;
        job->newest_ns = NH_MAX(job->newest_ns, file->newest_ns);
        job->longest_pause_ns = NH_MAX(job->longest_pause_ns, file->longest_pause_ns);
    }
    for (size_t i = 0; i < journals->job_count; i++)
        journals->jobs[i].running &= journals->jobs[i].alive;
    for (nh_communicator *comm = journals->comms; comm < journals->comms + journals->comm_count;
         comm++) {
        comm->finished = true;
        for (size_t i = 0; i < comm->comm_rank_count; i++)
            comm->finished &= is_done(&comm->comm_ranks[i]);
    }
}

static bool survey(const nh_strings *paths, nh_thinning *thinning, nh_error *error)
{
    thinning->newest = NH_MAX(nh_thinning_most_calls / paths->count, 1);
    bool ok = true;
    for (size_t i = 0; ok && i < paths->count; i++) {
        nh_journal_file file;
        ok = nh_journal_file_load(paths->items[i], &file, error);
        nh_thinning_survey(thinning, &file);
        nh_journal_file_free(&file);
    }
    return ok;
}

bool nh_journal_set_load(const nh_strings *sources, nh_journal_set *journals, nh_error *error)
{
    *journals = (nh_journal_set){0};
    NH_AUTO(nh_strings) paths = {0};
    bool ok = nh_journal_files_list(sources, &paths, error);
    journals->files = nh_calloc(paths.count, sizeof(nh_journal_file));
    journals->histories = nh_calloc(paths.count, sizeof(nh_history));
    NH_AUTO(nh_thinning) thinning = {0};
    if (ok && paths.count * NH_RING_CAPACITY > nh_thinning_most_calls)
        ok = survey(&paths, &thinning, error);
    for (size_t i = 0; ok && i < paths.count; i++) {
        nh_journal_file *file = &journals->files[journals->file_count];
        ok = nh_journal_file_load(paths.items[i], file, error);
        if (file->path && thinning.newest && nh_thinning_apply(&thinning, file))
            journals->newest_kept = thinning.newest;
        if (file->path)
            journals->histories[journals->file_count++] = file->history;
    }
    journals->blank_count = paths.count - journals->file_count;
    if (!ok || !journals->file_count)
        return ok && nh_error_set(error, "the journals in %s are all blank", sources->items[0]);
    gather_communicators(journals);
    bool apart = launcher_ranks_tell_apart(journals);
    for (nh_comm_rank *comm_rank = journals->comm_ranks;
         comm_rank < journals->comm_ranks + journals->comm_rank_count; comm_rank++)
        comm_rank->job_rank = apart ? comm_rank->file->launcher_rank : comm_rank->facts->root_rank;
    find_jobs(journals);
    nh_journal_set_update(journals);
    return true;
}

static int identity_to_comm(const void *identity, const void *comm)
{
    return NH_COMPARE(*(const uint64_t *)identity, ((const nh_communicator *)comm)->identity);
}

nh_communicator *nh_journal_set_comm(const nh_journal_set *journals, uint64_t identity)
{
    return journals->comms ? bsearch(&identity, journals->comms, journals->comm_count,
                                     sizeof(nh_communicator), identity_to_comm)
                           : NULL;
}

static int rank_to_comm_rank(const void *rank, const void *comm_rank)
{
    return NH_COMPARE(*(const int *)rank, ((const nh_comm_rank *)comm_rank)->rank);
}

nh_comm_rank *nh_comm_rank_at(const nh_communicator *comm, int rank)
{
    if ((size_t)rank < comm->comm_rank_count && comm->comm_ranks[rank].rank == rank)
        return &comm->comm_ranks[rank];
    return bsearch(&rank, comm->comm_ranks, comm->comm_rank_count, sizeof(nh_comm_rank),
                   rank_to_comm_rank);
}

nh_thread *nh_comm_rank_thread(const nh_comm_rank *comm_rank)
{
    return nh_thread_of(comm_rank->file,
                        comm_rank->latest ? comm_rank->latest : &comm_rank->facts->made);
}

static void find_latest_calls(nh_journal_set *journals)
{
    for (nh_journal_file *file = journals->files; file < journals->files + journals->file_count;
         file++) {
        for (size_t i = 0; i < file->history.count; i++) {
            const nh_call *call = &file->history.calls[i];
            const nh_communicator *comm =
                call->comm ? nh_journal_set_comm(journals, call->comm) : NULL;
            nh_comm_rank *comm_rank = comm ? nh_comm_rank_at(comm, call->comm_rank) : NULL;
            if (comm_rank && comm_rank->file == file && call->function != NH_FN_ABORT)
                comm_rank->latest = call;
        }
    }
}

void nh_journal_set_line_up(nh_journal_set *journals)
{
    journals->records = nh_slots_line_up(journals->histories, (int)journals->file_count,
                                         nh_call_is_matched, &journals->record_count);
    const nh_call_record *end = journals->records + journals->record_count;
    for (const nh_call_record *first = journals->records; first < end;) {
        nh_slot slot = nh_slot_at(first, end);
        *NH_APPEND(journals->slots, journals->slot_count) = slot;
        first += slot.count;
    }
    for (size_t i = 0; i < journals->slot_count; i++) {
        nh_communicator *comm =
            nh_journal_set_comm(journals, journals->slots[i].records->call->comm);
        if (comm && !comm->slot_count++)
            comm->slots = &journals->slots[i];
    }
    find_latest_calls(journals);
}

void nh_journal_set_free(nh_journal_set *journals)
{
    for (size_t i = 0; i < journals->file_count; i++)
        nh_journal_file_free(&journals->files[i]);
    free(journals->files);
    free(journals->histories);
    free(journals->comm_ranks);
    free(journals->comms);
    free(journals->records);
    free(journals->slots);
    free(journals->jobs);
    *journals = (nh_journal_set){0};
}
