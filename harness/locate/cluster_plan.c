/* The next round of loads. */
#include "locate/cluster_evidence.h"

#include "base/memory.h"

#include <math.h>

/* Up to this many hosts, all pairs take no more rounds than a healthy cluster may. */
#define FEW_HOSTS 6
#define PAIR_ROUNDS 3
#define TRIES 3

typedef struct {
    const nh_cluster *c;
    nh_cluster_evidence e;
    bool *busy;
    nh_load *next;
    size_t count;
    int round;
} planner;

static bool tries_all_pairs(const nh_cluster *c)
{
    return c->all_pairs || c->host_count <= FEW_HOSTS;
}

int nh_cluster_base_rounds(const nh_cluster *c)
{
    int m = c->host_count;
    return 1 + (m == 1 ? 0 : tries_all_pairs(c) ? m - 1 + m % 2 : PAIR_ROUNDS);
}

static bool is_free(const planner *p, int host)
{
    return !p->busy[host] && p->e.hosts[host].group >= 0;
}

static void plan(planner *p, int host, int partner)
{
    *NH_APPEND(p->next, p->count) = (nh_load){.round = p->round, .hosts = {host, partner}};
    p->busy[host] = p->busy[partner < 0 ? host : partner] = true;
}

static bool plan_if_free(planner *p, int host, int partner)
{
    bool can = host != partner && is_free(p, host) && is_free(p, partner);
    if (can)
        plan(p, host, partner);
    return can;
}

/* A tournament: one host stays, and the others turn about it. */
static void plan_turn(planner *p, int turn)
{
    int m = p->c->host_count;
    int circle = m - 1 + m % 2;
    if (m % 2 == 0)
        plan_if_free(p, turn, m - 1);
    for (int step = 1; step <= circle / 2; step++)
        plan_if_free(p, (turn + step) % circle, (turn + circle - step) % circle);
}

/* The first two distances join all hosts in one cycle through the upper switches. The third stays
 * within each half, or else a boundary between the halves would slow every pair alike. */
static void plan_distant_pairs(planner *p, int turn)
{
    int m = p->c->host_count;
    int distance = turn < 2 ? m / 2 + turn : m / 4;
    for (int i = 0; i < m; i++) {
        int host = (i + m % 2 * turn) % m;
        for (int step = 0; is_free(p, host) && step < m; step++) {
            int partner = (host + distance + step) % m;
            if (is_free(p, partner) && !nh_pair_record_of(&p->e, host, partner).count)
                plan_if_free(p, host, partner);
        }
    }
}

static void repeat_bad_pairs(planner *p, bool across_groups)
{
    const nh_cluster_evidence *e = &p->e;
    for (const nh_load *load = p->c->loads; load < p->c->loads + p->c->load_count; load++) {
        int a = load->hosts[0];
        int b = load->hosts[1];
        if (b < 0 || !nh_load_is_against_pair(e, load) ||
            (!across_groups && e->hosts[a].group != e->hosts[b].group))
            continue;
        nh_pair_record r = nh_pair_record_of(e, a, b);
        if (!r.good && r.count < e->repeats && r.broken < NH_BREAKS)
            plan_if_free(p, a, b);
    }
}

/* With the free host of `group` that it has met least, and that has these lanes good. */
static bool plan_within(planner *p, int host, int group, uint32_t lanes)
{
    int size = nh_group_size(&p->e, group);
    int best = -1;
    int least = INT32_MAX;
    for (int step = 0; least && step < size; step++) {
        int partner = p->e.members[p->e.starts[group] + (host + size / 2 + step) % size];
        if (partner == host || !is_free(p, partner) || ~p->e.hosts[partner].good_lanes & lanes)
            continue;
        int met = nh_pair_record_of(&p->e, host, partner).count;
        best = met < least ? partner : best;
        least = NH_MIN(met, least);
    }
    return best >= 0 && plan_if_free(p, host, best);
}

/* Each group tries the larger ones. A good pair joins them, so groups at least double in a round.
 */
static void join_groups(planner *p, int with_main, int with_others)
{
    const nh_cluster_evidence *e = &p->e;
    NH_AUTO_FREE int *counts = nh_calloc((size_t)e->group_count, sizeof(int));
    NH_AUTO_FREE bool *full = nh_calloc((size_t)e->group_count, sizeof(bool));
    for (int group = 1; group < e->group_count; group++) {
        nh_count_loads_between(e, group, counts);
        int tried = 0;
        for (int other = 1; other < e->group_count; other++)
            tried += counts[other];
        int end = tried < NH_OUTSIDERS_TRIED * nh_group_size(e, group) ? group : 1;
        int other = 0;
        for (int at = e->starts[group]; at < e->starts[group + 1]; at++) {
            while (is_free(p, e->members[at]) && other < end) {
                if (full[other] || counts[other] >= (other ? with_others : with_main))
                    other++;
                else if (plan_within(p, e->members[at], other, 0))
                    counts[other]++;
                else
                    full[other] = true;
            }
        }
    }
}

static void follow_lanes(planner *p, int host)
{
    const nh_cluster_evidence *e = &p->e;
    const nh_host_record *r = &e->hosts[host];
    for (int lane = 0; lane < NH_LANES && is_free(p, host); lane++) {
        if (!((r->slow_lanes & ~e->slow_rails) >> lane & 1) ||
            nh_lane_witnesses(e, host, lane) >= e->repeats ||
            (int)r->pair_count >= nh_cluster_base_rounds(p->c) + 3 * e->repeats)
            continue;
        if (!plan_within(p, host, r->group, UINT32_C(1) << lane) && (int)r->pair_count < e->repeats)
            plan_within(p, host, r->group, 0);
    }
}

static bool falls_short(const planner *p, int host, bool pair)
{
    double share = 1;
    for (int figure = NH_RING; figure <= NH_ALL_TO_ALL; figure++)
        if (nh_best_load(&p->e, host, pair, figure, &share) && share < NH_FAIL_SHARE)
            return true;
    return false;
}

static void follow_up(planner *p)
{
    const nh_cluster_evidence *e = &p->e;
    repeat_bad_pairs(p, false);
    for (int host = 0; host < p->c->host_count; host++)
        if (is_free(p, host) && e->hosts[host].alone_count < e->repeats &&
            (nh_is_slow_alone(e, host) || falls_short(p, host, false)))
            plan(p, host, -1);
    bool any_good = e->group_count && nh_group_size(e, 0) > 1;
    if (any_good || p->round <= nh_cluster_base_rounds(p->c) + 1) {
        join_groups(p, 1, 1);
        join_groups(p, e->repeats + 1, 2);
    }
    for (int host = 0; host < p->c->host_count; host++) {
        follow_lanes(p, host);
        if (is_free(p, host) && e->hosts[host].pair_count < TRIES && falls_short(p, host, true))
            plan_within(p, host, e->hosts[host].group, 0);
    }
}

size_t nh_cluster_plan(nh_cluster *c)
{
    planner p = {.c = c,
                 .e = nh_cluster_evidence_of(c),
                 .busy = nh_calloc((size_t)c->host_count, sizeof(bool)),
                 .round = c->load_count ? c->loads[c->load_count - 1].round + 1 : 1};
    for (int host = 0; host < c->host_count; host++) {
        const nh_host_record *r = &p.e.hosts[host];
        if (r->alone_broken < NH_BREAKS && r->alone_count < TRIES &&
            (!r->alone_completed || r->alone_broken))
            plan(&p, host, -1);
    }
    int base = nh_cluster_base_rounds(c);
    for (; p.round > 1 && p.round <= base; p.round++) {
        if (p.round == base && !tries_all_pairs(c))
            repeat_bad_pairs(&p, true);
        (tries_all_pairs(c) ? plan_turn : plan_distant_pairs)(&p, p.round - 2);
        if (p.count)
            break;
    }
    if (p.round > base && p.round <= base + 12 + 2 * log2(c->host_count))
        follow_up(&p);
    nh_cluster_evidence_free(&p.e);
    for (size_t i = 0; i < p.count; i++)
        *NH_APPEND(c->loads, c->load_count) = p.next[i];
    free(p.next);
    free(p.busy);
    return p.count;
}
