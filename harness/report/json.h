#ifndef NH_REPORT_JSON_H
#define NH_REPORT_JSON_H

#include "reduce/summary.h"

void nh_summary_to_json(const nh_summary *summary, nh_text *out);

#endif
