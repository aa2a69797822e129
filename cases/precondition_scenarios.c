#include "precondition_scenarios.h"

#include "preconditions.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    int release;
    scenario *next;
} writer;

static char *add(writer *w, const char *topic, const char *name, const char *expected)
{
    *w->next = (scenario){.topic = topic, .name = name, .expected = expected};
    return w->next++->modelled;
}

#define SIZE sizeof(((scenario *)NULL)->modelled)

static machine all_open(int release)
{
    return (machine){.release = release,
                     .nodes = 2,
                     .fewest_local_ranks = 4,
                     .most_local_ranks = 4,
                     .nvswitch = true,
                     .plugin_network = true,
                     .collnet_symbol = true,
                     .collnet_init = true,
                     .collnet_devices = true,
                     .collnet_enable = true,
                     .collnet_node_threshold = 2,
                     .collnet_channels = true,
                     .collnet_setup = true,
                     .nvls_enable = 2,
                     .multicast_api = true,
                     .multicast = true,
                     .compute_capability = 90};
}

/* The plugin exports one version, or none if that is 0. */
static void add_abi(writer *w, const char *topic, const char *name, int version,
                    const char *expected)
{
    snprintf(add(w, topic, name, expected), SIZE, "%d",
             chosen_abi(w->release, version ? 1U << version : 0));
}

static void add_abis(writer *w)
{
    const char *v8 = w->release >= 22000 ? "8" : "0";
    const char *v4 = w->release < 21900 ? "4" : "0";
    add_abi(w, "net_abi", "v8", 8, v8);
    add_abi(w, "net_abi", "v7", 7, w->release >= 21900 ? "7" : "0");
    add_abi(w, "net_abi", "v5", 5, w->release < 22600 ? "5" : "0");
    add_abi(w, "net_abi", "v4_reject", 4, v4);
    add_abi(w, "net_abi", "none", 0, "0");
    add_abi(w, "collnet_abi", "coll_v8", 8, v8);
    add_abi(w, "collnet_abi", "coll_v6", 6, "6");
    add_abi(w, "collnet_abi", "coll_v4_reject", 4, v4);
    add_abi(w, "collnet_abi", "none", 0, "0");
}

/* `change` is an expression on `m`, which starts with every precondition met. */
#define SCENARIO(adder, name, expected, change)                                                    \
    do {                                                                                           \
        machine m = all_open(w->release);                                                          \
        (void)(change);                                                                            \
        adder(w, name, expected, m);                                                               \
    } while (0)

static void collnet(writer *w, const char *name, const char *expected, machine m)
{
    snprintf(add(w, "collnet_final", name, expected), SIZE, "%d", !collnet_unmet(&m));
}

static void nvls(writer *w, const char *name, const char *expected, machine m)
{
    snprintf(add(w, "nvls_support_channels", name, expected), SIZE, "%d/%d",
             !nvls_support_unmet(&m), !nvls_unmet(&m));
}

/* The algorithms that can run on one node or on two. */
static void eligible(writer *w, const char *name, const char *expected, machine m)
{
    static const algorithm order[] = {RING, TREE, COLLNET_DIRECT, COLLNET_CHAIN, NVLS, NVLS_TREE};
    char *list = add(w, "algorithm_eligibility", name, expected);
    machine alone = m;
    alone.nodes = 1;
    for (size_t i = 0; i < ALGORITHM_COUNT; i++)
        if (!algorithm_unmet(&m, order[i]) || !algorithm_unmet(&alone, order[i]))
            snprintf(list + strlen(list), SIZE - strlen(list), "%s%s", *list ? ";" : "",
                     algorithm_names[order[i]]);
}

void run_scenarios(int release, scenario results[SCENARIO_COUNT])
{
    writer *w = &(writer){release, results};
    add_abis(w);
    SCENARIO(collnet, "no_symbol", "0", m.collnet_symbol = false);
    SCENARIO(collnet, "init_fail", "0", m.collnet_init = false);
    SCENARIO(collnet, "zero_devices", "0", m.collnet_devices = false);
    SCENARIO(collnet, "env_off", "0", m.collnet_enable = false);
    SCENARIO(collnet, "zero_graph", "0", m.collnet_channels = false);
    SCENARIO(collnet, "below_nodes", "0", m.nodes = 1);
    SCENARIO(collnet, "too_many_local", release < 22300 ? "0" : "1", m.most_local_ranks = 9);
    SCENARIO(collnet, "all_pass", "1", m);

    SCENARIO(nvls, "disabled", "0/0", m.nvls_enable = 0);
    SCENARIO(nvls, "two_gpus", release < 22807 ? "0/0" : "1/1", m.fewest_local_ranks = 2);
    SCENARIO(nvls, "auto_no_api", "0/0", m.multicast_api = false);
    SCENARIO(nvls, "auto_attr0", "0/0", m.multicast = false);
    SCENARIO(nvls, "forced_v100", "1/0",
             (m.nvls_enable = 1, m.multicast = false, m.compute_capability = 70));
    SCENARIO(nvls, "hopper_no_nvs", "1/0", m.nvswitch = false);
    SCENARIO(nvls, "hopper_nvs", "1/1", m);

    SCENARIO(eligible, "coll_0_nvls_0", "Ring;Tree", (m.collnet_enable = false, m.nvls_enable = 0));
    SCENARIO(eligible, "coll_1_nvls_0", "Ring;Tree;CollNetDirect;CollNetChain", m.nvls_enable = 0);
    SCENARIO(eligible, "coll_0_nvls_1", "Ring;Tree;NVLS;NVLSTree", m.collnet_enable = false);
    SCENARIO(eligible, "coll_1_nvls_1", "Ring;Tree;CollNetDirect;CollNetChain;NVLS;NVLSTree", m);
}
