/* What `trend` prints. */
#ifndef NH_REPORT_TREND_H
#define NH_REPORT_TREND_H

#include "compare/trend.h"

void nh_trend_to_text(const nh_trend *trend, nh_text *out);
void nh_trend_to_json(const nh_trend *trend, nh_text *out);
void nh_trend_to_html(const nh_trend *trend, nh_text *out);

#endif
