/* The preconditions that NCCL has for its plugins, CollNet and NVLS, as pure functions of a release
 * (as ncclGetVersion gives it). A release after 2.32 is taken as 2.32. */
#ifndef NH_CASES_PRECONDITIONS_H
#define NH_CASES_PRECONDITIONS_H

#include <stdbool.h>
#include <stdint.h>

/* In the order of NCCL's own numbers. */
typedef enum {
    TREE,
    RING,
    COLLNET_DIRECT,
    COLLNET_CHAIN,
    NVLS,
    NVLS_TREE,
    ALGORITHM_COUNT
} algorithm;

/* As NCCL_ALGO spells them. */
extern const char *const algorithm_names[ALGORITHM_COUNT];
/* -1 for any other name. */
int algorithm_named(const char *name);

typedef struct {
    int oldest;
    int newest;
} abi_range;

/* The same for Net and for CollNet. */
abi_range accepted_abis(int release);
/* The version that NCCL takes from a plugin that exports those with a bit in `exported`, or 0. */
int chosen_abi(int release, uint32_t exported);

/* What holds on every rank. */
typedef struct {
    int release;
    int nodes;
    int fewest_local_ranks;
    int most_local_ranks;
    bool nvswitch;

    bool plugin_network; /* the network in use is a plugin's */
    bool collnet_symbol;
    bool collnet_init;
    bool collnet_devices;
    bool collnet_enable;
    int collnet_node_threshold;
    bool collnet_channels; /* the topology search found some */
    bool collnet_setup;

    int nvls_enable; /* 0, 1, or 2 to ask the device */
    bool multicast_api;
    bool multicast;
    int compute_capability; /* 90 for 9.0 */
    bool multi_node_nvlink;
    bool shared_gpu;
    bool one_nvls_head; /* the NVLS graph has fewer than two channels */
} machine;

/* Each of these names the first precondition that is not met, or gives NULL. */

const char *collnet_unmet(const machine *m);
/* Whether NCCL looks for NVLS channels at all, and logs that multicast is available. */
const char *nvls_support_unmet(const machine *m);
const char *nvls_unmet(const machine *m);
/* For an AllReduce that sums floats. */
const char *algorithm_unmet(const machine *m, algorithm a);

typedef enum { RAN_AS_ASKED, FELL_BACK, REFUSED } forced_outcome;

extern const char *const forced_outcome_names[];
/* What that AllReduce does if NCCL_ALGO names only `a`. `code` gets its ncclResult_t. */
forced_outcome predict_forced(const machine *m, algorithm a, int *code);

#endif
