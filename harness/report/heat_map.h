/* Which times the heat maps show. Of several launches, it is the one whose ranks differ most at
 * the largest size. */
#ifndef NH_REPORT_HEAT_MAP_H
#define NH_REPORT_HEAT_MAP_H

#include "reduce/summary.h"

/* For the series of the same case as `like`, and of its placement or else its form: rank by
 * iteration at the largest size, and for a sweep rank by size. `label` may be "". */
void nh_heat_maps(const nh_summary *summary, const nh_series *like, const char *label,
                  nh_text *out);

#endif
