#include "diagnose/journal_file.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/rank_set.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADER_BYTES offsetof(nh_ring, modules)

static bool list_source(const char *source, nh_strings *paths, nh_error *error)
{
    size_t before = paths->count;
    if (!nh_is_directory(source)) {
        nh_strings_add(paths, source);
        return true;
    }
    if (!nh_files_with_suffix(source, NH_RING_SUFFIX, paths))
        return nh_error_set(error, "cannot read the directory %s: %s", source, strerror(errno));
    if (paths->count == before) {
        NH_AUTO_FREE char *inner = nh_path_join(source, "journal");
        nh_files_with_suffix(inner, NH_RING_SUFFIX, paths);
    }
    return paths->count > before ||
           nh_error_set(error, "%s holds no journal (*" NH_RING_SUFFIX ")", source);
}

bool nh_journal_files_list(const nh_strings *sources, nh_strings *paths, nh_error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < sources->count; i++)
        ok = list_source(sources->items[i], paths, error);
    nh_strings_sort(paths);
    size_t distinct = 0;
    for (size_t i = 0; i < paths->count; i++) {
        if (distinct && strcmp(paths->items[i], paths->items[distinct - 1]) == 0)
            free(paths->items[i]);
        else
            paths->items[distinct++] = paths->items[i];
    }
    paths->count = distinct;
    return ok;
}

/* Returns the size of the file, or -1. */
static ssize_t read_start(const char *path, void *bytes, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return -1;
    struct stat info;
    ssize_t got = fstat(fd, &info) == 0 ? 1 : -1;
    size_t done = 0;
    while (got > 0 && done < size && (got = read(fd, (char *)bytes + done, size - done)) > 0)
        done += (size_t)got;
    int cause = errno;
    close(fd);
    errno = cause;
    return got < 0 ? -1 : done < size ? (ssize_t)done : info.st_size;
}

static bool is_whole(const nh_call *call, const nh_call *again, uint64_t head)
{
    return call->stamp && call->stamp <= head && call->function < NH_FN_COUNT &&
           (call == again || memcmp(call, again, sizeof(*call)) == 0);
}

static int by_stamp(const void *a, const void *b)
{
    return NH_COMPARE(((const nh_call *)a)->stamp, ((const nh_call *)b)->stamp);
}

/* The calls from before position `lost` that were kept beside the ring, in order. */
static size_t take_old_calls(nh_call *calls, const nh_ring *ring, const nh_ring *again,
                             uint64_t lost)
{
    size_t count = 0;
    for (size_t i = 0; i < NH_RING_ROUTES; i++)
        if (is_whole(&ring->routes[i], &again->routes[i], lost))
            calls[count++] = ring->routes[i];
    for (size_t i = 0; i < NH_RING_COMMS; i++) {
        const nh_comm_facts *facts = &ring->comms[i];
        if (is_whole(&facts->made, &again->comms[i].made, lost) && !facts->parent)
            calls[count++] = facts->made;
        if (is_whole(&facts->last, &again->comms[i].last, lost))
            calls[count++] = facts->last;
        if (is_whole(&facts->teardown, &again->comms[i].teardown, lost))
            calls[count++] = facts->teardown;
    }
    nh_sort(calls, count, sizeof(nh_call), by_stamp);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (!distinct || calls[i].stamp != calls[distinct - 1].stamp)
            calls[distinct++] = calls[i];
    return distinct;
}

/* An entry that differs between two readings was being written. */
static void take_calls(nh_journal_file *file, const nh_ring *ring, const nh_ring *again)
{
    static nh_call calls[NH_MOST_CALLS_IN_JOURNAL];
    uint64_t head = file->head;
    uint64_t lost = head > NH_RING_CAPACITY ? head - NH_RING_CAPACITY : 0;
    size_t count = lost ? take_old_calls(calls, ring, again, lost) : 0;
    for (uint64_t position = lost; position < head; position++) {
        size_t i = position % NH_RING_CAPACITY;
        if (ring->calls[i].stamp == position + 1 &&
            is_whole(&ring->calls[i], &again->calls[i], head))
            calls[count++] = ring->calls[i];
    }
    file->history =
        (nh_history){.calls = memcpy(nh_realloc(NULL, NH_MAX(count, 1), sizeof(nh_call)), calls,
                                     count * sizeof(nh_call)),
                     .count = count,
                     .wrapped = lost};
}

static void take_tables(nh_journal_file *file, const nh_ring *ring, const nh_ring *again)
{
    for (size_t i = 0; i < NH_RING_COMMS; i++) {
        const nh_comm_facts *facts = &ring->comms[i];
        if (facts->identity && facts->identity == again->comms[i].identity && facts->rank >= -1 &&
            facts->rank < NH_MAX_RANKS && facts->size <= NH_MAX_RANKS &&
            facts->root_rank < NH_MAX_RANKS)
            *NH_APPEND(file->comms, file->comm_count) = *facts;
    }
    for (size_t i = 0; i < NH_RING_MODULES && ring->modules[i].path[0]; i++) {
        nh_module *module = NH_APPEND(file->modules, file->module_count);
        *module = ring->modules[i];
        module->path[sizeof(module->path) - 1] = '\0';
    }
}

static int by_id(const void *a, const void *b)
{
    return NH_COMPARE(((const nh_thread *)a)->id, ((const nh_thread *)b)->id);
}

nh_thread *nh_thread_of(const nh_journal_file *file, const nh_call *call)
{
    nh_thread key = {.id = call->thread};
    return file->threads ? bsearch(&key, file->threads, file->thread_count, sizeof(key), by_id)
                         : NULL;
}

static void follow_threads(nh_journal_file *file)
{
    const nh_call *calls = file->history.calls;
    nh_thread *thread = NULL;
    for (const nh_call *call = calls; call < calls + file->history.count; call++) {
        if (!thread || thread->id != call->thread)
            thread = nh_thread_of(file, call);
        if (!thread) {
            NH_APPEND(file->threads, file->thread_count)->id = call->thread;
            nh_sort(file->threads, file->thread_count, sizeof(nh_thread), by_id);
            thread = nh_thread_of(file, call);
        }
        thread->last = call;
        if (call->time_ns <= file->newest_ns)
            continue;
        if (call > calls && call->stamp == call[-1].stamp + 1 && file->newest_ns)
            file->longest_pause_ns =
                NH_MAX(file->longest_pause_ns, call->time_ns - file->newest_ns);
        file->newest_ns = call->time_ns;
    }
}

static void take_writer(nh_journal_file *file, const nh_ring *ring)
{
    file->writer = ring->writer;
    file->writer.host[sizeof(file->writer.host) - 1] = '\0';
    file->process_state = nh_writer_process_state(&file->writer);
}

static void take(const char *path, const nh_ring *ring, nh_ring *spare, nh_journal_file *file)
{
    *file = (nh_journal_file){.path = nh_strdup(path),
                              .launcher_rank = ring->rank < NH_MAX_RANKS ? ring->rank : -1,
                              .simulated = ring->simulated,
                              .head = ring->head,
                              .route_head = ring->route_head};
    take_writer(file, ring);
    bool still = file->process_state != NH_PROCESS_ALIVE &&
                 read_start(path, spare, HEADER_BYTES) == sizeof(*spare) &&
                 spare->head == ring->head;
    const nh_ring *again =
        !still && read_start(path, spare, sizeof(*spare)) == sizeof(*spare) ? spare : ring;
    file->moved = again->head != ring->head;
    take_calls(file, ring, again);
    take_tables(file, ring, again);
    follow_threads(file);
}

bool nh_journal_file_load(const char *path, nh_journal_file *file, nh_error *error)
{
    static const char blank[sizeof(((nh_ring *)0)->magic)];
    static nh_ring *readings; /* kept, since fresh pages cost more than the reading */
    if (!readings)
        readings = nh_calloc(2, sizeof(nh_ring));
    memset(readings->magic, 0, sizeof(blank));
    readings->head = 0;
    *file = (nh_journal_file){0};
    ssize_t size = read_start(path, readings, sizeof(nh_ring));
    if (size < 0)
        return nh_error_set(error, "cannot read %s: %s", path, strerror(errno));
    if (memcmp(readings->magic, blank, sizeof(blank)) == 0 && !readings->head)
        return true;
    if (!nh_ring_check(readings, (size_t)size, path, error))
        return false;
    take(path, &readings[0], &readings[1], file);
    return true;
}

void nh_journal_file_keep(nh_journal_file *file, const bool *kept)
{
    NH_AUTO_FREE const nh_call *all = file->history.calls;
    size_t count = 0;
    for (size_t i = 0; i < file->history.count; i++)
        count += kept[i];
    nh_call *calls = nh_calloc(count, sizeof(nh_call));
    for (size_t i = 0, next = 0; i < file->history.count; i++) {
        if (kept[i]) {
            calls[next] = all[i];
            nh_thread_of(file, &all[i])->last = &calls[next++];
        }
    }
    file->history.calls = calls;
    file->history.count = count;
}

void nh_journal_file_refresh(nh_journal_file *file)
{
    static nh_ring ring; /* only its header is ever touched */
    if (nh_process_state_is_final(file->process_state) ||
        read_start(file->path, &ring, HEADER_BYTES) != sizeof(ring))
        return;
    file->moved |= ring.head != file->head;
    take_writer(file, &ring);
}

void nh_journal_file_free(nh_journal_file *file)
{
    free(file->path);
    free((void *)file->history.calls);
    free(file->threads);
    free(file->comms);
    free(file->modules);
}
