/* From the trials to a verdict on each part, and from those to faults. */
#include "locate/evidence.h"

#include "base/memory.h"

#include <stdio.h>

static const struct {
    const char *name;
    const char *cause;
} results[] = {
    [NH_TRIAL_OK] = {"ok", ""},
    [NH_TRIAL_UNSTEADY] = {"unsteady", "unsteady"},
    [NH_TRIAL_SLOW] = {"slow", "slow"},
    [NH_TRIAL_HUNG] = {"hung", "hang"},
    [NH_TRIAL_WRONG] = {"wrong data", "wrong-data"},
    [NH_TRIAL_ERROR] = {"error", "error"},
    [NH_TRIAL_CRASHED] = {"crashed", "crash"},
    [NH_TRIAL_VOID] = {"void", ""},
};

const char *nh_trial_result_name(nh_trial_result result)
{
    return results[result].name;
}

const char *nh_trial_cause(nh_trial_result result)
{
    return results[result].cause;
}

const char *nh_part_verdict_name(nh_part_verdict verdict)
{
    static const char *const names[] = {"passed",        "not compared", "not tested",
                                        "not localised", "link",         "node"};
    return names[verdict];
}

static void accuse(nh_part_finding *f, nh_part_verdict verdict, const nh_trial *t, int side)
{
    if (verdict < f->verdict)
        return;
    if (verdict > f->verdict)
        *f = (nh_part_finding){.verdict = verdict};
    if (!f->worst || t->result > f->worst->result) {
        f->worst = t;
        f->peer = verdict == NH_PART_BAD ? -1 : t->parts[!side];
    }
    f->bad_alone += t->parts[1] < 0;
    f->bad_pairs += t->parts[1] >= 0;
    f->partner_saw |= t->seen_by[!side];
}

static void explain(const nh_evidence *e, const nh_trial *t, nh_part_finding *findings)
{
    int sides = t->parts[1] < 0 ? 1 : 2;
    bool explained = false;
    for (int side = 0; side < sides; side++) {
        if (e->parts[t->parts[side]].guilty) {
            accuse(&findings[t->parts[side]], NH_PART_BAD, t, side);
            explained = true;
        }
    }
    nh_meetings m = sides == 2 ? nh_meetings_of(e, t->parts[0], t->parts[1])
                               : (nh_meetings){.good = e->parts[t->parts[0]].ok_alone};
    /* Slowness that passes is noise, but a failure that does not repeat is still a failure. */
    if (explained || (m.good && nh_trial_completed(t)))
        return;
    bool link = m.weight >= NH_PROOF && (!m.good || m.broken > m.good) &&
                nh_is_cleared(e, t, t->parts[0]) && nh_is_cleared(e, t, t->parts[1]);
    for (int side = 0; side < sides; side++)
        accuse(&findings[t->parts[side]], link ? NH_PART_LINK : NH_PART_NOT_LOCALISED, t, side);
}

static bool all_broke(const nh_evidence *e, const nh_part_finding *findings)
{
    int count = e->search->part_count;
    int alone = 0;
    int in_pairs = 0;
    for (int part = 0; part < count; part++) {
        const nh_part_finding *f = &findings[part];
        alone += e->parts[part].broke_alone > 1;
        in_pairs += !e->parts[part].good[0] && f->bad_pairs > 1 && nh_trial_broke(f->worst);
    }
    return (count > 1 && alone == count) || (count > 2 && in_pairs == count);
}

bool nh_search_conclude(const nh_search *s, nh_part_finding *findings)
{
    NH_AUTO(nh_evidence) e = nh_evidence_of(s);
    for (int part = 0; part < s->part_count; part++) {
        const nh_part_record *r = &e.parts[part];
        findings[part] = (nh_part_finding){
            .verdict = r->compared ? NH_PART_PASSED : NH_PART_NOT_COMPARED, .peer = -1};
        if (r->untestable || !r->alone_count || (r->pair_count && !r->good[0]))
            findings[part].verdict = NH_PART_NOT_TESTED;
    }
    for (const nh_trial *t = s->trials; t < s->trials + s->trial_count; t++)
        if (nh_trial_weight(t))
            explain(&e, t, findings);
    bool alike = all_broke(&e, findings);
    for (int part = 0; part < s->part_count; part++) {
        const nh_part_record *r = &e.parts[part];
        nh_part_finding *f = &findings[part];
        f->only_between_hosts = !f->bad_alone && r->good[0] && !r->good[1] && f->worst &&
                                nh_trial_spans_hosts(s, f->worst);
        f->verdict = alike ? NH_PART_NOT_LOCALISED : f->verdict;
    }
    return alike;
}

static nh_fault *add_fault(nh_faults *faults, const char *part, const nh_part_finding *f)
{
    nh_fault *fault = nh_faults_add(faults, part, results[f->worst->result].cause);
    fault->confirmed = true;
    nh_text_add(&fault->evidence, results[f->worst->result].name);
    return fault;
}

static void add_bad_part(nh_faults *faults, const char *part, const nh_part_finding *f)
{
    nh_fault *fault = add_fault(faults, part, f);
    if (f->bad_alone)
        nh_text_printf(&fault->evidence, " alone, in %d trial%s", f->bad_alone,
                       f->bad_alone > 1 ? "s" : "");
    if (f->bad_pairs)
        nh_text_printf(&fault->evidence, "%s in %d trial%s with a healthy partner",
                       f->bad_alone ? ", and" : "", f->bad_pairs, f->bad_pairs > 1 ? "s" : "");
    if (f->bad_pairs && f->worst->result == NH_TRIAL_WRONG) {
        snprintf(fault->direction, sizeof(fault->direction), "%s",
                 f->partner_saw ? "sender" : "receiver");
        nh_text_add(&fault->evidence, f->partner_saw
                                          ? "; a bad sender, since its partners got wrong data"
                                          : "; a bad receiver, since only its own data was wrong");
    }
}

static void add_ranks_of(nh_fault *fault, int part, const int *part_of, int rank_count)
{
    for (int rank = 0; rank < rank_count; rank++)
        if (part_of[rank] == part)
            nh_rank_set_add(&fault->ranks, rank);
}

void nh_search_add_faults(const nh_search *s, const nh_part_finding *findings, bool all_alike,
                          const int *part_of, int rank_count, nh_faults *faults)
{
    if (all_alike) {
        nh_text_printf(&add_fault(faults, "cluster", findings)->evidence, " %s, for every %s alike",
                       findings->bad_alone ? "alone" : "with every partner tried",
                       s->size_count ? "host" : "GPU");
        return;
    }
    NH_AUTO_FREE int *sound_parts = nh_calloc((size_t)s->host_count, sizeof(int));
    NH_AUTO_FREE int *bad_parts = nh_calloc((size_t)s->host_count, sizeof(int));
    NH_AUTO_FREE size_t *node_fault =
        nh_calloc((size_t)s->host_count, sizeof(size_t)); /* plus one */
    for (int part = 0; part < s->part_count; part++)
        (findings[part].verdict == NH_PART_BAD ? bad_parts : sound_parts)[s->hosts[part]]++;
    for (int part = 0; part < s->part_count; part++) {
        const nh_part_finding *f = &findings[part];
        int host = s->hosts[part];
        if (f->verdict == NH_PART_BAD) {
            bool whole = !sound_parts[host] && (bad_parts[host] > 1 || s->size_count);
            if (!node_fault[host])
                add_bad_part(faults, whole ? "node" : f->only_between_hosts ? "nic" : "gpu", f);
            node_fault[host] = node_fault[host] || !whole ? node_fault[host] : faults->count;
            add_ranks_of(&faults->items[(whole ? node_fault[host] : faults->count) - 1], part,
                         part_of, rank_count);
        } else if (f->verdict == NH_PART_LINK &&
                   (part < f->peer || findings[f->peer].peer != part)) {
            nh_fault *fault = add_fault(faults, host == s->hosts[f->peer] ? "nvlink" : "link", f);
            nh_text_printf(&fault->evidence,
                           " in %d trials of this pair; each was good with others", f->bad_pairs);
            add_ranks_of(fault, part, part_of, rank_count);
            add_ranks_of(fault, f->peer, part_of, rank_count);
        }
    }
}
