/* Follows who waits for whom, across communicators. */
#ifndef NH_DIAGNOSE_WAITS_H
#define NH_DIAGNOSE_WAITS_H

#include "diagnose/findings.h"

/* Adds a clue for each job's first cycle, and marks the threads that are held up. */
void nh_waits_trace(nh_scene *scene, nh_clues *clues);

#endif
