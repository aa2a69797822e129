/* Finds the bad node or link. Rank 0 plans each round, and every round has fresh processes, so that
 * a pair that hangs can be tried again. Rank 0 carries the trials from one to the next. */
#include "pairs_trial.h"
#include "suites.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_MARGIN_PERCENT 15.0

static const char *const result_names[] = {[TRIAL_OK] = "ok",
                                           [TRIAL_SLOW] = "slow",
                                           [TRIAL_HUNG] = "hung",
                                           [TRIAL_WRONG] = "wrong data",
                                           [TRIAL_ERROR] = "error"};
static const char *const verdict_names[] = {[HOST_PASSED] = "passed",
                                            [HOST_NOT_COMPARED] = "not compared",
                                            [HOST_NOT_LOCALISED] = "not localised",
                                            [HOST_LINK] = "link",
                                            [HOST_NODE] = "node"};

typedef struct {
    char name[72];
} host_name;

/* What one rank is told at the end. */
typedef struct {
    host_verdict own;
    host_verdict worst; /* of any host */
    char text[400];
} sentence;

/* Rank 0's. The arrays have an item for each rank, which is enough for the hosts too. */
typedef struct {
    search search;
    size_t planned; /* trials after those that have run */
    host_name *names_by_rank;
    int *host_of;
    int *first_rank;
    int *rank_counts;
    int *trial_of_host;
    role *roles;
    ncclUniqueId *ids;
    outcome *outcomes;
    host_finding *findings;
    sentence *sentences;
} board;

static const char *name_of(const board *b, int host)
{
    return host < 0 ? "" : b->names_by_rank[b->first_rank[host]].name;
}

static nh_status open_board(nh_case *c, board *b)
{
    size_t ranks = (size_t)nh_rank_count(c);
    size_t carried_size;
    const void *carried = nh_carried(c, &carried_size);
    b->search = (search){.margin_percent = nh_margin_percent(c, DEFAULT_MARGIN_PERCENT),
                         .trial_count = carried_size / sizeof(trial)};
    bool ok = true;
#define ALLOCATE(field, count) (ok &= ((field) = calloc(count, sizeof(*(field)))) != NULL)
    ALLOCATE(b->search.trials, b->search.trial_count + ranks);
    ALLOCATE(b->names_by_rank, ranks);
    ALLOCATE(b->host_of, ranks);
    ALLOCATE(b->first_rank, ranks);
    ALLOCATE(b->rank_counts, ranks);
    ALLOCATE(b->trial_of_host, ranks);
    ALLOCATE(b->roles, ranks);
    ALLOCATE(b->ids, ranks);
    ALLOCATE(b->outcomes, ranks);
    ALLOCATE(b->findings, ranks);
    ALLOCATE(b->sentences, ranks);
#undef ALLOCATE
    NH_ASSERT(c, ok, "out of host memory");
    b->search.rank_counts = b->rank_counts;
    if (carried)
        memcpy(b->search.trials, carried, carried_size);
    return NH_OK;
}

static void close_board(board *b)
{
    void *blocks[] = {b->search.trials, b->names_by_rank, b->host_of,  b->first_rank,
                      b->rank_counts,   b->trial_of_host, b->roles,    b->ids,
                      b->outcomes,      b->findings,      b->sentences};
    for (size_t i = 0; i < sizeof(blocks) / sizeof(blocks[0]); i++)
        free(blocks[i]);
}

static void find_hosts(board *b, int rank_count)
{
    for (int rank = 0; rank < rank_count; rank++) {
        int host = b->search.host_count - 1; /* most often that of the rank before */
        while (host >= 0 && strcmp(name_of(b, host), b->names_by_rank[rank].name) != 0)
            host--;
        if (host < 0)
            b->first_rank[host = b->search.host_count++] = rank;
        b->host_of[rank] = host;
        b->rank_counts[host]++;
    }
}

static int ranks_in(const board *b, const trial *t)
{
    return b->rank_counts[t->host] + (t->peer < 0 ? 0 : b->rank_counts[t->peer]);
}

static nh_status plan_round(nh_case *c, board *b)
{
    search *s = &b->search;
    trial *next = s->trials + s->trial_count;
    find_hosts(b, nh_rank_count(c));
    NH_ASSERT(c, search_judge(s) && search_plan(s, next, &b->planned), "out of host memory");
    for (int host = 0; host < s->host_count; host++)
        b->trial_of_host[host] = -1;
    for (size_t i = 0; i < b->planned; i++)
        b->trial_of_host[next[i].host] =
            b->trial_of_host[next[i].peer < 0 ? next[i].host : next[i].peer] = (int)i;
    int *seated = calloc(b->planned + 1, sizeof(int));
    NH_ASSERT(c, seated, "out of host memory");
    for (int rank = 0; rank < nh_rank_count(c); rank++) {
        int i = b->trial_of_host[b->host_of[rank]];
        b->roles[rank] =
            i < 0 ? (role){.trial = -1}
                  : (role){.trial = i, .rank = seated[i]++, .rank_count = ranks_in(b, &next[i])};
    }
    free(seated);
    return NH_OK;
}

/* The first rank of each trial makes its id, since NCCL's root then listens on that host. */
static nh_status hand_out_roles(nh_case *c, board *b, role *own)
{
    NH_TRY(nh_scatter(c, b->roles, sizeof(role), own));
    if (own->trial >= 0 && own->rank == 0)
        NH_NCCL(c, ncclGetUniqueId(&own->id));
    NH_TRY(nh_gather(c, own, sizeof(role), b->roles));
    for (int rank = 0; b->roles && rank < nh_rank_count(c); rank++) {
        role *r = &b->roles[rank];
        if (r->trial >= 0 && r->rank == 0)
            b->ids[r->trial] = r->id;
        if (r->trial >= 0)
            r->id = b->ids[r->trial];
    }
    return nh_scatter(c, b->roles, sizeof(role), own);
}

static nh_status play_round(nh_case *c, board *b)
{
    role own;
    outcome o;
    NH_TRY(hand_out_roles(c, b, &own));
    NH_TRY(trial_run(c, &own, &o));
    NH_TRY(nh_gather(c, &o, sizeof(o), b->outcomes));
    NH_TRY(nh_checkpoint(c));
    if (!b->outcomes)
        return nh_restart(c, "", 1);
    search *s = &b->search;
    for (int rank = 0; rank < nh_rank_count(c); rank++) {
        if (b->roles[rank].trial < 0)
            continue;
        trial *t = s->trials + s->trial_count + b->roles[rank].trial;
        const outcome *seen = &b->outcomes[rank];
        t->result = seen->result > t->result ? seen->result : t->result;
        t->median_us = seen->median_us > t->median_us ? seen->median_us : t->median_us;
        t->worst_us = seen->worst_us > t->worst_us ? seen->worst_us : t->worst_us;
    }
    return nh_restart(c, s->trials, (s->trial_count + b->planned) * sizeof(trial));
}

static nh_status record_all(nh_case *c, const board *b)
{
    const search *s = &b->search;
    for (size_t i = 0; i < s->trial_count; i++) {
        const trial *t = &s->trials[i];
        NH_TRY(NH_RECORD(c, "trials", NH_INT("line", i), NH_INT("round", t->round),
                         NH_TEXT("host", name_of(b, t->host)), NH_TEXT("peer", name_of(b, t->peer)),
                         NH_INT("ranks", ranks_in(b, t)), NH_INT("size_bytes", trial_bytes(c)),
                         NH_TEXT("result", result_names[t->result]),
                         NH_REAL("median_us", t->median_us), NH_REAL("worst_us", t->worst_us)));
    }
    for (int host = 0; host < s->host_count; host++) {
        const host_finding *f = &b->findings[host];
        NH_TRY(NH_RECORD(c, "hosts", NH_INT("line", host), NH_TEXT("host", name_of(b, host)),
                         NH_TEXT("verdict", verdict_names[f->verdict]),
                         NH_TEXT("peer", name_of(b, f->peer)),
                         NH_TEXT("symptom", f->worst ? result_names[f->worst->result] : "")));
    }
    return NH_OK;
}

static nh_status pass_sentences(nh_case *c, board *b)
{
    NH_ASSERT(c, search_conclude(&b->search, b->findings), "out of host memory");
    sentence all = {0};
    for (int host = 0; host < b->search.host_count; host++) {
        const host_finding *f = &b->findings[host];
        size_t used = strlen(all.text);
        all.worst = f->verdict > all.worst ? f->verdict : all.worst;
        if (f->worst && (f->peer < 0 || host < f->peer || b->findings[f->peer].peer != host))
            snprintf(all.text + used, sizeof(all.text) - used, "%s%s: %s%s%s (%s%s)",
                     used ? "; " : "", verdict_names[f->verdict], name_of(b, host),
                     f->peer < 0 ? "" : " with ", name_of(b, f->peer),
                     result_names[f->worst->result], f->worst->peer < 0 ? " alone" : "");
    }
    if (all.worst < HOST_NOT_LOCALISED)
        snprintf(all.text, sizeof(all.text), "%d host%s in %zu trial%s", b->search.host_count,
                 b->search.host_count == 1 ? "" : "s", b->search.trial_count,
                 b->search.trial_count == 1 ? "" : "s");
    for (int rank = 0; rank < nh_rank_count(c); rank++) {
        b->sentences[rank] = all;
        b->sentences[rank].own = b->findings[b->host_of[rank]].verdict;
    }
    return record_all(c, b);
}

static nh_status conclude(nh_case *c, board *b)
{
    sentence s;
    if (b->sentences)
        NH_TRY(pass_sentences(c, b));
    NH_TRY(nh_scatter(c, b->sentences, sizeof(s), &s));
    NH_ASSERT(c, s.own < HOST_LINK, "%s", s.text);
    if (s.worst == HOST_NOT_LOCALISED)
        return nh_fail_blameless(c, "%s", s.text);
    if (s.worst == HOST_NOT_COMPARED)
        return nh_skip(
            c, "%s gave right data, but speed needs 3 hosts with one rank count to be compared",
            s.text);
    nh_note(c, "%s: none is slow or broken", s.text);
    return NH_OK;
}

static nh_status take_turn(nh_case *c, board *b)
{
    host_name own = {0};
    snprintf(own.name, sizeof(own.name), "%s", nh_host(c));
    if (nh_rank(c) == 0)
        NH_TRY(open_board(c, b));
    NH_TRY(nh_gather(c, &own, sizeof(own), b->names_by_rank));
    if (b->names_by_rank)
        NH_TRY(plan_round(c, b));
    NH_TRY(nh_broadcast(c, &b->planned, sizeof(b->planned), 0));
    return b->planned ? play_round(c, b) : conclude(c, b);
}

static nh_status find_bad_hosts(nh_case *c)
{
    board b = {0};
    nh_status status = take_turn(c, &b);
    close_board(&b);
    return status;
}

static const nh_case_def cases[] = {
    {.name = "nodes",
     .run = find_bad_hosts,
     .flags = NH_CASE_ON_REQUEST | NH_CASE_ISOLATED | NH_CASE_HAS_MARGIN,
     .settings = "NCCL_COMM_BLOCKING=1",
     .timeout_s = LONG_TIMEOUT_S,
     .checks = "finds the host or link that is slow, hangs or gives wrong data"},
};

const nh_suite_def nh_pairs_suite = NH_SUITE("pairs", cases);
