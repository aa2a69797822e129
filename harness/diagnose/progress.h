/* Follows the waits of kernels and network steps to their root, for a job whose calls all agree. */
#ifndef NH_DIAGNOSE_PROGRESS_H
#define NH_DIAGNOSE_PROGRESS_H

#include "diagnose/journal_set.h"
#include "results/fault.h"

/* Reads the progress files beside the journals, if there are any. Adds at most one fault. */
bool nh_progress_diagnose(const nh_journal_set *journals, nh_faults *faults, nh_strings *notes,
                          nh_error *error);

#endif
