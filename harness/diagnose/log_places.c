/* Joins what different lines say of one process: its host, its address and its rank. */
#include "diagnose/log_events.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

static size_t short_length(const char *host)
{
    bool address = !host[strspn(host, "0123456789.")] || strchr(host, ':');
    return address ? strlen(host) : strcspn(host, ".");
}

bool nh_same_host(const char *a, const char *b)
{
    return short_length(a) == short_length(b) && strncmp(a, b, short_length(a)) == 0;
}

const char *nh_log_host_name(const nh_log_events *events, const char *name)
{
    const nh_log_address *known = nh_log_address_find(events, name);
    return known ? known->host : name;
}

static int by_pid_and_host(const void *first, const void *second)
{
    const nh_log_process *a = *(const nh_log_process *const *)first;
    const nh_log_process *b = *(const nh_log_process *const *)second;
    return a->pid != b->pid ? NH_COMPARE(a->pid, b->pid) : strcmp(a->host, b->host);
}

/* NCCL numbers ranks within a communicator. They are the job's only if one communicator has all. */
static bool place_ranks(nh_log_events *events)
{
    const nh_nccl_log *log = &events->log;
    bool unique = true;
    for (const nh_log_process *p = log->processes; p < log->processes + log->process_count; p++) {
        if (p->rank_count != log->ranks)
            continue;
        NH_EACH_RANK (rank, &p->ranks) {
            char **host = &events->rank_hosts[rank];
            unique &= !*host || strcmp(*host, p->host) == 0;
            if (!*host)
                *host = nh_strdup(p->host);
        }
    }
    for (size_t rank = 0; !unique && rank < events->rank_count; rank++) {
        free(events->rank_hosts[rank]);
        events->rank_hosts[rank] = NULL;
    }
    return unique;
}

static void rank_events(nh_log_events *events)
{
    const nh_nccl_log *log = &events->log;
    NH_AUTO_FREE const nh_log_process **ranked = nh_calloc(log->process_count, sizeof(void *));
    size_t count = 0;
    for (const nh_log_process *p = log->processes; p < log->processes + log->process_count; p++)
        if (p->rank_count == log->ranks && p->ranks.count == 1)
            ranked[count++] = p;
    nh_sort((void *)ranked, count, sizeof(void *), by_pid_and_host);
    for (size_t i = 0; i < events->count; i++) {
        nh_log_event *event = events->items[i];
        const nh_log_process *key = &(nh_log_process){.host = event->host, .pid = event->pid};
        const nh_log_process **found =
            event->rank < 0
                ? (const nh_log_process **)bsearch((const void *)&key, (const void *)ranked, count,
                                                   sizeof(void *), by_pid_and_host)
                : NULL;
        if (found)
            event->rank = nh_rank_set_next(&(*found)->ranks, 0);
    }
}

static void clear_handled(nh_log_events *events)
{
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i]->cause && events->items[i]->cause->chain == NH_CHAIN_EFFECT)
            return;
    for (size_t i = 0; i < events->count; i++)
        events->items[i]->cleared |=
            events->items[i]->cause && events->items[i]->cause->needs_effect;
}

void nh_log_events_place(nh_log_events *events)
{
    clear_handled(events);
    events->rank_count = (size_t)events->log.ranks;
    NH_EACH_RANK (rank, &events->ranks_heard)
        events->rank_count = NH_MAX(events->rank_count, (size_t)rank + 1);
    for (size_t i = 0; i < events->count; i++) {
        nh_log_event *event = events->items[i];
        const nh_log_address *known = nh_log_address_find(events, event->host);
        if (known)
            NH_COPY_TEXT(event->host, known->host);
        events->rank_count = NH_MAX(events->rank_count, (size_t)(event->rank + 1));
    }
    bool one_communicator_has_all = events->rank_count == (size_t)events->log.ranks;
    events->rank_hosts = (char **)nh_calloc(events->rank_count, sizeof(char *));
    if (one_communicator_has_all && place_ranks(events))
        rank_events(events);
    for (size_t i = 0; i < events->count; i++) {
        const nh_log_event *event = events->items[i];
        if (event->rank >= 0 && *event->host && event->kind != NH_EVENT_RAS &&
            !events->rank_hosts[event->rank])
            events->rank_hosts[event->rank] = nh_strdup(event->host);
    }
    for (size_t i = 0; i < events->count; i++) {
        nh_log_event *event = events->items[i];
        const char *host = event->rank >= 0 && event->kind != NH_EVENT_RAS
                               ? events->rank_hosts[event->rank]
                               : NULL;
        /* A launcher's label may name a pod or a container, and NCCL's line the host. */
        if (host && !event->pid)
            NH_COPY_TEXT(event->host, host);
    }
}
