/* The figures whose wording no declaration can give. */
#ifndef NH_REPORT_FIGURE_SECTIONS_H
#define NH_REPORT_FIGURE_SECTIONS_H

#include "reduce/summary.h"
#include "report/document.h"

void nh_sections_completion(const nh_summary *summary, nh_document *document);
void nh_sections_measurements(const nh_summary *summary, nh_document *document);
void nh_sections_sweeps(const nh_summary *summary, nh_document *document);

#endif
