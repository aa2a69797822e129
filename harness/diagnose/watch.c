#include "diagnose/journal_set.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdlib.h>

#define POLL_S 0.2
#define LEAST_WATCH_S 1.0
#define LEAST_SILENCE_S 5.0
/* Another machine's kernel writes a mapped file back after about 30 s. */
#define LEAST_SILENCE_ELSEWHERE_S 45.0
#define MOST_SILENCE_S 60.0

double nh_seconds_since(int64_t time_ns)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double seconds = (double)now.tv_sec + (double)now.tv_nsec / 1e9 - (double)time_ns / 1e9;
    return NH_MAX(seconds, 0);
}

static bool may_hang(const nh_journal_job *job)
{
    return job->communicates && job->alive && !job->running;
}

/* A job has stopped once it has been silent for twice as long as it ever was before. */
static double needed_watch_s(const nh_journal_set *journals)
{
    double longest_s = LEAST_WATCH_S;
    for (const nh_journal_job *job = journals->jobs; job < journals->jobs + journals->job_count;
         job++) {
        double silence_s = NH_MIN(2 * (double)job->longest_pause_ns / 1e9, MOST_SILENCE_S);
        double least_s = job->elsewhere ? LEAST_SILENCE_ELSEWHERE_S : LEAST_SILENCE_S;
        double watch_s = NH_MAX(silence_s, least_s) - nh_seconds_since(job->newest_ns);
        if (may_hang(job))
            longest_s = NH_MAX(longest_s, watch_s);
    }
    return longest_s;
}

static bool is_in_doubt(const nh_journal_set *journals)
{
    for (size_t i = 0; i < journals->job_count; i++)
        if (may_hang(&journals->jobs[i]))
            return true;
    return false;
}

static void watch(nh_journal_set *journals, double wait_s)
{
    double start_s = nh_now_s();
    bool announced = false;
    while (is_in_doubt(journals) && nh_now_s() < start_s + wait_s) {
        if (!announced && nh_now_s() > start_s + LEAST_SILENCE_S) {
            nh_complain("no NCCL call so far; watching for %.0f s in all (see --wait)", wait_s);
            announced = true;
        }
        nh_sleep_s(NH_MIN(POLL_S, wait_s));
        for (size_t i = 0; i < journals->file_count; i++)
            nh_journal_file_refresh(&journals->files[i]);
        nh_journal_set_update(journals);
    }
}

static bool has_changed(const nh_strings *sources, const nh_journal_set *journals)
{
    NH_AUTO(nh_strings) paths = {0};
    nh_error error;
    nh_journal_files_list(sources, &paths, &error);
    bool changed = journals->blank_count || paths.count != journals->file_count;
    for (size_t i = 0; i < journals->file_count; i++)
        changed |= journals->files[i].moved;
    return changed;
}

typedef struct {
    char *path;
    uint64_t head;
} position;

static int path_to_position(const void *path, const void *earlier)
{
    return strcmp(path, ((const position *)earlier)->path);
}

/* A late rank may have joined since, so the jobs are worked out anew. */
static bool load_again(const nh_strings *sources, nh_journal_set *journals, nh_error *error)
{
    size_t count = journals->file_count;
    NH_AUTO_FREE position *before = nh_calloc(count, sizeof(position));
    for (size_t i = 0; i < count; i++)
        before[i] = (position){nh_strdup(journals->files[i].path), journals->files[i].head};
    nh_journal_set_free(journals);
    bool ok = nh_journal_set_load(sources, journals, error);
    for (nh_journal_file *file = journals->files;
         ok && file < journals->files + journals->file_count; file++) {
        const position *old =
            bsearch(file->path, before, count, sizeof(position), path_to_position);
        file->moved |= !old || old->head != file->head;
    }
    if (ok)
        nh_journal_set_update(journals);
    for (size_t i = 0; i < count; i++)
        free(before[i].path);
    return ok;
}

bool nh_journal_set_watch(const nh_strings *sources, double wait_s, nh_journal_set *journals,
                          nh_error *error)
{
    if (!nh_journal_set_load(sources, journals, error))
        return false;
    watch(journals, wait_s < 0 ? needed_watch_s(journals) : wait_s);
    return !has_changed(sources, journals) || load_again(sources, journals, error);
}
