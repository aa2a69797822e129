/* Tells a job that hangs from one that is merely running, by watching its journals. */
#ifndef NH_DIAGNOSE_WATCH_H
#define NH_DIAGNOSE_WATCH_H

#include "diagnose/journal_set.h"

/* Loads the journal set, and watches the processes that are alive for `wait_s`. If that is
 * negative, the jobs' own pace decides. Free the journal set after a failure too. */
bool nh_journal_set_watch(const char *directory, double wait_s, nh_journal_set *journals,
                          nh_error *error);
double nh_seconds_since(int64_t time_ns);

#endif
