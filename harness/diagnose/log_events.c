#include "diagnose/log_events.h"

#include "base/memory.h"
#include "diagnose/log_fields.h"

#include <search.h>
#include <stdio.h>
#include <string.h>

/* Of one cause. Further ones are only counted. */
#define MOST_EVENTS 32768
#define MOST_ADDRESSES 65536

typedef struct {
    nh_log_events *events;
    const nh_log_message *message;
    nh_ras_reader ras;
    nh_torchrun_summary torchrun;
    nh_log_labels last_error; /* of a line "Last error:" just before */
    bool after_last_error;
    nh_text text;
} reader;

static int by_identity(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(nh_log_event, watchdog));
}

static nh_log_event event_of(const nh_log_labels *labels, nh_event_kind kind)
{
    nh_log_event key = {.kind = kind, .rank = labels->torch_rank, .gpu = -1};
    NH_COPY_TEXT(key.host, labels->host);
    return key;
}

/* Zeroes what a longer name left behind, since events are compared as bytes. */
static void pad(char *name, size_t size)
{
    memset(name + strlen(name), 0, size - strlen(name));
}

static nh_log_event *find(nh_log_events *events, nh_log_event *key)
{
    pad(key->host, sizeof(key->host));
    pad(key->device, sizeof(key->device));
    pad(key->peer, sizeof(key->peer));
    nh_log_event **known = (nh_log_event **)tfind(key, &events->event_tree, by_identity);
    return known ? *known : NULL;
}

/* NULL if there are too many of its cause. */
static nh_log_event *add(reader *r, nh_log_event *key, const char *proof)
{
    nh_log_events *events = r->events;
    nh_log_event *event = find(events, key);
    size_t *count =
        &events->counts[key->cause ? (size_t)(key->cause - nh_causes) : nh_cause_count + key->kind];
    events->recognised = true;
    if (!event && *count == MOST_EVENTS) {
        events->dropped++;
        return NULL;
    }
    if (!event) {
        ++*count;
        event = *NH_APPEND(events->items, events->count) = nh_calloc(1, sizeof(*event));
        *event = *key;
        event->file = events->log.files.items[events->log.files.count - 1];
        event->proof = proof ? nh_strdup(proof) : nh_log_message_quote(r->message);
        event->first = events->messages;
        tsearch(event, &events->event_tree, by_identity);
    }
    event->lines++;
    event->last = events->messages;
    event->cleared = false;
    return event;
}

static int by_address_and_host(const void *first, const void *second)
{
    const nh_log_address *a = first;
    const nh_log_address *b = second;
    int order = strcmp(a->address, b->address);
    return order || !*a->host ? order : strcmp(a->host, b->host);
}

const nh_log_address *nh_log_address_find(const nh_log_events *events, const char *address)
{
    nh_log_address key = {0};
    NH_COPY_TEXT(key.address, address);
    nh_log_address **known =
        (nh_log_address **)tfind(&key, &events->address_tree, by_address_and_host);
    return known ? *known : NULL;
}

/* "Bootstrap: Using eth0:192.0.2.10<0>", and likewise "OOB ..." and "NET/Socket : Using [0]...". */
static void read_addresses(nh_log_events *events, const nh_log_message *message)
{
    const char *text = message->text;
    if (!*message->labels.host || (strncmp(text, "Bootstrap", strlen("Bootstrap")) != 0 &&
                                   strncmp(text, "NET/", strlen("NET/")) != 0))
        return;
    for (const char *port = text; (port = strstr(port, "<0>")); port++) {
        const char *word = port;
        while (word > text && word[-1] != ' ' && word[-1] != ']')
            word--;
        nh_log_address key = {0};
        NH_COPY_TEXT(key.host, message->labels.host);
        if (sscanf(word, "%31[^:<]:%63[^<%]", key.interface, key.address) != 2 ||
            events->address_count == MOST_ADDRESSES ||
            tfind(&key, &events->address_tree, by_address_and_host))
            continue;
        nh_log_address *address = *NH_APPEND(events->addresses, events->address_count) =
            nh_calloc(1, sizeof(key));
        *address = key;
        tsearch(address, &events->address_tree, by_address_and_host);
    }
}

static nh_log_event cause_event(const reader *r, const nh_log_labels *labels, const nh_cause *cause)
{
    nh_log_event key = event_of(labels, NH_EVENT_CAUSE);
    key.cause = cause;
    key.pid = r->message->pid;
    key.gpu = cause->cleared_by ? -1 : r->message->gpu;
    return key;
}

static void clear_outlived(reader *r)
{
    for (const nh_cause *cause = nh_causes; cause < nh_causes + nh_cause_count; cause++) {
        if (!cause->cleared_by || !r->events->counts[cause - nh_causes] ||
            !strstr(r->message->text, cause->cleared_by))
            continue;
        nh_log_event key = cause_event(r, &r->message->labels, cause);
        nh_log_event *event = find(r->events, &key);
        if (event)
            event->cleared = true;
    }
}

static bool read_cause(reader *r, const nh_log_labels *labels, const char *text)
{
    const nh_cause *cause = nh_cause_of(text);
    if (!cause || cause->chain == NH_CHAIN_HARMLESS)
        return cause;
    nh_log_event key = cause_event(r, labels, cause);
    NH_AUTO(nh_rank_set) ranks = {0};
    if (!cause->cleared_by && !nh_log_fields_read(text, &key, &ranks))
        return true;
    if (!ranks.count)
        add(r, &key, NULL);
    NH_EACH_RANK (rank, &ranks) {
        key.rank = rank;
        add(r, &key, NULL);
    }
    return true;
}

/* A rank's first timeout is kept, and the lines after it may name its group. */
static void read_watchdog(reader *r, const nh_watchdog_line *line)
{
    nh_log_event key = event_of(&r->message->labels, NH_EVENT_WATCHDOG);
    key.rank = key.rank < 0 ? line->group_rank : key.rank;
    key.watchdog = *line;
    nh_log_event *event =
        line->timed_out || line->last_enqueued >= 0 ? add(r, &key, NULL) : find(r->events, &key);
    if (event && line->timed_out && !event->watchdog.timed_out) {
        event->watchdog = *line;
        free(event->proof);
        event->proof = nh_log_message_quote(r->message);
    } else if (event && !*event->watchdog.group && line->last_enqueued < 0 &&
               line->group_rank == event->watchdog.group_rank) {
        NH_COPY_TEXT(event->watchdog.group, line->group);
    }
}

static void read_desync(reader *r, const char *list)
{
    NH_AUTO(nh_rank_set) ranks = {0};
    nh_log_rank_list_read(list, &ranks);
    NH_EACH_RANK (rank, &ranks)
        add(r, &(nh_log_event){.kind = NH_EVENT_DESYNC, .rank = rank, .gpu = -1}, NULL);
}

static void see_ras(void *context, const nh_ras_rank *rank)
{
    nh_log_event key = {.kind = NH_EVENT_RAS,
                        .pid = rank->pid,
                        .rank = rank->rank,
                        .gpu = rank->gpu,
                        .ras_state = rank->state};
    NH_COPY_TEXT(key.host, rank->host);
    key.device[0] = (char)('0' + rank->state); /* so that a rank can be in several states */
    add(context, &key, rank->detail);
}

static void read_other_line(reader *r, const char *text)
{
    nh_log_labels labels = r->message->labels;
    if (labels.torch_rank >= 0)
        nh_rank_set_add(&r->events->ranks_heard, labels.torch_rank);
    else if (r->after_last_error)
        labels.torch_rank = r->last_error.torch_rank;
    r->after_last_error = strstr(text, "Last error:");
    r->last_error = labels;
    r->events->recognised |=
        labels.torch_rank >= 0 || strstr(text, "ProcessGroupNCCL") || strstr(text, "busbw");
    nh_ras_read_line(&r->ras, text);
    nh_watchdog_line watchdog;
    const char *absent = nh_desync_ranks(text);
    nh_text_clear(&r->text);
    if (absent) {
        read_desync(r, absent);
    } else if (nh_watchdog_line_read(text, &watchdog)) {
        read_watchdog(r, &watchdog);
    } else if (nh_torchrun_summary_read(&r->torchrun, text)) {
        nh_text_printf(&r->text, "Root Cause %s", text);
        if (r->torchrun.root_cause)
            read_cause(r, &r->torchrun.process, r->text.data);
        else if (*r->torchrun.process.host) /* it tells where the rank ran */
            read_cause(r, &r->torchrun.process, "Root Cause exitcode");
    } else if (!read_cause(r, &labels, text) && r->message->labels.torch_rank >= 0 &&
               nh_is_own_exception(text)) {
        read_cause(r, &labels, "Uncaught exception");
    }
}

static void see(void *context, const nh_log_message *message)
{
    reader *r = context;
    r->message = message;
    r->events->messages++;
    r->events->recognised |= message->from_nccl;
    if (!message->from_nccl) {
        read_other_line(r, message->text);
    } else if (message->source) {
        nh_text_clear(&r->text);
        nh_text_printf(&r->text, "%.*sNCCL WARN %s",
                       (int)(strstr(message->source, "NCCL ") - message->source), message->source,
                       message->text);
        r->events->unknown_warnings += !read_cause(r, &message->labels, r->text.data);
    } else {
        read_addresses(r->events, message);
        if (strstr(message->text, "Init COMPLETE"))
            clear_outlived(r);
        if (strstr(message->text, "async ") && strstr(message->text, ": port "))
            read_cause(r, &message->labels, message->text);
    }
}

void nh_log_events_read(nh_log_events *events, nh_input *input)
{
    if (!events->counts)
        events->counts = nh_calloc(nh_cause_count + NH_EVENT_KINDS, sizeof(size_t));
    reader r = {.events = events,
                .ras = {.see = see_ras, .context = &r},
                .torchrun.process.torch_rank = -1};
    size_t silent = events->log.silent_files.count;
    nh_nccl_log_watch(&events->log, input, &(nh_log_watcher){see, &r});
    nh_ras_finish(&r.ras);
    events->ras_replied |= r.ras.replied;
    events->ras_counts_differ |= r.ras.counts_differ;
    events->recognised |= r.ras.replied || events->log.silent_files.count == silent;
    nh_text_free(&r.text);
}

static void keep(void *node __attribute__((unused)))
{
}

void nh_log_events_free(nh_log_events *events)
{
    tdestroy(events->event_tree, keep);
    tdestroy(events->address_tree, free);
    for (size_t i = 0; i < events->count; i++) {
        free(events->items[i]->proof);
        free(events->items[i]);
    }
    for (size_t i = 0; i < events->rank_count; i++)
        free(events->rank_hosts[i]);
    free((void *)events->items);
    free((void *)events->addresses);
    free((void *)events->rank_hosts);
    free(events->counts);
    nh_rank_set_free(&events->ranks_heard);
    nh_nccl_log_free(&events->log);
    *events = (nh_log_events){0};
}
