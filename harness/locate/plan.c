/* The next round of trials. */
#include "locate/evidence.h"

#include "base/memory.h"

/* For a part alone, for a pair, and with partners of which nothing is known. */
#define TRIES 3
#define MOST_BAD_PAIRS 6

typedef struct {
    const nh_search *s;
    nh_evidence evidence;
    bool *busy;
    nh_trial *next;
    size_t count;
    int round;
    bool any_good[2]; /* as in nh_part_record */
} planner;

static void plan(planner *p, int part, int partner)
{
    *NH_APPEND(p->next, p->count) = (nh_trial){.round = p->round, .parts = {part, partner}};
    p->busy[part] = p->busy[partner < 0 ? part : partner] = true;
}

static bool can_pair(const planner *p, int part)
{
    const nh_part_record *r = &p->evidence.parts[part];
    return r->ok_alone && !r->guilty && !r->untestable && !p->busy[part];
}

static const nh_trial *pair_of(const planner *p, int part, size_t index)
{
    return &p->s->trials[p->evidence.parts[part].pairs[index]];
}

static bool went_badly_with(const planner *p, int part, int partner, bool by_host)
{
    for (size_t i = 0; i < p->evidence.parts[part].pair_count; i++) {
        int other = nh_partner_of(pair_of(p, part, i), part);
        if (pair_of(p, part, i)->result != NH_TRIAL_OK &&
            (by_host ? p->s->hosts[other] == p->s->hosts[partner] : other == partner))
            return true;
    }
    return false;
}

/* Best is a new partner that has been good with others. */
static void plan_with_best_partner(planner *p, int part, bool on_another_host)
{
    const nh_search *s = p->s;
    const nh_part_record *r = &p->evidence.parts[part];
    int not_good = (int)r->pair_count - r->good[0];
    int best = -1;
    int least_cost = INT32_MAX;
    for (int step = 1;
         can_pair(p, part) && not_good < MOST_BAD_PAIRS && least_cost && step < s->part_count;
         step++) {
        int partner = (part + step) % s->part_count;
        if (!can_pair(p, partner) || (on_another_host && s->hosts[partner] == s->hosts[part]))
            continue;
        bool known_good = p->evidence.parts[partner].good[on_another_host];
        int met = nh_meetings_of(&p->evidence, part, partner).trials;
        if (known_good ? met >= TRIES : met || not_good >= TRIES)
            continue;
        int cost =
            met + TRIES * (!known_good && p->any_good[on_another_host]) +
            2 * TRIES * went_badly_with(p, part, partner, on_another_host && s->host_count > 2);
        best = cost < least_cost ? partner : best;
        least_cost = NH_MIN(cost, least_cost);
    }
    if (best >= 0)
        plan(p, part, best);
}

static bool plan_if_new(planner *p, int part, int partner)
{
    bool is_new = part != partner && can_pair(p, part) && can_pair(p, partner) &&
                  !nh_meetings_of(&p->evidence, part, partner).trials;
    if (is_new)
        plan(p, part, partner);
    return is_new;
}

/* Rings join neighbours, and the part halfway round is most likely on another host. */
static void plan_with_new_partner(planner *p, int part)
{
    int count = p->s->part_count;
    const int first_steps[] = {1, count - 1, count / 2};
    for (int i = 0; i <= count && can_pair(p, part); i++)
        plan_if_new(p, part, (part + (i < 3 ? first_steps[i] : i - 1)) % count);
}

static void follow_bad_pair(planner *p, const nh_trial *t)
{
    bool both_cleared = true;
    for (int side = 0; side < 2; side++) {
        if (nh_is_cleared(&p->evidence, t, t->parts[side]))
            continue;
        both_cleared = false;
        plan_with_best_partner(p, t->parts[side], nh_trial_spans_hosts(p->s, t));
    }
    /* Both ends work with others, so it is the link or it was a fluke. */
    nh_meetings m = nh_meetings_of(&p->evidence, t->parts[0], t->parts[1]);
    if (both_cleared && can_pair(p, t->parts[0]) && can_pair(p, t->parts[1]) &&
        m.weight < NH_PROOF && m.trials < TRIES && (m.broken || !m.good))
        plan(p, t->parts[0], t->parts[1]);
}

/* A GPU that is bad towards other hosts may share that with its whole host. */
static void plan_neighbours_of_the_guilty(planner *p)
{
    const nh_search *s = p->s;
    NH_AUTO(nh_rank_set) hosts = {0};
    for (int part = 0; part < s->part_count; part++)
        if (p->evidence.parts[part].guilty && p->evidence.parts[part].ok_alone)
            nh_rank_set_add(&hosts, s->hosts[part]);
    for (int part = 0; part < s->part_count; part++)
        if (nh_rank_set_has(&hosts, s->hosts[part]) && !p->evidence.parts[part].good[1])
            plan_with_best_partner(p, part, true);
}

/* Who sees the wrong data in a pair tells a bad sender from a bad receiver. */
static void plan_direction(planner *p, const nh_trial *t)
{
    int part = t->parts[0];
    const nh_part_record *r = &p->evidence.parts[part];
    if (p->s->size_count || t->result != NH_TRIAL_WRONG || !r->guilty || r->pair_count ||
        p->round > p->s->exploring_rounds)
        return;
    for (int step = 1; !p->busy[part] && step < p->s->part_count; step++)
        if (can_pair(p, (part + step) % p->s->part_count))
            plan(p, part, (part + step) % p->s->part_count);
}

static void plan_pairs(planner *p)
{
    const nh_search *s = p->s;
    const nh_part_record *parts = p->evidence.parts;
    int eligible = 0;
    for (int part = 0; part < s->part_count; part++) {
        eligible += can_pair(p, part);
        p->any_good[0] |= parts[part].good[0] > 0;
        p->any_good[1] |= parts[part].good[1] > 0;
    }
    for (const nh_trial *t = s->trials; t < s->trials + s->trial_count; t++)
        plan_direction(p, t);
    /* With no pair to compare with, any new partner tells something. */
    for (int part = 0; part < s->part_count; part++)
        if (parts[part].pair_count < TRIES &&
            (eligible <= 3 || (parts[part].good[0] && !parts[part].compared)))
            plan_with_new_partner(p, part);
    bool broke = false;
    for (const nh_trial *t = s->trials; t < s->trials + s->trial_count; t++) {
        broke |= nh_trial_broke(t) && (t->parts[1] >= 0 || parts[t->parts[0]].guilty);
        if (t->parts[1] >= 0 && nh_trial_weight(t) && !parts[t->parts[0]].guilty &&
            !parts[t->parts[1]].guilty)
            follow_bad_pair(p, t);
    }
    bool exploring = !broke && p->round <= s->exploring_rounds;
    if (exploring)
        plan_if_new(p, s->hint[0], s->hint[1]);
    for (int i = 0; exploring && i < s->part_count; i++)
        plan_with_new_partner(p, (s->hint[0] + i) % s->part_count);
    for (int part = 0; part < s->part_count; part++)
        if (!parts[part].good[0])
            plan_with_best_partner(p, part, false);
    plan_neighbours_of_the_guilty(p);
}

size_t nh_search_plan(nh_search *s)
{
    planner p = {.s = s,
                 .evidence = nh_evidence_of(s),
                 .busy = nh_calloc((size_t)s->part_count, sizeof(bool)),
                 .round = s->trial_count ? s->trials[s->trial_count - 1].round + 1 : 1};
    for (int part = 0; part < s->part_count; part++) {
        const nh_part_record *r = &p.evidence.parts[part];
        if (!r->guilty && !r->untestable &&
            (!r->ok_alone || (r->broke_alone && r->alone_count < TRIES)))
            plan(&p, part, -1);
    }
    if (!p.count)
        plan_pairs(&p);
    nh_evidence_free(&p.evidence);
    for (size_t i = 0; i < p.count; i++)
        *NH_APPEND(s->trials, s->trial_count) = p.next[i];
    free(p.next);
    free(p.busy);
    return p.count;
}
