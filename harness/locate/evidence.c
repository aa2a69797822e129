#include "locate/evidence.h"

#include "base/memory.h"

int nh_trial_weight(const nh_trial *t)
{
    return nh_trial_broke(t) ? 2 : t->result == NH_TRIAL_SLOW || t->result == NH_TRIAL_UNSTEADY;
}

nh_meetings nh_meetings_of(const nh_evidence *e, int a, int b)
{
    nh_meetings m = {0};
    for (size_t i = 0; i < e->parts[a].pair_count; i++) {
        const nh_trial *t = &e->search->trials[e->parts[a].pairs[i]];
        if (nh_partner_of(t, a) != b)
            continue;
        m.trials++;
        m.weight += nh_trial_weight(t);
        m.broken += nh_trial_broke(t);
        m.good += t->result == NH_TRIAL_OK;
    }
    return m;
}

/* A fault that comes and goes can miss one trial, so a broken pair takes three. A trial within a
 * host says nothing of the network. */
bool nh_is_cleared(const nh_evidence *e, const nh_trial *t, int part)
{
    int own_pair = nh_meetings_of(e, t->parts[0], t->parts[1]).good;
    return e->parts[part].good[nh_trial_spans_hosts(e->search, t)] - own_pair >=
           (nh_trial_broke(t) ? NH_PROOF : 1);
}

/* It must be bad with two partners that are good with others. Partners on one other host could
 * share a bad link to it, so they count as one, unless there is no third host. */
static bool is_bad_with_others(const nh_evidence *e, int part)
{
    const nh_search *s = e->search;
    const nh_part_record *r = &e->parts[part];
    NH_AUTO(nh_rank_set) witnesses = {0};
    NH_AUTO(nh_rank_set) broken_with = {0};
    int weight = 0;
    bool only_between_hosts = true;
    for (size_t i = 0; i < r->pair_count; i++) {
        const nh_trial *t = &s->trials[r->pairs[i]];
        int partner = nh_partner_of(t, part);
        bool spans = nh_trial_spans_hosts(s, t);
        if (!nh_trial_weight(t) ||
            e->parts[partner].good[spans] <= nh_meetings_of(e, part, partner).good)
            continue;
        weight += nh_trial_weight(t);
        only_between_hosts &= spans;
        nh_rank_set_add(&witnesses,
                        spans && s->host_count > 2 ? 2 * s->hosts[partner] + 1 : 2 * partner);
        if (nh_trial_broke(t))
            nh_rank_set_add(&broken_with, partner);
    }
    int good = r->good[only_between_hosts];
    return witnesses.count > 1 && weight >= NH_PROOF && (!good || broken_with.count > good);
}

static void count_alone(nh_part_record *r, const nh_trial *t)
{
    r->alone_count++;
    r->alone_weight += nh_trial_weight(t);
    r->broke_alone += nh_trial_broke(t);
    r->ok_alone |= t->result == NH_TRIAL_OK;
    r->untestable |= t->result == NH_TRIAL_VOID;
}

nh_evidence nh_evidence_of(const nh_search *s)
{
    nh_evidence e = {s, nh_calloc((size_t)s->part_count, sizeof(nh_part_record))};
    for (size_t i = 0; i < s->trial_count; i++) {
        const nh_trial *t = &s->trials[i];
        bool ok = t->result == NH_TRIAL_OK;
        if (t->parts[1] < 0)
            count_alone(&e.parts[t->parts[0]], t);
        for (int side = 0; t->parts[1] >= 0 && side < 2; side++) {
            nh_part_record *r = &e.parts[t->parts[side]];
            *NH_APPEND(r->pairs, r->pair_count) = i;
            r->good[0] += ok;
            r->good[1] += ok && nh_trial_spans_hosts(s, t);
            r->compared |= ok && (!s->size_count || nh_search_has_yardstick(s, t, t->parts[side]));
        }
    }
    for (int part = 0; part < s->part_count; part++) {
        nh_part_record *r = &e.parts[part];
        r->guilty = r->broke_alone > 1 || (!r->ok_alone && r->alone_weight >= NH_PROOF) ||
                    is_bad_with_others(&e, part);
    }
    return e;
}

void nh_evidence_free(nh_evidence *e)
{
    for (int part = 0; part < e->search->part_count; part++)
        free(e->parts[part].pairs);
    free(e->parts);
}
