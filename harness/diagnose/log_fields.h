/* The hosts, ranks and devices that a line names in its own words. */
#ifndef NH_DIAGNOSE_LOG_FIELDS_H
#define NH_DIAGNOSE_LOG_FIELDS_H

#include "diagnose/log_events.h"

/* Corrects an event whose cause is set. If the line is about other ranks than its writer, they go
 * to `ranks`. False if the line turns out to tell of no fault. */
bool nh_log_fields_read(const char *text, nh_log_event *event, nh_rank_set *ranks);
/* Reads "{1,3}", "[1, 3]" or "0-2,5", up to the first other character. */
void nh_log_rank_list_read(const char *text, nh_rank_set *ranks);

#endif
