/* What the searches for faults in logs share. */
#include "diagnose/log_faults.h"

#include <string.h>

#define LINES_QUOTED 3

bool nh_hosts_have(const nh_strings *hosts, const char *host)
{
    for (size_t i = hosts->count; i-- > 0;)
        if (*hosts->items[i] == *host && (strcmp(hosts->items[i], host) == 0 ||
                                          ((strchr(host, '.') || strchr(hosts->items[i], '.')) &&
                                           nh_same_host(hosts->items[i], host))))
            return true;
    return false;
}

void nh_hosts_add(nh_strings *hosts, const char *host)
{
    if (*host && !nh_hosts_have(hosts, host))
        nh_strings_add(hosts, host);
}

void nh_fault_quote(nh_fault *fault, const nh_log_event *event)
{
    if (fault->lines.count < LINES_QUOTED && !nh_strings_has(&fault->lines, event->proof))
        nh_strings_add(&fault->lines, event->proof);
}

void nh_fault_blame(nh_fault *fault, const nh_log_event *event)
{
    nh_hosts_add(&fault->hosts, event->host);
    if (event->rank >= 0)
        nh_rank_set_add(&fault->ranks, event->rank);
    nh_fault_quote(fault, event);
}
