#include <nccl_harness/data.h>

ncclResult_t nh_decomposed_all_reduce(nh_array in, nh_array shard, nh_array out, ncclRedOp_t op,
                                      ncclComm_t comm, cudaStream_t stream)
{
    int rank_count;
    ncclResult_t result = ncclCommCount(comm, &rank_count);
    if (result != ncclSuccess)
        return result;
    if (in.count != shard.count * (size_t)rank_count || out.count != in.count ||
        shard.type != in.type || out.type != in.type)
        return ncclInvalidArgument;
    /* Never as one group: a group does not order its operations. */
    result = ncclReduceScatter(in.data, shard.data, shard.count, in.type, op, comm, stream);
    if (result != ncclSuccess)
        return result;
    return ncclAllGather(shard.data, out.data, shard.count, in.type, comm, stream);
}
