#include "run/entry/entry.h"

#include "base/exit_code.h"
#include "base/files.h"
#include "base/memory.h"
#include "compare/regression_check.h"
#include "formats/run_directory.h"
#include "mpi/link.h"
#include "report/report.h"
#include "report/terminal.h"
#include "run/context/probe.h"
#include "run/launch_record.h"
#include "run/sim_options.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT_WAIT_MS 120000
#define POLL_MS 20

enum { RANK_OUTPUT, RANK_ERRORS, LAUNCHER_OUTPUT, PIPE_COUNT };

static const int passed_signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t launcher_pid;
static volatile sig_atomic_t signalled;

/* In a child, since a process that has used CUDA cannot fork, and may hang. Without an answer it
 * gives 1: that rank then meets the same fault, and reports it. */
static int count_gpus(const nh_run_options *options)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return 1;
    pid_t child = fork();
    if (child == 0) {
        char host[72] = "";
        nh_probe probe;
        if (options->sim)
            nh_sim_options_export(options, 0, 1, host, sizeof(host));
        nh_probe_run(options, 0, &probe);
        _exit(!nh_write_all(ends[1], &probe.gpu_count, sizeof(int)));
    }
    close(ends[1]);
    int count = 0;
    bool answered =
        poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, COUNT_WAIT_MS) == 1 &&
        read(ends[0], &count, sizeof(count)) == sizeof(count);
    close(ends[0]);
    if (child > 0 && !answered)
        kill(child, SIGKILL);
    if (child > 0)
        waitpid(child, NULL, answered ? 0 : WNOHANG);
    return NH_MAX(count, 1) * (int)NH_MAX(options->sim_hosts, 1);
}

/* Only once: at a second signal the launcher would not wait for rank 0's report. */
static void pass_signal_on(int number)
{
    if (!signalled && launcher_pid > 0)
        kill(launcher_pid, number == SIGHUP ? SIGTERM : number);
    signalled = true;
}

static void take_signals(void)
{
    signal(SIGPIPE, SIG_IGN); /* a reader that goes away must not cost the reports */
    for (size_t i = 0; i < NH_COUNT(passed_signals); i++)
        if (signal(passed_signals[i], pass_signal_on) == SIG_IGN && passed_signals[i] == SIGHUP)
            signal(SIGHUP, SIG_IGN); /* as under nohup */
}

/* In a session of its own, so that a terminal's Ctrl-C does not reach it twice. */
static _Noreturn void become_launcher(int rank_count, int pipes[][2], int record)
{
    nh_error error;
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(pipes[LAUNCHER_OUTPUT][1], STDOUT_FILENO);
    dup2(pipes[LAUNCHER_OUTPUT][1], STDERR_FILENO);
    nh_launcher_exec(rank_count,
                     (nh_rank_descriptors){.output = pipes[RANK_OUTPUT][1],
                                           .errors = pipes[RANK_ERRORS][1],
                                           .record = record},
                     &error);
    nh_complain("%s", error.message);
    _exit(NH_EXIT_SETUP);
}

/* Returns whether anything came. */
static bool relay(int pipes[][2], int wait_ms, nh_text *launcher_output)
{
    struct pollfd watched[PIPE_COUNT];
    for (int i = 0; i < PIPE_COUNT; i++)
        watched[i] = (struct pollfd){.fd = pipes[i][0], .events = POLLIN};
    bool came = poll(watched, PIPE_COUNT, wait_ms) > 0;
    for (int i = 0; came && i < PIPE_COUNT; i++) {
        char bytes[65536];
        ssize_t size = watched[i].revents ? read(watched[i].fd, bytes, sizeof(bytes)) : 0;
        if (size > 0 && i == LAUNCHER_OUTPUT)
            nh_text_append(launcher_output, bytes, (size_t)size);
        else if (size > 0)
            nh_write_all(i == RANK_OUTPUT ? STDOUT_FILENO : STDERR_FILENO, bytes, (size_t)size);
    }
    return came;
}

/* Returns the launcher's wait status, or -1 with errno. */
static int launch(int rank_count, nh_launch_record *record, nh_text *launcher_output)
{
    int pipes[PIPE_COUNT][2];
    int record_fd = memfd_create("launch-record", MFD_CLOEXEC);
    for (int i = 0; i < PIPE_COUNT; i++)
        if (record_fd < 0 || pipe2(pipes[i], O_CLOEXEC) != 0)
            return -1;
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        become_launcher(rank_count, pipes, record_fd);
    if (child < 0)
        return -1;
    launcher_pid = child;
    take_signals();
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0)
        relay(pipes, POLL_MS, launcher_output);
    launcher_pid = 0;
    while (relay(pipes, 0, launcher_output)) {
    }
    if (pread(record_fd, record, sizeof(*record), 0) != sizeof(*record))
        *record = (nh_launch_record){0};
    close(record_fd);
    for (int i = 0; i < 2 * PIPE_COUNT; i++)
        close(pipes[i / 2][i % 2]);
    return status;
}

/* For a job whose rank 0 was killed before it could report. */
static int reduce(const char *directory)
{
    NH_AUTO(nh_run_data) run = {0};
    nh_error error;
    int exit_code = NH_EXIT_HANG;
    nh_complain("the ranks were killed, so the report is made from their files");
    bool ok = nh_run_data_load(directory, &run, &error);
    if (ok) {
        NH_AUTO(nh_summary) summary = {0};
        nh_summarise(&run, &summary);
        ok = nh_report_write_all(&summary, directory, false, &error);
        for (size_t i = 0; i < summary.case_count; i++)
            if (summary.cases[i].status >= NH_OUTCOME_INTERRUPTED)
                nh_print_case(&summary, &summary.cases[i], 0);
        nh_print_ending(&summary, ok ? directory : NULL);
        exit_code = summary.exit_code ? summary.exit_code : exit_code;
    }
    if (!ok)
        nh_complain("%s", error.message);
    return exit_code;
}

static int run_ranks(int rank_count)
{
    nh_launch_record record;
    NH_AUTO(nh_text) launcher_output = {0};
    int status = launch(rank_count, &record, &launcher_output);
    if (status == -1) {
        nh_complain("-g cannot start a process: %s", strerror(errno));
        return NH_EXIT_SETUP;
    }
    /* The launcher says that a job "aborted" whenever a check fails. Its words matter only where
     * the ranks do not account for the end. */
    bool explained = signalled || (record.ended && (record.exit_code || !status));
    if (!explained)
        fputs(nh_text_str(&launcher_output), stderr);
    if (record.ended && explained)
        return record.exit_code;
    if (!record.ended && *record.directory)
        return reduce(record.directory);
    nh_complain("%s", record.ended ? "the cases passed, but a rank did not end cleanly"
                      : signalled  ? "interrupted before the first case"
                                   : "the ranks ended before the run began");
    return record.ended || signalled ? NH_EXIT_HANG : NH_EXIT_SETUP;
}

bool nh_run_local_ranks(const nh_run_options *options, int *exit_code)
{
    if (!options->local_ranks)
        return false;
    if (nh_link_was_initialised()) {
        nh_complain("-g cannot start ranks once this program has initialised MPI. Call nh_prepare "
                    "first thing in main, or use mpirun");
        *exit_code = NH_EXIT_SETUP;
        return true;
    }
    *exit_code = run_ranks(options->local_ranks == NH_ALL_GPUS ? count_gpus(options)
                                                               : (int)options->local_ranks);
    return true;
}
