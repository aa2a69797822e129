/* Decides one case from its rows. */
#ifndef NH_REDUCE_JUDGE_H
#define NH_REDUCE_JUDGE_H

#include "reduce/summary.h"
#include "table/case_rows.h"

/* Fills `result`, and adds to the case's gaps. A case with a gap cannot pass. */
void nh_judge(const nh_summary *summary, const nh_row_index *row_index, nh_case_rows *case_rows,
              nh_case_result *result);
/* The outcome that speaks for the case; "started" if no rank has a final row. */
nh_outcome nh_top_outcome(const nh_case_rows *case_rows);

/* Once all cases are judged: moves the blame from the ranks that saw a symptom to its source, and
 * lists the summary's faults. */
void nh_trace_faults(nh_summary *summary);

#endif
