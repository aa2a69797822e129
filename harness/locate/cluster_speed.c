/* How fast each load was, against its hardware and against its peers. */
#include "locate/cluster_evidence.h"

#include "base/memory.h"
#include "base/stats.h"

#include <math.h>

/* Among no more than this many loads the best is the yardstick, and among more the 95th percentile.
 */
#define FEW_LOADS 40

static const nh_cluster_host *host_at(const nh_cluster *c, const nh_load *load, int side)
{
    return &c->hosts[load->hosts[side && nh_load_is_pair(load)]];
}

/* `words` gets the hardware that bounds it. */
static double ring_ceiling_GBs(const nh_cluster *c, const nh_load *load, const char **words)
{
    double least_GBs = INFINITY;
    for (int side = 0; side < 2; side++) {
        const nh_cluster_host *host = host_at(c, load, side);
        if (host->gpu_count > 1 && host->nvlink_GBs < least_GBs) {
            least_GBs = host->nvlink_GBs;
            *words = host->nvlink_words;
        }
        if (nh_load_is_pair(load) && host->network_GBs < least_GBs) {
            least_GBs = host->network_GBs;
            *words = host->network_words;
        }
    }
    return isinf(least_GBs) ? 0 : least_GBs;
}

double nh_load_ceiling_GBs(const nh_cluster *c, const nh_load *load, int figure)
{
    const char *words;
    double ring_GBs = ring_ceiling_GBs(c, load, &words);
    const nh_cluster_host *a = host_at(c, load, 0);
    if (figure == NH_RING)
        return ring_GBs;
    if (figure != NH_ALL_TO_ALL || !nh_load_is_pair(load) || a->kind != host_at(c, load, 1)->kind)
        return 0;
    return fmin(ring_GBs, a->lane_GBs * (2 * a->gpu_count - 1) / a->gpu_count);
}

void nh_text_add_load_rate(nh_text *text, const nh_cluster *c, const nh_load *load, int figure)
{
    static const char *const names[] = {"Ring", "AlltoAll", "SendRecv", "AllGather",
                                        "ReduceScatter"};
    const char *words = host_at(c, load, 0)->network_words;
    if (figure == NH_RING)
        ring_ceiling_GBs(c, load, &words);
    double ceiling_GBs = nh_load_ceiling_GBs(c, load, figure);
    nh_text_printf(text, "%.4g", (double)load->figures_GBs[figure]);
    if (ceiling_GBs > 0)
        nh_text_printf(text, " of an expected %.4g GB/s (%s, %s)", ceiling_GBs, words,
                       names[figure]);
    else
        nh_text_printf(text, " GB/s (%s)",
                       figure == NH_RING && c->recorded ? "AllReduce" : names[figure]);
}

static bool are_peers(const nh_cluster *c, const nh_load *x, const nh_load *y)
{
    int a[] = {host_at(c, x, 0)->kind, host_at(c, x, 1)->kind};
    int b[] = {host_at(c, y, 0)->kind, host_at(c, y, 1)->kind};
    return nh_load_is_pair(x) == nh_load_is_pair(y) &&
           ((a[0] == b[0] && a[1] == b[1]) || (a[0] == b[1] && a[1] == b[0]));
}

typedef struct {
    const nh_cluster *cluster;
    nh_load_score *scores;
    size_t *loads;
    size_t count;
    double *values; /* one for each */
} peers;

static double yardstick(peers *p)
{
    size_t count = 0;
    for (size_t i = 0; i < p->count; i++)
        if (p->values[i] > 0)
            p->values[count++] = p->values[i];
    return count ? nh_order_statistic(p->values, count,
                                      count - 1 - (count > FEW_LOADS ? count / 20 : 0))
                 : 0;
}

/* Lanes are held against each other only where the hardware says that they are alike. */
static void find_lane_yardsticks(peers *p, double *lanes_GBs)
{
    const nh_load *first = &p->cluster->loads[p->loads[0]];
    const nh_cluster_host *a = host_at(p->cluster, first, 0);
    bool alike = nh_load_is_pair(first)
                     ? a->lane_GBs > 0 && host_at(p->cluster, first, 1)->lane_GBs > 0
                     : a->nvlink_GBs > 0;
    double best_GBs = 0;
    for (int lane = 0; lane < first->lane_count; lane++) {
        for (size_t i = 0; i < p->count; i++)
            p->values[i] = p->cluster->loads[p->loads[i]].lanes_GBs[lane];
        lanes_GBs[lane] = yardstick(p);
        best_GBs = fmax(best_GBs, lanes_GBs[lane]);
    }
    for (int lane = 0; alike && lane < first->lane_count; lane++)
        lanes_GBs[lane] = best_GBs;
}

static void score_lanes(const nh_load *load, const double *peers_GBs, nh_load_score *score)
{
    double shares[NH_LANES] = {0};
    double best = 0;
    for (int lane = 0; lane < load->lane_count; lane++) {
        shares[lane] = peers_GBs[lane] > 0 ? load->lanes_GBs[lane] / peers_GBs[lane] : 1;
        best = fmax(best, shares[lane]);
    }
    score->bad = score->all_lanes_slow = load->lane_count && best < NH_SLOW_SHARE;
    for (int lane = 0; lane < load->lane_count; lane++) {
        bool slow = shares[lane] < NH_SLOW_SHARE * best;
        if (slow)
            score->lane_share = (float)fmin(score->lane_share, shares[lane] / best);
        if (!score->bad || load->lane_count > 2) /* two may each be slow for a cause of its own */
            *(slow ? &score->slow_lanes : &score->good_lanes) |= UINT32_C(1) << lane;
    }
}

static void score_figure(peers *p, int figure, double usual_lane_share, const float *alone_shares)
{
    for (size_t i = 0; i < p->count; i++)
        p->values[i] = p->cluster->loads[p->loads[i]].figures_GBs[figure];
    double peers_GBs = yardstick(p);
    for (size_t i = 0; i < p->count; i++) {
        const nh_load *load = &p->cluster->loads[p->loads[i]];
        nh_load_score *score = &p->scores[p->loads[i]];
        if (load->figures_GBs[figure] <= 0)
            continue;
        double share = load->figures_GBs[figure] / peers_GBs;
        double excused = fmin(1, score->lane_share / usual_lane_share);
        for (int side = 0; side < 2 && figure == NH_RING && nh_load_is_pair(load); side++)
            excused = fmin(excused, alone_shares[load->hosts[side]]);
        bool slow = share < NH_SLOW_SHARE * excused;
        if (figure == NH_ALL_TO_ALL)
            score->only_all_to_all =
                slow && !score->bad &&
                (load->figures_GBs[NH_RING] > 0 || load->figures_GBs[NH_SEND_RECV] > 0);
        else
            score->only_all_to_all &= !slow;
        score->bad |= slow;
        score->own_share = (float)fmin(score->own_share, share / excused);
        if (share < score->share) {
            score->share = (float)share;
            score->figure = figure;
        }
    }
}

static void score_peers(peers *p, const float *alone_shares)
{
    double lanes_GBs[NH_LANES] = {0};
    find_lane_yardsticks(p, lanes_GBs);
    for (size_t i = 0; i < p->count; i++) {
        nh_load_score *score = &p->scores[p->loads[i]];
        *score = (nh_load_score){.share = INFINITY, .own_share = 1, .lane_share = 1};
        score_lanes(&p->cluster->loads[p->loads[i]], lanes_GBs, score);
        p->values[i] = score->lane_share;
    }
    double usual_lane_share = yardstick(p); /* a slow rail is in the yardsticks already */
    for (int figure = 0; figure < NH_FIGURES; figure++)
        score_figure(p, figure, usual_lane_share, alone_shares);
    for (size_t i = 0; i < p->count; i++)
        if (isinf(p->scores[p->loads[i]].share)) /* a lone GPU has no bandwidth */
            p->scores[p->loads[i]].share = 1;
}

void nh_cluster_score(const nh_cluster *c, nh_load_score *scores)
{
    NH_AUTO_FREE size_t *loads = nh_calloc(c->load_count, sizeof(size_t));
    NH_AUTO_FREE double *values = nh_calloc(c->load_count, sizeof(double));
    NH_AUTO_FREE bool *scored = nh_calloc(c->load_count, sizeof(bool));
    NH_AUTO_FREE float *alone_shares = nh_calloc((size_t)c->host_count, sizeof(float));
    for (int pairs = 0; pairs < 2; pairs++) {
        for (size_t first = 0; first < c->load_count; first++) {
            const nh_load *load = &c->loads[first];
            if (load->result != NH_TRIAL_OK)
                scores[first] = (nh_load_score){.bad = nh_load_broke(load), .lane_share = 1};
            if (scored[first] || load->result != NH_TRIAL_OK || nh_load_is_pair(load) != pairs)
                continue;
            peers p = {c, scores, loads, 0, values};
            for (size_t i = first; i < c->load_count; i++)
                if (c->loads[i].result == NH_TRIAL_OK && are_peers(c, load, &c->loads[i]))
                    scored[loads[p.count++] = i] = true;
            score_peers(&p, alone_shares);
        }
        for (size_t i = 0; !pairs && i < c->load_count; i++)
            if (scored[i])
                alone_shares[c->loads[i].hosts[0]] =
                    fmaxf(alone_shares[c->loads[i].hosts[0]], scores[i].share);
        for (int host = 0; host < c->host_count; host++)
            if (alone_shares[host] <= 0 || alone_shares[host] >= NH_SLOW_SHARE)
                alone_shares[host] = 1;
    }
}
