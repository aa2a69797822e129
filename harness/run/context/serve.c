#include "run/context/serve.h"

#include "base/clock.h"
#include "base/exit_code.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/thread.h"
#include "journal/journal.h"
#include "run/context/context.h"
#include "run/context/probe.h"
#include "run/libraries.h"
#include "run/loader.h"
#include "run/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SIGNAL_STACK_BYTES 65536

static void send_verdict(nh_case *c, nh_message_type type, nh_status status, bool spent)
{
    static const nh_outcome outcomes[] = {[NH_OK] = NH_OUTCOME_PASS,
                                          [NH_FAILED] = NH_OUTCOME_FAIL,
                                          [NH_SKIPPED] = NH_OUTCOME_SKIP,
                                          [NH_CANCELLED] = NH_OUTCOME_CANCELLED};
    const char *detail = status == NH_CANCELLED ? "" : nh_detail(c);
    nh_verdict verdict = {.outcome = outcomes[status],
                          .symptom = c->symptom,
                          .source = c->source,
                          .traffic = c->traffic,
                          .spent = spent,
                          .idle = type == NH_MSG_STOPPED && status == NH_SKIPPED &&
                                  nh_resources_are_idle(c),
                          .seed = c->soak_passes ? (int64_t)nh_seed(c) : -1};
    nh_context_send(c, type, &verdict, sizeof(verdict), detail, strlen(detail));
}

/* What the case returned counts only where it agrees with what the context saw. */
static nh_status settle(nh_case *c, nh_status returned)
{
    if (c->cancelled)
        return NH_CANCELLED;
    if (c->verdict == NH_OK && returned != NH_OK)
        return nh_fail(c, "the case returned status %d without a reason", (int)returned);
    return c->verdict;
}

static nh_status run_and_close(nh_case *c)
{
    nh_status status = nh_resources_open(c);
    bool is_trial = c->assignment.is_trial;
    status = settle(c, status == NH_OK ? (is_trial ? nh_trial_run : c->item->def.run)(c) : status);
    nh_guard(c, false);
    c->found_wrong = false;
    if (!is_trial && c->item->def.record && (status == NH_OK || status == NH_FAILED)) {
        c->item->def.record(c, status == NH_OK);
        status = settle(c, status);
    }
    if (status == NH_OK)
        status = settle(c, c->provoked ? nh_barrier(c) : nh_resources_close(c));
    return status;
}

/* Aborting before the peers are cancelled would hand them errors, and the blame. Returns true if
 * all ranks have skipped, and may close as after a pass. */
static bool stop(nh_case *c, nh_status status)
{
    send_verdict(c, NH_MSG_STOPPED, status, false);
    nh_message answer = {0};
    bool may_close = nh_channel_await(c->channel, &answer) && answer.type == NH_MSG_REPLY;
    nh_text_free(&answer.body);
    c->cancelled = !may_close;
    return may_close;
}

static void conduct(nh_case *c)
{
    nh_status status = run_and_close(c);
    if ((status == NH_FAILED || status == NH_SKIPPED) && stop(c, status)) {
        status = settle(c, nh_resources_close(c));
        if (status == NH_FAILED)
            stop(c, status);
    }
    if (c->in_worker && (c->cancelled || c->spoilt)) {
        /* The verdict goes first: the worker is replaced whether or not Abort returns. */
        send_verdict(c, NH_MSG_DONE, status, true);
        nh_resources_abandon(c);
        fflush(NULL);
        _exit(NH_EXIT_PASS);
    }
    nh_resources_abandon(c);
    send_verdict(c, NH_MSG_DONE, status, false);
}

static void *case_thread(void *argument)
{
    nh_case *c = argument;
    c->ring->thread = (int32_t)syscall(SYS_gettid);
    /* So that the crash handler can still report a stack overflow. */
    stack_t stack = {.ss_sp = nh_calloc(SIGNAL_STACK_BYTES, 1), .ss_size = SIGNAL_STACK_BYTES};
    stack_t previous;
    sigaltstack(&stack, &previous);
    conduct(c);
    sigaltstack(&previous, NULL);
    free(stack.ss_sp);
    return NULL;
}

/* Each case gets a new thread, and with it NCCL's and CUDA's per-thread state afresh. */
static void run_case(nh_case *c, const char *journal_path)
{
    nh_error error;
    pthread_t thread;
    /* Trials must not push the failure out of the journal. */
    c->ring =
        c->assignment.is_trial ? nh_ring_in_memory(&error) : nh_ring_open(journal_path, &error);
    c->first_call = c->ring ? c->ring->head : 0;
    nh_journal_attach(c->ring);
    if (c->ring && nh_thread_create(&thread, case_thread, c) == 0) {
        pthread_join(thread, NULL);
    } else {
        nh_fail(c, "%s", c->ring ? "cannot start the case's thread" : error.message);
        send_verdict(c, NH_MSG_STOPPED, NH_FAILED, false);
        send_verdict(c, NH_MSG_DONE, NH_FAILED, false);
    }
    nh_journal_attach(NULL);
    nh_ring_close(c->ring);
    nh_path_free(c);
    nh_context_free(c);
}

/* NCCL reads these once in a process, at its first message. */
static void direct_log(const char *path)
{
    NH_AUTO(nh_text) pattern = {0};
    for (; *path; path++)
        nh_text_printf(&pattern, *path == '%' ? "%%%c" : "%c", *path);
    setenv("NCCL_DEBUG", "INFO", 1);
    setenv("NCCL_DEBUG_SUBSYS", "INIT,NET,GRAPH,TUNING,ENV", 1);
    setenv("NCCL_DEBUG_FILE", pattern.data, 1);
}

static void take_order(nh_case *c, const nh_message *order)
{
    size_t size;
    const char *journal_path =
        nh_message_split(order, &c->assignment, sizeof(c->assignment), &size);
    c->item = &c->job->cases[c->assignment.case_index];
    c->log_path = journal_path + strlen(journal_path) + 1;
    c->carried = c->log_path + strlen(c->log_path) + 1;
    c->carried_size = size - (size_t)(c->carried - journal_path);
    if (c->assignment.is_trial)
        setenv("NCCL_COMM_BLOCKING", "1", 1);
    if (*c->log_path)
        direct_log(c->log_path);
    run_case(c, journal_path);
}

void nh_serve(const nh_job *job, int fd, bool in_worker)
{
    nh_channel channel = {.fd = fd};
    nh_message order = {0};
    while (nh_channel_await(&channel, &order)) {
        if (order.type == NH_MSG_PROBE) {
            int local_rank;
            nh_probe probe;
            nh_message_split(&order, &local_rank, sizeof(local_rank), NULL);
            nh_probe_run(&job->options, local_rank, &probe);
            nh_channel_send(&channel, NH_MSG_PROBED, &probe, sizeof(probe), NULL, 0);
        } else if (order.type == NH_MSG_RUN) {
            nh_case c = {
                .job = job, .channel = &channel, .in_worker = in_worker, .started_s = nh_now_s()};
            take_order(&c, &order);
        }
    }
    nh_text_free(&order.body);
    nh_channel_close(&channel);
}

/* The loader reads some settings, so the worker starts over once it has them. */
static void take_settings(const nh_job *job, const nh_job_case *item)
{
    if (item->def.flags & NH_CASE_CLEAN)
        nh_settings_clear_tuning();
    if (item->def.flags & NH_CASE_LOGGED) {
        NH_AUTO_FREE char *plugins = nh_private_path("plugins");
        nh_loader_append("LD_LIBRARY_PATH", plugins);
    }
    nh_error error;
    unsetenv(NH_ENV_WORKER_CASE);
    if (nh_variant_apply(item->def.settings, &error) &&
        nh_variant_apply(item->variant.settings, &error)) {
        execv("/proc/self/exe", job->argv);
        nh_error_set(&error, "cannot start this program again: %s", strerror(errno));
    }
    nh_complain("%s: %s", item->name, error.message);
    _exit(NH_EXIT_SETUP);
}

void nh_serve_if_worker(const nh_job *job)
{
    const char *parent_text = getenv(NH_ENV_WORKER);
    int64_t parent;
    if (!parent_text)
        return;
    /* The supervisor may have died before the death signal was set. */
    if (!nh_parse_int(parent_text, &parent) || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 ||
        getppid() != parent) {
        nh_complain(NH_ENV_WORKER " is set, but not by this process's parent; unset it");
        _exit(NH_EXIT_SETUP);
    }
    const char *case_text = getenv(NH_ENV_WORKER_CASE);
    int64_t index;
    if (case_text && nh_parse_int(case_text, &index) && (size_t)index < job->case_count)
        take_settings(job, &job->cases[index]);
    unsetenv(NH_ENV_WORKER);
    fcntl(NH_WORKER_FD, F_SETFD, FD_CLOEXEC);
    nh_serve(job, NH_WORKER_FD, true);
    fflush(NULL);
    _exit(NH_EXIT_PASS);
}
