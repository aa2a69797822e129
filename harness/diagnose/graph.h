/* A directed graph of what must wait for what. A zeroed graph is empty. */
#ifndef NH_DIAGNOSE_GRAPH_H
#define NH_DIAGNOSE_GRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t from;
    uint32_t to;
} nh_edge;

typedef struct {
    size_t node_count;
    nh_edge *edges;
    size_t edge_count;
} nh_graph;

/* Each of `nodes` waits for the next, and the last for the first. */
typedef void nh_cycle_fn(void *context, const uint32_t *nodes, size_t count);

void nh_graph_wait(nh_graph *graph, size_t waiter, size_t awaited);
/* `stuck` has a flag for each node. Sets it for those that wait for a stuck node or for a cycle.
 * A node's edges are followed in the order in which they were added. */
void nh_graph_search(const nh_graph *graph, bool *stuck, nh_cycle_fn *found, void *context);
void nh_graph_free(nh_graph *graph);

#endif
