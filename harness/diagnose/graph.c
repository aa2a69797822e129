#include "diagnose/graph.h"

#include "base/memory.h"

#include <stdlib.h>

#define DONE UINT32_MAX

typedef struct {
    size_t *next; /* for each node, its next edge among the targets */
    size_t *end;
    uint32_t *targets;
    uint32_t *depth; /* on the path, from 1; 0 before the visit, DONE after */
    uint32_t *path;
} walk;

void nh_graph_wait(nh_graph *graph, size_t waiter, size_t awaited)
{
    *NH_APPEND(graph->edges, graph->edge_count) = (nh_edge){(uint32_t)waiter, (uint32_t)awaited};
}

static void index_edges(const nh_graph *graph, walk *w)
{
    for (size_t i = 0; i < graph->edge_count; i++)
        w->end[graph->edges[i].from]++;
    for (size_t node = 0, first = 0; node < graph->node_count; node++) {
        w->next[node] = first;
        first += w->end[node];
        w->end[node] = w->next[node];
    }
    for (size_t i = 0; i < graph->edge_count; i++)
        w->targets[w->end[graph->edges[i].from]++] = graph->edges[i].to;
}

/* Depth first, with a stack of its own: a path can be as long as all the journals. */
static void visit(walk *w, uint32_t start, bool *stuck, nh_cycle_fn *found, void *context)
{
    uint32_t length = 0;
    w->path[length++] = start;
    w->depth[start] = length;
    while (length) {
        uint32_t node = w->path[length - 1];
        if (w->next[node] == w->end[node]) {
            w->depth[node] = DONE;
            if (--length)
                stuck[w->path[length - 1]] |= stuck[node];
            continue;
        }
        uint32_t target = w->targets[w->next[node]++];
        if (w->depth[target] == DONE) {
            stuck[node] |= stuck[target];
        } else if (w->depth[target]) {
            stuck[node] = true;
            found(context, w->path + w->depth[target] - 1, length - w->depth[target] + 1);
        } else {
            w->path[length++] = target;
            w->depth[target] = length;
        }
    }
}

void nh_graph_search(const nh_graph *graph, bool *stuck, nh_cycle_fn *found, void *context)
{
    size_t count = graph->node_count;
    walk w = {.next = nh_calloc(count, sizeof(size_t)),
              .end = nh_calloc(count, sizeof(size_t)),
              .targets = nh_calloc(graph->edge_count, sizeof(uint32_t)),
              .depth = nh_calloc(count, sizeof(uint32_t)),
              .path = nh_calloc(count, sizeof(uint32_t))};
    index_edges(graph, &w);
    for (uint32_t node = 0; node < count; node++)
        if (!w.depth[node])
            visit(&w, node, stuck, found, context);
    free(w.next);
    free(w.end);
    free(w.targets);
    free(w.depth);
    free(w.path);
}

void nh_graph_free(nh_graph *graph)
{
    free(graph->edges);
    *graph = (nh_graph){0};
}
