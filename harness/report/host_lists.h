/* The hosts that a run has found good and bad. */
#ifndef NH_REPORT_HOST_LISTS_H
#define NH_REPORT_HOST_LISTS_H

#include "reduce/summary.h"

/* Their names, between commas. */
void nh_text_add_hosts(nh_text *list, const nh_summary *summary, bool bad);
/* bad_hosts.txt and good_hosts.txt, if the run came to a verdict on its hosts. */
bool nh_report_write_host_lists(const nh_summary *summary, const char *directory, nh_error *error);

#endif
