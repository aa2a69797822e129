/* Where the runner, or a user's own program, enters the library. */
#include "base/exit_code.h"
#include "base/hash.h"
#include "base/program.h"
#include "mpi/link.h"
#include "run/context/serve.h"
#include "run/entry/entry.h"
#include "run/supervisor/supervisor.h"

#include <nccl_harness/nccl_harness.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    nh_job job;
    int refusal; /* an exit code, or 0 */
    nh_error error;
} entry;

/* Of the job that this program reaches before MPI, and that its workers therefore serve. */
static bool has_worker_job;
static uint64_t worker_job;

static uint64_t fingerprint(int argc, char **argv, const nh_job *job)
{
    uint64_t hash = NH_HASH_START;
    for (int i = 1; i < argc; i++)
        hash = nh_hash(hash, argv[i], strlen(argv[i]) + 1);
    for (size_t i = 0; i < job->case_count; i++) {
        hash = nh_hash(hash, job->cases[i].name, strlen(job->cases[i].name) + 1);
        hash = nh_hash(hash, &job->cases[i].def.run, sizeof(job->cases[i].def.run));
    }
    return hash;
}

/* A worker is told a case by its index, so one with another job would run the wrong case. */
static bool check_workers(uint64_t this_job, const nh_job *job, nh_error *error)
{
    if (!has_worker_job && !nh_link_was_initialised()) {
        has_worker_job = true;
        worker_job = this_job;
    }
    nh_why_no_workers =
        !has_worker_job
            ? "a worker process is needed, and this program cannot be one, since it initialises "
              "MPI before nh_main. Call nh_prepare first thing in main"
        : worker_job != this_job
            ? "a worker process is needed, and this program cannot be one, since nh_prepare was "
              "given other arguments or suites than nh_main"
            : NULL;
    const char *needy = job->options.isolate ? "--isolate" : NULL;
    for (size_t i = 0; !needy && i < job->case_count; i++)
        if (job->cases[i].process ||
            job->cases[i].def.flags & (NH_CASE_ISOLATED | NH_CASE_SEARCHES_HOSTS))
            needy = job->cases[i].name;
    return !needy || !nh_why_no_workers ||
           nh_error_set(error, "for %s, %s", needy, nh_why_no_workers);
}

/* All that comes before MPI. Does not return in a worker, nor if the program is restarted. */
static void enter(int argc, char **argv, const nh_suite_def *const *suites, size_t suite_count,
                  entry *e)
{
    bool usable = nh_job_create(argc, argv, suites, suite_count, &e->job, &e->error);
    e->job.argv = nh_command_line();
    e->refusal = usable ? 0 : NH_EXIT_USAGE;
    if (!usable && getenv(NH_ENV_WORKER)) {
        nh_complain("worker: %s", e->error.message);
        _exit(NH_EXIT_SETUP);
    }
    if (!usable)
        return;
    nh_serve_if_worker(&e->job);
    if (!nh_restart_if_needed(&e->job.options, &e->error) ||
        !check_workers(fingerprint(argc, argv, &e->job), &e->job, &e->error) ||
        (e->job.options.variant_specs.count && !nh_preload_journal(&e->error)))
        e->refusal = NH_EXIT_SETUP;
}

void nh_prepare(int argc, char **argv, const nh_suite_def *const *suites, size_t suite_count)
{
    int exit_code;
    nh_command_line_read(argc, argv);
    if (nh_link_was_initialised()) {
        nh_complain("nh_prepare must be called before MPI_Init");
        exit(NH_EXIT_USAGE);
    }
    if (nh_describe(argc, argv, suites, suite_count, &exit_code))
        exit(exit_code);
    entry e;
    enter(argc, argv, suites, suite_count, &e); /* nh_main meets any refusal again, and tells it */
    if (!e.refusal && nh_run_local_ranks(&e.job.options, &exit_code))
        exit(exit_code);
    nh_job_free(&e.job);
}

int nh_main(int argc, char **argv, const nh_suite_def *const *suites, size_t suite_count)
{
    int exit_code;
    nh_command_line_read(argc, argv);
    if (nh_describe(argc, argv, suites, suite_count, &exit_code))
        return exit_code;
    /* The supervisor tells a case's exit() from the program's by the thread. */
    if (syscall(SYS_gettid) != getpid()) {
        nh_complain("nh_main must be called on the program's main thread");
        return NH_EXIT_USAGE;
    }
    entry e;
    enter(argc, argv, suites, suite_count, &e);
    /* A refusal goes through the supervisor, so that it is told once and ends every rank. */
    if (e.refusal || !nh_run_local_ranks(&e.job.options, &exit_code))
        exit_code = nh_supervise(&e.job, e.refusal, e.error.message);
    nh_job_free(&e.job);
    return exit_code;
}

int nh_api_version(void)
{
    return NH_API_VERSION;
}
