/* The patterns that nccl-tests makes of sends and receives, with its shares and its order of calls.
 */
#include "collective.h"

#define SHARE_ALIGNMENT 16

/* The elements that go from one rank to another. */
static size_t share(const call *k, int from, int to)
{
    double total_bytes = (double)(k->count * (size_t)k->ranks * k->element_size);
    double distances = (double)k->ranks * (k->ranks - 1) / 2;
    int distance = (to - from + k->ranks) % k->ranks;
    double bytes = k->ranks == 1 ? total_bytes
                                 : (1 - k->spread) * (total_bytes / k->ranks) +
                                       k->spread * (distance * total_bytes / distances);
    return (size_t)bytes / SHARE_ALIGNMENT * SHARE_ALIGNMENT / k->element_size;
}

/* Where the share of rank `from` begins in the output of rank `to`. */
static size_t place_of(const call *k, int from, int to)
{
    size_t first = 0;
    for (int rank = 0; rank < from; rank++)
        first += share(k, rank, to);
    return first;
}

size_t all_to_all_v_span(const call *k)
{
    return place_of(k, k->ranks, 0);
}

nh_status all_to_all_v_fill(nh_case *c, const call *k)
{
    size_t first = 0;
    for (int peer = 0; peer < k->ranks; peer++) {
        size_t count = share(k, k->rank, peer);
        nh_pattern output = nh_input_for(k->round, NH_OP_NONE, peer);
        NH_TRY(nh_fill(c, nh_slice(k->send, first, count),
                       nh_pattern_from(output, place_of(k, k->rank, peer)), k->stream));
        first += count;
    }
    return NH_OK;
}

ncclResult_t all_to_all_v(const call *k, const char *send, char *recv)
{
    ncclResult_t result = ncclGroupStart();
    if (result != ncclSuccess)
        return result;
    for (int peer = 0; peer < k->ranks && result == ncclSuccess; peer++) {
        size_t out = share(k, k->rank, peer);
        size_t in = share(k, peer, k->rank);
        if (out)
            result = ncclSend(send, out, k->type, peer, k->comm, k->stream);
        if (in && result == ncclSuccess)
            result = ncclRecv(recv, in, k->type, peer, k->comm, k->stream);
        send += out * k->element_size;
        recv += in * k->element_size;
    }
    return end_group(result);
}

/* An AllGather in which each step swaps all that a rank has so far. The ranks are a power of two.
 */
ncclResult_t hypercube(const call *k, const char *send, char *recv)
{
    size_t bytes = k->count * k->element_size;
    char *own = recv + (size_t)k->rank * bytes;
    if (own != send &&
        cudaMemcpyAsync(own, send, bytes, cudaMemcpyDeviceToDevice, k->stream) != cudaSuccess)
        return ncclUnhandledCudaError;
    ncclResult_t result = ncclSuccess;
    for (int step = 1; step < k->ranks && result == ncclSuccess; step *= 2) {
        size_t held = (size_t)(k->rank / step) * (size_t)step;
        size_t count = k->count * (size_t)step;
        result = ncclGroupStart();
        if (result != ncclSuccess)
            break;
        result = ncclSend(recv + held * bytes, count, k->type, k->rank ^ step, k->comm, k->stream);
        if (result == ncclSuccess)
            result = ncclRecv(recv + (held ^ (size_t)step) * bytes, count, k->type, k->rank ^ step,
                              k->comm, k->stream);
        result = end_group(result);
    }
    return result;
}
