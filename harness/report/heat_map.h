/* Which times the heat maps show. Of several launches, it is the one whose ranks differ most at
 * the largest size. */
#ifndef NH_REPORT_HEAT_MAP_H
#define NH_REPORT_HEAT_MAP_H

#include "reduce/summary.h"

/* Rank by size, and with -I 1 rank by iteration at the largest size. */
void nh_heat_maps_of_sweep(const nh_summary *summary, const char *case_name, bool in_place,
                           nh_text *out);
/* Rank by cycle of the direct AllReduce at the largest size. */
void nh_heat_map_of_cycles(const nh_summary *summary, const char *case_name, nh_text *out);

#endif
