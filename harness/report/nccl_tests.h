/* A sweep as nccl-tests would have printed it, for the tools that read those forms. */
#ifndef NH_REPORT_NCCL_TESTS_H
#define NH_REPORT_NCCL_TESTS_H

#include "formats/sweep_lines.h"
#include "reduce/summary.h"

/* Adds the whole lines from `*next` on, and the heading before line 0. */
void nh_sweep_text_lines(const nh_sweep_view *view, int64_t *next, nh_text *out);
void nh_sweep_text_footer(const nh_sweep_view *view, const nh_case_result *result, nh_text *out);
void nh_sweep_to_json(const nh_sweep_view *view, const nh_case_result *result, nh_text *out);

#endif
