/* The regression check: a pure function of two run sets' samples. docs/compare.md gives the rules.
 */
#ifndef NH_COMPARE_COMPARE_H
#define NH_COMPARE_COMPARE_H

#include "results/comparison.h"

#define NH_DEFAULT_MARGIN_PERCENT 3.0
#define NH_MAX_MARGIN_PERCENT 1000.0

/* Fails, naming the field, if the run sets are not comparable. Free the result in either case. */
bool nh_compare(const nh_run_set *baseline, const nh_run_set *latest, nh_compare_rules rules,
                nh_comparison *comparison, nh_error *error);
/* The part of that which is known before a run has samples. Fails for a flawed baseline too. */
bool nh_compare_in_advance(const nh_run_set *baseline, const nh_run_set *latest, nh_error *error);

/* The ratio beyond which a change counts. The extra is for the rounding of exp and log. */
static inline double nh_margin_limit(nh_compare_rules rules)
{
    return 1 + rules.margin_percent / 100 + 1e-12;
}

/* Fails at the first field that differs, and warns of one that a run set does not give. */
bool nh_facts_agree(nh_comparison *comparison, nh_error *error);
void nh_facts_list_changes(nh_comparison *comparison);
bool nh_facts_hold(const nh_comparison *comparison, const char *key, const char *value);
/* Sorts the samples of a comparison's runs into cells, and judges each. */
void nh_cells_judge(nh_comparison *comparison);
/* Then weighs each timed cell with those beside it: the other placement, and the next sizes. */
void nh_cells_weigh(nh_comparison *comparison);

#endif
