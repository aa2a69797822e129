#include "sim/nccl/release.h"

#include "sim/cuda/sim.h"
#include "sim/settings.h"

#include <stdatomic.h>

int nh_sim_version(void)
{
    static atomic_int version;
    if (!version)
        version = (int)nh_sim_setting(NH_SIM_ENV_NCCL, NH_SIM_DEFAULT_NCCL);
    return version;
}
