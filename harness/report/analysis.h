/* An analysis for people and for programs. */
#ifndef NH_REPORT_ANALYSIS_H
#define NH_REPORT_ANALYSIS_H

#include "analyze/analysis.h"

/* The overview and the findings always come. */
typedef struct {
    bool results; /* and the per-iteration table */
    bool stragglers;
    bool spikes;
    bool first_iteration;
    bool nodes;
} nh_analysis_sections;

void nh_analysis_to_text(const nh_analysis *analysis, nh_analysis_sections sections, nh_text *out);
void nh_analysis_to_json(const nh_analysis *analysis, nh_text *out);

#endif
