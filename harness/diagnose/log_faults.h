/* From the events in a job's logs to its faults. */
#ifndef NH_DIAGNOSE_LOG_FAULTS_H
#define NH_DIAGNOSE_LOG_FAULTS_H

#include "diagnose/log_events.h"
#include "results/fault.h"

/* Adds the faults, root cause first, and notes on what the logs cannot tell. The first
 * `explained` faults come from lines that state a cause, and the rest are inferred, or
 * outlived. Returns whether the job failed. */
bool nh_log_faults_find(const nh_log_events *events, nh_faults *faults, size_t *explained,
                        nh_strings *notes);

/* The parts of that. Each adds at most one fault, and says whether it did. */
bool nh_log_faults_find_interface(const nh_log_events *events, nh_faults *faults);
bool nh_log_faults_find_peer(const nh_log_events *events, nh_chain chain, nh_faults *faults);
bool nh_log_faults_find_timeout(const nh_log_events *events, nh_faults *faults);
bool nh_log_faults_find_in_ras(const nh_log_events *events, nh_faults *faults);

/* Puts the fault where the event is, and quotes its line. */
void nh_fault_blame(nh_fault *fault, const nh_log_event *event);
void nh_fault_quote(nh_fault *fault, const nh_log_event *event);
/* Ignores "", and a host that is there. */
void nh_hosts_add(nh_strings *hosts, const char *host);
bool nh_hosts_have(const nh_strings *hosts, const char *host);

static inline bool nh_event_is(const nh_log_event *event, nh_chain chain)
{
    return event->cause && event->cause->chain == chain && !event->cleared;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `event` is declared here */
#define NH_EACH_EVENT(event, events)                                                               \
    for (const nh_log_event *event, *const *next_##event =                                         \
                                        (const nh_log_event *const *)(events)->items;              \
         next_##event &&                                                                           \
         next_##event < (const nh_log_event *const *)(events)->items + (events)->count &&          \
         (event = *next_##event);                                                                  \
         next_##event++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
