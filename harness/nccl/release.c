#include "nccl/release.h"

#include "base/memory.h"

#include <limits.h>

#define NEWEST_KNOWN_MINOR 32

/* The releases that have each trait: from the first, and up to but not including the second. */
static const struct {
    int from;
    int until;
} traits[] = {
    [NH_TRAIT_ASYNC_GROUP_END] = {.from = 22300, .until = INT_MAX},
    [NH_TRAIT_NONBLOCKING_CRASH] = {.from = 22300, .until = 22600},
    [NH_TRAIT_REGISTRATION] = {.from = 21900, .until = INT_MAX},
    [NH_TRAIT_FP8] = {.from = 22400, .until = INT_MAX},
    [NH_TRAIT_WINDOWS] = {.from = 22700, .until = INT_MAX},
    [NH_TRAIT_ALL_TO_ALL] = {.from = 22803, .until = INT_MAX},
    [NH_TRAIT_LONE_RANK_DROPS_TAIL] = {.from = 21901, .until = 22907},
    [NH_TRAIT_UNEVEN_DEADLOCK] = {.from = 23100, .until = INT_MAX}, /* seen in 2.31.2 */
    [NH_TRAIT_LOGS_ALGORITHMS] = {.from = 22000, .until = INT_MAX},
    [NH_TRAIT_LOGS_COLLNET_ABI] = {.from = 22400, .until = INT_MAX},
    [NH_TRAIT_PLUGIN_BY_FILE_NAME] = {.from = 22100, .until = INT_MAX},
    [NH_TRAIT_PLUGIN_LIST] = {.from = 22700, .until = INT_MAX},
    [NH_TRAIT_COLLNET_NEEDS_FEW_RANKS] = {.from = 0, .until = 22300},
    [NH_TRAIT_CHAIN_NEEDS_FEW_RANKS] = {.from = 22800, .until = INT_MAX},
    [NH_TRAIT_NVLS_WITH_TWO_GPUS] = {.from = 22807, .until = INT_MAX},
    [NH_TRAIT_NO_MULTI_NODE_NVLS] = {.from = 22000, .until = 22100},
    [NH_TRAIT_NVLS_NEEDS_OWN_GPU] = {.from = 23007, .until = INT_MAX},
    [NH_TRAIT_NVLS_NEEDS_TWO_NICS] = {.from = 22803, .until = INT_MAX},
    [NH_TRAIT_REFUSES_FORCED_ALGORITHM] = {.from = 22400, .until = INT_MAX},
    [NH_TRAIT_FORCED_ALGORITHM_ERROR] = {.from = 0, .until = 21900},
};

bool nh_version_has(int nccl_version, nh_trait trait)
{
    return (size_t)trait < NH_COUNT(traits) && nccl_version >= traits[trait].from &&
           nccl_version < traits[trait].until;
}

void nh_text_add_release(nh_text *text, int version)
{
    int major_unit = version < 10000 ? 1000 : 10000; /* the code was shorter up to 2.8 */
    nh_text_printf(text, "%d.%d.%d", version / major_unit, version % major_unit / 100,
                   version % 100);
}

void nh_text_add_release_caveat(nh_text *text, int version)
{
    if (version / 100 <= 200 + NEWEST_KNOWN_MINOR)
        return;
    nh_text_add(text, " (NCCL ");
    nh_text_add_release(text, version);
    nh_text_printf(text, " is newer than this harness knows, and was judged as 2.%d)",
                   NEWEST_KNOWN_MINOR);
}
