/* Which hosts to load next, alone or in pairs, and which parts their bandwidths accuse. These are
 * pure functions; docs/check.md gives the rules. Rates are bus bandwidths, and 0 where unknown. */
#ifndef NH_LOCATE_CLUSTER_H
#define NH_LOCATE_CLUSTER_H

#include "locate/search.h"
#include "results/run.h"

/* Shares of the hardware's ceiling, and of what peers reach. */
#define NH_FAIL_SHARE 0.70
#define NH_WARN_SHARE 0.85
#define NH_SLOW_SHARE 0.82

/* A lane is a GPU's place in its host, and between hosts a rail. */
#define NH_LANES 32

enum { NH_RING, NH_ALL_TO_ALL, NH_SEND_RECV, NH_ALL_GATHER, NH_REDUCE_SCATTER, NH_FIGURES };

typedef struct {
    char name[128];
    int kind; /* hosts of one kind should be equally fast */
    int gpu_count;
    nh_rank_set ranks; /* a lane each; empty if the job has none for it */
    nh_strings nics;   /* of each lane, or none */
    /* By the design of its kind, and not by its present state. */
    double nvlink_GBs;
    double network_GBs;
    double lane_GBs; /* known only if all lanes have the same */
    char nvlink_words[32];
    char network_words[32];
} nh_cluster_host;

/* A trial of bandwidth. */
typedef struct {
    int round;
    int hosts[2];           /* the second is -1 for a host alone */
    nh_trial_result result; /* NH_TRIAL_OK at any speed */
    int lane_count;
    float figures_GBs[NH_FIGURES];
    float lanes_GBs[NH_LANES];
} nh_load;

typedef struct {
    nh_cluster_host *hosts;
    int host_count;
    nh_load *loads; /* those that have run, in order */
    size_t load_count;
    bool all_pairs;
    bool recorded;    /* no load can be repeated */
    double floor_GBs; /* for the ring of a pair */
    bool floor_is_for_one_host;
} nh_cluster;

typedef struct {
    nh_faults faults;
    nh_strings warnings;
    float *shares; /* of each load: its worst figure over what peers reach; 0 if it broke */
    int *groups;   /* of each host: 0 for the largest that is fast within itself, and so on */
} nh_cluster_findings;

static inline bool nh_load_is_pair(const nh_load *load)
{
    return load->hosts[1] >= 0;
}

/* Makes a recorded cluster of nccl-tests' output for single hosts and for pairs. What
 * it passes over goes to `warnings`. It has no hosts if there is no such output. */
void nh_cluster_take_logs(const nh_run_set *logs, nh_cluster *cluster, nh_strings *warnings);
void nh_cluster_free(nh_cluster *cluster);
/* The rounds that a cluster takes when nothing is amiss. */
int nh_cluster_base_rounds(const nh_cluster *cluster);
/* Appends the next round's disjoint loads, and returns their number; 0 once the search is over. */
size_t nh_cluster_plan(nh_cluster *cluster);
void nh_cluster_conclude(const nh_cluster *cluster, nh_cluster_findings *findings);
void nh_cluster_findings_free(nh_cluster_findings *findings);

/* What the hardware allows for a figure of this load. */
double nh_load_ceiling_GBs(const nh_cluster *cluster, const nh_load *load, int figure);
/* "312 of an expected 384 GB/s (8 x 400 Gb/s, Ring)", or the bare rate without a ceiling. */
void nh_text_add_load_rate(nh_text *text, const nh_cluster *cluster, const nh_load *load,
                           int figure);

#endif
