#include "pairs_search.h"

#include <stdlib.h>

/* The evidence that an accusation needs. A slow trial weighs 1; a hang, an error or wrong data 2.
 */
#define PROOF 3
#define BLIND_TRIES 3

static int weight(const trial *t)
{
    return t->result == TRIAL_OK ? 0 : t->result == TRIAL_SLOW ? 1 : 2;
}

/* Trials have one shape if their hosts have the same numbers of ranks. */
static bool same_shape(const search *s, const trial *a, const trial *b)
{
    int a1 = s->rank_counts[a->host];
    int b1 = s->rank_counts[b->host];
    int a2 = a->peer < 0 ? 0 : s->rank_counts[a->peer];
    int b2 = b->peer < 0 ? 0 : s->rank_counts[b->peer];
    return (a1 == b1 && a2 == b2) || (a1 == b2 && a2 == b1);
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void sort_times(double *times_us, size_t count)
{
    qsort(times_us, count, sizeof(double), by_value);
}

/* How far a typical trial's worst iteration is above its median. */
static double jitter_us(const search *s, double *scratch)
{
    size_t count = 0;
    for (const trial *t = s->trials; t < s->trials + s->trial_count; t++)
        if (t->result <= TRIAL_SLOW)
            scratch[count++] = t->worst_us - t->median_us;
    sort_times(scratch, count);
    return scratch[count / 2];
}

/* The yardstick is the lower quartile of the shape's first round, so that it is a good trial even
 * if most are slow. Later rounds are mostly of suspects, and count only if the first has one. */
static void judge_shape(search *s, const trial *first, double *scratch, bool *judged)
{
    double noise_us = jitter_us(s, scratch);
    size_t count = 0;
    size_t in_first_round = 0;
    for (const trial *t = first; t < s->trials + s->trial_count; t++) {
        if (t->result > TRIAL_SLOW || !same_shape(s, t, first))
            continue;
        scratch[count++] = t->median_us;
        in_first_round += t->round == first->round;
    }
    sort_times(scratch, in_first_round > 1 ? in_first_round : count);
    double bar_us = scratch[(in_first_round - 1) / 4] * (1 + s->margin_percent / 100) + noise_us;
    for (size_t i = 0; i < s->trial_count; i++) {
        trial *t = &s->trials[i];
        if (t->result > TRIAL_SLOW || !same_shape(s, t, first))
            continue;
        t->result = t->median_us > bar_us ? TRIAL_SLOW : TRIAL_OK;
        judged[i] = true;
    }
}

bool search_judge(search *s)
{
    double *scratch = calloc(s->trial_count + 1, sizeof(double));
    bool *judged = calloc(s->trial_count + 1, sizeof(bool));
    bool ok = scratch && judged;
    for (size_t i = 0; ok && i < s->trial_count; i++)
        if (!judged[i] && s->trials[i].result <= TRIAL_SLOW)
            judge_shape(s, &s->trials[i], scratch, judged);
    free(scratch);
    free(judged);
    return ok;
}

typedef struct {
    int alone_weight;
    bool ok_alone;
    bool broke_alone;
    int pair_trials;
    bool passed;   /* it was in a good pair */
    bool compared; /* and that pair's speed was judged */
    int weight_with_passed;
    int first_passed_partner; /* in a bad pair, plus one */
    bool two_passed_partners;
    bool busy;
} record;

static void blame(record *records, const trial *t, int host, int partner)
{
    record *r = &records[host];
    if (!weight(t) || !records[partner].passed)
        return;
    r->weight_with_passed += weight(t);
    r->two_passed_partners |= r->first_passed_partner && r->first_passed_partner != partner + 1;
    r->first_passed_partner = r->first_passed_partner ? r->first_passed_partner : partner + 1;
}

/* A host's slowness shows only beside a trial of the same shape that it has no part in. */
static bool has_yardstick(const search *s, const trial *of, int host)
{
    for (const trial *t = s->trials; t < s->trials + s->trial_count; t++)
        if (t->result <= TRIAL_SLOW && t->host != host && t->peer != host && same_shape(s, t, of))
            return true;
    return false;
}

static record *count_up(const search *s)
{
    record *records = calloc((size_t)s->host_count, sizeof(record));
    const trial *end = s->trials + s->trial_count;
    for (const trial *t = s->trials; records && t < end; t++) {
        if (t->peer < 0) {
            records[t->host].alone_weight += weight(t);
            records[t->host].ok_alone |= t->result == TRIAL_OK;
            records[t->host].broke_alone |= t->result > TRIAL_SLOW;
            continue;
        }
        for (int side = 0; side < 2; side++) {
            int host = side ? t->peer : t->host;
            record *r = &records[host];
            r->pair_trials++;
            r->passed |= t->result == TRIAL_OK;
            r->compared |= t->result == TRIAL_OK && has_yardstick(s, t, host);
        }
    }
    for (const trial *t = s->trials; records && t < end; t++) {
        if (t->peer >= 0) {
            blame(records, t, t->host, t->peer);
            blame(records, t, t->peer, t->host);
        }
    }
    return records;
}

static bool is_guilty(const record *r)
{
    return r->broke_alone || (!r->ok_alone && r->alone_weight >= PROOF) ||
           (!r->passed && r->two_passed_partners && r->weight_with_passed >= PROOF);
}

static bool can_pair(const record *r)
{
    return r->ok_alone && !is_guilty(r) && !r->busy;
}

typedef struct {
    int trials;
    int weight;
    bool ok;
} history;

static history history_of(const search *s, int a, int b)
{
    history h = {0};
    for (const trial *t = s->trials; t < s->trials + s->trial_count; t++) {
        if ((t->host == a && t->peer == b) || (t->host == b && t->peer == a)) {
            h.trials++;
            h.weight += weight(t);
            h.ok |= t->result == TRIAL_OK;
        }
    }
    return h;
}

typedef struct {
    const search *s;
    record *records;
    trial *next;
    size_t count;
} planner;

static void plan(planner *p, int host, int peer)
{
    int round = p->s->trial_count ? p->s->trials[p->s->trial_count - 1].round + 1 : 1;
    p->next[p->count++] = (trial){.round = round, .host = host, .peer = peer};
    p->records[host].busy = true;
    if (peer >= 0)
        p->records[peer].busy = true;
}

/* The next free host that `host` has met no more than `most_met` times. */
static bool plan_with_partner(planner *p, int host, bool must_have_passed, int most_met)
{
    for (int step = 1; step < p->s->host_count; step++) {
        int peer = (host + step) % p->s->host_count;
        const record *r = &p->records[peer];
        if (can_pair(r) && (r->passed || !must_have_passed) &&
            history_of(p->s, host, peer).trials <= most_met) {
            plan(p, host, peer);
            return true;
        }
    }
    return false;
}

static void plan_pairs(planner *p)
{
    const search *s = p->s;
    int eligible = 0;
    bool any_passed = false;
    for (int h = 0; h < s->host_count; h++) {
        eligible += can_pair(&p->records[h]);
        any_passed |= p->records[h].passed;
    }
    for (int h = 0; h < s->host_count; h++) {
        const record *r = &p->records[h];
        /* With no good host yet, or no pair to compare with, any new partner tells something. */
        if (can_pair(r) && r->pair_trials < BLIND_TRIES &&
            (!any_passed || eligible <= 3 || (r->passed && !r->compared)))
            plan_with_partner(p, h, false, 0);
    }
    for (int h = 0; any_passed && h < s->host_count; h++)
        for (int met = 0; met < PROOF && can_pair(&p->records[h]) && !p->records[h].passed; met++)
            plan_with_partner(p, h, true, met);
    /* Both ends work with others, so it is the link or it was a fluke. */
    for (const trial *t = s->trials; t < s->trials + s->trial_count; t++) {
        if (t->peer < 0 || !weight(t))
            continue;
        const record *ends[] = {&p->records[t->host], &p->records[t->peer]};
        history h = history_of(s, t->host, t->peer);
        if (ends[0]->passed && ends[1]->passed && can_pair(ends[0]) && can_pair(ends[1]) && !h.ok &&
            h.weight < PROOF)
            plan(p, t->host, t->peer);
    }
}

bool search_plan(const search *s, trial *next, size_t *count)
{
    planner p = {.s = s, .records = count_up(s), .next = next};
    if (!p.records)
        return false;
    for (int h = 0; h < s->host_count; h++)
        if (!p.records[h].ok_alone && !is_guilty(&p.records[h]))
            plan(&p, h, -1);
    if (!p.count)
        plan_pairs(&p);
    *count = p.count;
    free(p.records);
    return true;
}

static void raise_to(host_finding *f, host_verdict verdict, int peer, const trial *t)
{
    if (verdict > f->verdict ||
        (verdict == f->verdict && (!f->worst || t->result > f->worst->result)))
        *f = (host_finding){.verdict = verdict, .peer = peer, .worst = t};
}

static void explain(const search *s, const record *records, const trial *t, host_finding *findings)
{
    bool guilty[] = {is_guilty(&records[t->host]), t->peer >= 0 && is_guilty(&records[t->peer])};
    if (guilty[0])
        raise_to(&findings[t->host], HOST_NODE, -1, t);
    if (guilty[1])
        raise_to(&findings[t->peer], HOST_NODE, -1, t);
    if (guilty[0] || guilty[1] || t->peer < 0)
        return;
    history h = history_of(s, t->host, t->peer);
    if (h.ok && t->result == TRIAL_SLOW)
        return; /* noise; a failure that does not repeat is still a failure */
    bool link = !h.ok && h.weight >= PROOF && records[t->host].passed && records[t->peer].passed;
    raise_to(&findings[t->host], link ? HOST_LINK : HOST_NOT_LOCALISED, t->peer, t);
    raise_to(&findings[t->peer], link ? HOST_LINK : HOST_NOT_LOCALISED, t->host, t);
}

bool search_conclude(const search *s, host_finding *findings)
{
    record *records = count_up(s);
    if (!records)
        return false;
    for (int h = 0; h < s->host_count; h++)
        findings[h] = (host_finding){
            .verdict = records[h].compared ? HOST_PASSED : HOST_NOT_COMPARED, .peer = -1};
    for (const trial *t = s->trials; t < s->trials + s->trial_count; t++)
        if (weight(t))
            explain(s, records, t, findings);
    free(records);
    return true;
}
