/* All the results under some paths, for a study or a trend. */
#ifndef NH_COMPARE_COLLECTION_H
#define NH_COMPARE_COLLECTION_H

#include "results/run.h"

/* Adds a run for each run directory and each file of nccl-tests, at any depth, with all of its
 * launches and their devices. What is neither is left out with a warning.
 * `damaged` gets the errors of files that seem to be results, and cannot be read. */
bool nh_collection_load(const nh_strings *paths, nh_run_set *set, nh_strings *damaged,
                        nh_error *error);
/* Whether this is the text of a launch that left its JSON too. */
bool nh_has_json_twin(const char *path);

#endif
