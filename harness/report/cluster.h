/* What `analyze` says of a folder of logs of hosts and pairs. */
#ifndef NH_REPORT_CLUSTER_H
#define NH_REPORT_CLUSTER_H

#include "analyze/study.h"
#include "locate/cluster.h"

void nh_cluster_to_text(const nh_study *study, const nh_cluster *cluster,
                        const nh_cluster_findings *findings, nh_text *out);
void nh_cluster_to_html(const nh_study *study, const nh_cluster *cluster,
                        const nh_cluster_findings *findings, nh_text *out);
void nh_cluster_to_json(const nh_study *study, const nh_cluster *cluster,
                        const nh_cluster_findings *findings, nh_text *out);

#endif
