/* The hardware around the simulated GPUs. */
#ifndef NH_SIM_CUDA_FABRIC_H
#define NH_SIM_CUDA_FABRIC_H

#include <stdbool.h>
#include <stdint.h>

/* Takes NH_SIM_FABRIC_* values. */
bool nh_sim_has(unsigned fabric);
bool nh_sim_has_multicast(void);
/* What nh_sim_host_hash gives on that one of the hosts of --sim-hosts. */
uint64_t nh_sim_hash_of_host(int64_t number);

#endif
