#include "compare/collection.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/thread.h"
#include "formats/nccl_tests.h"
#include "formats/run_directory.h"
#include "reduce/run_of_summary.h"

#include <errno.h>
#include <search.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HELPER_THREADS 3

bool nh_has_json_twin(const char *path)
{
    const char *dot = strrchr(strrchr(path, '/'), '.');
    NH_AUTO(nh_text) twin = {0};
    nh_text_printf(&twin, "%.*s.json", (int)(dot ? (size_t)(dot - path) : strlen(path)), path);
    bool found = strcmp(twin.data, path) != 0 && stat(twin.data, &(struct stat){0}) == 0 &&
                 !(dot && dot[1] >= '0' && dot[1] <= '9'); /* run.1 is no twin of run.json */
    return found;
}

static bool read_directory(const char *path, nh_run *run, nh_error *error)
{
    NH_AUTO(nh_run_data) data = {0};
    NH_AUTO(nh_summary) summary = {0};
    if (!nh_run_data_load(path, &data, error))
        return false;
    nh_reduce(&data, &summary);
    nh_run_of_summary(&summary, NULL, run);
    nh_run_add_fact(run, "variants", nh_manifest_get(&data.manifest, "variants"));
    for (size_t i = 0; i < run->series_count; i++)
        nh_series_detach(&run->series[i]);
    return true;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Links such as "latest" lead to a run a second time. */
static bool is_new(void **seen, const char *path)
{
    char *real = realpath(path, NULL);
    if (!real || *(char **)tsearch(real, seen, by_text) == real)
        return true;
    free(real);
    return false;
}

static bool is_link(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0 && S_ISLNK(info.st_mode);
}

typedef struct {
    nh_run_set *set;
    nh_error *errors; /* for each run; empty if it was read */
    atomic_size_t next;
} work;

static void *read_runs(void *argument)
{
    work *w = argument;
    for (size_t i; (i = w->next++) < w->set->run_count;) {
        nh_run *run = &w->set->runs[i];
        nh_error error;
        if (!(nh_is_directory(run->name) ? read_directory(run->name, run, &error)
                                         : nh_tests_read(run->name, NULL, run, &error)))
            w->errors[i] = error;
    }
    return NULL;
}

/* A year of nights is millions of rows, so several are read at once. */
static void read_all(nh_run_set *set, nh_strings *damaged)
{
    NH_AUTO_FREE nh_error *errors = nh_calloc(set->run_count, sizeof(nh_error));
    work w = {.set = set, .errors = errors};
    pthread_t threads[HELPER_THREADS];
    size_t started = 0;
    while (started < HELPER_THREADS && started + 1 < set->run_count &&
           nh_thread_create(&threads[started], read_runs, &w) == 0)
        started++;
    read_runs(&w);
    while (started)
        pthread_join(threads[--started], NULL);
    for (size_t i = 0; i < set->run_count; i++)
        if (*errors[i].message)
            nh_strings_printf(set->runs[i].stray ? &set->warnings : damaged,
                              set->runs[i].stray ? "left out: %s" : "%s", errors[i].message);
    for (size_t i = set->run_count; i-- > 0;)
        if (*errors[i].message)
            nh_run_set_remove_run(set, i);
}

bool nh_collection_load(const nh_strings *paths, nh_run_set *set, nh_strings *damaged,
                        nh_error *error)
{
    void *seen = NULL;
    bool ok = true;
    for (size_t p = 0; ok && p < paths->count; p++) {
        NH_AUTO(nh_strings) files = {0};
        if (strcmp(paths->items[p], "-") != 0 && access(paths->items[p], R_OK) != 0)
            ok = nh_error_set(error, "cannot read %s: %s", paths->items[p], strerror(errno));
        nh_files_below(paths->items[p], nh_is_run_directory, &files, damaged);
        /* A run keeps its own name, and not a link's. */
        for (int links = 0; links < 2; links++) {
            for (size_t i = 0; ok && i < files.count; i++) {
                const char *path = files.items[i];
                bool named = strcmp(path, paths->items[p]) == 0;
                if (is_link(path) == links && (named || !nh_has_json_twin(path)) &&
                    is_new(&seen, path))
                    nh_run_set_add_run(set, path);
            }
        }
    }
    tdestroy(seen, free);
    if (ok)
        read_all(set, damaged);
    const nh_strings *reasons = damaged->count ? damaged : &set->warnings;
    if (ok && !set->run_count)
        return nh_error_set(error, "%s holds no run directory or nccl-tests output%s%s",
                            paths->items[0], reasons->count ? "; " : "",
                            reasons->count ? reasons->items[0] : "");
    return ok;
}
