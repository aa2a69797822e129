#include "diagnose/journal_set.h"

#include "base/memory.h"

#include <stdlib.h>

static int by_identity_and_rank(const void *first, const void *second)
{
    const nh_party *a = first;
    const nh_party *b = second;
    return a->facts->identity != b->facts->identity
               ? NH_COMPARE(a->facts->identity, b->facts->identity)
           : a->rank != b->rank ? NH_COMPARE(a->rank, b->rank)
                                : NH_COMPARE(a->file, b->file);
}

static int by_key(const void *first, const void *second)
{
    const nh_comm_facts *a = ((const nh_party *)first)->facts;
    const nh_comm_facts *b = ((const nh_party *)second)->facts;
    return a->key != b->key ? NH_COMPARE(a->key, b->key)
                            : NH_COMPARE(a->parent_rank, b->parent_rank);
}

/* A rank learns its place in a split's child only at its first call there. The keys tell it too. */
static void place_newcomers(nh_communicator *comm)
{
    if (comm->parties[0].rank >= 0)
        return;
    if (comm->size < 0 || comm->party_count == (size_t)comm->size) {
        nh_sort(comm->parties, comm->party_count, sizeof(nh_party), by_key);
        comm->size = (int)comm->party_count;
        for (int rank = 0; rank < comm->size; rank++)
            comm->parties[rank].rank = rank;
    }
    while (comm->party_count > 1 && comm->parties[0].rank < 0) {
        comm->parties++;
        comm->party_count--;
    }
}

static void assess(nh_communicator *comm)
{
    comm->size = -1;
    comm->excused = true;
    for (size_t i = 0; i < comm->party_count; i++) {
        const nh_comm_facts *facts = comm->parties[i].facts;
        comm->size = NH_MAX(comm->size, facts->size);
        comm->ready |= facts->parent || facts->flags & NH_COMM_READY;
        comm->excused &= (facts->flags & NH_COMM_EXCUSED) != 0;
    }
    place_newcomers(comm);
    comm->sound = true;
    for (size_t i = 0; i < comm->party_count; i++) {
        const nh_party *party = &comm->parties[i];
        comm->sound &= party->rank >= 0 && party->rank < comm->size &&
                       (party->facts->size < 0 || party->facts->size == comm->size) &&
                       (i == 0 || party->rank != party[-1].rank);
    }
}

static void gather_communicators(nh_scene *scene)
{
    for (nh_journal_file *file = scene->files; file < scene->files + scene->file_count; file++)
        for (size_t i = 0; i < file->comm_count; i++)
            *NH_APPEND(scene->parties, scene->party_count) =
                (nh_party){.facts = &file->comms[i], .file = file, .rank = file->comms[i].rank};
    nh_sort(scene->parties, scene->party_count, sizeof(nh_party), by_identity_and_rank);
    for (size_t i = 0; i < scene->party_count; i++) {
        nh_party *party = &scene->parties[i];
        if (i == 0 || party->facts->identity != party[-1].facts->identity)
            *NH_APPEND(scene->comms, scene->comm_count) =
                (nh_communicator){.identity = party->facts->identity, .parties = party};
        scene->comms[scene->comm_count - 1].party_count++;
    }
    for (size_t i = 0; i < scene->comm_count; i++)
        assess(&scene->comms[i]);
}

/* They do not if a process drives several GPUs, or has inherited its parent's number. */
static bool launcher_ranks_tell_apart(const nh_scene *scene)
{
    int highest = 0;
    for (size_t i = 0; i < scene->file_count; i++)
        highest = NH_MAX(highest, scene->files[i].launcher_rank);
    size_t *seen_in = nh_calloc((size_t)highest + 1, sizeof(size_t));
    bool apart = true;
    for (size_t c = 0; apart && c < scene->comm_count; c++) {
        for (size_t i = 0; apart && i < scene->comms[c].party_count; i++) {
            int rank = scene->comms[c].parties[i].file->launcher_rank;
            apart = rank >= 0 && seen_in[rank] != c + 1;
            if (apart)
                seen_in[rank] = c + 1;
        }
    }
    free(seen_in);
    return apart;
}

static size_t root_of(size_t *parents, size_t file)
{
    while (parents[file] != file)
        file = parents[file] = parents[parents[file]];
    return file;
}

static void find_jobs(nh_scene *scene)
{
    size_t *parents = nh_calloc(scene->file_count, sizeof(size_t));
    for (size_t i = 0; i < scene->file_count; i++)
        parents[i] = i;
    for (size_t i = 1; i < scene->party_count; i++) {
        const nh_party *party = &scene->parties[i];
        if (party->facts->identity != party[-1].facts->identity)
            continue;
        size_t a = root_of(parents, (size_t)(party->file - scene->files));
        size_t b = root_of(parents, (size_t)(party[-1].file - scene->files));
        parents[NH_MAX(a, b)] = NH_MIN(a, b);
    }
    for (size_t i = 0; i < scene->file_count; i++) {
        size_t root = root_of(parents, i);
        scene->files[i].job = root == i ? scene->job_count++ : scene->files[root].job;
    }
    scene->jobs = nh_calloc(scene->job_count, sizeof(nh_scene_job));
    for (size_t i = 0; i < scene->comm_count; i++)
        scene->comms[i].job = scene->comms[i].parties[0].file->job;
    free(parents);
}

static bool is_done(const nh_party *party)
{
    return party->facts->flags & NH_COMM_DESTROYED ||
           (party->file->fate == NH_FATE_EXITED && !party->file->writer.exit_status &&
            party->facts->teardown.function != NH_FN_ABORT);
}

void nh_scene_update(nh_scene *scene)
{
    memset(scene->jobs, 0, scene->job_count * sizeof(nh_scene_job));
    for (nh_journal_file *file = scene->files; file < scene->files + scene->file_count; file++) {
        nh_scene_job *job = &scene->jobs[file->job];
        job->communicates |= file->comm_count > 0;
        job->running |= file->moved;
        job->alive |= !nh_fate_is_final(file->fate);
        job->elsewhere |= file->fate == NH_FATE_ELSEWHERE;
        job->newest_ns = NH_MAX(job->newest_ns, file->newest_ns);
        job->longest_pause_ns = NH_MAX(job->longest_pause_ns, file->longest_pause_ns);
    }
    for (size_t i = 0; i < scene->job_count; i++)
        scene->jobs[i].running &= scene->jobs[i].alive;
    for (nh_communicator *comm = scene->comms; comm < scene->comms + scene->comm_count; comm++) {
        comm->finished = true;
        for (size_t i = 0; i < comm->party_count; i++)
            comm->finished &= is_done(&comm->parties[i]);
    }
}

bool nh_scene_load(const char *directory, nh_scene *scene, nh_error *error)
{
    *scene = (nh_scene){0};
    nh_strings paths = {0};
    bool ok = nh_journal_files_list(directory, &paths, error);
    scene->files = nh_calloc(paths.count, sizeof(nh_journal_file));
    scene->histories = nh_calloc(paths.count, sizeof(nh_history));
    for (size_t i = 0; ok && i < paths.count; i++) {
        nh_journal_file *file = &scene->files[scene->file_count];
        ok = nh_journal_file_load(paths.items[i], file, error);
        if (file->path)
            scene->histories[scene->file_count++] = file->history;
    }
    scene->blank_count = paths.count - scene->file_count;
    nh_strings_free(&paths);
    if (!ok || !scene->file_count)
        return ok && nh_error_set(error, "the journals in %s are all blank", directory);
    gather_communicators(scene);
    bool apart = launcher_ranks_tell_apart(scene);
    for (nh_party *party = scene->parties; party < scene->parties + scene->party_count; party++)
        party->job_rank = apart ? party->file->launcher_rank : party->facts->root_rank;
    find_jobs(scene);
    nh_scene_update(scene);
    return true;
}

static int identity_to_comm(const void *identity, const void *comm)
{
    return NH_COMPARE(*(const uint64_t *)identity, ((const nh_communicator *)comm)->identity);
}

nh_communicator *nh_scene_comm(const nh_scene *scene, uint64_t identity)
{
    return scene->comms ? bsearch(&identity, scene->comms, scene->comm_count,
                                  sizeof(nh_communicator), identity_to_comm)
                        : NULL;
}

static int rank_to_party(const void *rank, const void *party)
{
    return NH_COMPARE(*(const int *)rank, ((const nh_party *)party)->rank);
}

nh_party *nh_party_at(const nh_communicator *comm, int rank)
{
    if ((size_t)rank < comm->party_count && comm->parties[rank].rank == rank)
        return &comm->parties[rank];
    return bsearch(&rank, comm->parties, comm->party_count, sizeof(nh_party), rank_to_party);
}

nh_thread *nh_party_thread(const nh_party *party)
{
    return nh_thread_of(party->file, party->latest ? party->latest : &party->facts->made);
}

static bool is_matched(const nh_call *call)
{
    return call->comm && nh_call_is_operation(call) && nh_call_stands(call) &&
           call->comm_rank >= 0 &&
           (!nh_call_is_transfer(call) || (call->root >= 0 && call->root < call->comm_size));
}

static void find_latest_calls(nh_scene *scene)
{
    for (nh_journal_file *file = scene->files; file < scene->files + scene->file_count; file++) {
        for (size_t i = 0; i < file->history.count; i++) {
            const nh_call *call = &file->history.calls[i];
            const nh_communicator *comm = call->comm ? nh_scene_comm(scene, call->comm) : NULL;
            nh_party *party = comm ? nh_party_at(comm, call->comm_rank) : NULL;
            if (party && party->file == file && call->function != NH_FN_ABORT)
                party->latest = call;
        }
    }
}

void nh_scene_line_up(nh_scene *scene)
{
    scene->records = nh_slots_line_up(scene->histories, (int)scene->file_count, is_matched,
                                      &scene->record_count);
    const nh_call_record *end = scene->records + scene->record_count;
    for (const nh_call_record *first = scene->records; first < end;) {
        nh_slot slot = nh_slot_at(first, end);
        *NH_APPEND(scene->slots, scene->slot_count) = slot;
        first += slot.count;
    }
    for (size_t i = 0; i < scene->slot_count; i++) {
        nh_communicator *comm = nh_scene_comm(scene, scene->slots[i].records->call->comm);
        if (comm && !comm->slot_count++)
            comm->slots = &scene->slots[i];
    }
    find_latest_calls(scene);
}

void nh_scene_free(nh_scene *scene)
{
    for (size_t i = 0; i < scene->file_count; i++)
        nh_journal_file_free(&scene->files[i]);
    free(scene->files);
    free(scene->histories);
    free(scene->parties);
    free(scene->comms);
    free(scene->records);
    free(scene->slots);
    free(scene->jobs);
    *scene = (nh_scene){0};
}
