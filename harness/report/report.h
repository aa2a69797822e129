/* Writes a summary's files. Each is replaced in one step. */
#ifndef NH_REPORT_REPORT_H
#define NH_REPORT_REPORT_H

#include "reduce/summary.h"

bool nh_report_write_json(const nh_summary *summary, const char *directory, nh_error *error);
/* Every report; for a pass, summary.json last. `keep_inputs` leaves alone the per-run tables that a
 * recorded run was read from. */
bool nh_report_write_all(const nh_summary *summary, const char *directory, bool keep_inputs,
                         nh_error *error);

#endif
