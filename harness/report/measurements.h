/* The figures that users' own cases record. */
#ifndef NH_REPORT_MEASUREMENTS_H
#define NH_REPORT_MEASUREMENTS_H

#include "reduce/summary.h"
#include "report/document.h"

void nh_sections_measurements(const nh_summary *summary, nh_document *document);

#endif
