/* Our own runs as a source: a table for each sweep, and for each launch of decomposition/timing. */
#ifndef NH_ANALYZE_RUN_DIRECTORY_H
#define NH_ANALYZE_RUN_DIRECTORY_H

#include "analyze/analysis.h"

/* Also gives the run's own exit code, and the reasons for it as findings. */
bool nh_analyze_run_directory(const char *directory, nh_analysis *analysis, nh_error *error);

#endif
