/* The search of `check`, on made-up clusters with the noise of real ones. It prints the
 * table of docs/check.md; NH_CLUSTERS sets the clusters of each size. */
#include "locate/cluster.h"

#include "base/memory.h"
#include "noise.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>

#define GPUS 8

enum { NIC, NVLINK, NODE, LINK, RAIL, UPLINK, KINDS };
static const char *const parts[] = {"nic", "nvlink", "node", "link", "rail", "boundary"};

typedef struct {
    int kind;
    int host;  /* for an uplink, one under its leaf */
    int other; /* a lane, or a link's second host */
    double share;
} planted;

typedef struct {
    int hosts;
    int leaves;
    bool in_turn;
    bool uplink_slows_all;
    bool all_pairs;
    double busy;  /* the chance that another job halves a load */
    double level; /* of every NIC, if not 0 */
    double floor_GBs;
    int hangs; /* a host that does so with any partner, plus one */
    planted faults[3];
    int fault_count;
} world;

static int below(int limit)
{
    return (int)(erand48(noise_state) * limit);
}

static int leaf_of(const world *w, int host)
{
    return w->in_turn ? host % w->leaves : host * w->leaves / w->hosts;
}

/* 0.3% between healthy parts, and one cell in twenty 5 to 13% off. */
static float measured(double rate)
{
    return (float)(rate * noise(0.3) * (below(20) ? 1 : 0.87 + 0.08 * erand48(noise_state)));
}

static void measure(const world *w, nh_load *load)
{
    int a = load->hosts[0];
    int b = load->hosts[1];
    double lanes[GPUS];
    double nvlink = 1;
    double all = erand48(noise_state) < w->busy ? 0.5 : 1;
    double spread = 1;
    for (int lane = 0; lane < GPUS; lane++)
        lanes[lane] = b >= 0 && w->level ? w->level : 1;
    for (const planted *f = w->faults; f < w->faults + w->fault_count; f++) {
        bool has = f->host == a || f->host == b;
        if (f->kind == NVLINK && has)
            nvlink = f->share;
        if (b < 0 ? f->kind == NVLINK && has : f->kind == RAIL || (f->kind == NIC && has))
            lanes[f->other] *= f->share;
        if (b >= 0 && has &&
            (f->kind == NODE || (f->kind == LINK && (f->other == a || f->other == b))))
            all *= f->share;
        if (b >= 0 && f->kind == UPLINK &&
            (leaf_of(w, a) == leaf_of(w, f->host)) != (leaf_of(w, b) == leaf_of(w, f->host)))
            *(w->uplink_slows_all ? &all : &spread) *= f->share;
    }
    double least = 1;
    double level = (a * 7 + b * 7 + a * b) % 3 ? 0.96 : 0.87; /* SendRecv's two levels */
    load->lane_count = GPUS;
    for (int lane = 0; lane < GPUS; lane++) {
        least = fmin(least, lanes[lane]);
        load->lanes_GBs[lane] = measured((b < 0 ? 330 : 48 * level) * lanes[lane] * all);
    }
    load->figures_GBs[NH_RING] = measured(fmin(371 * nvlink, b < 0 ? 371 : 384 * least) * all);
    load->figures_GBs[NH_ALL_TO_ALL] =
        measured(b < 0 ? 340 * nvlink * all : 85 * least * all * spread);
    if (b >= 0 && w->hangs && (a == w->hangs - 1 || b == w->hangs - 1))
        load->result = NH_TRIAL_HUNG;
}

static int search(const world *w, nh_cluster_findings *findings)
{
    NH_AUTO(nh_cluster) c = {.hosts = nh_calloc((size_t)w->hosts, sizeof(nh_cluster_host)),
                             .host_count = w->hosts,
                             .all_pairs = w->all_pairs,
                             .floor_GBs = w->floor_GBs};
    for (int i = 0; i < w->hosts; i++) {
        c.hosts[i] = (nh_cluster_host){.gpu_count = GPUS,
                                       .nvlink_GBs = 371,
                                       .network_GBs = 384,
                                       .lane_GBs = 48,
                                       .nvlink_words = "18 NVLinks",
                                       .network_words = "8 x 400 Gb/s"};
        snprintf(c.hosts[i].name, sizeof(c.hosts[i].name), "%d", i);
        for (int lane = 0; lane < GPUS; lane++) {
            nh_rank_set_add(&c.hosts[i].ranks, i * GPUS + lane);
            nh_strings_printf(&c.hosts[i].nics, "%d", lane);
        }
    }
    int rounds = 0;
    for (size_t count; (count = nh_cluster_plan(&c)); rounds++) {
        NH_AUTO(nh_rank_set) busy = {0};
        for (nh_load *load = c.loads + c.load_count - count; load < c.loads + c.load_count;
             load++) {
            assert_true(nh_rank_set_add(&busy, load->hosts[0]));
            assert_true(load->hosts[1] < 0 || nh_rank_set_add(&busy, load->hosts[1]));
            measure(w, load);
        }
    }
    nh_cluster_conclude(&c, findings);
    return rounds;
}

static bool names_leaf(const world *w, const nh_fault *fault, int leaf)
{
    NH_AUTO(nh_text) hosts = {0};
    for (int host = 0; host < w->hosts; host++) {
        bool apart = false; /* a slow node is a fault of its own */
        for (int i = 0; i < w->fault_count; i++)
            apart |= w->faults[i].kind == NODE && w->faults[i].host == host;
        if (leaf_of(w, host) == leaf && !apart)
            nh_text_printf(&hosts, "%s%d", hosts.length ? "," : "", host);
    }
    return nh_strings_has(&fault->groups, hosts.data);
}

static bool names(const world *w, const nh_fault *fault, const planted *f)
{
    if (!nh_fault_is_of(fault, parts[f->kind]))
        return false;
    if (f->kind == RAIL)
        return atoi(fault->devices.items[0]) == f->other; /* NOLINT(cert-err34-c) */
    if (f->kind == UPLINK)
        return names_leaf(w, fault, leaf_of(w, f->host));
    int count = f->kind == LINK ? 2 * GPUS : f->kind == NODE ? GPUS : 1;
    return fault->ranks.count == count &&
           nh_rank_set_has(&fault->ranks, f->host * GPUS + (count == 1 ? f->other : 0)) &&
           (f->kind != LINK || nh_rank_set_has(&fault->ranks, f->other * GPUS));
}

/* Faults are on different hosts and lanes. There is at most one slow uplink, and under 16 hosts one
 * fault that slows whole pairs. A link is one of the first round, since not all are tried. */
static void plant(world *w, int count)
{
    int first = below(w->hosts);
    int lane = below(GPUS);
    int wide = 0;
    for (int i = 0; i < count; i++) {
        planted f = {below(KINDS), (first + i) % w->hosts, (lane + i) % GPUS, 0.5};
        bool is_wide = f.kind == NODE || f.kind == LINK || f.kind == UPLINK;
        if (is_wide && wide++ && (w->hosts < 16 || f.kind == UPLINK))
            f.kind = NIC;
        if (f.kind == LINK)
            f.other = (f.host + w->hosts / 2) % w->hosts;
        if (f.kind == LINK && w->hosts % 2)
            f.kind = NODE;
        w->faults[w->fault_count++] = f;
    }
}

typedef struct {
    int planted;
    int named;
    int clusters;
    int accusing; /* a healthy part */
    int most_rounds[2];
    int rounds[2];
    int counts[2];
} counts;

static void try_cluster(int hosts, int seed, counts *t)
{
    seed_noise(hosts * 100003 + seed);
    world w = {.hosts = hosts, .busy = 0.02, .in_turn = below(2), .uplink_slows_all = below(2)};
    w.leaves = below(2) ? 2 : NH_MAX(2, hosts / 32);
    plant(&w, seed % 4);
    NH_AUTO(nh_cluster_findings) found = {0};
    int rounds = search(&w, &found);
    bool faulty = w.fault_count > 0;
    t->rounds[faulty] += rounds;
    t->counts[faulty]++;
    t->most_rounds[faulty] = NH_MAX(t->most_rounds[faulty], rounds);
    t->clusters++;
    t->planted += w.fault_count;
    unsigned named = 0;
    bool accuses = false;
    for (const nh_fault *fault = found.faults.items;
         fault < found.faults.items + found.faults.count; fault++) {
        bool right = false;
        for (int i = 0; i < w.fault_count; i++) {
            named |= (unsigned)names(&w, fault, &w.faults[i]) << i;
            right |= names(&w, fault, &w.faults[i]);
        }
        accuses |= !right && (!faulty || !nh_fault_is_of(fault, "unknown"));
    }
    t->named += __builtin_popcount(named);
    t->accusing += accuses;
}

static counts try_sizes(int clusters)
{
    static const int sizes[] = {4, 6, 9, 16, 64, 256, 2048};
    counts all = {0};
    puts("| Hosts | Clusters | Parts named | Clusters with a false fault | Rounds, healthy | "
         "Rounds, with faults |\n|---|---|---|---|---|---|");
    for (size_t i = 0; i < NH_COUNT(sizes); i++) {
        counts t = {0};
        for (int seed = 0; seed < (sizes[i] > 64 ? clusters * 64 / sizes[i] : clusters); seed++)
            try_cluster(sizes[i], seed, &t);
        printf("| %d | %d | %d of %d | %d | %.1f, at most %d | %.1f, at most %d |\n", sizes[i],
               t.clusters, t.named, t.planted, t.accusing, (double)t.rounds[0] / t.counts[0],
               t.most_rounds[0], (double)t.rounds[1] / t.counts[1], t.most_rounds[1]);
        all.planted += t.planted;
        all.named += t.named;
        all.clusters += t.clusters;
        all.accusing += t.accusing;
    }
    return all;
}

TEST(parts_at_half_rate_are_named_and_healthy_ones_are_not)
{
    const char *clusters = getenv("NH_CLUSTERS");
    counts t = try_sizes(clusters ? (int)strtol(clusters, NULL, 10) : 400);
    assert_true(t.named >= 0.99 * t.planted);
    assert_true(t.accusing < 0.01 * t.clusters);
}

TEST(a_quiet_healthy_cluster_takes_at_most_six_rounds)
{
    for (int hosts = 1; hosts <= 2048; hosts += hosts < 40 ? 1 : 251) {
        NH_AUTO(nh_cluster_findings) found = {0};
        assert_in_range(search(&(world){.hosts = hosts}, &found), 1, 6);
        assert_int_equal(found.faults.count, 0);
    }
}

static void expect_one(world w, const char *part, const char *cause, const char *evidence)
{
    NH_AUTO(nh_cluster_findings) found = {0};
    seed_noise(1);
    search(&w, &found);
    assert_int_equal(found.faults.count, 1);
    assert_string_equal(found.faults.items[0].part, part);
    assert_string_equal(found.faults.items[0].cause, cause);
    assert_contains(found.faults.items[0].evidence.data, evidence);
}

TEST(all_pairs_find_any_link)
{
    world w = {.hosts = 12, .all_pairs = true};
    NH_AUTO(nh_cluster_findings) found = {0};
    assert_int_equal(search(&w, &found), 12);
    for (int other = 1; other < w.hosts; other++) {
        w.faults[0] = (planted){LINK, 0, other, 0.5};
        w.fault_count = 1;
        expect_one(w, "link", "slow", "each was good with others");
    }
}

TEST(what_is_slow_for_all_is_held_against_the_ceiling)
{
    expect_one((world){.hosts = 9, .level = 0.5}, "cluster", "slow", "of an expected 371 GB/s");
    expect_one((world){.hosts = 9, .floor_GBs = 400}, "cluster", "slow", "--expect-busbw");
    NH_AUTO(nh_cluster_findings) found = {0};
    search(&(world){.hosts = 9, .level = 0.79}, &found);
    assert_int_equal(found.faults.count, 0);
    assert_int_equal(found.warnings.count, 1);
}

TEST(a_hang_is_one_more_result)
{
    expect_one((world){.hosts = 9, .hangs = 4}, "node", "hang", "hung");
}

TEST(two_hosts_cannot_be_told_apart)
{
    expect_one((world){.hosts = 2, .hangs = 1}, "unknown", "hang", "0 with 1");
    expect_one((world){.hosts = 2, .faults = {{NIC, 1, 3, 0.5}}, .fault_count = 1}, "unknown",
               "slow", "rail 3, at one end or the other");
}

TEST(a_very_busy_fabric_condemns_no_host)
{
    int accusing = 0;
    for (int seed = 0; seed < 200; seed++) {
        NH_AUTO(nh_cluster_findings) found = {0};
        seed_noise(seed);
        search(&(world){.hosts = 128, .busy = 0.3}, &found);
        accusing += found.faults.count && found.faults.items[0].hosts.count;
    }
    printf("%d of 200 busy clusters have a host accused\n", accusing);
    assert_in_range(accusing, 0, 1);
}

RUN_TESTS(T(parts_at_half_rate_are_named_and_healthy_ones_are_not),
          T(a_quiet_healthy_cluster_takes_at_most_six_rounds), T(all_pairs_find_any_link),
          T(what_is_slow_for_all_is_held_against_the_ceiling), T(a_hang_is_one_more_result),
          T(two_hosts_cannot_be_told_apart), T(a_very_busy_fabric_condemns_no_host))
