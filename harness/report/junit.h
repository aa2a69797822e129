#ifndef NH_REPORT_JUNIT_H
#define NH_REPORT_JUNIT_H

#include "reduce/summary.h"

void nh_summary_to_junit(const nh_summary *summary, nh_text *out);

#endif
