/* The pictures of report.html. */
#ifndef NH_REPORT_CHARTS_H
#define NH_REPORT_CHARTS_H

#include "reduce/summary.h"
#include "report/wording.h"

/* For each sweep, and for each table of times that has a title: a heading and the pictures. */
void nh_charts_of_times(const nh_summary *summary, nh_text *out);
/* The same for each table of memory. */
void nh_chart_of_memory(const nh_summary *summary, nh_text *out);

#endif
