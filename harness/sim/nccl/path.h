/* The path that a communicator would take in NCCL: its network, offload and algorithms. The path
 * decides return codes and the log. The data moves through shared memory whatever it is. */
#ifndef NH_SIM_NCCL_PATH_H
#define NH_SIM_NCCL_PATH_H

#include "base/text.h"
#include "sim/cuda/fabric.h"

#include <nccl.h>
#include <stdint.h>

#define NH_ROUTE_FUNCTIONS 5

typedef struct {
    const char *network; /* NULL until one is chosen */
    const char *collnet; /* the name of a working CollNet side of that network, or NULL */
    bool uses_plugin;
    int node_count;
    int local_count;
    bool has_collnet;
    bool has_nvls;
    int nvls_heads; /* the channels of the NVLS graph: between nodes, one for each NIC */
    unsigned algorithms[NH_ROUTE_FUNCTIONS]; /* the bits that NCCL_ALGO allows */
    unsigned protocols[NH_ROUTE_FUNCTIONS];
    bool channels_logged;
    bool nvls_logged;
} nh_route;

/* In the order of NCCL's own numbers. */
typedef enum {
    NH_ALGO_TREE,
    NH_ALGO_RING,
    NH_ALGO_COLLNET_DIRECT,
    NH_ALGO_COLLNET_CHAIN,
    NH_ALGO_NVLS,
    NH_ALGO_NVLS_TREE,
    NH_ALGO_PAT,
    NH_ALGO_COUNT,
} nh_route_algorithm;

/* path_log.c */

enum { NH_LOG_INIT = 1, NH_LOG_NET = 2, NH_LOG_GRAPH = 4, NH_LOG_TUNING = 8 };

/* A line of NCCL's log, as NCCL_DEBUG, NCCL_DEBUG_SUBSYS and NCCL_DEBUG_FILE ask. */
void nh_sim_info(unsigned subsystems, const char *format, ...) NH_PRINTF(2, 3);
void nh_sim_warn(const char *format, ...) NH_PRINTF(1, 2);

/* path_network.c */

/* Loads the net plugin if need be, and chooses the network. */
ncclResult_t nh_route_take_network(nh_route *route);
void nh_route_release_network(nh_route *route);

/* path_setup.c */

/* Once every rank has joined. */
ncclResult_t nh_route_open(ncclComm_t comm);
/* Whether ranks of one host, in a job of several, would use NICs that cannot reach each other. */
bool nh_route_crosses_rails(ncclComm_t comm);
/* The lines that NCCL prints as it connects the ring. */
void nh_route_log_channels(ncclComm_t comm);

/* path_choice.c */

/* Reads NCCL_ALGO and NCCL_PROTO. */
ncclResult_t nh_route_read_limits(nh_route *route);
/* For a collective, as it is launched. `function` is an nh_task_function. */
ncclResult_t nh_route_choose(ncclComm_t comm, int function, uint64_t bytes, int type, int op);
const char *nh_local_transport(ncclComm_t comm, int a, int b);

#endif
