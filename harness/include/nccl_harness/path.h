/* The path that NCCL took, from its own log. For a case with NH_CASE_LOGGED. */
#ifndef NCCL_HARNESS_PATH_H
#define NCCL_HARNESS_PATH_H

#include <nccl_harness/case.h>

/* What this rank's log shows. Several names are joined by '+'. Later releases append fields. */
typedef struct {
    const char *network;
    bool network_is_plugin;
    const char *channel_network; /* that its channels really go through; "" if none does */
    /* Of the collectives since the last read, as NCCL_ALGO and NCCL_PROTO spell them. They are ""
     * but on a communicator's rank 0, and before NCCL 2.20. */
    const char *algorithm;
    const char *protocol;

    /* Up to 2.23 a plugin of the newest ABI can load without any of these. */
    bool plugin_missing;
    bool plugin_opened;
    bool plugin_accepted;
    bool plugin_rejected; /* for its ABI */
    int net_abi;          /* 0 if the log gives none */
    int collnet_abi;

    int nodes; /* as NCCL counts them; these two are 0 before 2.20 */
    int local_ranks;
    bool multi_node_nvlink;
    int nvswitch;      /* 1 or 0, or -1 if the log does not tell */
    int multicast;     /* likewise */
    int nvls_channels; /* or -1 */
    bool nvls_connected;
    bool collnet_connector; /* on a node's head ranks, even if the set-up then fails */
    bool collnet_failed;
    int nvls_heads; /* the channels of the NVLS graph, or -1; between nodes, one for each NIC */
} nh_path;

/* Call it once there is a communicator. The result lasts until the next call. */
NH_API nh_status nh_path_read(nh_case *c, const nh_path **path);
/* On all ranks: fails unless the logs so far prove the run's --expect-net and the like. Offload
 * that is set up and that no collective has chosen is tried on a new communicator. `any` gets
 * whether the run has one of them. */
NH_API nh_status nh_path_check_expectations(nh_case *c, bool *any);

#endif
