/* Looks up the collectives, and works out bandwidths as nccl-tests does. */
#ifndef NH_NCCL_COLLECTIVES_H
#define NH_NCCL_COLLECTIVES_H

#include <nccl_harness/collectives.h>
#include <stddef.h>
#include <stdint.h>

/* From cases/. A case that times a collective as nccl-tests does has this before its name. */
extern const char nh_sweep_prefix[];

/* Ends at a null name. */
extern const nh_collective nh_collectives[];

/* These give NULL for none. The case may be a launch, with its '@' and more. */
const nh_collective *nh_collective_named(const char *name);
const nh_collective *nh_collective_swept_by(const char *case_name);

/* The bus's bytes or bandwidth for the algorithm's. Of 1, that is nccl-tests' factor. */
double nh_on_bus(const nh_collective *collective, double amount, int64_t rank_count);
/* Why an AllReduce's bus bandwidth may exceed the wire here, or NULL. `algorithms` is NCCL_ALGO, or
 * NULL. */
const char *nh_bus_caveat(const char *collective, int64_t ranks, size_t nodes, const char *gpu,
                          const char *algorithms);

#endif
