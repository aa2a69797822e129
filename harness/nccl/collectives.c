#include "nccl/collectives.h"

#include <string.h>

const nh_collective nh_collectives[] = {NH_COLLECTIVES(NH_COLLECTIVE){0}};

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
