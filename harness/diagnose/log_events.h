/* What a job's logs say went wrong, and where its processes ran. It starts zeroed. Memory grows
 * with the number of processes, and not with the length of the logs. */
#ifndef NH_DIAGNOSE_LOG_EVENTS_H
#define NH_DIAGNOSE_LOG_EVENTS_H

#include "diagnose/causes.h"
#include "formats/nccl_log.h"
#include "formats/pytorch_log.h"
#include "formats/ras.h"

typedef enum {
    NH_EVENT_CAUSE,
    NH_EVENT_WATCHDOG,
    NH_EVENT_DESYNC,
    NH_EVENT_RAS,
    NH_EVENT_KINDS
} nh_event_kind;

/* The lines of one process that say one thing. Unknown numbers are -1, and unknown names "". */
typedef struct {
    nh_event_kind kind;
    int pid;
    int rank;
    int gpu;
    const nh_cause *cause;
    char host[NH_LOG_HOST_BYTES];
    char device[32]; /* an adapter, or a GPU's PCI address */
    char peer[NH_LOG_HOST_BYTES];

    nh_watchdog_line watchdog;
    nh_ras_state ras_state;
    bool cleared;
    const char *file;
    char *proof; /* the first line; or what RAS said */
    int64_t lines;
    int64_t first; /* these count through all the logs */
    int64_t last;
} nh_log_event;

typedef struct {
    char address[64];
    char host[NH_LOG_HOST_BYTES];
    char interface[32];
} nh_log_address;

typedef struct {
    nh_nccl_log log;
    nh_log_event **items; /* in order of appearance */
    size_t count;
    nh_log_address **addresses; /* that NCCL announced */
    size_t address_count;
    char **rank_hosts; /* NULL for a rank whose host the logs do not tell */
    size_t rank_count;
    nh_rank_set ranks_heard;
    bool recognised; /* some line is NCCL's, PyTorch's or RAS's, or tells of a failure */
    bool ras_replied;
    bool ras_counts_differ;
    int64_t unknown_warnings;
    int64_t dropped;

    int64_t messages;
    void *event_tree;
    void *address_tree;
    size_t *counts; /* of events, by cause and then by other kind */
} nh_log_events;

void nh_log_events_read(nh_log_events *events, nh_input *input);
/* After the last file: gives each event the host and the rank that other lines tell. */
void nh_log_events_place(nh_log_events *events);
void nh_log_events_free(nh_log_events *events);

/* The first host that announced the address, or NULL. */
const nh_log_address *nh_log_address_find(const nh_log_events *events, const char *address);
/* The name of the host with this address or name; `name` itself if no line tells. */
const char *nh_log_host_name(const nh_log_events *events, const char *name);
/* Ignores the domain, which NCCL prints for peers only. */
bool nh_same_host(const char *a, const char *b);

#endif
