#include "run/supervisor/executor.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/program.h"
#include "base/thread.h"
#include "run/context/serve.h"
#include "run/supervisor/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* For a worker that is aborting its communicators on its way out. */
#define EXIT_WAIT_S 5.0
/* Tearing down a CUDA context takes a while even after SIGKILL. */
#define DEATH_WAIT_S 15.0
/* A rank that has no row when the lead stops waiting looks as if it had been killed. */
#define WAIT_AFTER_SIGNAL_S 0.05

static void *serve(void *argument)
{
    const nh_executor *executor = argument;
    nh_serve(executor->job, executor->far_fd, false);
    return NULL;
}

static int spawn_worker(nh_executor *executor, const nh_job_case *item)
{
    NH_AUTO(nh_strings) markers = {0};
    nh_strings_printf(&markers, NH_ENV_WORKER "=%d", (int)getpid());
    if (executor->process)
        nh_strings_printf(&markers, NH_ENV_WORKER_CASE "=%td", item - executor->job->cases);
    size_t count = 0;
    while (environ[count])
        count++;
    NH_AUTO_FREE char **environment = nh_calloc(count + markers.count + 1, sizeof(char *));
    memcpy(environment, environ, count * sizeof(char *));
    memcpy(environment + count, markers.items, markers.count * sizeof(char *));

    /* A copy from above, since duplicating a descriptor onto itself would keep close-on-exec. */
    int fd = fcntl(executor->far_fd, F_DUPFD_CLOEXEC, NH_WORKER_FD + 1);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fd, NH_WORKER_FD);
    int cause = fd < 0 ? errno
                       : posix_spawn(&executor->pid, "/proc/self/exe", &actions, NULL,
                                     executor->job->argv, environment);
    posix_spawn_file_actions_destroy(&actions);
    if (fd >= 0)
        close(fd);
    return cause;
}

bool nh_executor_start(nh_executor *executor, const nh_job *job, const nh_job_case *item,
                       nh_error *error)
{
    size_t process = item ? item->process : 0;
    if (executor->started && executor->process == process)
        return true;
    if (executor->is_worker && nh_why_no_workers)
        return nh_error_set(error, "%s", nh_why_no_workers);
    nh_executor_stop(executor);
    executor->process = process;
    int fds[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) != 0)
        return nh_error_set(error, "cannot make a socket for the case: %s", strerror(errno));
    executor->job = job;
    executor->far_fd = fds[1];
    executor->pid = getpid();

    /* Both kinds inherit the mask. An interruption is the supervisor's to handle: a worker that
     * died of it would look crashed. */
    sigset_t interrupts;
    sigset_t usual;
    nh_interrupt_signals(&interrupts);
    pthread_sigmask(SIG_BLOCK, &interrupts, &usual);
    int cause = executor->is_worker ? spawn_worker(executor, item)
                                    : nh_thread_create(&executor->thread, serve, executor);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);

    if (cause || executor->is_worker)
        close(fds[1]);
    if (cause) {
        close(fds[0]);
        return nh_error_set(error, "cannot start a %s: %s",
                            executor->is_worker ? "worker" : "thread", strerror(cause));
    }
    executor->channel = (nh_channel){.fd = fds[0]};
    executor->started = true;
    return true;
}

static bool reap(pid_t pid, double patience_s, int *status)
{
    for (double since_s = nh_now_s(); waitpid(pid, status, WNOHANG) == 0;
         nh_sleep_s(nh_backoff_s(since_s)))
        if (nh_now_s() - since_s >=
            NH_MIN(patience_s, nh_interrupted() ? WAIT_AFTER_SIGNAL_S : patience_s))
            return false;
    return true;
}

int nh_executor_stop(nh_executor *executor)
{
    int status = 0;
    if (!executor->started)
        return status;
    double patience_s = executor->busy && !executor->channel.closed ? 0 : EXIT_WAIT_S;
    nh_channel_close(&executor->channel);
    if (!executor->is_worker) {
        pthread_join(executor->thread, NULL);
    } else if (!reap(executor->pid, patience_s, &status)) {
        nh_executor_kill(executor);
        if (!reap(executor->pid, DEATH_WAIT_S, &status))
            status = -1;
    }
    executor->started = false;
    executor->busy = false;
    return status;
}

void nh_executor_kill(const nh_executor *executor)
{
    if (executor->started && executor->is_worker)
        kill(executor->pid, SIGKILL);
}

/* A thread that sleeps and wakes adds context switches; one that spins shows as running. */
uint64_t nh_executor_activity(const nh_executor *executor, int thread_id)
{
    NH_AUTO(nh_text) path = {0};
    NH_AUTO(nh_text) status = {0};
    nh_error error;
    nh_text_printf(&path, "/proc/%d/task/%d/status", (int)executor->pid, thread_id);
    bool asleep = nh_read_text_file(path.data, 1 << 20, &status, &error) &&
                  !strstr(status.data, "\nState:\tR");
    const char *switches = asleep ? strstr(status.data, "\nvoluntary_ctxt_switches:") : NULL;
    uint64_t activity =
        switches ? nh_hash(NH_HASH_START, switches, strcspn(switches + 1, "\n") + 1) : 0;
    return activity;
}
