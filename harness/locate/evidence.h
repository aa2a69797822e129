/* What the trials so far say of each part. For the files of this folder. */
#ifndef NH_LOCATE_EVIDENCE_H
#define NH_LOCATE_EVIDENCE_H

#include "locate/search.h"

/* The weight that an accusation needs. A slow trial weighs 1, and a broken one 2. */
#define NH_PROOF 3

typedef struct {
    size_t *pairs; /* the indices of its trials with a partner */
    size_t pair_count;
    int alone_count;
    int alone_weight;
    int broke_alone;
    bool ok_alone;
    bool untestable;
    int good[2];   /* pairs: all of them, and those between hosts */
    bool compared; /* the speed of one of those was judged */
    bool guilty;
} nh_part_record;

typedef struct {
    const nh_search *search;
    nh_part_record *parts;
} nh_evidence;

/* Of two parts together. */
typedef struct {
    int trials;
    int weight;
    int broken;
    int good;
} nh_meetings;

nh_evidence nh_evidence_of(const nh_search *search);
void nh_evidence_free(nh_evidence *evidence);
nh_meetings nh_meetings_of(const nh_evidence *evidence, int a, int b);
int nh_trial_weight(const nh_trial *t);
/* Whether enough good trials speak for the part at one end of this bad pair. */
bool nh_is_cleared(const nh_evidence *evidence, const nh_trial *t, int part);

static inline bool nh_trial_spans_hosts(const nh_search *s, const nh_trial *t)
{
    return s->hosts[t->parts[0]] != s->hosts[t->parts[1]];
}

static inline int nh_partner_of(const nh_trial *t, int part)
{
    return t->parts[t->parts[0] == part];
}

#endif
