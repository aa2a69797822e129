#include "collective.h"

#define NCCL_ROOM_BYTES ((int64_t)1 << 30)

/* Older headers lack these. The journal defines them, so they link against any NCCL. */
ncclResult_t ncclAlltoAll(const void *, void *, size_t, ncclDataType_t, ncclComm_t, cudaStream_t);
ncclResult_t ncclGather(const void *, void *, size_t, ncclDataType_t, int, ncclComm_t,
                        cudaStream_t);
ncclResult_t ncclScatter(const void *, void *, size_t, ncclDataType_t, int, ncclComm_t,
                         cudaStream_t);

static ncclResult_t all_reduce(const call *k, const char *send, char *recv)
{
    return ncclAllReduce(send, recv, k->count, k->type, k->handle, k->comm, k->stream);
}

static ncclResult_t reduce_scatter(const call *k, const char *send, char *recv)
{
    return ncclReduceScatter(send, recv, k->count, k->type, k->handle, k->comm, k->stream);
}

static ncclResult_t all_gather(const call *k, const char *send, char *recv)
{
    return ncclAllGather(send, recv, k->count, k->type, k->comm, k->stream);
}

static ncclResult_t broadcast(const call *k, const char *send, char *recv)
{
    return ncclBroadcast(send, recv, k->count, k->type, k->root, k->comm, k->stream);
}

static ncclResult_t reduce(const call *k, const char *send, char *recv)
{
    return ncclReduce(send, recv, k->count, k->type, k->handle, k->root, k->comm, k->stream);
}

/* Peers [first, end), each with its own count of the buffer. */
typedef struct {
    int first;
    int end;
} peers;

static ncclResult_t exchange(const call *k, const char *send, peers to, char *recv, peers from)
{
    size_t bytes = k->count * k->element_size;
    ncclResult_t result = ncclGroupStart();
    if (result != ncclSuccess)
        return result;
    for (int peer = to.first; peer < to.end && result == ncclSuccess; peer++, send += bytes)
        result = ncclSend(send, k->count, k->type, peer, k->comm, k->stream);
    for (int peer = from.first; peer < from.end && result == ncclSuccess; peer++, recv += bytes)
        result = ncclRecv(recv, k->count, k->type, peer, k->comm, k->stream);
    return end_group(result);
}

static peers only(int peer)
{
    return (peers){peer, peer + 1};
}

static peers all_if(const call *k, bool condition)
{
    return (peers){0, condition ? k->ranks : 0};
}

static ncclResult_t all_to_all(const call *k, const char *send, char *recv)
{
    return k->native ? ncclAlltoAll(send, recv, k->count, k->type, k->comm, k->stream)
                     : exchange(k, send, all_if(k, true), recv, all_if(k, true));
}

static ncclResult_t gather(const call *k, const char *send, char *recv)
{
    return k->native ? ncclGather(send, recv, k->count, k->type, k->root, k->comm, k->stream)
                     : exchange(k, send, only(k->root), recv, all_if(k, k->rank == k->root));
}

static ncclResult_t scatter(const call *k, const char *send, char *recv)
{
    return k->native ? ncclScatter(send, recv, k->count, k->type, k->root, k->comm, k->stream)
                     : exchange(k, send, all_if(k, k->rank == k->root), recv, only(k->root));
}

static int previous(const call *k)
{
    return (k->rank + k->ranks - 1) % k->ranks;
}

static ncclResult_t send_recv(const call *k, const char *send, char *recv)
{
    return exchange(k, send, only((k->rank + 1) % k->ranks), recv, only(previous(k)));
}

const nh_collective collectives[PATTERNS_END] = {NH_COLLECTIVES(NH_COLLECTIVE)
                                                     NH_SWEEP_PATTERNS(NH_COLLECTIVE)};

static ncclResult_t (*const issuers[PATTERNS_END])(const call *, const char *, char *) = {
    [ALL_REDUCE] = all_reduce, [REDUCE_SCATTER] = reduce_scatter,
    [ALL_GATHER] = all_gather, [BROADCAST] = broadcast,
    [REDUCE] = reduce,         [ALL_TO_ALL] = all_to_all,
    [GATHER] = gather,         [SCATTER] = scatter,
    [SEND_RECV] = send_recv,   [ALL_TO_ALL_V] = all_to_all_v,
    [HYPERCUBE] = hypercube};

call call_on_all_ranks(const nh_case *c, const nh_collective *kind)
{
    return (call){.kind = kind,
                  .stream = nh_stream(c),
                  .rank = nh_rank(c),
                  .ranks = nh_rank_count(c),
                  .native = nh_release_has(c, NH_TRAIT_ALL_TO_ALL)};
}

nh_status call_open(nh_case *c, const nh_collective *kind, call *k)
{
    *k = call_on_all_ranks(c, kind);
    return nh_comm_create(c, &k->comm);
}

nh_status call_choose(nh_case *c, call *k, ncclDataType_t type, ncclRedOp_t op)
{
    if (k->op == NH_OP_PREMULTIPLIED_SUM)
        NH_NCCL(c, ncclRedOpDestroy(k->handle, k->comm));
    k->issue = issuers[k->kind - collectives];
    k->type = type;
    k->element_size = nh_array_bytes((nh_array){.count = 1, .type = type});
    k->op = k->handle = k->kind->reduces ? op : NH_OP_NONE;
    uint64_t scalar = nh_scalar_of(type, k->rank);
    if (k->op == NH_OP_PREMULTIPLIED_SUM)
        NH_NCCL(c, ncclRedOpCreatePreMulSum(&k->handle, &scalar, type, ncclScalarHostImmediate,
                                            k->comm));
    return NH_OK;
}

static bool is_all_to_all_v(const call *k)
{
    return k->kind == &collectives[ALL_TO_ALL_V];
}

size_t call_span(const call *k)
{
    if (is_all_to_all_v(k))
        return all_to_all_v_span(k);
    return k->kind->splits || k->kind->gathers ? k->count * (size_t)k->ranks : k->count;
}

void call_place(call *k, void *send_base, void *recv_base)
{
    nh_array send = {.data = k->in_place ? recv_base : send_base, .type = k->type};
    nh_array recv = {.data = recv_base, .type = k->type};
    size_t own =
        k->in_place && k->kind->splits != k->kind->gathers ? (size_t)k->rank * k->count : 0;
    k->send = k->kind->splits ? nh_slice(send, 0, call_span(k)) : nh_slice(send, own, k->count);
    k->recv = k->kind->gathers ? nh_slice(recv, 0, call_span(k)) : nh_slice(recv, own, k->count);
}

/* Gathered inputs are slices of one sequence, so that an output is one stretch of it. */
nh_pattern call_input(const call *k)
{
    if (!k->kind->gathers)
        return nh_input_for(k->round, k->op, k->rank);
    nh_pattern own =
        nh_pattern_from(nh_input_for(k->round, NH_OP_NONE, 0), (size_t)k->rank * k->count);
    return k->kind->splits ? nh_pattern_strided(own, k->count, call_span(k)) : own;
}

nh_pattern call_output(const call *k, nh_array *array)
{
    const nh_collective *kind = k->kind;
    bool has_output = !kind->to_root || k->rank == k->root;
    *array = !has_output && k->in_place ? k->send : k->recv;
    if (is_all_to_all_v(k))
        return nh_input_for(k->round, NH_OP_NONE, k->rank);
    if (!has_output)
        return k->in_place ? call_input(k) : nh_poison();
    int source = kind->gathers ? 0 : kind->rooted ? k->root : previous(k);
    nh_pattern whole = kind->reduces ? nh_reduction_of(k->round, k->op, k->ranks)
                                     : nh_input_for(k->round, NH_OP_NONE, source);
    return nh_pattern_from(whole, kind->splits ? (size_t)k->rank * k->recv.count : 0);
}

/* The rank whose share holds all `wrong` elements, or -1. */
static nh_status find_sender(nh_case *c, const call *k, nh_array output, nh_pattern expected,
                             size_t wrong, int *sender)
{
    *sender = k->kind->gathers ? -1 : k->kind->rooted ? k->root : previous(k);
    for (int rank = 0; k->kind->gathers && rank < k->ranks; rank++) {
        size_t first = (size_t)rank * k->count;
        size_t in_share;
        NH_TRY(nh_count_wrong(c, nh_slice(output, first, k->count),
                              nh_pattern_from(expected, first), k->stream, &in_share));
        if (in_share) {
            *sender = in_share == wrong ? rank : -1;
            break;
        }
    }
    return NH_OK;
}

/* A flipped bit, or output that was never written, may as well be the receiver's doing. A share
 * that arrives as nothing but zeros was lost before it. */
nh_status call_verify(nh_case *c, const call *k, const char *what, nh_array output,
                      nh_pattern expected)
{
    size_t wrong;
    int sender = -1;
    NH_TRY(nh_count_wrong(c, output, expected, k->stream, &wrong));
    if (!wrong)
        return NH_OK;
    if (!k->kind->reduces && !k->kind->is_pattern && (!k->kind->to_root || k->rank == k->root) &&
        output.count == k->recv.count)
        NH_TRY(find_sender(c, k, output, expected, wrong, &sender));
    if (sender < 0)
        return nh_verify(c, what, output, expected, k->stream);
    nh_array share = nh_slice(output, k->kind->gathers ? (size_t)sender * k->count : 0, k->count);
    nh_array bytes = {.data = share.data, .count = nh_array_bytes(share), .type = ncclUint8};
    size_t not_zero;
    NH_TRY(nh_count_wrong(c, bytes, nh_reduction_of(0, ncclSum, 0), k->stream, &not_zero));
    nh_status status = nh_verify(c, what, output, expected, k->stream);
    nh_name_sender(c, k->job_ranks ? k->job_ranks[sender] : sender, !not_zero && bytes.count >= 8);
    return status;
}

/* NCCL gives a lone rank a kernel only to scale its data, and otherwise a copy. */
static bool scales_alone(const call *k)
{
    return k->ranks == 1 &&
           (k->op == NH_OP_PREMULTIPLIED_SUM || (k->op == ncclAvg && k->type >= ncclFloat16));
}

bool call_expects_refusal(nh_case *c, call *k)
{
    bool refused = scales_alone(k) && k->type >= FIRST_FP8_TYPE;
    if (refused && !k->refusal_noted)
        nh_note(c, LONE_FP8_REFUSAL);
    k->refusal_noted |= refused;
    return refused;
}

/* That kernel has a block for each 16 KiB, up to 32. Each takes count / blocks elements, rounded
 * down and then up to 16 bytes. */
static size_t count_that_blocks_cover(const call *k)
{
    size_t blocks = (k->count * k->element_size + 16383) / 16384;
    size_t pack = 16 / k->element_size;
    blocks = blocks < 32 ? blocks : 32;
    return blocks ? blocks * ((k->count / blocks + pack - 1) / pack * pack) : 0;
}

nh_status call_excuse_tail(nh_case *c, call *k, nh_array *output, nh_pattern expected)
{
    size_t covered = count_that_blocks_cover(k);
    if (!scales_alone(k) || covered >= k->count ||
        !nh_release_has(c, NH_TRAIT_LONE_RANK_DROPS_TAIL))
        return NH_OK;
    nh_array tail = nh_slice(*output, covered, k->count - covered);
    nh_pattern before = k->in_place ? call_input(k) : nh_poison();
    size_t wrong;
    size_t written;
    NH_TRY(nh_count_wrong(c, tail, nh_pattern_from(expected, covered), k->stream, &wrong));
    NH_TRY(nh_count_wrong(c, tail, nh_pattern_from(before, covered), k->stream, &written));
    if (!wrong || written)
        return NH_OK;
    output->count = covered;
    if (k->tail_noted)
        return NH_OK;
    k->tail_noted = true;
    nh_note(c, "a known defect of NCCL left the last %zu of %zu elements unwritten in %s %s",
            tail.count, k->count, nh_type_name(k->type), nh_op_name(k->op));
    nh_warn(c, "with one rank, this NCCL leaves the end of some pre-multiplied sums and "
               "floating-point averages unwritten. That is a known defect of 2.19.1 to 2.29.3, "
               "not a fault of the GPU; 2.29.7 is free of it");
    return NH_OK;
}

nh_status call_fill(nh_case *c, call *k)
{
    k->round++;
    if (k->recv.data != k->send.data || k->recv.count > k->send.count)
        NH_TRY(nh_fill(c, k->recv, nh_poison(), k->stream));
    return is_all_to_all_v(k) ? all_to_all_v_fill(c, k)
                              : nh_fill(c, k->send, call_input(k), k->stream);
}

nh_status why_no_fp8(nh_case *c, bool reducing, const char **reason)
{
    int device;
    int major;
    NH_CUDA(c, cudaGetDevice(&device));
    NH_CUDA(c, cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device));
    int64_t least = major;
    NH_TRY(nh_minimum(c, &least));
    *reason = !nh_release_has(c, NH_TRAIT_FP8) ? "FP8 needs NCCL 2.24"
              : reducing && least < 9          ? "reducing FP8 needs compute capability 9.0"
                                               : NULL;
    return NH_OK;
}

nh_status spare_bytes(nh_case *c, int64_t *bytes)
{
    size_t free_bytes;
    size_t total_bytes;
    NH_TRY(nh_barrier(c)); /* on a shared GPU, the others' communicators count too */
    NH_CUDA(c, cudaMemGetInfo(&free_bytes, &total_bytes));
    *bytes = (int64_t)(free_bytes - total_bytes / 32) / (nh_shares_gpu(c) ? nh_rank_count(c) : 1) -
             NCCL_ROOM_BYTES;
    return nh_minimum(c, bytes);
}
