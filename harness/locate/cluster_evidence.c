#include "locate/cluster_evidence.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

#define LEAST_REPEATS 3
/* The chance of noise accusing any part, and the quiet loads that are assumed before any is seen.
 */
#define FALSE_ALARMS 3e-4
#define ASSUMED_LOADS 50
/* Of the hosts, for a lane to be slow as a rail. */
#define RAIL_SHARE 0.75

static void read_load(nh_cluster_evidence *e, size_t index)
{
    const nh_load *load = &e->cluster->loads[index];
    const nh_load_score *score = &e->scores[index];
    nh_host_record *r = &e->hosts[load->hosts[0]];
    if (!nh_load_is_pair(load)) {
        r->alone_count++;
        r->alone_broken += nh_load_broke(load);
        r->alone_completed += load->result == NH_TRIAL_OK;
        const nh_load_score *best = r->best_alone ? nh_score_of(e, r->best_alone) : NULL;
        if (load->result == NH_TRIAL_OK &&
            (!best || score->share * score->lane_share > best->share * best->lane_share))
            r->best_alone = load;
        return;
    }
    for (int side = 0; side < 2; side++) {
        r = &e->hosts[load->hosts[side]];
        *NH_APPEND(r->pairs, r->pair_count) = index;
        r->good_lanes |= score->good_lanes;
        r->slow_lanes = (r->slow_lanes | score->slow_lanes) & ~r->good_lanes;
    }
}

static bool can_pair(const nh_cluster_evidence *e, int host)
{
    const nh_host_record *r = &e->hosts[host];
    return e->cluster->recorded ? r->pair_count > 0
                                : r->alone_completed && r->alone_broken < NH_BREAKS;
}

static int root_of(int *parents, int host)
{
    while (parents[host] != host)
        host = parents[host] = parents[parents[host]];
    return host;
}

typedef struct {
    int size;
    int root;
    int host;
} member;

static int by_group(const void *a, const void *b)
{
    const member *x = a;
    const member *y = b;
    return x->size != y->size   ? NH_COMPARE(y->size, x->size)
           : x->root != y->root ? NH_COMPARE(x->root, y->root)
                                : NH_COMPARE(x->host, y->host);
}

static void find_groups(nh_cluster_evidence *e)
{
    const nh_cluster *c = e->cluster;
    NH_AUTO_FREE int *parents = nh_calloc((size_t)c->host_count, sizeof(int));
    NH_AUTO_FREE int *sizes = nh_calloc((size_t)c->host_count, sizeof(int));
    NH_AUTO_FREE member *members = nh_calloc((size_t)c->host_count, sizeof(member));
    for (int host = 0; host < c->host_count; host++)
        parents[host] = host;
    for (const nh_load *load = c->loads; load < c->loads + c->load_count; load++) {
        if (!nh_load_is_pair(load) || load->result != NH_TRIAL_OK || nh_score_of(e, load)->bad)
            continue;
        int a = root_of(parents, load->hosts[0]);
        int b = root_of(parents, load->hosts[1]);
        parents[NH_MAX(a, b)] = NH_MIN(a, b);
    }
    int count = 0;
    for (int host = 0; host < c->host_count; host++) {
        e->hosts[host].group = -1;
        if (!can_pair(e, host))
            continue;
        members[count] = (member){.root = root_of(parents, host), .host = host};
        sizes[members[count++].root]++;
    }
    for (int i = 0; i < count; i++)
        members[i].size = sizes[members[i].root];
    nh_sort(members, (size_t)count, sizeof(member), by_group);
    for (int i = 0; i < count; i++) {
        if (!i || members[i].root != members[i - 1].root)
            e->starts[e->group_count++] = i;
        e->members[i] = members[i].host;
        e->hosts[members[i].host].group = e->group_count - 1;
    }
    e->starts[e->group_count] = count;
}

static void find_rails(nh_cluster_evidence *e)
{
    for (int lane = 0; lane < NH_LANES; lane++) {
        int slow = 0;
        int good = 0;
        for (int host = 0; host < e->cluster->host_count; host++) {
            slow += e->hosts[host].slow_lanes >> lane & 1 ? 1 : 0;
            good += e->hosts[host].good_lanes >> lane & 1 ? 1 : 0;
        }
        if (slow > 2 && slow >= RAIL_SHARE * (slow + good))
            e->slow_rails |= UINT32_C(1) << lane;
    }
}

/* Loads that were slow, and good at another time, tell how busy the fabric is. */
static int repeats_needed(const nh_cluster_evidence *e)
{
    const nh_cluster *c = e->cluster;
    double flukes = 1;
    double loads = ASSUMED_LOADS;
    for (const nh_load *load = c->loads; load < c->loads + c->load_count; load++) {
        bool within = nh_load_is_pair(load) &&
                      e->hosts[load->hosts[0]].group == e->hosts[load->hosts[1]].group;
        loads += within;
        flukes += within && nh_load_is_against_pair(e, load) &&
                  nh_pair_record_of(e, load->hosts[0], load->hosts[1]).good;
    }
    return (int)fmax(LEAST_REPEATS,
                     ceil(log(FALSE_ALARMS / (double)(c->load_count + 1)) / log(flukes / loads)));
}

nh_cluster_evidence nh_cluster_evidence_of(const nh_cluster *c)
{
    size_t host_count = (size_t)c->host_count;
    nh_cluster_evidence e = {.cluster = c,
                             .scores = nh_calloc(c->load_count, sizeof(nh_load_score)),
                             .hosts = nh_calloc(host_count, sizeof(nh_host_record)),
                             .members = nh_calloc(host_count, sizeof(int)),
                             .starts = nh_calloc(host_count + 1, sizeof(int))};
    nh_cluster_score(c, e.scores);
    for (size_t i = 0; i < c->load_count; i++)
        read_load(&e, i);
    find_groups(&e);
    find_rails(&e);
    e.repeats = c->recorded ? 2 : repeats_needed(&e);
    return e;
}

void nh_cluster_evidence_free(nh_cluster_evidence *e)
{
    for (int host = 0; host < e->cluster->host_count; host++)
        free(e->hosts[host].pairs);
    free(e->hosts);
    free(e->scores);
    free(e->members);
    free(e->starts);
}

bool nh_load_is_against_pair(const nh_cluster_evidence *e, const nh_load *load)
{
    const nh_load_score *score = nh_score_of(e, load);
    return score->bad || score->slow_lanes & e->hosts[load->hosts[0]].good_lanes &
                             e->hosts[load->hosts[1]].good_lanes;
}

nh_pair_record nh_pair_record_of(const nh_cluster_evidence *e, int a, int b)
{
    nh_pair_record r = {0};
    for (size_t i = 0; i < e->hosts[a].pair_count; i++) {
        const nh_load *load = nh_pair_at(e, a, i);
        if (nh_other_host(load, a) != b)
            continue;
        bool against = nh_load_is_against_pair(e, load);
        r.count++;
        r.against += against;
        r.broken += nh_load_broke(load);
        r.good += !against && load->result == NH_TRIAL_OK;
    }
    return r;
}

void nh_count_loads_between(const nh_cluster_evidence *e, int group, int *counts)
{
    NH_AUTO_FREE int *repeats = nh_calloc((size_t)e->group_count, sizeof(int));
    memset(counts, 0, (size_t)e->group_count * sizeof(int));
    for (int at = e->starts[group]; at < e->starts[group + 1]; at++) {
        int host = e->members[at];
        NH_AUTO(nh_rank_set) met = {0};
        for (size_t i = 0; i < e->hosts[host].pair_count; i++) {
            int partner = nh_other_host(nh_pair_at(e, host, i), host);
            int other = e->hosts[partner].group;
            if (other >= 0 && other != group)
                (nh_rank_set_add(&met, partner) ? counts : repeats)[other]++;
        }
    }
    for (int other = 0; other < e->group_count; other++)
        if (counts[other] == nh_group_size(e, group) * nh_group_size(e, other))
            counts[other] += repeats[other];
}

int nh_lane_witnesses(const nh_cluster_evidence *e, int host, int lane)
{
    int count = 0;
    int first = -1;
    bool several = false;
    for (size_t i = 0; i < e->hosts[host].pair_count; i++) {
        const nh_load *load = nh_pair_at(e, host, i);
        int partner = nh_other_host(load, host);
        if (!((nh_score_of(e, load)->slow_lanes & e->hosts[partner].good_lanes) >> lane & 1))
            continue;
        first = count++ ? first : partner;
        several |= partner != first;
    }
    return several ? count : 0;
}

const nh_load *nh_best_load(const nh_cluster_evidence *e, int host, bool pair, int figure,
                            double *share)
{
    const nh_cluster *c = e->cluster;
    const nh_load *best = NULL;
    for (size_t i = 0; i < (pair ? e->hosts[host].pair_count : 1); i++) {
        const nh_load *load = pair ? nh_pair_at(e, host, i) : e->hosts[host].best_alone;
        if (!load || load->result != NH_TRIAL_OK || load->figures_GBs[figure] <= 0)
            continue;
        double ceiling_GBs = nh_load_ceiling_GBs(c, load, figure);
        double rate_GBs = load->figures_GBs[figure] / nh_score_of(e, load)->lane_share;
        double own = ceiling_GBs > 0 ? rate_GBs / ceiling_GBs : 1;
        if (figure == NH_RING && pair != c->floor_is_for_one_host && rate_GBs < c->floor_GBs)
            own = fmin(own, NH_FAIL_SHARE * rate_GBs / c->floor_GBs);
        if (!best || own > *share) {
            best = load;
            *share = own;
        }
    }
    return best;
}

void nh_cluster_free(nh_cluster *c)
{
    for (int host = 0; host < c->host_count; host++) {
        nh_rank_set_free(&c->hosts[host].ranks);
        nh_strings_free(&c->hosts[host].nics);
    }
    free(c->hosts);
    free(c->loads);
}
