/* The rank at fault in a reply of RAS. */
#include "base/memory.h"
#include "diagnose/log_faults.h"

#include <string.h>

static bool is_in(const nh_log_event *event, nh_ras_state state)
{
    return event->kind == NH_EVENT_RAS && event->ras_state == state;
}

/* A process that is ahead in one communicator waits there, which is why it is behind in another. */
static bool waits_elsewhere(const nh_log_events *events, const nh_log_event *behind)
{
    NH_EACH_EVENT (event, events)
        if (is_in(event, NH_RAS_AHEAD) && event->pid == behind->pid &&
            strcmp(event->host, behind->host) == 0)
            return true;
    return false;
}

static void add_line(nh_fault *fault, const nh_log_event *event)
{
    NH_AUTO(nh_text) line = {0};
    if (event->rank >= 0)
        nh_text_printf(&line, "rank %d, ", event->rank);
    nh_text_printf(&line, "process %d on %s, %s", event->pid,
                   *event->host ? event->host : "an unknown host", event->proof);
    NH_AUTO(nh_text) clean = {0};
    nh_text_add_clean(&clean, line.data);
    if (!fault->evidence.length)
        nh_text_printf(&fault->evidence, "RAS says that %s", clean.data);
    nh_text_clear(&line);
    nh_text_add_clean(&line, event->file);
    nh_text_printf(&line, ": %s", clean.data);
    nh_fault_quote(fault, &(nh_log_event){.proof = line.data});
}

bool nh_log_faults_find_in_ras(const nh_log_events *events, nh_faults *faults)
{
    static const char *const verdicts[][3] = {
        [NH_RAS_MISSING] =
            {"unknown", "process-died",
             "see whether that process is stopped or gone, and read its log and its host's dmesg"},
        [NH_RAS_FAILED] = {"unknown", "error",
                           "read that rank's log; it may only have lost a peer"},
        [NH_RAS_BEHIND] = {"unknown", "never-arrived",
                           "ask RAS again, since counts differ briefly in a running job; if they "
                           "stand still, take that process's stack"},
        [NH_RAS_AHEAD] = {"job", "mismatch",
                          "ask RAS again; if the counts stand still, the ranks make different "
                          "calls, and `exec --trace` finds the first"},
    };
    for (nh_ras_state state = NH_RAS_MISSING; state <= NH_RAS_AHEAD; state++) {
        nh_fault *fault = NULL;
        NH_EACH_EVENT (event, events) {
            if (!is_in(event, state) || (state == NH_RAS_BEHIND && waits_elsewhere(events, event)))
                continue;
            fault = fault ? fault : nh_faults_add(faults, verdicts[state][0], verdicts[state][1]);
            add_line(fault, event);
            if (state != NH_RAS_AHEAD)
                nh_hosts_add(&fault->hosts, event->host);
            if (state != NH_RAS_AHEAD && event->rank >= 0)
                nh_rank_set_add(&fault->ranks, event->rank);
        }
        if (!fault && state == NH_RAS_AHEAD && events->ras_counts_differ) {
            fault = nh_faults_add(faults, "unknown", "mismatch");
            nh_text_add(&fault->evidence, "RAS says that the ranks' counts of collectives differ, "
                                          "and names no rank; VERBOSE STATUS lists them");
        }
        if (fault) {
            fault->action = verdicts[state][2];
            return true;
        }
    }
    return false;
}
