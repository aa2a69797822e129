/* The pictures of report.html. */
#ifndef NH_REPORT_CHARTS_H
#define NH_REPORT_CHARTS_H

#include "reduce/summary.h"
#include "report/wording.h"

/* For each sweep, and for each table of times that has a title: a heading and the pictures. */
void nh_charts_of_times(const nh_summary *summary, nh_text *out);
/* The same for each table of memory. */
void nh_chart_of_memory(const nh_summary *summary, nh_text *out);
/* Which times the heat maps show. Of several launches, it is the one whose ranks differ most at
 * the largest size. For the series of the same case as `like`, and of its placement or else its
 * form: rank by iteration at the largest size, and for a sweep rank by size. `label` may be "". */
void nh_heat_maps(const nh_summary *summary, const nh_series *like, const char *label,
                  nh_text *out);
/* The style sheet of report.html, for light and dark. */
extern const char nh_html_style[];

#endif
