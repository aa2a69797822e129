#include "formats/nccl_log.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { HOSTS_NAMED = 4 };

static const struct {
    const char *name;
    const char *logged;
} algorithms[] = {{"Tree", "TREE"},
                  {"Ring", "RING"},
                  {"CollNetDirect", "COLLNET_DIRECT"},
                  {"CollNetChain", "COLLNET_CHAIN"},
                  {"NVLS", "NVLS"},
                  {"NVLSTree", "NVLS_TREE"},
                  {"PAT", "PAT"}};

const char *nh_nccl_algorithm(const char *name)
{
    for (size_t i = 0; i < NH_COUNT(algorithms); i++)
        if (!strcasecmp(name, algorithms[i].name) || !strcasecmp(name, algorithms[i].logged))
            return algorithms[i].name;
    return NULL;
}

const char *nh_nccl_algorithm_numbered(int number)
{
    return number >= 0 && (size_t)number < NH_COUNT(algorithms) ? algorithms[number].name : NULL;
}

bool nh_nccl_network_is_built_in(const char *name)
{
    return strcmp(name, "IB") == 0 || strcmp(name, "Socket") == 0;
}

void nh_nccl_log_free(nh_nccl_log *log)
{
    for (nh_log_facts *facts = log->facts; facts < log->facts + NH_LOG_KIND_COUNT; facts++) {
        for (size_t i = 0; i < facts->count; i++) {
            free(facts->items[i]->value);
            free(facts->items[i]->proof.text);
            nh_rank_set_free(&facts->items[i]->processes);
            free(facts->items[i]);
        }
        free(facts->items);
    }
    for (size_t i = 0; i < log->choice_count; i++)
        free(log->choices[i].proof.text);
    free(log->choices);
    for (size_t i = 0; i < log->process_count; i++) {
        free(log->processes[i].host);
        nh_rank_set_free(&log->processes[i].ranks);
    }
    free(log->processes);
    nh_strings_free(&log->files);
    nh_strings_free(&log->silent_files);
    nh_strings_free(&log->networkless_files);
    *log = (nh_nccl_log){0};
}

const nh_log_fact *nh_nccl_log_find(const nh_nccl_log *log, nh_log_kind kind, const char *value)
{
    const nh_log_facts *facts = &log->facts[kind];
    for (size_t i = 0; i < facts->count; i++)
        if (!value || strcmp(facts->items[i]->value, value) == 0)
            return facts->items[i];
    return NULL;
}

void nh_nccl_log_values(const nh_nccl_log *log, nh_log_kind kind, nh_strings *values)
{
    bool no_collnet =
        kind == NH_LOG_TRANSPORT && nh_nccl_log_collnet(log, NULL) == NH_OFFLOAD_ABSENT;
    for (size_t i = 0; i < log->facts[kind].count; i++) {
        const char *value = log->facts[kind].items[i]->value;
        if (!no_collnet || strncmp(value, "COLLNET/", strlen("COLLNET/")) != 0)
            nh_strings_add(values, value);
    }
    nh_strings_sort(values);
}

/* A state, and the fact that proves it if the log has one. */
typedef struct {
    const nh_log_fact *fact;
    int state;
} state_rule;

static int first_state(const state_rule *rules, size_t count, const nh_log_proof **proof)
{
    const state_rule *found = rules;
    while (found < rules + count - 1 && !found->fact)
        found++;
    if (proof)
        *proof = found->fact ? &found->fact->proof : NULL;
    return found->fact ? found->state : 0;
}

static const nh_log_fact *any(const nh_nccl_log *log, nh_log_kind kind)
{
    return nh_nccl_log_find(log, kind, NULL);
}

static const nh_log_fact *plugin_network(const nh_nccl_log *log)
{
    const nh_log_facts *networks = &log->facts[NH_LOG_NETWORK];
    for (size_t i = 0; i < networks->count; i++)
        if (!nh_nccl_network_is_built_in(networks->items[i]->value))
            return networks->items[i];
    return NULL;
}

nh_plugin_state nh_nccl_log_plugin(const nh_nccl_log *log, const nh_log_proof **proof)
{
    const state_rule rules[] = {{plugin_network(log), NH_PLUGIN_USED},
                                {any(log, NH_LOG_PLUGIN_INIT_FAILED), NH_PLUGIN_INIT_FAILED},
                                {any(log, NH_LOG_PLUGIN_ACCEPTED), NH_PLUGIN_ACCEPTED},
                                {any(log, NH_LOG_PLUGIN_REJECTED), NH_PLUGIN_REJECTED},
                                {any(log, NH_LOG_PLUGIN_UNLOADABLE), NH_PLUGIN_UNLOADABLE},
                                {any(log, NH_LOG_PLUGIN_MISSING), NH_PLUGIN_NOT_FOUND}};
    return (nh_plugin_state)first_state(rules, NH_COUNT(rules), proof);
}

static const nh_log_fact *some_nvls_channels(const nh_nccl_log *log)
{
    const nh_log_facts *counts = &log->facts[NH_LOG_NVLS_CHANNELS];
    for (size_t i = 0; i < counts->count; i++)
        if (counts->items[i]->number > 0)
            return counts->items[i];
    return NULL;
}

nh_offload_state nh_nccl_log_nvls(const nh_nccl_log *log, const nh_log_proof **proof)
{
    /* Channels are counted after the set-up has succeeded; buffers are announced before. */
    const state_rule rules[] = {
        {any(log, NH_LOG_NVLS_CHOSEN), NH_OFFLOAD_USED},
        {some_nvls_channels(log), NH_OFFLOAD_READY},
        {any(log, NH_LOG_NVLS_FAILED), NH_OFFLOAD_ABSENT},
        {any(log, NH_LOG_NVLS_BUFFERS), NH_OFFLOAD_READY},
        {nh_nccl_log_find(log, NH_LOG_MULTICAST, "not available"), NH_OFFLOAD_ABSENT},
        {any(log, NH_LOG_NVLS_CHANNELS), NH_OFFLOAD_ABSENT}};
    return (nh_offload_state)first_state(rules, NH_COUNT(rules), proof);
}

/* Across nodes, the NVLS algorithm reduces through CollNet. A choice does not name its
 * communicator, so this holds only where every communicator spans nodes. */
static const nh_log_fact *nvls_across_nodes(const nh_nccl_log *log)
{
    const nh_log_facts *layouts = &log->facts[NH_LOG_LAYOUT];
    bool across = layouts->count && !layouts->dropped && any(log, NH_LOG_COLLNET_CONNECTOR);
    for (size_t i = 0; i < layouts->count; i++)
        across = across && layouts->items[i]->number > 1;
    return across ? nh_nccl_log_find(log, NH_LOG_ALGORITHM, "NVLS") : NULL;
}

nh_offload_state nh_nccl_log_collnet(const nh_nccl_log *log, const nh_log_proof **proof)
{
    const state_rule rules[] = {{any(log, NH_LOG_COLLNET_CHOSEN), NH_OFFLOAD_USED},
                                {any(log, NH_LOG_COLLNET_FAILED), NH_OFFLOAD_ABSENT},
                                {nvls_across_nodes(log), NH_OFFLOAD_USED},
                                {any(log, NH_LOG_COLLNET_CONNECTOR), NH_OFFLOAD_READY},
                                {any(log, NH_LOG_COLLNET_DISABLED), NH_OFFLOAD_ABSENT},
                                {any(log, NH_LOG_INIT_COMPLETE), NH_OFFLOAD_ABSENT},
                                {any(log, NH_LOG_NVLS_CHANNELS), NH_OFFLOAD_ABSENT}};
    return (nh_offload_state)first_state(rules, NH_COUNT(rules), proof);
}

const char *nh_plugin_state_name(nh_plugin_state state)
{
    static const char *const names[] = {"unknown",  "not-found",   "unloadable", "rejected",
                                        "accepted", "init-failed", "used"};
    return names[state];
}

const char *nh_offload_state_name(nh_offload_state state)
{
    static const char *const names[] = {"unknown", "absent", "ready", "used"};
    return names[state];
}

void nh_nccl_log_members(const nh_nccl_log *log, const nh_rank_set *processes, nh_rank_set *ranks,
                         nh_strings *hosts)
{
    NH_AUTO(nh_strings) all = {0};
    NH_EACH_RANK (index, processes) {
        nh_rank_set_add_all(ranks, &log->processes[index].ranks);
        nh_strings_add(&all, log->processes[index].host);
    }
    nh_strings_sort(&all);
    for (size_t i = 0; i < all.count; i++)
        if (!i || strcmp(all.items[i], all.items[i - 1]) != 0)
            nh_strings_add(hosts, all.items[i]);
}

void nh_text_add_processes(nh_text *text, const nh_nccl_log *log, const nh_rank_set *processes)
{
    NH_AUTO(nh_rank_set) ranks = {0};
    NH_AUTO(nh_strings) hosts = {0};
    nh_nccl_log_members(log, processes, &ranks, &hosts);
    bool ranked = processes->count > 0;
    NH_EACH_RANK (index, processes)
        ranked = ranked && log->processes[index].ranks.count;
    if (ranked)
        nh_text_add_ranks(text, &ranks);
    else if (processes->count)
        nh_text_printf(text, "%d process%s", processes->count, processes->count > 1 ? "es" : "");
    else
        nh_text_add(text, "an unknown process");
    for (size_t i = 0; i < NH_MIN(hosts.count, HOSTS_NAMED); i++)
        nh_text_printf(text, "%s%s", i ? ", " : " on ", hosts.items[i]);
    if (hosts.count > HOSTS_NAMED)
        nh_text_printf(text, " and %zu more", hosts.count - HOSTS_NAMED);
}
