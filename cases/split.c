#include "split.h"

#include "sum.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char host[72];
    int rank;
} placed_rank;

/* A rank's part in the split. */
typedef struct {
    int index; /* among the members, or -1 */
    int members;
    bool uneven; /* the split takes a rank from only one of several nodes that have several */
} part;

static int by_host_and_rank(const void *first, const void *second)
{
    const placed_rank *a = first;
    const placed_rank *b = second;
    int order = strcmp(a->host, b->host);
    return order ? order : a->rank - b->rank;
}

static void choose_members(placed_rank *ranks, int count, bool from_each_host, part *parts)
{
    qsort(ranks, (size_t)count, sizeof(*ranks), by_host_and_rank);
    int hosts = 0;
    bool lone = false; /* some host has a single rank, and would be left empty */
    for (int i = 0, first = 0; i < count; i++) {
        if (i + 1 < count && strcmp(ranks[i].host, ranks[i + 1].host) == 0)
            continue;
        parts[ranks[i].rank].index = -1;
        lone |= i == first;
        first = i + 1;
        hosts++;
    }
    from_each_host &= !lone;
    int members = 0;
    for (int rank = 0; rank < count; rank++) {
        bool left_out = from_each_host ? parts[rank].index < 0 : rank == count - 1;
        parts[rank].index = left_out ? -1 : members++;
    }
    for (int rank = 0; rank < count; rank++) {
        parts[rank].members = members;
        parts[rank].uneven = hosts > 1 && !lone && !from_each_host;
    }
}

static nh_status take_part(nh_case *c, bool from_each_host, part *own)
{
    size_t count = nh_rank(c) == 0 ? (size_t)nh_rank_count(c) : 1;
    placed_rank self = {.rank = nh_rank(c)};
    snprintf(self.host, sizeof(self.host), "%s", nh_host(c));
    placed_rank *ranks = calloc(count, sizeof(*ranks));
    part *parts = calloc(count, sizeof(*parts));
    nh_status status = ranks && parts ? nh_gather(c, &self, sizeof(self), ranks)
                                      : nh_fail(c, "no host memory for the list of ranks");
    if (status == NH_OK && ranks && parts && nh_rank(c) == 0)
        choose_members(ranks, nh_rank_count(c), from_each_host, parts);
    if (status == NH_OK)
        status = nh_scatter(c, parts, sizeof(*own), own);
    free(ranks);
    free(parts);
    return status;
}

typedef struct {
    ncclComm_t parent;
    part part;
} request;

/* Not on the stack: a call that is given up on may still write it. */
static ncclComm_t child;

static ncclResult_t call_split(const void *argument)
{
    const request *r = argument;
    return ncclCommSplit(r->parent, r->part.index < 0 ? NCCL_SPLIT_NOCOLOR : 0,
                         r->part.members - r->part.index, &child, NULL);
}

static bool risks_deadlock(const nh_case *c, const part *own)
{
    const char *nvls = getenv("NCCL_NVLS_ENABLE");
    return own->uneven && nh_release_has(c, NH_TRAIT_UNEVEN_DEADLOCK) && !nh_shares_gpu(c) &&
           !(nvls && strcmp(nvls, "0") == 0);
}

static nh_status split_under_watch(nh_case *c, const request *r, ncclResult_t *result)
{
    nh_watch_result watched;
    NH_TRY(nh_watch(c, call_split, r, sizeof(*r), nh_stream(c), INFINITY, &watched, result));
    NH_TRY(nh_check_nccl(c, "ncclCommSplit", *result, ncclSuccess, false));
    int64_t returned = watched != NH_WATCH_BLOCKED;
    NH_TRY(nh_minimum(c, &returned));
    if (returned)
        return NH_OK;
    if (nh_rank(c) == 0)
        nh_warn(c, "NCCL hung in making a communicator whose nodes differ in their rank counts. "
                   "2.31.2 is known to, and NCCL_NVLS_ENABLE=0 avoids it there");
    return nh_skip(c, "ncclCommSplit did not return, as in the known deadlock of NCCL 2.31.2");
}

static nh_status sum_over_child(nh_case *c, const part *own, const sum *s)
{
    int child_size;
    int child_rank;
    NH_NCCL(c, ncclCommCount(child, &child_size));
    NH_NCCL(c, ncclCommUserRank(child, &child_rank));
    NH_EXPECT_INT(c, child_size, own->members);
    NH_EXPECT_INT(c, child_rank, own->members - 1 - own->index);
    NH_TRY(nh_fill(c, s->in, nh_input_of(s->round, own->index), nh_stream(c)));
    NH_NCCL(c, ncclAllReduce(SUM_ARGUMENTS(*s), child, nh_stream(c)));
    return nh_verify(c, "AllReduce over the split", s->out,
                     nh_reduction_of(s->round, ncclSum, own->members), nh_stream(c));
}

static nh_status split(nh_case *c, bool from_each_host)
{
    request r = {0};
    sum s;
    NH_TRY(take_part(c, from_each_host, &r.part));
    NH_TRY(nh_comm_create(c, &r.parent));
    NH_TRY(sum_prepare(c, 1, &s));
    child = r.parent; /* so that NULL can only be NCCL's answer */
    ncclResult_t result;
    if (risks_deadlock(c, &r.part))
        NH_TRY(split_under_watch(c, &r, &result));
    else
        result = call_split(&r);
    NH_TRY(nh_check_nccl(c, "ncclCommSplit", result, ncclSuccess, true));
    NH_ASSERT(c, child != r.parent, "ncclCommSplit did not set its output");
    nh_comm_adopt(c, child);
    bool member = r.part.index >= 0;
    NH_ASSERT(c, member == (child != NULL), "%s",
              member ? "a rank with a colour got no communicator"
                     : "NCCL_SPLIT_NOCOLOR gave a communicator");
    if (member)
        NH_TRY(sum_over_child(c, &r.part, &s));
    nh_note(c, "%d of %d ranks", r.part.members, nh_rank_count(c));
    return sum_run(c, 2, r.parent);
}

nh_status split_nocolor(nh_case *c)
{
    return split(c, true);
}

nh_status split_uneven(nh_case *c)
{
    return split(c, false);
}
