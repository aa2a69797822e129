/* Processes grouped by host. */
#ifndef NH_ANALYZE_NODES_H
#define NH_ANALYZE_NODES_H

#include "analyze/analysis.h"

/* Over the means of a node's processes, but for the longest iteration. */
typedef struct {
    double avg_us;
    double least_avg_us;
    double most_avg_us;
    double max_us;
    int noisiest; /* -1 if the row has none of them */
} nh_node_figures;

/* In order of their first process. Without every host's name, in runs of `processes_per_node`. */
void nh_group_nodes(const nh_launch_info *source, size_t processes_per_node,
                    nh_table_analysis *table);
nh_node_figures nh_node_figures_of(const nh_node *node, const nh_row_analysis *row);

#endif
