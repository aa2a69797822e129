#include "audit/findings.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* `fact` may be NULL. The message lasts until the next finding is added. */
static nh_text *add(nh_log_findings *findings, const char *id, const nh_log_fact *fact)
{
    nh_log_finding *finding = NH_APPEND(findings->items, findings->count);
    finding->id = id;
    if (fact) {
        finding->proof = &fact->proof;
        nh_rank_set_add_all(&finding->processes, &fact->processes);
    }
    return &finding->message;
}

static bool spans_hosts(const nh_nccl_log *log)
{
    for (size_t i = 1; i < log->process_count; i++)
        if (strcmp(log->processes[i].host, log->processes[0].host) != 0)
            return true;
    return false;
}

static void find_sockets(nh_log_findings *findings, const nh_nccl_log *log)
{
    const nh_log_fact *channel = nh_nccl_log_find(log, NH_LOG_CHANNEL_NETWORK, "Socket");
    const nh_log_fact *chosen = nh_nccl_log_find(log, NH_LOG_NETWORK, "Socket");
    /* Before 2.20 the log does not count nodes. */
    bool between = log->nodes ? log->nodes > 1 : channel || spans_hosts(log);
    nh_text *message;
    if (between && (channel || chosen)) {
        message = add(findings, "sockets-between-nodes", channel ? channel : chosen);
        nh_text_add(message, "traffic between nodes goes over TCP sockets");
    } else if (channel) {
        message = add(findings, "sockets-within-node", channel);
        nh_text_add(message, "GPUs of one node talk over TCP sockets");
    }
}

/* Where only some channels lack it, that is a difference between processes. */
static void find_no_gpu_direct(nh_log_findings *findings, const nh_nccl_log *log)
{
    const nh_log_fact *off = nh_nccl_log_find(log, NH_LOG_GPU_DIRECT, "off");
    if (off && !nh_nccl_log_find(log, NH_LOG_GPU_DIRECT, "on") && spans_hosts(log) &&
        !nh_nccl_log_find(log, NH_LOG_CHANNEL_NETWORK, "Socket"))
        nh_text_add(add(findings, "no-gpudirect", off),
                    "no channel uses GPUDirect RDMA, so data goes through host memory. Load "
                    "nvidia-peermem or enable DMA-BUF; --expect-gpudirect fails on this");
}

static void find_failures(nh_log_findings *findings, const nh_nccl_log *log)
{
    static const struct {
        nh_log_kind kind;
        const char *id;
        const char *message;
    } failures[] = {
        {NH_LOG_PLUGIN_UNLOADABLE, "plugin-unloadable", "the network plugin could not be loaded"},
        {NH_LOG_PLUGIN_REJECTED, "plugin-rejected",
         "the network plugin has no interface version that this NCCL accepts"},
        {NH_LOG_PLUGIN_INIT_FAILED, "plugin-init-failed",
         "the network plugin failed to start, or found no device"},
        {NH_LOG_NVLS_FAILED, "nvls-failed", "NVLS could not be set up"},
        {NH_LOG_COLLNET_FAILED, "collnet-failed", "CollNet could not be set up"},
        {NH_LOG_REFUSED, "no-algorithm",
         "NCCL refused a collective, because no algorithm was available for it"},
    };
    for (size_t i = 0; i < NH_COUNT(failures); i++) {
        const nh_log_fact *fact = nh_nccl_log_find(log, failures[i].kind, NULL);
        if (fact)
            nh_text_add(add(findings, failures[i].id, fact), failures[i].message);
    }
}

/* The first value that the log shows for a variable. */
static const char *setting(const nh_nccl_log *log, const char *name_and_equals)
{
    const nh_log_facts *settings = &log->facts[NH_LOG_SETTING];
    size_t length = strlen(name_and_equals);
    for (size_t i = 0; i < settings->count; i++)
        if (strncmp(settings->items[i]->value, name_and_equals, length) == 0)
            return settings->items[i]->value + length;
    return NULL;
}

static void find_unused_plugin(nh_log_findings *findings, const nh_nccl_log *log)
{
    nh_plugin_state state = nh_nccl_log_plugin(log, NULL);
    const nh_log_fact *network = nh_nccl_log_find(log, NH_LOG_NETWORK, NULL);
    const char *asked = setting(log, "NCCL_NET_PLUGIN=");
    if (state == NH_PLUGIN_ACCEPTED && network)
        nh_text_printf(add(findings, "plugin-unused", network),
                       "a network plugin was loaded, but NCCL uses its own %s", network->value);
    if (state == NH_PLUGIN_NOT_FOUND && asked && strcmp(asked, "none") != 0)
        nh_text_printf(
            add(findings, "plugin-not-found", nh_nccl_log_find(log, NH_LOG_PLUGIN_MISSING, NULL)),
            "NCCL_NET_PLUGIN names %s, which was not found", asked);
}

/* 2.28 and 2.29 unload a plugin with its last communicator, and give the next one Socket. */
static void find_change_of_network(nh_log_findings *findings, const nh_nccl_log *log)
{
    const nh_log_facts *networks = &log->facts[NH_LOG_NETWORK];
    for (size_t i = 1; i < networks->count; i++) {
        const nh_log_fact *first = networks->items[0];
        nh_log_finding finding = {.id = "network-changed", .proof = &networks->items[i]->proof};
        NH_EACH_RANK (index, &networks->items[i]->processes)
            if (nh_rank_set_has(&first->processes, index))
                nh_rank_set_add(&finding.processes, index);
        if (!finding.processes.count)
            continue;
        nh_text_printf(&finding.message, "one communicator uses %s, and another %s", first->value,
                       networks->items[i]->value);
        *NH_APPEND(findings->items, findings->count) = finding;
    }
}

static void find_fallback(nh_log_findings *findings, const nh_nccl_log *log)
{
    const char *asked = setting(log, "NCCL_ALGO=");
    const char *forced = asked ? nh_nccl_algorithm(asked) : NULL;
    const nh_log_facts *used = &log->facts[NH_LOG_ALGORITHM];
    for (size_t i = 0; forced && i < used->count; i++)
        if (strcmp(used->items[i]->value, forced) != 0)
            nh_text_printf(add(findings, "algorithm-fallback", used->items[i]),
                           "NCCL_ALGO asks for %s, but %s ran", forced, used->items[i]->value);
}

static void find_unfinished(nh_log_findings *findings, const nh_nccl_log *log)
{
    const nh_log_fact *started = nh_nccl_log_find(log, NH_LOG_INIT_START, NULL);
    const nh_log_fact *completed = nh_nccl_log_find(log, NH_LOG_INIT_COMPLETE, NULL);
    if (!started)
        return;
    nh_log_finding finding = {.id = "init-incomplete"};
    NH_EACH_RANK (index, &started->processes)
        if (!completed || !nh_rank_set_has(&completed->processes, index))
            nh_rank_set_add(&finding.processes, index);
    if (!finding.processes.count)
        return;
    finding.proof = completed ? NULL : &started->proof;
    nh_text_add(&finding.message, "no communicator reached Init COMPLETE: it failed, it hung, or "
                                  "the log is cut short");
    *NH_APPEND(findings->items, findings->count) = finding;
}

void nh_log_findings_collect(nh_log_findings *findings, const nh_nccl_log *log)
{
    find_sockets(findings, log);
    find_no_gpu_direct(findings, log);
    find_failures(findings, log);
    find_unused_plugin(findings, log);
    find_change_of_network(findings, log);
    find_fallback(findings, log);
    find_unfinished(findings, log);
    nh_log_findings_add_differences(findings, log);
    for (size_t i = 0; i < log->silent_files.count; i++)
        nh_text_printf(add(findings, "silent-file", NULL), "%s holds no line from NCCL",
                       log->silent_files.items[i]);
}

void nh_log_findings_free(nh_log_findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        nh_text_free(&findings->items[i].message);
        nh_rank_set_free(&findings->items[i].processes);
    }
    free(findings->items);
    *findings = (nh_log_findings){0};
}
