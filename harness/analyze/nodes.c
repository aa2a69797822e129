#include "analyze/nodes.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static int by_host_then_place(const void *a, const void *b)
{
    const nh_device *x = *(const nh_device *const *)a;
    const nh_device *y = *(const nh_device *const *)b;
    int order = strcmp(x->host, y->host);
    return order ? order : NH_COMPARE(x, y);
}

static int by_first_process(const void *a, const void *b)
{
    return NH_COMPARE(((const nh_node *)a)->processes[0], ((const nh_node *)b)->processes[0]);
}

static void add_to_last(nh_table_analysis *table, size_t process)
{
    nh_node *node = &table->nodes[table->node_count - 1];
    *NH_APPEND(node->processes, node->process_count) = (int)process;
}

static void group_by_host(const nh_launch_info *source, nh_table_analysis *table)
{
    size_t count = table->process_count;
    NH_AUTO_FREE const nh_device **sorted = nh_calloc(count, sizeof(nh_device *));
    for (size_t p = 0; p < count; p++)
        sorted[p] = &source->devices[p];
    nh_sort(sorted, count, sizeof(nh_device *), by_host_then_place);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || strcmp(sorted[i]->host, sorted[i - 1]->host) != 0) {
            nh_node *node = NH_APPEND(table->nodes, table->node_count);
            snprintf(node->name, sizeof(node->name), "%s", sorted[i]->host);
        }
        add_to_last(table, (size_t)(sorted[i] - source->devices));
    }
    nh_sort(table->nodes, table->node_count, sizeof(nh_node), by_first_process);
}

void nh_group_nodes(const nh_launch_info *source, size_t processes_per_node,
                    nh_table_analysis *table)
{
    bool named = source->device_count >= table->process_count;
    for (size_t p = 0; named && p < table->process_count; p++)
        named = *source->devices[p].host;
    if (named)
        group_by_host(source, table);
    for (size_t p = 0; !named && p < table->process_count; p++) {
        if (p % processes_per_node == 0) {
            nh_node *node = NH_APPEND(table->nodes, table->node_count);
            snprintf(node->name, sizeof(node->name), "node %zu", table->node_count - 1);
        }
        add_to_last(table, p);
    }
}

nh_node_figures nh_node_figures_of(const nh_node *node, const nh_row_analysis *row)
{
    nh_node_figures f = {.least_avg_us = INFINITY, .noisiest = -1};
    size_t count = 0;
    for (; count < node->process_count && (size_t)node->processes[count] < row->process_count;
         count++) {
        const nh_time_stats *process = &row->processes[node->processes[count]];
        f.avg_us += process->avg_us;
        f.least_avg_us = NH_MIN(f.least_avg_us, process->avg_us);
        f.most_avg_us = NH_MAX(f.most_avg_us, process->avg_us);
        f.max_us = NH_MAX(f.max_us, process->max_us);
        if (f.noisiest < 0 || process->cv_percent > row->processes[f.noisiest].cv_percent)
            f.noisiest = node->processes[count];
    }
    f.avg_us /= (double)NH_MAX(count, 1);
    return f;
}
