/* The reports' part on the offload and pairs suites. */
#ifndef NH_REPORT_PATH_SECTIONS_H
#define NH_REPORT_PATH_SECTIONS_H

#include "reduce/summary.h"
#include "report/document.h"

/* Short enough for the terminal too. */
void nh_sections_path(const nh_summary *summary, nh_document *document);
/* bad_hosts.txt and good_hosts.txt, if the pairs suite came to a verdict. */
bool nh_report_write_host_lists(const nh_summary *summary, const char *directory, nh_error *error);

#endif
