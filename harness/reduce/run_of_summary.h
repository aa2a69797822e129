/* Turns a summarised run into the model of results/. */
#ifndef NH_REDUCE_RUN_OF_SUMMARY_H
#define NH_REDUCE_RUN_OF_SUMMARY_H

#include "reduce/summary.h"
#include "results/plan_facts.h"

/* What is known before any case has run: the facts, and the cases as if all were to pass. */
void nh_run_of_plan(const nh_run_plan *plan, const char *variant, nh_run *run);
/* The run borrows from the summary's rows. With a `variant` of NULL it has every launch, and the
 * launches have their devices. */
void nh_run_of_summary(const nh_summary *summary, const char *variant, nh_run *run);

#endif
