/* What `run` and `reduce` print on standard output. */
#ifndef NH_REPORT_TERMINAL_H
#define NH_REPORT_TERMINAL_H

#include "reduce/summary.h"

void nh_print_warning(const char *warning);
void nh_print_warnings(const nh_summary *summary);
/* For a sweep that is not one of several launches: its whole lines from `*next` on. */
void nh_print_sweep_lines(const nh_run_plan *plan, const nh_row_index *row_index,
                          const char *case_name, int64_t *next);
/* The case's line, after the rest of its table if it is a sweep. */
void nh_print_case(const nh_summary *summary, const nh_case_result *result,
                   int64_t sweep_lines_printed);
/* The figures, the problems and the verdict. `directory` is NULL if no report was written. */
void nh_print_ending(const nh_summary *summary, const char *directory);

/* A live bar on the current line, which must be cleared before anything else is printed. */
void nh_progress_draw(size_t done, size_t total, const char *case_name, double elapsed_s);
void nh_progress_clear(void);

#endif
