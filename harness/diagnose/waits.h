/* Follows who waits for whom, across communicators. */
#ifndef NH_DIAGNOSE_WAITS_H
#define NH_DIAGNOSE_WAITS_H

#include "diagnose/findings.h"

/* Adds a finding for each job's first cycle, and marks the threads that are held up. */
void nh_waits_trace(nh_journal_set *journals, nh_journal_findings *findings);

#endif
