#include "nccl/collectives.h"

#include "base/memory.h"

#include <string.h>

const nh_collective nh_collectives[] = {NH_COLLECTIVES(NH_COLLECTIVE)
                                            NH_SWEEP_PATTERNS(NH_COLLECTIVE){0}};

const nh_collective *nh_collective_named(const char *name)
{
    size_t length = strcspn(name, "@");
    for (const nh_collective *each = nh_collectives; each->name; each++)
        if (strncmp(name, each->name, length) == 0 && !each->name[length])
            return each;
    return NULL;
}

const nh_collective *nh_collective_swept_by(const char *case_name)
{
    size_t length = strlen(nh_sweep_prefix);
    return strncmp(case_name, nh_sweep_prefix, length) == 0
               ? nh_collective_named(case_name + length)
               : NULL;
}

double nh_on_bus(const nh_collective *collective, double amount, int64_t rank_count)
{
    double ranks = (double)rank_count;
    return collective->bus_shares ? amount * collective->bus_shares * (ranks - 1) / ranks : amount;
}

static bool has_nvls(const char *gpu)
{
    static const char *const models[] = {"H100", "H200", "H800", "H20", "B200", "B300"};
    for (size_t i = 0; i < NH_COUNT(models); i++)
        if (strstr(gpu, models[i]))
            return !strstr(gpu, "PCIe") && !strstr(gpu, " NVL");
    return false;
}

const char *nh_bus_caveat(const char *collective, int64_t ranks, size_t nodes, const char *gpu,
                          const char *algorithms)
{
    bool chosen = algorithms && *algorithms && !strchr(algorithms, '^');
    if (strcmp(collective, nh_collectives[0].name) != 0 || !nodes)
        return NULL;
    if (nodes == 2 && ranks > 2 && (!chosen || strcasestr(algorithms, "tree")))
        return "on two nodes, a tree lets the bus bandwidth reach twice what the network carries. "
               "To measure the network, set NCCL_ALGO=Ring";
    if (ranks > 2 * (int64_t)nodes &&
        (chosen ? strcasestr(algorithms, "nvls") != NULL : has_nvls(gpu)))
        return "where NCCL uses NVLS, the switch does the sums, and the bus bandwidth can exceed "
               "the rate of the links. To measure the links, set NCCL_ALGO=Ring";
    return NULL;
}
