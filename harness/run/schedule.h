/* Turns the selected cases into launches: once for each variant, again and again. */
#ifndef NH_RUN_SCHEDULE_H
#define NH_RUN_SCHEDULE_H

#include "run/job.h"

bool nh_schedule_launches(nh_job *job, nh_error *error);

#endif
