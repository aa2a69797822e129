/* What the loads so far say of each host. For the files of this folder. */
#ifndef NH_LOCATE_CLUSTER_EVIDENCE_H
#define NH_LOCATE_CLUSTER_EVIDENCE_H

#include "locate/cluster.h"

/* A host that is slow with so many others outside the main group has no group of its own. */
#define NH_OUTSIDERS_TRIED 12
/* A load that breaks this often is no accident. */
#define NH_BREAKS 2

typedef struct {
    float share;         /* of what peers reach, in its worst figure */
    int figure;          /* which that is */
    float own_share;     /* the same, allowing for slow lanes and for hosts that are slow alone */
    float lane_share;    /* of its slowest lane against its fastest; 1 unless that is slow */
    uint32_t slow_lanes; /* against its fastest */
    uint32_t good_lanes;
    bool bad; /* broken, or slower than its slow lanes explain */
    bool all_lanes_slow;
    bool only_all_to_all; /* and other traffic was measured and sound */
} nh_load_score;

typedef struct {
    size_t *pairs; /* the indices of its loads with a partner */
    size_t pair_count;
    int alone_count;
    int alone_broken;
    int alone_completed;
    const nh_load *best_alone;
    uint32_t slow_lanes; /* in some pair, and good in none */
    uint32_t good_lanes;
    int group; /* of the hosts that good pairs join, the largest first; -1 if it cannot pair */
} nh_host_record;

typedef struct {
    const nh_cluster *cluster;
    nh_load_score *scores;
    nh_host_record *hosts;
    int *members; /* the hosts that can pair, by group */
    int *starts;  /* of each group among them, and then their end */
    int group_count;
    uint32_t slow_rails;
    int repeats; /* that make it unlikely for noise to accuse any part */
} nh_cluster_evidence;

/* Of two hosts together. A load is against them if it is bad, or slow in a lane that is good for
 * each with others. */
typedef struct {
    int count;
    int against;
    int broken;
    int good;
} nh_pair_record;

void nh_cluster_score(const nh_cluster *cluster, nh_load_score *scores);
nh_cluster_evidence nh_cluster_evidence_of(const nh_cluster *cluster);
void nh_cluster_evidence_free(nh_cluster_evidence *e);
nh_pair_record nh_pair_record_of(const nh_cluster_evidence *e, int a, int b);
bool nh_load_is_against_pair(const nh_cluster_evidence *e, const nh_load *load);
/* Gives the group's loads with each other group. A pair counts twice only once all have met. */
void nh_count_loads_between(const nh_cluster_evidence *e, int group, int *counts);
/* The loads in which the lane was slow with a partner whose own is good. 0 unless there were two
 * such partners. */
int nh_lane_witnesses(const nh_cluster_evidence *e, int host, int lane);
/* The host's load that is nearest to its ceiling, allowing for slow lanes; or NULL. `share` gets
 * its share of that. A ring below the floor counts as below the mark for failing. */
const nh_load *nh_best_load(const nh_cluster_evidence *e, int host, bool pair, int figure,
                            double *share);

static inline const nh_load_score *nh_score_of(const nh_cluster_evidence *e, const nh_load *load)
{
    return &e->scores[load - e->cluster->loads];
}

static inline const nh_load *nh_pair_at(const nh_cluster_evidence *e, int host, size_t index)
{
    return &e->cluster->loads[e->hosts[host].pairs[index]];
}

static inline int nh_other_host(const nh_load *load, int host)
{
    return load->hosts[load->hosts[0] == host];
}

static inline int nh_group_size(const nh_cluster_evidence *e, int group)
{
    return e->starts[group + 1] - e->starts[group];
}

static inline bool nh_load_broke(const nh_load *load)
{
    return nh_result_is_broken(load->result);
}

static inline bool nh_is_slow_alone(const nh_cluster_evidence *e, int host)
{
    const nh_load *best = e->hosts[host].best_alone;
    return best && (nh_score_of(e, best)->bad || nh_score_of(e, best)->slow_lanes);
}

#endif
