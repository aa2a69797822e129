#include "sum.h"

nh_status sum_prepare_as(nh_case *c, unsigned round, ncclDataType_t type, size_t count, sum *s)
{
    s->round = round;
    NH_TRY(nh_alloc(c, type, count, &s->in));
    NH_TRY(nh_alloc(c, type, count, &s->out));
    NH_TRY(nh_fill(c, s->in, nh_input_of(round, nh_rank(c)), nh_stream(c)));
    NH_TRY(nh_wait(c, nh_stream(c)));
    /* A first collective blocks on the host, where a peer's earlier failure could not end it. */
    return nh_barrier(c);
}

nh_status sum_prepare(nh_case *c, unsigned round, sum *s)
{
    return sum_prepare_as(c, round, ncclFloat32, SUM_COUNT, s);
}

nh_status sum_verify(nh_case *c, const sum *s, cudaStream_t stream)
{
    NH_TRY(nh_verify(c, "AllReduce output", s->out,
                     nh_reduction_of(s->round, ncclSum, nh_rank_count(c)), stream));
    return nh_verify(c, "AllReduce input", s->in, nh_input_of(s->round, nh_rank(c)), stream);
}

nh_status sum_verify_untouched(nh_case *c, const sum *s)
{
    return nh_verify(c, "output of a call that must not have run", s->out, nh_poison(),
                     nh_stream(c));
}

nh_status sum_run(nh_case *c, unsigned round, ncclComm_t comm)
{
    sum s;
    NH_TRY(sum_prepare(c, round, &s));
    NH_NCCL(c, ncclAllReduce(SUM_ARGUMENTS(s), comm, nh_stream(c)));
    NH_TRY(sum_verify(c, &s, nh_stream(c)));
    NH_TRY(nh_free(c, s.in));
    return nh_free(c, s.out);
}

size_t divisible_count(const nh_case *c, size_t size_bytes)
{
    size_t ranks = (size_t)nh_rank_count(c);
    size_t each = size_bytes / sizeof(float) / ranks;
    return (each ? each : 1) * ranks;
}

nh_status verify_shard(nh_case *c, nh_array shard, nh_pattern whole)
{
    nh_pattern part = nh_pattern_from(whole, (size_t)nh_rank(c) * shard.count);
    NH_TRY(nh_verify(c, "ReduceScatter output", shard, part, nh_stream(c)));
    return nh_barrier(c);
}
