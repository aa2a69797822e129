/* report.html: one page that needs no script, no other file and no network. */
#ifndef NH_REPORT_HTML_H
#define NH_REPORT_HTML_H

#include "reduce/summary.h"

void nh_summary_to_html(const nh_summary *summary, nh_text *out);

#endif
