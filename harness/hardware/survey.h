/* What the hardware of all ranks allows, and what is amiss with it. These are pure functions. */
#ifndef NH_HARDWARE_SURVEY_H
#define NH_HARDWARE_SURVEY_H

#include "hardware/hardware.h"
#include "locate/cluster.h"

/* Of one rank. */
typedef struct {
    const char *gpu; /* its model */
    bool read;
    nh_hardware first; /* before any load */
    nh_hardware last;
    int sockets; /* these two are from NCCL's log: 1, 0 or NH_UNKNOWN */
    int gpudirect;
} nh_survey;

/* Gives the hosts, which have their ranks, their kinds, adapters and ceilings. Hosts with the same
 * GPUs are of one kind, whose design is what most of them have. */
void nh_survey_design(const nh_survey *ranks, nh_cluster *cluster);
/* Puts faults of the path and of the hardware before those of speed, or adds them to those as
 * evidence, and warns of hosts that differ. */
void nh_survey_judge(const nh_survey *ranks, const nh_cluster *cluster,
                     nh_cluster_findings *findings);
/* "link_downed rose by 2", for each counter of `part` that rose; of any part for NULL. Returns
 * whether a fatal one did. */
bool nh_text_add_rises(nh_text *text, const nh_survey *rank, const char *part);

#endif
