#include "run/supervisor/signals.h"

#include "base/clock.h"
#include "base/exit_code.h"
#include "base/files.h"
#include "base/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CAUSE_EXIT (NH_CRASH_CAUSES - 1)
/* How long a crashed thread waits for the supervisor to get the report written. */
#define CRASH_GRACE_S 30.0

#define NAMED(signal_)                                                                             \
    {                                                                                              \
        .number = (signal_), .name = #signal_                                                      \
    }
/* The fatal ones first, in the order of the causes; then the interrupting ones. */
static const struct {
    int number;
    const char *name;
} signals[] = {NAMED(SIGSEGV), NAMED(SIGBUS), NAMED(SIGILL), NAMED(SIGFPE), NAMED(SIGABRT),
               NAMED(SIGTERM), NAMED(SIGINT), NAMED(SIGHUP), NAMED(SIGKILL)};
#define HANDLED (NH_COUNT(signals) - 1)

static struct sigaction previous[HANDLED];
static atomic_long supervisor_thread;
static atomic_int interruption;
static atomic_flag crashing = ATOMIC_FLAG_INIT;
static atomic_int crash_cause = -1;
static atomic_bool crash_written;
static atomic_int crash_fd = -1;
static char crash_rows[NH_CRASH_CAUSES][1024];

static struct sigaction previous_alarm;
static const char *_Atomic alarm_message;
static atomic_int alarm_exit_code;

static void say(const char *message)
{
    nh_write_all(STDERR_FILENO, message, strlen(message));
}

/* The process must end, but a rank that exits takes rank 0 with it before there is a report. So
 * the thread stops here while the supervisor, if it still can, tells rank 0 and ends the job. */
static _Noreturn void crash(int cause)
{
    if (!atomic_flag_test_and_set(&crashing)) {
        int fd = atomic_exchange(&crash_fd, -1);
        crash_written = fd >= 0 && nh_write_all(fd, crash_rows[cause], strlen(crash_rows[cause]));
        crash_cause = cause;
    }
    if (syscall(SYS_gettid) != supervisor_thread)
        nh_sleep_s(CRASH_GRACE_S);
    say("nccl-harness: this rank crashed, and so did its supervisor; `nccl-harness reduce` "
        "rebuilds the report\n");
    _exit(NH_EXIT_HANG);
}

static void on_signal(int number)
{
    for (int cause = 0; cause < CAUSE_EXIT; cause++)
        if (signals[cause].number == number)
            crash(cause);
    interruption = number;
}

static void on_exit_call(void)
{
    if (supervisor_thread && syscall(SYS_gettid) != supervisor_thread &&
        getpid() == supervisor_thread)
        crash(CAUSE_EXIT);
}

void nh_signals_install(void)
{
    static bool registered;
    supervisor_thread = syscall(SYS_gettid);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_RESTART};
    for (size_t i = 0; i < HANDLED; i++) {
        sigaction(signals[i].number, NULL, &previous[i]);
        if (signals[i].number != SIGHUP || previous[i].sa_handler != SIG_IGN) /* as under nohup */
            sigaction(signals[i].number, &action, NULL);
    }
    registered = registered || atexit(on_exit_call) == 0;
}

void nh_signals_restore(void)
{
    for (size_t i = 0; i < HANDLED; i++)
        sigaction(signals[i].number, &previous[i], NULL);
    supervisor_thread = 0;
}

void nh_interrupt_signals(sigset_t *set)
{
    sigemptyset(set);
    for (size_t i = CAUSE_EXIT; i < HANDLED; i++)
        sigaddset(set, signals[i].number);
}

int nh_interrupted(void)
{
    return interruption;
}

void nh_text_add_signal(nh_text *text, int signal_number)
{
    for (size_t i = 0; i < NH_COUNT(signals); i++) {
        if (signals[i].number == signal_number) {
            nh_text_add(text, signals[i].name);
            return;
        }
    }
    nh_text_printf(text, "signal %d", signal_number);
}

void nh_text_add_interruption(nh_text *text, int signal_number)
{
    nh_text_add(text, "interrupted by ");
    nh_text_add_signal(text, signal_number);
}

void nh_text_add_crash_cause(nh_text *text, int cause)
{
    nh_text_add(text, cause == CAUSE_EXIT ? "a call of exit()" : signals[cause].name);
}

void nh_crash_prepare(int cause, const nh_text *row)
{
    size_t length = row->length < sizeof(crash_rows[cause]) ? row->length : 0;
    memcpy(crash_rows[cause], nh_text_str(row), length);
    crash_rows[cause][length] = '\0';
}

void nh_crash_arm(int fd)
{
    crash_fd = fd;
}

int nh_crashed(bool *written)
{
    int cause = crash_cause;
    *written = crash_written;
    return cause;
}

static void on_alarm(int number)
{
    (void)number;
    say(alarm_message);
    _exit(alarm_exit_code);
}

void nh_alarm_arm(double seconds, int exit_code, const char *message)
{
    alarm_message = message;
    alarm_exit_code = exit_code;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, &previous_alarm);
    alarm((unsigned)seconds);
}

void nh_alarm_disarm(void)
{
    alarm(0);
    sigaction(SIGALRM, &previous_alarm, NULL);
}
