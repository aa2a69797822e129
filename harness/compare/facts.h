/* What the runs say of themselves: fields that must agree, and those that may change. */
#ifndef NH_COMPARE_FACTS_H
#define NH_COMPARE_FACTS_H

#include "compare/compare.h"

/* Fails at the first field that differs, and warns of one that a run set does not give. */
bool nh_facts_agree(nh_comparison *comparison, nh_error *error);
void nh_facts_list_changes(nh_comparison *comparison);
bool nh_facts_hold(const nh_comparison *comparison, const char *key, const char *value);

#endif
