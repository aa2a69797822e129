/* The plain lines that end a report. */
#ifndef NH_ANALYZE_FINDINGS_H
#define NH_ANALYZE_FINDINGS_H

#include "analyze/analysis.h"

/* Wrong data, inconsistency and cuts, at any size and in either placement. Says if there are any.
 */
bool nh_find_faults(nh_analysis *analysis);
/* Who is late, slow or spiky, at the chosen sizes and placement. */
void nh_find_stragglers(nh_analysis *analysis);

#endif
