/* Hosts against hosts, ordered so that groups show, and of bounded size however many there are. */
#ifndef NH_REPORT_MATRIX_H
#define NH_REPORT_MATRIX_H

#include "locate/cluster.h"
#include "reduce/summary.h"

/* These add nothing if no pair has run. The text is left out beyond what a terminal holds. */
void nh_matrix_to_html(const nh_cluster *cluster, const nh_cluster_findings *findings,
                       const char *caveat, nh_text *out);
void nh_matrix_to_text(const nh_cluster *cluster, const nh_cluster_findings *findings,
                       nh_text *out);
/* From the tables of `check`. */
void nh_matrix_of_summary_to_html(const nh_summary *summary, nh_text *out);

#endif
