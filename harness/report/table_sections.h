/* The summary tables in the reports, as their declarations say. */
#ifndef NH_REPORT_TABLE_SECTIONS_H
#define NH_REPORT_TABLE_SECTIONS_H

#include "reduce/summary.h"
#include "report/document.h"

/* Those whose place is NH_TABLE_FINDING, NH_TABLE_LONG, or 0 for neither. */
void nh_sections_declared(const nh_summary *summary, unsigned place, nh_document *document);

#endif
