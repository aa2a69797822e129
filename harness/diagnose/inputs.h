/* The files that the user named, and those in the folders that they named. */
#ifndef NH_DIAGNOSE_INPUTS_H
#define NH_DIAGNOSE_INPUTS_H

#include "diagnose/log_events.h"

/* Reads the logs into `events`. Journals, and folders that hold some, go to `journals`; if that is
 * NULL they are left out. In a folder, a file that cannot be read goes to `unread`. */
bool nh_inputs_read(const nh_strings *paths, nh_log_events *events, nh_strings *journals,
                    nh_strings *unread, nh_error *error);

#endif
