#include "preconditions.h"

#include <nccl_harness/release.h>
#include <stddef.h>
#include <string.h>

#define MOST_COLLNET_RANKS 8
#define INTERNAL_ERROR 3
#define INVALID_USAGE 5

static const char too_many_ranks[] = "a node has more than 8 ranks";
static const char no_nvswitch[] = "there is no NVSwitch";

const char *const algorithm_names[ALGORITHM_COUNT] = {"Tree",         "Ring", "CollNetDirect",
                                                      "CollNetChain", "NVLS", "NVLSTree"};
const char *const forced_outcome_names[] = {
    [RAN_AS_ASKED] = "ran as asked", [FELL_BACK] = "fell back", [REFUSED] = "refused"};

int algorithm_named(const char *name)
{
    int a = ALGORITHM_COUNT - 1;
    while (a >= 0 && strcmp(algorithm_names[a], name) != 0)
        a--;
    return a;
}

abi_range accepted_abis(int release)
{
    static const struct {
        int from;
        abi_range range;
    } releases[] = {{23000, {6, 12}}, {22800, {6, 11}}, {22600, {6, 10}}, {22400, {5, 9}},
                    {22000, {5, 8}},  {21900, {5, 7}},  {0, {4, 6}}};
    size_t i = 0;
    while (releases[i].from && release < releases[i].from)
        i++;
    return releases[i].range;
}

int chosen_abi(int release, uint32_t exported)
{
    abi_range range = accepted_abis(release);
    for (int abi = range.newest; abi >= range.oldest; abi--)
        if (exported >> abi & 1)
            return abi;
    return 0;
}

const char *collnet_unmet(const machine *m)
{
    if (!m->plugin_network)
        return "the network in use is not a plugin's";
    if (!m->collnet_symbol)
        return "the plugin has no CollNet symbol that this release accepts";
    if (!m->collnet_enable)
        return "NCCL_COLLNET_ENABLE is not 1";
    if (m->nodes < m->collnet_node_threshold)
        return "there are fewer nodes than the CollNet threshold";
    if (m->most_local_ranks > MOST_COLLNET_RANKS &&
        nh_version_has(m->release, NH_TRAIT_COLLNET_NEEDS_FEW_RANKS))
        return too_many_ranks;
    if (!m->collnet_init || !m->collnet_devices || !m->collnet_channels)
        return "the plugin offers no CollNet device that the GPUs can reach";
    return m->collnet_setup ? NULL : "the plugin could not connect its CollNet devices";
}

const char *nvls_support_unmet(const machine *m)
{
    if (!m->nvls_enable)
        return "NCCL_NVLS_ENABLE is 0";
    bool two_suffice = nh_version_has(m->release, NH_TRAIT_NVLS_WITH_TWO_GPUS);
    if (m->fewest_local_ranks < (two_suffice ? 2 : 3))
        return two_suffice ? "a node has fewer than 2 GPUs in use"
                           : "a node has fewer than 3 GPUs in use";
    if (m->multi_node_nvlink && nh_version_has(m->release, NH_TRAIT_NO_MULTI_NODE_NVLS))
        return "NCCL 2.20 has no NVLS over multi-node NVLink";
    if (m->shared_gpu && nh_version_has(m->release, NH_TRAIT_NVLS_NEEDS_OWN_GPU))
        return "ranks share a GPU";
    if (m->nvls_enable != 1 && !m->multicast_api)
        return "the driver has no multicast";
    return m->nvls_enable == 1 || m->multicast ? NULL : "a GPU does not support multicast";
}

const char *nvls_unmet(const machine *m)
{
    const char *unmet = nvls_support_unmet(m);
    if (unmet)
        return unmet;
    if (!m->nvswitch)
        return no_nvswitch;
    return m->compute_capability < 90 ? "the compute capability is below 9.0" : NULL;
}

const char *algorithm_unmet(const machine *m, algorithm a)
{
    const char *unmet = a >= NVLS ? nvls_unmet(m) : a >= COLLNET_DIRECT ? collnet_unmet(m) : NULL;
    bool crowded = m->most_local_ranks > MOST_COLLNET_RANKS;
    if (unmet)
        return unmet;
    if (a >= NVLS && m->nodes > 1 && m->one_nvls_head &&
        nh_version_has(m->release, NH_TRAIT_NVLS_NEEDS_TWO_NICS))
        return "NVLS between nodes needs two NICs on each";
    switch (a) {
    case COLLNET_DIRECT:
        return !m->nvswitch ? no_nvswitch : crowded ? too_many_ranks : NULL;
    case COLLNET_CHAIN:
        return crowded && nh_version_has(m->release, NH_TRAIT_CHAIN_NEEDS_FEW_RANKS)
                   ? too_many_ranks
                   : NULL;
    case NVLS:
        return m->nodes > 1 && collnet_unmet(m) ? "NVLS between nodes needs CollNet" : NULL;
    case NVLS_TREE:
        return m->nodes == 1 ? "NVLSTree needs more than one node" : NULL;
    default:
        return NULL;
    }
}

forced_outcome predict_forced(const machine *m, algorithm a, int *code)
{
    *code = 0;
    if (!algorithm_unmet(m, a))
        return RAN_AS_ASKED;
    /* 2.18 falls back only if it has itself switched off everything that was asked for. */
    bool left_on = !collnet_unmet(m) || a == (m->nodes > 1 ? NVLS_TREE : NVLS);
    *code = nh_version_has(m->release, NH_TRAIT_REFUSES_FORCED_ALGORITHM) ? INVALID_USAGE
            : nh_version_has(m->release, NH_TRAIT_FORCED_ALGORITHM_ERROR) && left_on
                ? INTERNAL_ERROR
                : 0;
    return *code ? REFUSED : FELL_BACK;
}
