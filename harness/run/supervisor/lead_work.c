/* Long work of the lead's own, during which the members must not take it for dead. */
#include "run/supervisor/lead.h"

#include "base/clock.h"
#include "base/exit_code.h"
#include "base/thread.h"
#include "run/supervisor/signals.h"

#include <stdatomic.h>

#define HEARTBEAT_S 5.0
/* Work that uses no CPU for this long is stuck, as on a dead file server. */
#define STUCK_S 600.0

typedef struct {
    void (*work)(void *);
    void *argument;
    atomic_bool done;
} task;

static void *run_task(void *argument)
{
    task *t = argument;
    t->work(t->argument);
    t->done = true;
    return NULL;
}

static double cpu_time_s(clockid_t clock)
{
    struct timespec used = {0};
    clock_gettime(clock, &used);
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

static void serve_member(nh_lead *lead)
{
    bool written;
    if (nh_member_step(lead->member, &lead->message) && lead->message.type == NH_MSG_SIGNALLED)
        nh_message_split(&lead->message, &lead->signal_number, sizeof(int), NULL);
    if (nh_crashed(&written) >= 0) {
        nh_complain("rank 0 crashed outside any case. `nccl-harness reduce` rebuilds the report");
        nh_link_abort(NH_EXIT_HANG);
    }
}

void nh_lead_work(nh_lead *lead, void (*work)(void *), void *argument)
{
    task t = {.work = work, .argument = argument};
    pthread_t thread;
    bool written;
    /* After a signal or a crash there is no time, or no sound heap, for a thread. */
    if (lead->signal_number || nh_crashed(&written) >= 0 ||
        nh_thread_create(&thread, run_task, &t) != 0) {
        work(argument);
        return;
    }
    clockid_t clock = CLOCK_MONOTONIC;
    pthread_getcpuclockid(thread, &clock);
    double used_s = 0;
    double moved_s = nh_now_s();
    for (double beat_s = moved_s; !t.done; serve_member(lead)) {
        if (nh_now_s() - beat_s < HEARTBEAT_S)
            continue;
        beat_s = nh_now_s();
        moved_s = cpu_time_s(clock) > used_s ? beat_s : moved_s;
        used_s = cpu_time_s(clock);
        if (!lead->signal_number && beat_s - moved_s < STUCK_S)
            nh_lead_tell_all(lead, NH_MSG_WAIT, NULL, 0, NULL, 0);
    }
    pthread_join(thread, NULL);
}
