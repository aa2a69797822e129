/* From the loads to faults: first what is bad with everyone, and last a single link. */
#include "locate/cluster_evidence.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define NAMES_LISTED 4

typedef struct {
    const nh_cluster *c;
    const nh_cluster_evidence *e;
    nh_cluster_findings *out;
    bool *accused;   /* each host, of something that slows all its loads */
    bool *apart;     /* each group, by a proven boundary or fault */
    uint32_t *named; /* each host's lanes */
    bool all_broken;
} judge;

static int lowest_lane(uint32_t lanes)
{
    return __builtin_ctz(lanes);
}

static nh_fault *add_fault(judge *j, const char *part, const nh_load *load)
{
    nh_fault *fault = nh_faults_add(&j->out->faults, part,
                                    nh_load_broke(load) ? nh_trial_cause(load->result) : "slow");
    fault->confirmed = true;
    return fault;
}

static void place(const judge *j, nh_fault *fault, int host, uint32_t lanes)
{
    const nh_cluster_host *h = &j->c->hosts[host];
    if (!nh_strings_has(&fault->hosts, h->name))
        nh_strings_add(&fault->hosts, h->name);
    int lane = 0;
    NH_EACH_RANK (rank, &h->ranks) {
        if (lanes == UINT32_MAX || (lane < NH_LANES && lanes >> lane & 1))
            nh_rank_set_add(&fault->ranks, rank);
        lane++;
    }
}

static void describe(const judge *j, nh_text *text, const nh_load *load)
{
    const nh_load_score *score = nh_score_of(j->e, load);
    if (nh_load_broke(load)) {
        nh_text_add(text, nh_trial_result_name(load->result));
        return;
    }
    nh_text_add_load_rate(text, j->c, load, score->figure);
    if (nh_load_ceiling_GBs(j->c, load, score->figure) <= 0)
        nh_text_printf(text, ", against %.4g for its peers",
                       (double)(load->figures_GBs[score->figure] / score->share));
}

static void describe_lane(const judge *j, nh_text *text, const nh_load *load, int lane)
{
    double expected_GBs = nh_load_is_pair(load) ? j->c->hosts[load->hosts[0]].lane_GBs : 0;
    float best_GBs = 0;
    for (int other = 0; other < load->lane_count; other++)
        best_GBs = fmaxf(best_GBs, load->lanes_GBs[other]);
    nh_text_printf(text, "%.4g", (double)load->lanes_GBs[lane]);
    if (expected_GBs > 0)
        nh_text_printf(text, " of an expected %.4g GB/s", expected_GBs);
    else
        nh_text_printf(text, " GB/s, against %.4g for the fastest GPU beside it", (double)best_GBs);
}

/* The last fault becomes a warning if its load is above the mark for failing. */
static void weigh(judge *j, const nh_load *load)
{
    const nh_load_score *score = nh_score_of(j->e, load);
    double ceiling_GBs = nh_load_ceiling_GBs(j->c, load, NH_RING);
    double floor_GBs = nh_load_is_pair(load) != j->c->floor_is_for_one_host ? j->c->floor_GBs : 0;
    if (ceiling_GBs <= 0 || fminf(score->share, score->lane_share) < NH_FAIL_SHARE ||
        load->figures_GBs[NH_RING] < fmax(floor_GBs, NH_FAIL_SHARE * ceiling_GBs))
        return;
    nh_fault *fault = &j->out->faults.items[--j->out->faults.count];
    NH_AUTO(nh_text) where = {0};
    nh_text_add_fault_place(&where, fault);
    nh_strings_printf(&j->out->warnings, "%s, slow but not enough to fail%s%s: %s", fault->part,
                      where.length ? ", on " : "", nh_text_str(&where), fault->evidence.data);
    nh_fault_free(fault);
}

static const nh_load *worst_alone(const judge *j, int host)
{
    const nh_load *worst = NULL;
    for (const nh_load *load = j->c->loads; load < j->c->loads + j->c->load_count; load++)
        if (load->hosts[0] == host && !nh_load_is_pair(load) && nh_load_broke(load) &&
            (!worst || load->result > worst->result))
            worst = load;
    return worst;
}

static void judge_broken_hosts(judge *j)
{
    int count = 0;
    for (int host = 0; host < j->c->host_count; host++)
        count += j->accused[host] = j->e->hosts[host].alone_broken >= NH_BREAKS;
    bool alike = count > 1 && count == j->c->host_count;
    for (int host = 0; host < (alike ? 1 : j->c->host_count); host++) {
        const nh_load *load = j->accused[host] ? worst_alone(j, host) : NULL;
        if (!load)
            continue;
        nh_fault *fault = add_fault(j, alike ? "cluster" : "node", load);
        nh_text_printf(&fault->evidence, "%s alone, in %d trials%s",
                       nh_trial_result_name(load->result), j->e->hosts[host].alone_broken,
                       alike ? ", for every host alike" : "");
        if (!alike)
            place(j, fault, host, UINT32_MAX);
    }
}

static void judge_alone(judge *j, int host)
{
    const nh_host_record *r = &j->e->hosts[host];
    if (j->accused[host] || !nh_is_slow_alone(j->e, host) ||
        r->alone_completed < (j->c->recorded ? 1 : j->e->repeats))
        return;
    const nh_load_score *score = nh_score_of(j->e, r->best_alone);
    bool by_lanes = score->slow_lanes && !score->bad;
    bool has_nvlink = j->c->hosts[host].nvlink_GBs > 0;
    nh_fault *fault = add_fault(j,
                                has_nvlink ? "nvlink"
                                : by_lanes ? "gpu"
                                           : "node",
                                r->best_alone);
    place(j, fault, host, by_lanes ? score->slow_lanes : UINT32_MAX);
    if (by_lanes) {
        describe_lane(j, &fault->evidence, r->best_alone, lowest_lane(score->slow_lanes));
        nh_text_add(&fault->evidence, "; the host has ");
        nh_text_add_load_rate(&fault->evidence, j->c, r->best_alone, NH_RING);
    } else {
        describe(j, &fault->evidence, r->best_alone);
    }
    nh_text_printf(&fault->evidence, " alone, at best of %d", r->alone_completed);
    j->accused[host] = true;
    weigh(j, r->best_alone);
}

typedef struct {
    const nh_load *best; /* one that completed, if any did */
    int count;
    bool several_partners;
    bool only_all_to_all;
    bool slow_on_the_wire;
} crossing;

/* A group's loads with the main one. */
static crossing crossing_of(const judge *j, int group)
{
    const nh_cluster_evidence *e = j->e;
    crossing x = {0};
    int first = -1;
    for (int at = e->starts[group]; at < e->starts[group + 1]; at++) {
        int host = e->members[at];
        for (size_t i = 0; i < e->hosts[host].pair_count; i++) {
            const nh_load *load = nh_pair_at(e, host, i);
            const nh_load_score *score = nh_score_of(e, load);
            int partner = nh_other_host(load, host);
            if (e->hosts[partner].group != 0 || !score->bad)
                continue;
            first = x.count++ ? first : partner;
            x.several_partners |= partner != first;
            if (!x.best || score->share > nh_score_of(e, x.best)->share)
                x.best = load;
        }
    }
    if (x.best) {
        const nh_load_score *score = nh_score_of(e, x.best);
        x.only_all_to_all = score->only_all_to_all;
        x.slow_on_the_wire = nh_load_broke(x.best) || score->all_lanes_slow;
    }
    return x;
}

/* A lone host must also have had its chance to turn out one of a group. */
static bool is_proven(const judge *j, int group, bool lone)
{
    NH_AUTO_FREE int *counts = nh_calloc((size_t)j->e->group_count, sizeof(int));
    nh_count_loads_between(j->e, group, counts);
    int met = 0;
    int loads = 0;
    for (int other = 1; other < j->e->group_count; other++) {
        met += counts[other] > 0;
        loads += counts[other];
    }
    return counts[0] >= j->e->repeats &&
           (!lone || met == j->e->group_count - 2 || loads >= NH_OUTSIDERS_TRIED);
}

static void accuse_host(judge *j, int host, const crossing *x)
{
    const nh_strings *nics = &j->c->hosts[host].nics;
    bool one_nic = nics->count && *nics->items[0] && !strchr(nics->items[0], ',');
    for (size_t i = 1; i < nics->count; i++)
        one_nic &= strcmp(nics->items[i], nics->items[0]) == 0;
    nh_fault *fault = add_fault(j, one_nic && !nh_load_broke(x->best) ? "nic" : "node", x->best);
    place(j, fault, host, UINT32_MAX);
    if (nh_fault_is_of(fault, "nic"))
        nh_strings_add(&fault->devices, nics->items[0]);
    describe(j, &fault->evidence, x->best);
    nh_text_printf(&fault->evidence,
                   ", in the best of %d trials with hosts that are good with others", x->count);
    j->accused[host] = true;
    weigh(j, x->best);
}

static void add_group(const judge *j, int group, nh_strings *groups)
{
    NH_AUTO(nh_strings) hosts = {0};
    for (int at = j->e->starts[group]; at < j->e->starts[group + 1]; at++)
        nh_strings_add(&hosts, j->c->hosts[j->e->members[at]].name);
    nh_groups_add(groups, &hosts);
}

static void judge_groups(judge *j)
{
    const nh_cluster_evidence *e = j->e;
    nh_strings groups = {0};
    crossing worst = {0};
    int count = 0;
    for (int group = 1; group < e->group_count && nh_group_size(e, 0) > 1; group++) {
        crossing x = crossing_of(j, group);
        int host = e->members[e->starts[group]];
        bool lone = nh_group_size(e, group) == 1;
        if (x.count < e->repeats || !x.several_partners ||
            !is_proven(j, group, lone && !x.only_all_to_all))
            continue;
        j->apart[group] = true;
        if (lone && j->accused[host] && !x.slow_on_the_wire)
            continue;
        if (lone && !x.only_all_to_all) {
            accuse_host(j, host, &x);
            continue;
        }
        if (!groups.count)
            add_group(j, 0, &groups);
        add_group(j, group, &groups);
        count += x.count;
        if (!worst.best || nh_score_of(e, x.best)->share < nh_score_of(e, worst.best)->share)
            worst = x;
    }
    if (!worst.best)
        return;
    nh_fault *fault = add_fault(j, "boundary", worst.best);
    fault->groups = groups;
    describe(j, &fault->evidence, worst.best);
    nh_text_printf(&fault->evidence,
                   ", at best between its %zu groups; bad in all %d trials across%s", groups.count,
                   count, worst.only_all_to_all ? ", where other traffic is healthy" : "");
    weigh(j, worst.best);
}

/* Of the host's loads in which the lane was slow, the one where it was least so. */
static const nh_load *best_on_lane(const judge *j, int host, int lane)
{
    const nh_load *best = NULL;
    for (size_t i = 0; i < j->e->hosts[host].pair_count; i++) {
        const nh_load *load = nh_pair_at(j->e, host, i);
        if (nh_score_of(j->e, load)->slow_lanes >> lane & 1 &&
            (!best || load->lanes_GBs[lane] > best->lanes_GBs[lane]))
            best = load;
    }
    return best;
}

static const char *nic_of(const judge *j, int host, int lane)
{
    const nh_strings *nics = &j->c->hosts[host].nics;
    return (size_t)lane < nics->count ? nics->items[lane] : "";
}

static void judge_rail(judge *j, int lane)
{
    const nh_load *best = NULL;
    int count = 0;
    for (int host = 0; host < j->c->host_count; host++) {
        j->named[host] |= UINT32_C(1) << lane;
        const nh_load *load = best_on_lane(j, host, lane);
        count += load != NULL;
        if (load && (!best || load->lanes_GBs[lane] > best->lanes_GBs[lane]))
            best = load;
    }
    if (!best)
        return;
    nh_fault *fault = add_fault(j, "rail", best);
    nh_strings_split(&fault->devices, nic_of(j, best->hosts[0], lane), ',');
    nh_text_printf(&fault->evidence, "rail %d has at best ", lane);
    describe_lane(j, &fault->evidence, best, lane);
    nh_text_printf(&fault->evidence, ", on %d hosts", count);
    weigh(j, best);
}

static void judge_nics(judge *j, int host)
{
    uint32_t slow = j->e->hosts[host].slow_lanes;
    for (int lane = 0; lane < NH_LANES; lane++) {
        int witnesses =
            (slow & ~j->named[host]) >> lane & 1 ? nh_lane_witnesses(j->e, host, lane) : 0;
        const nh_load *load = witnesses >= j->e->repeats ? best_on_lane(j, host, lane) : NULL;
        if (!load)
            continue;
        const char *nic = nic_of(j, host, lane);
        uint32_t lanes = UINT32_C(1) << lane;
        for (int other = 0; *nic && other < NH_LANES; other++)
            if (strcmp(nic_of(j, host, other), nic) == 0)
                lanes |= slow & UINT32_C(1) << other;
        nh_fault *fault = add_fault(j, "nic", load);
        place(j, fault, host, lanes);
        nh_strings_split(&fault->devices, nic, ',');
        describe_lane(j, &fault->evidence, load, lane);
        nh_text_printf(&fault->evidence,
                       ", in the best of %d trials with healthy partners; the pair has ",
                       witnesses);
        nh_text_add_load_rate(&fault->evidence, j->c, load, NH_RING);
        j->named[host] |= lanes;
        weigh(j, load);
    }
}

/* A host that is a little slow with everyone falls below the bar with some partners only. */
static bool stands_out(const judge *j, const nh_load *load, int host)
{
    const nh_load_score *score = nh_score_of(j->e, load);
    for (size_t i = 0; i < j->e->hosts[host].pair_count; i++)
        if (score->own_share <
            NH_WARN_SHARE * nh_score_of(j->e, nh_pair_at(j->e, host, i))->own_share)
            return true;
    return !score->bad;
}

static bool is_first_of_pair(const judge *j, const nh_load *load)
{
    size_t i = 0;
    while (nh_other_host(nh_pair_at(j->e, load->hosts[0], i), load->hosts[0]) != load->hosts[1] ||
           !nh_load_is_against_pair(j->e, nh_pair_at(j->e, load->hosts[0], i)))
        i++;
    return nh_pair_at(j->e, load->hosts[0], i) == load;
}

static void add_link(judge *j, const nh_load *load, int count)
{
    const nh_load_score *score = nh_score_of(j->e, load);
    nh_fault *fault = add_fault(j, "link", load);
    for (int side = 0; side < 2; side++)
        place(j, fault, load->hosts[side], UINT32_MAX);
    describe(j, &fault->evidence, load);
    if (!score->bad)
        nh_text_printf(&fault->evidence, ", on rail %d", lowest_lane(score->slow_lanes));
    nh_text_printf(&fault->evidence, ", in all %d trials of this pair; each was good with others",
                   count);
    weigh(j, load);
}

/* Names a link if that is the cause. Returns false for a bad load that nothing accounts for. */
static bool account_for(judge *j, const nh_load *load)
{
    const nh_cluster_evidence *e = j->e;
    const nh_load_score *score = nh_score_of(e, load);
    int a = load->hosts[0];
    int b = load->hosts[1];
    if (b < 0)
        return j->accused[a] ||
               !(nh_load_broke(load) || (load == e->hosts[a].best_alone && nh_is_slow_alone(e, a)));
    if (!nh_load_is_against_pair(e, load))
        return !(score->slow_lanes & ~(j->named[a] | j->named[b]));
    int groups[] = {e->hosts[a].group, e->hosts[b].group};
    if (groups[0] != groups[1])
        return j->all_broken || groups[0] < 0 || groups[1] < 0 || j->apart[groups[0]] ||
               j->apart[groups[1]];
    nh_pair_record r = nh_pair_record_of(e, a, b);
    if (r.good || (r.against < e->repeats && r.broken < NH_BREAKS))
        return r.good && !nh_load_broke(load);
    if (!stands_out(j, load, a) || !stands_out(j, load, b))
        return j->accused[a] || j->accused[b];
    if (is_first_of_pair(j, load))
        add_link(j, load, r.against);
    return true;
}

static void judge_the_rest(judge *j)
{
    const nh_load *worst = NULL;
    int count = 0;
    for (const nh_load *load = j->c->loads; load < j->c->loads + j->c->load_count; load++) {
        if (account_for(j, load))
            continue;
        count++;
        if (!worst || nh_score_of(j->e, load)->share < nh_score_of(j->e, worst)->share)
            worst = load;
    }
    if (!worst)
        return;
    NH_AUTO(nh_text) text = {0};
    uint32_t lanes = nh_score_of(j->e, worst)->slow_lanes;
    nh_text_printf(&text, "%d bad trial%s point%s to no single part. The worst is %s%s%s: ", count,
                   count == 1 ? "" : "s", count == 1 ? "s" : "", j->c->hosts[worst->hosts[0]].name,
                   nh_load_is_pair(worst) ? " with " : " alone",
                   nh_load_is_pair(worst) ? j->c->hosts[worst->hosts[1]].name : "");
    describe(j, &text, worst);
    if (lanes && nh_load_is_pair(worst)) {
        nh_text_printf(&text, "; rail %d, at one end or the other, has ", lowest_lane(lanes));
        describe_lane(j, &text, worst, lowest_lane(lanes));
    }
    if (j->c->recorded && count == 1 && !nh_load_broke(worst)) {
        nh_strings_add(&j->out->warnings, text.data);
        return;
    }
    nh_fault *fault = add_fault(j, "unknown", worst);
    fault->confirmed = false;
    nh_text_add(&fault->evidence, text.data);
    weigh(j, worst);
}

static void judge_network_down(judge *j)
{
    const nh_cluster_evidence *e = j->e;
    if (e->group_count < 3 || nh_group_size(e, 0) > 1 || !e->hosts[e->members[0]].pair_count)
        return;
    const nh_load *load = nh_pair_at(e, e->members[0], 0);
    if (!nh_load_broke(load))
        return;
    j->all_broken = true;
    nh_text_printf(&add_fault(j, "cluster", load)->evidence,
                   "%s between hosts, with every partner tried",
                   nh_trial_result_name(load->result));
}

/* Against the ceiling, which shows what is slow for all alike. Returns true if it finds a fault. */
static bool judge_level(judge *j, bool pair, int figure, double mark)
{
    const nh_cluster *c = j->c;
    NH_AUTO(nh_text) text = {0};
    const nh_load *best = NULL;
    double best_share = 0;
    int measured = 0;
    int below = 0;
    for (int host = 0; host < c->host_count; host++) {
        double share = 0;
        const nh_load *load = nh_best_load(j->e, host, pair, figure, &share);
        if (!load || j->accused[host] ||
            (pair && (j->accused[nh_other_host(load, host)] || nh_score_of(j->e, load)->bad)))
            continue;
        measured++;
        if (share >= mark)
            continue;
        if (below++ < NAMES_LISTED)
            nh_text_printf(&text, "%s%s", text.length ? ", " : "", c->hosts[host].name);
        best = share > best_share ? load : best;
        best_share = fmax(share, best_share);
    }
    if (!best)
        return false;
    if (below > NAMES_LISTED)
        nh_text_printf(&text, " and %d more", below - NAMES_LISTED);
    nh_text_printf(&text, " reach%s at best ", below == 1 ? "es" : "");
    nh_text_add_load_rate(&text, c, best, figure);
    nh_text_add(&text, pair ? " between hosts" : " alone");
    if (figure == NH_RING && pair != c->floor_is_for_one_host &&
        best->figures_GBs[NH_RING] < c->floor_GBs)
        nh_text_printf(&text, ", below the %g GB/s of --expect-busbw", c->floor_GBs);
    if (mark > NH_FAIL_SHARE) {
        nh_strings_printf(&j->out->warnings, "%s, which is under %g%%", text.data, mark * 100);
        return false;
    }
    /* A floor that was typed by hand condemns no host. */
    nh_fault *fault = add_fault(j, 2 * below > measured ? "cluster" : "unknown", best);
    if (c->host_count == 1 &&
        best->figures_GBs[figure] < mark * nh_load_ceiling_GBs(c, best, figure)) {
        NH_COPY_TEXT(fault->part, "nvlink");
        place(j, fault, 0, UINT32_MAX);
    }
    nh_text_add(&fault->evidence, text.data);
    return true;
}

void nh_cluster_conclude(const nh_cluster *c, nh_cluster_findings *out)
{
    NH_AUTO(nh_cluster_evidence) e = nh_cluster_evidence_of(c);
    size_t host_count = (size_t)c->host_count;
    NH_AUTO_FREE bool *accused = nh_calloc(host_count, sizeof(bool));
    NH_AUTO_FREE bool *apart = nh_calloc(host_count, sizeof(bool));
    NH_AUTO_FREE uint32_t *named = nh_calloc(host_count, sizeof(uint32_t));
    judge j = {.c = c, .e = &e, .out = out, .accused = accused, .apart = apart, .named = named};
    judge_broken_hosts(&j);
    judge_network_down(&j);
    for (int host = 0; host < c->host_count; host++)
        judge_alone(&j, host);
    judge_groups(&j);
    for (int lane = 0; lane < NH_LANES; lane++)
        if (e.slow_rails >> lane & 1)
            judge_rail(&j, lane);
    for (int host = 0; host < c->host_count; host++)
        judge_nics(&j, host);
    bool failed = judge_level(&j, false, NH_RING, NH_FAIL_SHARE) ||
                  judge_level(&j, true, NH_RING, NH_FAIL_SHARE) ||
                  judge_level(&j, true, NH_ALL_TO_ALL, NH_FAIL_SHARE);
    for (int pair = 0; !failed && pair < 2; pair++)
        judge_level(&j, pair, NH_RING, NH_WARN_SHARE);
    judge_the_rest(&j);

    out->shares = nh_calloc(c->load_count, sizeof(float));
    out->groups = nh_calloc(host_count, sizeof(int));
    for (size_t i = 0; i < c->load_count; i++)
        out->shares[i] = e.scores[i].share;
    for (int host = 0; host < c->host_count; host++)
        out->groups[host] = e.hosts[host].group < 0 ? e.group_count : e.hosts[host].group;
}

void nh_cluster_findings_free(nh_cluster_findings *findings)
{
    nh_faults_free(&findings->faults);
    nh_strings_free(&findings->warnings);
    free(findings->shares);
    free(findings->groups);
}
