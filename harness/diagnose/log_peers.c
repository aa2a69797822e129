/* Errors that name a peer. Whoever reports one has usually only lost that peer. */
#include "diagnose/log_faults.h"

#include "base/memory.h"

#include <string.h>

static bool is_local_only(const char *interface)
{
    static const char *const starts[] = {"docker", "br-",     "virbr",  "veth",
                                         "cni",    "flannel", "podman", "lxcbr"};
    for (size_t i = 0; i < NH_COUNT(starts); i++)
        if (strncmp(interface, starts[i], strlen(starts[i])) == 0)
            return true;
    return strcmp(interface, "lo") == 0;
}

/* The first address that a host announces is the one for its bootstrap. */
static const char *interface_of(const nh_log_events *events, const char *host)
{
    for (size_t i = 0; i < events->address_count; i++)
        if (nh_same_host(events->addresses[i]->host, host))
            return events->addresses[i]->interface;
    return NULL;
}

static size_t count_users(const nh_log_events *events, const char *interface)
{
    size_t users = 0;
    for (size_t i = 0; i < events->address_count; i++)
        users += strcmp(events->addresses[i]->interface, interface) == 0;
    return users;
}

static bool has_other_hosts(const nh_log_events *events, const char *host)
{
    for (size_t i = 0; i < events->log.process_count; i++)
        if (!nh_same_host(events->log.processes[i].host, host))
            return true;
    return false;
}

/* The interface that keeps this connection from being made, or NULL. */
static const char *wrong_interface(const nh_log_events *events, const nh_log_event *event)
{
    const nh_log_address *target = nh_log_address_find(events, event->peer);
    const char *own = target ? interface_of(events, event->host) : NULL;
    if (!target || !has_other_hosts(events, target->host))
        return NULL;
    /* Hosts may all have one address on a bridge, and then each refuses its own call. */
    if (is_local_only(target->interface))
        return target->interface;
    if (!own || strstr(event->proof, "refused") || strcmp(own, target->interface) == 0)
        return NULL;
    return count_users(events, own) < count_users(events, target->interface) ? own
                                                                             : target->interface;
}

bool nh_log_faults_find_interface(const nh_log_events *events, nh_faults *faults)
{
    NH_EACH_EVENT (event, events) {
        const char *wrong =
            nh_event_is(event, NH_CHAIN_CONNECT) ? wrong_interface(events, event) : NULL;
        if (!wrong)
            continue;
        nh_fault *fault = nh_faults_add(faults, "job", "interface");
        fault->action =
            "set NCCL_SOCKET_IFNAME, on every host, to an interface that all hosts reach";
        for (size_t i = 0; i < events->address_count; i++)
            if (strcmp(events->addresses[i]->interface, wrong) == 0)
                nh_hosts_add(&fault->hosts, events->addresses[i]->host);
        nh_strings_add(&fault->devices, wrong);
        nh_text_printf(&fault->evidence,
                       "NCCL chose the interface %s, and %s could not connect to %s", wrong,
                       *event->host ? event->host : "a peer", event->peer);
        nh_fault_quote(fault, event);
        return true;
    }
    return false;
}

/* "" for an error that names no other host. */
static const char *peer_of(const nh_log_events *events, const nh_log_event *event)
{
    const char *peer = nh_log_host_name(events, event->peer);
    bool local = nh_same_host(peer, event->host) || nh_same_host(peer, "localhost") ||
                 strncmp(peer, "127.", strlen("127.")) == 0;
    return local ? "" : peer;
}

/* Whether `host` is at one end of every error, with several hosts at the other. One whose own
 * adapter is dead names all its peers, and they are healthy. */
static bool is_hub(const nh_log_events *events, nh_chain chain, const char *host)
{
    NH_AUTO(nh_strings) others = {0};
    NH_EACH_EVENT (event, events) {
        const char *peer = nh_event_is(event, chain) ? peer_of(events, event) : "";
        if (*peer && !nh_same_host(event->host, host) && !nh_same_host(peer, host))
            return false;
        if (*peer && others.count < 2)
            nh_hosts_add(&others, nh_same_host(peer, host) ? event->host : peer);
    }
    return *host && others.count > 1;
}

static bool is_symptom(const nh_log_event *event)
{
    return nh_event_is(event, NH_CHAIN_RETRIES) || nh_event_is(event, NH_CHAIN_CONNECT) ||
           nh_event_is(event, NH_CHAIN_CLOSED) ||
           (event->kind == NH_EVENT_WATCHDOG && event->watchdog.timed_out);
}

/* The hosts that others lost, and that lost nobody themselves. */
static void find_silent_peers(const nh_log_events *events, nh_chain chain, nh_fault *fault)
{
    NH_AUTO(nh_strings) reporters = {0};
    NH_EACH_EVENT (event, events)
        if (is_symptom(event) && (chain != NH_CHAIN_RETRIES || nh_event_is(event, chain)) &&
            (!event->cause || *peer_of(events, event)))
            nh_hosts_add(&reporters, event->host);
    NH_EACH_EVENT (event, events)
        if (nh_event_is(event, chain) && !nh_hosts_have(&reporters, peer_of(events, event)))
            nh_hosts_add(&fault->hosts, peer_of(events, event));
    /* With as many silent hosts as others, it is their logs that are missing. */
    if (fault->hosts.count > 1 && fault->hosts.count >= reporters.count)
        nh_strings_free(&fault->hosts);
}

static void name_hub(const nh_log_events *events, nh_chain chain, const char *hub, nh_fault *fault)
{
    nh_hosts_add(&fault->hosts, hub);
    nh_text_printf(&fault->evidence,
                   "; %s is at one end of every such error, with several other hosts", hub);
    NH_EACH_EVENT (event, events)
        if (nh_event_is(event, chain) && nh_same_host(event->host, hub))
            nh_hosts_add(&fault->devices, event->device);
}

bool nh_log_faults_find_peer(const nh_log_events *events, nh_chain chain, nh_faults *faults)
{
    const nh_log_event *first = NULL;
    NH_EACH_EVENT (event, events)
        if (nh_event_is(event, chain) &&
            (!first || (!*peer_of(events, first) && *peer_of(events, event))))
            first = event;
    if (!first)
        return false;
    nh_fault *fault = nh_faults_add(faults, first->cause->part, first->cause->cause);
    fault->action = first->cause->remedy;
    nh_text_add(&fault->evidence, first->cause->meaning);
    const char *peer = peer_of(events, first);
    if (chain == NH_CHAIN_RETRIES && is_hub(events, chain, peer)) {
        name_hub(events, chain, peer, fault);
    } else if (chain == NH_CHAIN_RETRIES && is_hub(events, chain, first->host)) {
        name_hub(events, chain, first->host, fault);
    } else {
        find_silent_peers(events, chain, fault);
        nh_text_add(
            &fault->evidence,
            fault->hosts.count
                ? "; the peer reports no such error itself, and its own cause is not in these logs"
                : "; the logs do not tell which end failed first");
    }
    if (!fault->hosts.count)
        fault->action = "collect the output of every host with NCCL_DEBUG=INFO, and their dmesg; "
                        "`nccl-harness check` tests the network between them";
    NH_EACH_EVENT (event, events)
        if (nh_event_is(event, chain) &&
            (!fault->hosts.count || nh_hosts_have(&fault->hosts, peer_of(events, event)) ||
             nh_hosts_have(&fault->hosts, event->host)))
            nh_fault_quote(fault, event);
    return true;
}
