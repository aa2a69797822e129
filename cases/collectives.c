/* Every collective against the formula: types, operators, roots, placements, counts, alignments. */
#include "collective.h"
#include "suites.h"

#include <stdio.h>

#define GUARD_BYTES 256
#define MOST_MISALIGNMENT 3
#define MOST_ROOTS 64
#define MEDIUM_SPAN 16384
#define LARGE_COUNT (((size_t)1 << 31) + 65539)
/* Guards hold data of their own, since poison would not show poison written over it. */
#define GUARD_ROUND 0

typedef enum { NONE, ONE, ODD, MEDIUM, BIG, COUNT_KINDS } count_kind;

/* Elements by which the input and the output start late. */
static const size_t misalignments[][2] = {{0, 0}, {1, 1}, {MOST_MISALIGNMENT, 2}};
#define MISALIGNMENTS 3

typedef struct {
    call call;
    nh_array arenas[2];
    unsigned long calls;
} bench;

/* MEDIUM and BIG leave a remainder for any number of ranks above one, give every rank its turns in
 * the pattern, and fall on different sides of NCCL's choice of protocol. */
static size_t count_of(const nh_case *c, const call *k, count_kind kind)
{
    static const size_t small[] = {[NONE] = 0, [ONE] = 1, [ODD] = 33};
    if (kind < MEDIUM)
        return small[kind];
    size_t ranks = (size_t)k->ranks;
    size_t span = kind == MEDIUM ? MEDIUM_SPAN : nh_quick(c) ? MIB / 16 : MIB;
    if (k->kind->splits || k->kind->gathers)
        return span / ranks / ranks * ranks + (ranks > 32 ? 33 : ranks + 1);
    return (span / ranks + 32) * ranks + 1;
}

static nh_status check_guards(nh_case *c, const call *k, nh_array output, const char *what)
{
    nh_array guards[] = {output, nh_slice(output, output.count, GUARD_BYTES / k->element_size)};
    guards[0].data = (char *)output.data - GUARD_BYTES;
    guards[0].count = guards[1].count;
    nh_pattern pattern = nh_input_for(GUARD_ROUND, NH_OP_NONE, k->rank);
    for (int i = 0; i < 2; i++) {
        char name[256];
        snprintf(name, sizeof(name), "%s: guard band %s the output", what ? what : "",
                 i ? "after" : "before");
        NH_TRY(what ? nh_verify(c, name, guards[i], pattern, k->stream)
                    : nh_fill(c, guards[i], pattern, k->stream));
    }
    return NH_OK;
}

static void describe(const call *k, const size_t late[2], char *what, size_t size)
{
    char root[24] = "";
    if (k->kind->rooted)
        snprintf(root, sizeof(root), ", root %d", k->root);
    snprintf(what, size, "%s %s %s, count %zu%s, %s, misaligned by %zu and %zu", k->kind->function,
             nh_type_name(k->type), nh_op_name(k->op), k->count, root,
             k->in_place ? "in place" : "out of place", late[k->in_place], late[1]);
}

static nh_status verify_call(nh_case *c, call *k, const char *what)
{
    char name[256];
    nh_array output;
    nh_pattern expected = call_output(k, &output);
    NH_TRY(call_excuse_tail(c, k, &output, expected));
    snprintf(name, sizeof(name), "%s: output", what);
    NH_TRY(call_verify(c, k, name, output, expected));
    snprintf(name, sizeof(name), "%s: input", what);
    return k->in_place ? NH_OK : nh_verify(c, name, k->send, call_input(k), k->stream);
}

static nh_status try_call(nh_case *c, bench *b, const size_t late[2])
{
    call *k = &b->call;
    char *bases[2];
    for (int i = 0; i < 2; i++)
        bases[i] = (char *)b->arenas[i].data + GUARD_BYTES + late[i] * k->element_size;
    call_place(k, bases[0], bases[1]);
    nh_array guarded = k->in_place
                           ? (nh_array){.data = bases[1], .count = call_span(k), .type = k->type}
                           : k->recv;
    char what[192];
    describe(k, late, what, sizeof(what));

    NH_TRY(check_guards(c, k, guarded, NULL));
    NH_TRY(call_fill(c, k));
    ncclResult_t result = k->issue(k, k->send.data, k->recv.data);
    if (result == ncclInvalidArgument && call_expects_refusal(c, k))
        return NH_OK;
    NH_TRY(nh_check_nccl(c, what, result, ncclSuccess, false));
    NH_TRY(verify_call(c, k, what));
    NH_TRY(check_guards(c, k, guarded, what));
    b->calls++;
    /* The next call may connect, which blocks on the host where a peer's failure cannot end it. */
    return nh_checkpoint(c);
}

/* `turn` picks the root, the placement and the alignment. */
static nh_status try_turn(nh_case *c, bench *b, count_kind count, uint64_t turn, int root)
{
    call *k = &b->call;
    k->count = count_of(c, k, count);
    k->root = k->kind->rooted ? root : 0;
    k->in_place = k->kind->in_place && turn % 2;
    return try_call(c, b, misalignments[turn % MISALIGNMENTS]);
}

static nh_status try_product(nh_case *c, bench *b, ncclDataType_t type)
{
    const nh_collective *kind = b->call.kind;
    for (int op = 0; op < (kind->reduces ? OP_COUNT : 1); op++) {
        NH_TRY(call_choose(c, &b->call, type, (ncclRedOp_t)op));
        for (int root = 0; root < (kind->rooted ? b->call.ranks : 1); root++)
            for (count_kind count = NONE; count < COUNT_KINDS; count++)
                for (uint64_t turn = 0; turn < (kind->in_place ? 2U : 1U) * MISALIGNMENTS; turn++)
                    NH_TRY(try_turn(c, b, count, turn, root));
    }
    return NH_OK;
}

/* Each operator gets a medium count and a small one, and one of them a big count. Over the six,
 * the type meets every placement with every alignment, and each small count in both placements.
 * The seed turns the pairings, so that a soak covers the product in time. */
static nh_status try_subset(nh_case *c, bench *b, ncclDataType_t type)
{
    uint64_t shift = nh_seed(c) + (uint64_t)type;
    for (uint64_t op = 0; op < OP_COUNT; op++) {
        uint64_t turn = op + shift;
        int root = (int)((b->calls + nh_seed(c)) % (uint64_t)b->call.ranks);
        NH_TRY(call_choose(c, &b->call, type, (ncclRedOp_t)op));
        NH_TRY(try_turn(c, b, MEDIUM, turn, root));
        NH_TRY(try_turn(c, b, (count_kind)((op / 2 + shift / 6) % MEDIUM), turn + 1,
                        (root + 1) % b->call.ranks));
        if (op == shift / 2 % OP_COUNT)
            NH_TRY(try_turn(c, b, BIG, shift, root));
    }
    return NH_OK;
}

static nh_status try_types(nh_case *c, bench *b, int first_type, int end_type)
{
    for (int type = first_type; type < end_type; type++)
        NH_TRY((nh_exhaustive(c) ? try_product : try_subset)(c, b, (ncclDataType_t)type));
    /* Every call costs rank 0 a message for each rank, so large jobs get a sample of the roots. */
    int stride = nh_exhaustive(c) ? 1 : (b->call.ranks + MOST_ROOTS - 1) / MOST_ROOTS;
    int first = (int)(nh_seed(c) % (uint64_t)stride);
    for (int root = first; b->call.kind->rooted && root < b->call.ranks; root += stride) {
        NH_TRY(call_choose(c, &b->call,
                           (ncclDataType_t)(first_type + root % (end_type - first_type)), ncclSum));
        NH_TRY(try_turn(c, b, MEDIUM, (uint64_t)root + nh_seed(c), root));
    }
    return NH_OK;
}

/* Collectives [first, end) with types [first_type, end_type), again for as long as a soak lasts. */
static nh_status try_collectives(nh_case *c, const nh_collective *first, const nh_collective *end,
                                 int first_type, int end_type, bool may_reduce)
{
    bench b = {0};
    NH_TRY(call_open(c, first, &b.call));
    size_t most = 0;
    for (b.call.kind = first; b.call.kind < end; b.call.kind++) {
        b.call.count = count_of(c, &b.call, BIG);
        most = call_span(&b.call) > most ? call_span(&b.call) : most;
    }
    for (int i = 0; i < 2; i++)
        NH_TRY(nh_alloc(c, ncclUint8, (most + MOST_MISALIGNMENT) * sizeof(double) + 2 * GUARD_BYTES,
                        &b.arenas[i]));
    NH_TRY(nh_barrier(c));

    unsigned long calls = 0;
    unsigned long passes = 0;
    for (bool again = true; again; passes++) {
        b.calls = b.call.round = GUARD_ROUND; /* so that a pass depends on its seed alone */
        for (b.call.kind = first; b.call.kind < end; b.call.kind++)
            if (may_reduce || !b.call.kind->reduces)
                NH_TRY(try_types(c, &b, first_type, end_type));
        calls += b.calls;
        NH_TRY(nh_soak(c, &again));
    }
    nh_note(c, "%lu calls in %lu pass%s", calls, passes, passes == 1 ? "" : "es");
    return NH_OK;
}

static nh_status one_collective(nh_case *c)
{
    const nh_collective *kind = nh_param(c);
    bool has_own_call = kind == &collectives[ALL_TO_ALL] || kind == &collectives[GATHER] ||
                        kind == &collectives[SCATTER];
    if (has_own_call && !nh_release_has(c, NH_TRAIT_ALL_TO_ALL))
        nh_note(c, "through grouped ncclSend and ncclRecv");
    return try_collectives(c, kind, kind + 1, 0, FIRST_FP8_TYPE, true);
}

/* Where FP8 cannot be reduced it is still moved, and the case then skips for the rest. */
static nh_status fp8(nh_case *c)
{
    const char *no_moving;
    const char *no_reducing;
    NH_TRY(why_no_fp8(c, false, &no_moving));
    NH_TRY(why_no_fp8(c, true, &no_reducing));
    if (!no_moving)
        NH_TRY(try_collectives(c, collectives, collectives + COLLECTIVE_COUNT, FIRST_FP8_TYPE,
                               TYPE_COUNT, !no_reducing));
    return no_reducing ? nh_skip(c, "%s", no_reducing) : NH_OK;
}

static nh_status large_count(nh_case *c)
{
    bench b = {0};
    int64_t spare;
    NH_TRY(call_open(c, &collectives[ALL_REDUCE], &b.call));
    NH_TRY(spare_bytes(c, &spare));
    if (spare < (int64_t)LARGE_COUNT)
        return nh_skip(c, "needs 2 GiB of device memory to spare on every rank");
    NH_TRY(nh_alloc(c, ncclUint8, LARGE_COUNT + 2 * GUARD_BYTES, &b.arenas[1]));
    NH_TRY(call_choose(c, &b.call, ncclUint8, ncclSum));
    NH_TRY(nh_barrier(c));
    b.arenas[0] = b.arenas[1];
    b.call.count = LARGE_COUNT;
    b.call.in_place = true;
    return try_call(c, &b, misalignments[0]);
}

/* NCCL changes protocol, algorithm and channel count with the size. */
static nh_status every_size(nh_case *c)
{
    bench b = {0};
    call *k = &b.call;
    size_t most_bytes = nh_quick(c) ? MIB : 64 * MIB;
    NH_TRY(call_open(c, collectives, k));
    for (int i = 0; i < 2; i++)
        NH_TRY(nh_alloc(c, ncclUint8,
                        most_bytes + (size_t)k->ranks * sizeof(float) + 2 * GUARD_BYTES,
                        &b.arenas[i]));
    NH_TRY(nh_barrier(c));
    for (k->kind = collectives; k->kind < collectives + COLLECTIVE_COUNT; k->kind++) {
        NH_TRY(call_choose(c, k, k->kind->reduces ? ncclFloat32 : ncclUint8, ncclSum));
        size_t share_bytes =
            k->element_size * (k->kind->splits || k->kind->gathers ? (size_t)k->ranks : 1);
        for (size_t size_bytes = 8; size_bytes <= most_bytes; size_bytes *= 2) {
            uint64_t turn = b.calls + nh_seed(c);
            k->count = (size_bytes + share_bytes - 1) / share_bytes;
            k->root = k->kind->rooted ? (int)(turn / 2 % (uint64_t)k->ranks) : 0;
            k->in_place = k->kind->in_place && turn % 2;
            NH_TRY(try_call(c, &b, misalignments[0]));
        }
    }
    nh_note(c, "%lu calls", b.calls);
    return NH_OK;
}

#define COLLECTIVE(name_, id, checks_)                                                             \
    {                                                                                              \
        .name = (name_), .run = one_collective, .param = &collectives[id],                         \
        .checks = checks_ ", in every type but FP8", .flags = NH_CASE_SOAKS                        \
    }

static const nh_case_def cases[] = {
    COLLECTIVE("all-reduce", ALL_REDUCE, "AllReduce with every operator"),
    COLLECTIVE("reduce-scatter", REDUCE_SCATTER, "ReduceScatter with every operator"),
    COLLECTIVE("all-gather", ALL_GATHER, "AllGather"),
    COLLECTIVE("broadcast", BROADCAST, "Broadcast from each root (64 at most)"),
    COLLECTIVE("reduce", REDUCE, "Reduce with every operator and root"),
    COLLECTIVE("all-to-all", ALL_TO_ALL, "AlltoAll"),
    COLLECTIVE("gather", GATHER, "Gather to each root (64 at most)"),
    COLLECTIVE("scatter", SCATTER, "Scatter from each root (64 at most)"),
    COLLECTIVE("send-recv", SEND_RECV, "a ring of sends and receives"),
    {.name = "fp8",
     .run = fp8,
     .flags = NH_CASE_SOAKS,
     .checks = "all nine collectives in both FP8 types"},
    {.name = "sizes",
     .run = every_size,
     .checks = "all nine collectives at every power of two from 8 bytes to 64 MiB; with --quick to "
               "1 MiB"},
    {.name = "large-count",
     .run = large_count,
     .flags = NH_CASE_NOT_QUICK,
     .timeout_s = LONG_TIMEOUT_S,
     .checks = "an AllReduce of more than 2^31 elements; left out by --quick"},
};

const nh_suite_def nh_collectives_suite = NH_SUITE("collectives", cases);
