/* Which cases the patterns of `run` and `list` stand for. */
#ifndef NH_RUN_SELECT_H
#define NH_RUN_SELECT_H

#include "base/text.h"

/* Sets selected[i] for each "suite/case" name; all of them if there is no pattern.
 * A pattern that selects nothing is an error, lest a typing mistake pass as a short run. */
bool nh_select(const nh_strings *patterns, const nh_strings *names, bool *selected,
               nh_error *error);

#endif
