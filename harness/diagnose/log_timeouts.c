/* Who the others waited for, from PyTorch's watchdog. */
#include "diagnose/log_faults.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define RANKS_OF_A_HOST 8
#define DEFAULT_GROUP "0"

static bool timed_out(const nh_log_event *event)
{
    return event->kind == NH_EVENT_WATCHDOG && event->watchdog.timed_out;
}

/* "" if it is unknown. Without a name, a group in which the rank has its number in the job is taken
 * as the default one. */
static const char *group_of(const nh_log_event *event)
{
    const nh_watchdog_line *line = &event->watchdog;
    return *line->group || line->group_rank != event->rank ? line->group : DEFAULT_GROUP;
}

static bool in_one_group(const nh_log_event *a, const nh_log_event *b)
{
    return *group_of(a) && strcmp(group_of(a), group_of(b)) == 0;
}

static bool is_transfer(const char *operation)
{
    return !*operation || strstr(operation, "SEND") || strstr(operation, "RECV") ||
           strstr(operation, "COALESCED");
}

static bool calls_differ(const nh_watchdog_line *a, const nh_watchdog_line *b)
{
    if (a->sequence < 0 || a->sequence != b->sequence || is_transfer(a->operation) ||
        is_transfer(b->operation))
        return false;
    /* In the others, ranks may pass different sizes. */
    bool same_sizes = strstr(a->operation, "REDUCE") || strstr(a->operation, "BROADCAST") ||
                      strstr(a->operation, "ALLGATHER_BASE");
    return strcmp(a->operation, b->operation) != 0 ||
           (same_sizes && a->elements_in >= 0 && b->elements_in >= 0 &&
            a->elements_in != b->elements_in);
}

static void add_call(nh_text *text, const nh_watchdog_line *line)
{
    nh_text_add(text, *line->operation ? line->operation : "a collective");
    if (line->elements_in >= 0)
        nh_text_printf(text, " of %" PRId64 " elements", line->elements_in);
}

static void add_callers(nh_text *text, const nh_log_events *events, const nh_log_event *like)
{
    NH_AUTO(nh_rank_set) ranks = {0};
    NH_EACH_EVENT (event, events)
        if (timed_out(event) && in_one_group(event, like) &&
            event->watchdog.sequence == like->watchdog.sequence &&
            !calls_differ(&event->watchdog, &like->watchdog))
            nh_rank_set_add(&ranks, event->rank);
    nh_text_add_ranks(text, &ranks);
    nh_text_add(text, " called ");
    add_call(text, &like->watchdog);
}

static int by_group_and_sequence(const void *first, const void *second)
{
    const nh_log_event *a = *(const nh_log_event *const *)first;
    const nh_log_event *b = *(const nh_log_event *const *)second;
    int order = strcmp(group_of(a), group_of(b));
    order = order ? order : NH_COMPARE(a->watchdog.sequence, b->watchdog.sequence);
    return order ? order : NH_COMPARE(a->rank, b->rank);
}

/* No side is guilty for being the smaller. */
static bool find_mismatch(const nh_log_events *events, nh_faults *faults)
{
    NH_AUTO_FREE const nh_log_event **waits = nh_calloc(events->count, sizeof(void *));
    size_t count = 0;
    NH_EACH_EVENT (event, events)
        if (timed_out(event))
            waits[count++] = event;
    nh_sort((void *)waits, count, sizeof(void *), by_group_and_sequence);
    for (size_t i = 1; i < count; i++) {
        if (!in_one_group(waits[i - 1], waits[i]) ||
            !calls_differ(&waits[i - 1]->watchdog, &waits[i]->watchdog))
            continue;
        nh_fault *fault = nh_faults_add(faults, "job", "mismatch");
        fault->action = "make every rank issue the same collectives in the same order; `exec "
                        "--trace` shows where each called from";
        nh_text_printf(&fault->evidence, "the ranks disagree about collective %" PRId64,
                       waits[i]->watchdog.sequence);
        for (size_t side = i - 1; side <= i; side++) {
            nh_text_add(&fault->evidence, side < i ? ": " : ", and ");
            add_callers(&fault->evidence, events, waits[side]);
            nh_fault_quote(fault, waits[side]);
        }
        return true;
    }
    return false;
}

/* Ranks that say themselves, or of which the report says, that they never made the call. */
static void find_behind(const nh_log_events *events, const nh_log_event *first, nh_fault *fault)
{
    NH_EACH_EVENT (event, events)
        if (event->kind == NH_EVENT_DESYNC ||
            (event->kind == NH_EVENT_WATCHDOG && !timed_out(event) && in_one_group(event, first) &&
             event->watchdog.last_enqueued < first->watchdog.sequence))
            nh_fault_blame(fault, event);
}

/* The first abort may kill ranks before they report, and some logs may be missing. So silence
 * counts only for a few ranks, on one host. */
static void find_silent(const nh_log_events *events, const nh_log_event *first, nh_fault *fault)
{
    NH_AUTO(nh_rank_set) waiting = {0};
    NH_AUTO(nh_rank_set) silent = {0};
    NH_AUTO(nh_strings) hosts = {0};
    NH_EACH_EVENT (event, events)
        if (timed_out(event) || (event->kind == NH_EVENT_WATCHDOG && in_one_group(event, first)))
            nh_rank_set_add(&waiting, event->rank);
    nh_rank_set_add_missing(&silent, &waiting, (int)events->rank_count);
    bool in_logs = true;
    bool near = true;
    NH_EACH_RANK (rank, &silent) {
        const char *host = events->rank_hosts[rank];
        if (hosts.count < 2)
            nh_hosts_add(&hosts, host ? host : "");
        in_logs &= host || nh_rank_set_has(&events->ranks_heard, rank);
        near &= host || rank / RANKS_OF_A_HOST == nh_rank_set_next(&silent, 0) / RANKS_OF_A_HOST;
    }
    if (hosts.count > 1 || !near || silent.count > waiting.count - !in_logs)
        return;
    nh_rank_set_add_all(&fault->ranks, &silent);
    if (hosts.count)
        nh_hosts_add(&fault->hosts, hosts.items[0]);
}

bool nh_log_faults_find_timeout(const nh_log_events *events, nh_faults *faults)
{
    const nh_log_event *first = NULL;
    NH_AUTO(nh_rank_set) waiting = {0};
    NH_EACH_EVENT (event, events) {
        if (timed_out(event) && (!first || (in_one_group(event, first) &&
                                            event->watchdog.sequence < first->watchdog.sequence)))
            first = event;
        if (timed_out(event))
            nh_rank_set_add(&waiting, event->rank);
    }
    if (!first || find_mismatch(events, faults))
        return first;
    nh_fault *fault = nh_faults_add(faults, "unknown", "never-arrived");
    nh_text *evidence = &fault->evidence;
    nh_fault_quote(fault, first);
    nh_text_add_ranks(evidence, &waiting);
    nh_text_add(evidence, " timed out, first in ");
    add_call(evidence, &first->watchdog);
    if (first->watchdog.sequence >= 0)
        nh_text_printf(evidence, ", number %" PRId64, first->watchdog.sequence);
    find_behind(events, first, fault);
    bool behind = fault->ranks.count;
    if (!behind)
        find_silent(events, first, fault);
    if (!fault->ranks.count) {
        NH_COPY_TEXT(fault->cause, "hang");
        nh_text_add(evidence, "; the logs do not tell which rank the others waited for");
        fault->action = "collect every rank's output with NCCL_DEBUG=INFO and each host's dmesg, "
                        "or rerun under `exec --trace --device-progress`";
        return true;
    }
    nh_text_add(evidence, "; ");
    nh_text_add_ranks(evidence, &fault->ranks);
    nh_text_add(evidence, behind ? " never made that call"
                                 : " reported no timeout, and so may never have made that call");
    fault->action = "find what that rank was doing: read its last lines and its host's dmesg, or "
                    "take its stack with py-spy";
    return true;
}
