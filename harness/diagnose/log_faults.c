#include "diagnose/log_faults.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool is_port_error(const nh_log_event *event)
{
    return event->cause && strcmp(event->cause->cause ? event->cause->cause : "", "port-down") == 0;
}

/* A port that came back explains the job's end only if retries ran out on its host's traffic. */
static bool is_outlived(const nh_log_events *events, const nh_log_event *down)
{
    bool back = false;
    NH_EACH_EVENT (event, events) {
        bool here = nh_same_host(event->host, down->host);
        back |= here && nh_event_is(event, NH_CHAIN_PORT_UP) && event->pid == down->pid &&
                strcmp(event->device, down->device) == 0 && event->last > down->last;
        if (nh_event_is(event, NH_CHAIN_RETRIES) &&
            (here || nh_same_host(nh_log_host_name(events, event->peer), down->host)))
            return false;
    }
    return back;
}

static void add_device(nh_fault *fault, const nh_log_event *event)
{
    NH_AUTO(nh_text) name = {0};
    bool of_gpu = nh_fault_is_of(fault, "gpu") || strcmp(fault->cause, "gpu-memory") == 0;
    if (*event->device)
        nh_text_add(&name, event->device);
    else if (of_gpu && event->gpu >= 0)
        nh_text_printf(&name, "GPU %d", event->gpu);
    if (name.length && !nh_strings_has(&fault->devices, name.data))
        nh_strings_add(&fault->devices, name.data);
}

/* The faults that lines state, while they are gathered. */
typedef struct {
    nh_fault fault;
    const nh_log_event *first;
    nh_chain chain;
    int64_t most_lines; /* of any one process, since all that use an adapter log its events */
} stated;

typedef struct {
    stated *items;
    size_t count;
} stated_list;

static bool is_one_part(const nh_cause *cause)
{
    return strcmp(cause->part, "gpu") == 0 || strcmp(cause->part, "nic") == 0 ||
           strcmp(cause->part, "nvlink") == 0;
}

static stated *stated_for(stated_list *list, const nh_log_event *event)
{
    const nh_cause *cause = event->cause;
    for (stated *known = list->items; known < list->items + list->count; known++) {
        const nh_log_event *first = known->first;
        if (first->cause == cause &&
            (!is_one_part(cause) || nh_same_host(first->host, event->host)) &&
            (!is_port_error(event) || strcmp(first->device, event->device) == 0))
            return known;
    }
    stated *added = NH_APPEND(list->items, list->count);
    *added = (stated){.fault.action = cause->remedy, .first = event, .chain = cause->chain};
    NH_COPY_TEXT(added->fault.part, cause->part);
    NH_COPY_TEXT(added->fault.cause, cause->cause);
    return added;
}

static void describe(const nh_log_events *events, stated *s)
{
    nh_text *evidence = &s->fault.evidence;
    if (is_port_error(s->first) && is_outlived(events, s->first))
        s->chain = NH_CHAIN_WARNING;
    nh_text_add(evidence, s->first->cause->meaning);
    if (is_port_error(s->first) && s->most_lines > 1)
        nh_text_printf(evidence, " %" PRId64 " times", s->most_lines);
    if (is_port_error(s->first) && s->chain == NH_CHAIN_WARNING)
        nh_text_add(evidence, " and came back: the link flaps");
    if (!s->fault.hosts.count && s->chain != NH_CHAIN_STOPPED)
        nh_text_add(evidence, "; the logs do not name the host");
}

static int by_chain(const void *first, const void *second)
{
    const stated *a = first;
    const stated *b = second;
    return a->chain != b->chain ? NH_COMPARE(a->chain, b->chain)
                                : NH_COMPARE(a->first->first, b->first->first);
}

/* Ports that go down on most hosts share a switch, and no host is to blame. */
static void join_ports(const nh_log_events *events, stated_list *list)
{
    NH_AUTO(nh_strings) all = {0};
    NH_AUTO(nh_strings) down = {0};
    NH_AUTO(nh_strings) devices = {0};
    for (const stated *s = list->items; s < list->items + list->count; s++) {
        if (is_port_error(s->first)) {
            nh_hosts_add(&down, s->first->host);
            nh_hosts_add(&devices, s->first->device);
        }
    }
    for (size_t i = 0; down.count >= 3 && i < events->log.process_count; i++)
        nh_hosts_add(&all, events->log.processes[i].host);
    if (down.count < 3 || 2 * down.count <= all.count)
        return;
    size_t kept = 0;
    bool joined = false;
    for (stated *s = list->items; s < list->items + list->count; s++) {
        if (is_port_error(s->first) && joined) {
            nh_fault_free(&s->fault);
            continue;
        }
        if (is_port_error(s->first)) {
            joined = true;
            nh_fault_free(&s->fault);
            s->fault =
                (nh_fault){.part = "cluster",
                           .cause = "port-down",
                           .action = "check the switches and the subnet manager before any host"};
            if (devices.count == 1)
                NH_COPY_TEXT(s->fault.part, "rail");
            for (size_t i = 0; i < devices.count; i++)
                nh_strings_add(&s->fault.devices, devices.items[i]);
            nh_text_printf(&s->fault.evidence,
                           "ports went down on %zu hosts, which is most of those in the logs",
                           down.count);
            nh_fault_quote(&s->fault, s->first);
        }
        list->items[kept++] = *s;
    }
    list->count = kept;
}

static void gather(const nh_log_events *events, stated_list *list)
{
    NH_EACH_EVENT (event, events) {
        nh_chain chain = event->cause && !event->cleared ? event->cause->chain : NH_CHAIN_HARMLESS;
        if (chain > NH_CHAIN_PROCESS && chain != NH_CHAIN_STOPPED && chain != NH_CHAIN_WARNING)
            continue;
        stated *s = stated_for(list, event);
        s->most_lines = NH_MAX(s->most_lines, event->lines);
        nh_fault_quote(&s->fault, event);
        if (is_port_error(event)) /* it is the adapter's, whichever ranks saw it */
            nh_hosts_add(&s->fault.hosts, event->host);
        else if (chain != NH_CHAIN_STOPPED)
            nh_fault_blame(&s->fault, event);
        add_device(&s->fault, event);
    }
    for (size_t i = 0; i < list->count; i++)
        describe(events, &list->items[i]);
    nh_sort(list->items, list->count, sizeof(stated), by_chain);
    join_ports(events, list);
}

static bool take(stated_list *list, nh_chain chain, nh_faults *faults)
{
    size_t before = faults->count;
    for (stated *s = list->items; s < list->items + list->count; s++)
        if (s->chain == chain)
            nh_faults_take(faults, &s->fault);
    return faults->count > before;
}

static bool is_blamed(const nh_fault *fault, const nh_log_event *event)
{
    return event->rank >= 0 && fault->ranks.count ? nh_rank_set_has(&fault->ranks, event->rank)
                                                  : nh_hosts_have(&fault->hosts, event->host);
}

/* Whoever reports an effect, and is not where a cause is. */
static void add_victims(const nh_log_events *events, nh_faults *faults)
{
    nh_fault *root = faults->items;
    NH_EACH_EVENT (event, events) {
        bool suffered =
            event->cause
                ? event->cause->chain >= NH_CHAIN_PROCESS && event->cause->chain <= NH_CHAIN_EFFECT
                : event->kind == NH_EVENT_WATCHDOG || event->ras_state == NH_RAS_AHEAD;
        for (size_t i = 0; suffered && i < faults->count; i++)
            suffered = !is_blamed(&faults->items[i], event);
        if (suffered && event->rank >= 0)
            nh_rank_set_add(&root->victim_ranks, event->rank);
        if (suffered && !nh_hosts_have(&root->hosts, event->host))
            nh_hosts_add(&root->victim_hosts, event->host);
    }
}

/* What is left when no line says why. */
static bool find_effect(const nh_log_events *events, nh_faults *faults)
{
    nh_fault *fault = NULL;
    NH_EACH_EVENT (event, events) {
        if (!nh_event_is(event, NH_CHAIN_EFFECT))
            continue;
        if (!fault) {
            fault = nh_faults_add(faults, event->cause->part, event->cause->cause);
            fault->action = event->cause->remedy;
            nh_text_printf(&fault->evidence, "%s, and the logs do not tell why",
                           event->cause->meaning);
        }
        nh_fault_quote(fault, event);
    }
    return fault;
}

/* A watchdog aborts its rank, whose peers then lose it. So the earlier of the two is the cause. */
static bool timeout_came_first(const nh_log_events *events)
{
    const nh_log_event *timeout = NULL;
    NH_EACH_EVENT (event, events) {
        if (!timeout && event->kind == NH_EVENT_WATCHDOG)
            timeout = event;
        if (nh_event_is(event, NH_CHAIN_RETRIES) || nh_event_is(event, NH_CHAIN_CONNECT) ||
            nh_event_is(event, NH_CHAIN_CLOSED))
            return timeout &&
                   (timeout->file == event->file || !nh_event_is(event, NH_CHAIN_RETRIES));
    }
    return timeout;
}

/* A launcher kills the ranks that a watchdog left. Across files the order is unknown. */
static bool died_after_timeout(const nh_log_events *events)
{
    const nh_log_event *timeout = NULL;
    NH_EACH_EVENT (event, events) {
        if (event->kind == NH_EVENT_WATCHDOG && event->watchdog.timed_out)
            timeout = event;
        if (nh_event_is(event, NH_CHAIN_PROCESS))
            return timeout && timeout->file == event->file;
    }
    return false;
}

static bool infer(const nh_log_events *events, stated_list *list, nh_faults *faults)
{
    return (timeout_came_first(events) && nh_log_faults_find_timeout(events, faults)) ||
           nh_log_faults_find_in_ras(events, faults) || take(list, NH_CHAIN_STOPPED, faults) ||
           nh_log_faults_find_peer(events, NH_CHAIN_RETRIES, faults) ||
           nh_log_faults_find_peer(events, NH_CHAIN_CONNECT, faults) ||
           nh_log_faults_find_peer(events, NH_CHAIN_CLOSED, faults) ||
           nh_log_faults_find_timeout(events, faults) || find_effect(events, faults);
}

static void add_notes(const nh_log_events *events, bool failed, nh_strings *notes)
{
    const nh_cause *noted = NULL;
    NH_EACH_EVENT (event, events) {
        if (event->cleared && event->cause != noted)
            nh_strings_printf(notes, "no line shows that this ended the job: %s (%s)",
                              event->cause->meaning, event->proof);
        noted = event->cleared ? event->cause : noted;
    }
    if (!failed && events->ras_replied)
        nh_strings_add(
            notes, "RAS counts the launches on each host. A stalled kernel, or calls that differ "
                   "in size, look healthy to it; `exec --trace --device-progress` finds those");
    if (!failed && events->unknown_warnings)
        nh_strings_printf(
            notes, "warnings of NCCL that match no known cause: %" PRId64 ". `audit` lists them",
            events->unknown_warnings);
    if (!failed && nh_nccl_log_find(&events->log, NH_LOG_INIT_START, NULL) &&
        !nh_nccl_log_find(&events->log, NH_LOG_INIT_COMPLETE, NULL))
        nh_strings_add(
            notes,
            "no communicator reached Init COMPLETE: the job hung there, or the log is cut short");
    if (events->dropped)
        nh_strings_printf(notes,
                          "error lines left out, since there are too many of their kind: %" PRId64,
                          events->dropped);
}

bool nh_log_faults_find(const nh_log_events *events, nh_faults *faults, size_t *explained,
                        nh_strings *notes)
{
    stated_list list = {0};
    gather(events, &list);
    bool failed = take(&list, NH_CHAIN_HARDWARE, faults);
    failed |= take(&list, NH_CHAIN_SETUP, faults);
    failed = failed || nh_log_faults_find_interface(events, faults) ||
             (!died_after_timeout(events) && take(&list, NH_CHAIN_PROCESS, faults));
    *explained = faults->count;
    failed = failed || infer(events, &list, faults);
    if (failed && (faults->items->hosts.count || faults->items->ranks.count || *explained))
        add_victims(events, faults);
    take(&list, NH_CHAIN_WARNING, faults);
    add_notes(events, failed, notes);
    for (size_t i = 0; i < list.count; i++)
        nh_fault_free(&list.items[i].fault);
    free(list.items);
    return failed;
}
