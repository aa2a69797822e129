/* Words that several reports share. */
#ifndef NH_REPORT_WORDING_H
#define NH_REPORT_WORDING_H

#include "reduce/summary.h"

/* "PASS", "NOT-RUN" and so on. */
void nh_text_add_upper(nh_text *text, const char *word);
/* "14% slower", "11 times slower" or "8% faster", for a ratio of times. */
void nh_text_add_change(nh_text *text, double ratio);
/* What follows the title of times that are no GPU figures. */
const char *nh_timing_caveat(bool meaningful, bool simulated);
const char *nh_summary_caveat(const nh_summary *summary);
/* What every picture of times that are no GPU figures carries; or "". */
const char *nh_chart_stamp(const nh_summary *summary);

#endif
