/* What the files of the offload suite share. */
#ifndef NH_CASES_OFFLOAD_H
#define NH_CASES_OFFLOAD_H

#include "collective.h"
#include "preconditions.h"

#include <nccl_harness/path.h>

/* offload_traffic.c: float32 sums on one communicator. */

typedef struct {
    call call;
    nh_array arenas[2];
} traffic;

nh_status traffic_open(nh_case *c, size_t most_bytes, traffic *t);
/* The same, with settings under which the network carries data. In a job of several hosts, ranks
 * that reach no other host then have no network channel. */
nh_status traffic_open_over_network(nh_case *c, size_t most_bytes, traffic *t, bool *one_host);
/* On all ranks: whether the log's network channels are all of that network, and there are some. */
nh_status traffic_went_through(nh_case *c, const nh_path *path, const char *network, bool one_host,
                               bool *went);
/* On all ranks: one call of t->call.kind, whose larger buffer has about that size. */
nh_status traffic_issue(nh_case *c, traffic *t, size_t size_bytes, bool in_place,
                        ncclResult_t *code);
nh_status traffic_count_wrong(nh_case *c, const traffic *t, size_t *wrong);
nh_status traffic_verify(nh_case *c, const traffic *t);
/* The two together, for a call that must succeed. */
nh_status traffic_run(nh_case *c, traffic *t, size_t size_bytes);
/* The larger of the two sizes that traffic_measure takes. */
size_t traffic_large_bytes(const nh_case *c);
/* Times and checks AllReduce, and records the rows under the name of the variant. */
nh_status traffic_measure(nh_case *c, traffic *t);

/* offload_hardware.c */

/* On all ranks, once there is a communicator: what the GPUs and the logs show of the preconditions,
 * under settings that allow offload. */
nh_status survey(nh_case *c, machine *m);
nh_status offload_capability(nh_case *c);
nh_status offload_model(nh_case *c);

/* offload_plugins.c */

nh_status offload_plugin_symbols(nh_case *c);
nh_status offload_plugin(nh_case *c);

/* offload_algorithms.c */

nh_status offload_control(nh_case *c);
nh_status offload_forced(nh_case *c);
nh_status offload_speed(nh_case *c);
nh_status offload_path(nh_case *c);

#endif
