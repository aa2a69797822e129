/* AllReduce against ReduceScatter + AllGather: the same result, and what each costs. */
#include "suites.h"
#include "sum.h"

#include <inttypes.h>
#include <string.h>

#define SHARD_COUNT 4099
#define ROUND 1
#define TRACE_BYTES (64 * MIB)
#define QUICK_TRACE_BYTES (4 * MIB)
#define TRACE_WARMUPS 2
#define TRACE_ITERATIONS 5

typedef struct {
    ncclComm_t comm;
    size_t ranks;
    sum whole;
    nh_array shard;
    nh_pattern expected;
} setting;

static nh_status prepare(nh_case *c, size_t shard_count, setting *s)
{
    s->ranks = (size_t)nh_rank_count(c);
    s->expected = nh_reduction_of(ROUND, ncclSum, nh_rank_count(c));
    NH_TRY(nh_comm_create(c, &s->comm));
    NH_TRY(sum_prepare_as(c, ROUND, ncclInt64, shard_count * s->ranks, &s->whole));
    return nh_alloc(c, ncclInt64, shard_count, &s->shard);
}

static nh_status decompose(nh_case *c, const setting *s, ncclRedOp_t op)
{
    NH_EXPECT_NCCL(
        c, nh_decomposed_all_reduce(s->whole.in, s->shard, s->whole.out, op, s->comm, nh_stream(c)),
        ncclSuccess);
    return NH_OK;
}

static nh_status decompose_and_verify(nh_case *c, const setting *s, ncclRedOp_t op)
{
    nh_pattern expected = nh_reduction_of(ROUND, op, nh_rank_count(c));
    NH_TRY(decompose(c, s, op));
    NH_TRY(verify_shard(c, s->shard, expected));
    return nh_verify(c, "AllGather output", s->whole.out, expected, nh_stream(c));
}

static nh_status exact_sum(nh_case *c)
{
    setting s;
    NH_TRY(prepare(c, SHARD_COUNT, &s));
    NH_EXPECT_NCCL(c, ncclAllReduce(SUM_ARGUMENTS(s.whole), s.comm, nh_stream(c)), ncclSuccess);
    NH_TRY(sum_verify(c, &s.whole, nh_stream(c)));
    NH_TRY(nh_fill(c, s.whole.out, nh_poison(), nh_stream(c)));
    NH_TRY(decompose_and_verify(c, &s, ncclSum));
    nh_note(c, "%zu int64 sums equal the formula by both routes", s.whole.out.count);
    return NH_OK;
}

/* A transform that is wrong on purpose must be wrong all over, not in one element by accident. */
static nh_status expect_rejected(nh_case *c, const setting *s, nh_array result, const char *what)
{
    size_t wrong;
    NH_TRY(nh_count_wrong(c, result, s->expected, nh_stream(c), &wrong));
    NH_ASSERT(c, wrong > result.count / 2, "%s passed for the sum in %zu of %zu elements", what,
              result.count - wrong, result.count);
    nh_note(c, "%s: %zu of %zu elements differ from the sum", what, wrong, result.count);
    return NH_OK;
}

static nh_status wrong_shard_order(nh_case *c)
{
    setting s;
    nh_array rotated;
    NH_TRY(prepare(c, SHARD_COUNT, &s));
    NH_TRY(nh_alloc(c, ncclInt64, s.whole.out.count, &rotated));
    NH_TRY(decompose_and_verify(c, &s, ncclSum));
    size_t rest = rotated.count - SHARD_COUNT;
    nh_array from[] = {nh_slice(s.whole.out, SHARD_COUNT, rest),
                       nh_slice(s.whole.out, 0, SHARD_COUNT)};
    nh_array to[] = {nh_slice(rotated, 0, rest), nh_slice(rotated, rest, SHARD_COUNT)};
    for (size_t i = 0; i < 2; i++) {
        NH_CUDA(c, cudaMemcpyAsync(to[i].data, from[i].data, nh_array_bytes(to[i]),
                                   cudaMemcpyDeviceToDevice, nh_stream(c)));
        NH_TRY(nh_verify(c, "rotated shards", to[i],
                         nh_pattern_from(s.expected, i ? 0 : SHARD_COUNT), nh_stream(c)));
    }
    return expect_rejected(c, &s, rotated, "shards rotated by one rank");
}

/* On the inputs of a sum, max must be rejected; on its own inputs it must work. */
static nh_status wrong_reduction_op(nh_case *c)
{
    setting s;
    NH_TRY(prepare(c, SHARD_COUNT, &s));
    NH_TRY(decompose(c, &s, ncclMax));
    NH_TRY(expect_rejected(c, &s, s.whole.out, "ReduceScatter with max"));
    NH_TRY(nh_fill(c, s.whole.in, nh_input_for(ROUND, ncclMax, nh_rank(c)), nh_stream(c)));
    return decompose_and_verify(c, &s, ncclMax);
}

/* The logical count leaves one element over, whatever the number of ranks. */
static nh_status padding_and_trim(nh_case *c)
{
    setting s;
    NH_TRY(prepare(c, SHARD_COUNT + 1, &s));
    size_t logical = SHARD_COUNT * s.ranks + 1;
    size_t padding = s.whole.in.count - logical;
    nh_pattern zeros = nh_reduction_of(ROUND, ncclSum, 0);
    NH_TRY(nh_fill(c, nh_slice(s.whole.in, logical, padding), zeros, nh_stream(c)));

    NH_EXPECT_NCCL(c,
                   ncclAllReduce(s.whole.in.data, s.whole.out.data, logical, ncclInt64, ncclSum,
                                 s.comm, nh_stream(c)),
                   ncclSuccess);
    NH_TRY(nh_verify(c, "AllReduce output", nh_slice(s.whole.out, 0, logical), s.expected,
                     nh_stream(c)));
    NH_TRY(nh_verify(c, "beyond the AllReduce output", nh_slice(s.whole.out, logical, padding),
                     nh_poison(), nh_stream(c)));

    NH_TRY(nh_fill(c, s.whole.out, nh_poison(), nh_stream(c)));
    NH_TRY(decompose(c, &s, ncclSum));
    size_t first = (size_t)nh_rank(c) * s.shard.count;
    size_t own = first >= logical                  ? 0
                 : logical - first < s.shard.count ? logical - first
                                                   : s.shard.count;
    NH_TRY(nh_verify(c, "ReduceScatter output", nh_slice(s.shard, 0, own),
                     nh_pattern_from(s.expected, first), nh_stream(c)));
    NH_TRY(nh_barrier(c));
    NH_TRY(nh_verify(c, "trimmed output", nh_slice(s.whole.out, 0, logical), s.expected,
                     nh_stream(c)));
    NH_TRY(nh_verify(c, "reduced padding", nh_slice(s.whole.out, logical, padding), zeros,
                     nh_stream(c)));
    nh_note(c, "logical=%zu; padded=%zu; identity=0", logical, s.whole.in.count);
    return NH_OK;
}

static nh_status nondivisible(nh_case *c)
{
    setting s;
    sum odd;
    NH_TRY(prepare(c, SHARD_COUNT, &s));
    size_t kept = s.whole.in.count;
    size_t tail = s.ranks - 1;
    NH_TRY(sum_prepare_as(c, ROUND, ncclInt64, kept + tail, &odd));
    NH_EXPECT_NCCL(
        c, nh_decomposed_all_reduce(odd.in, s.shard, odd.out, ncclSum, s.comm, nh_stream(c)),
        ncclInvalidArgument);
    NH_TRY(sum_verify_untouched(c, &odd));

    /* NCCL itself takes the truncated count without complaint. */
    NH_EXPECT_NCCL(c,
                   ncclReduceScatter(odd.in.data, s.shard.data, SHARD_COUNT, ncclInt64, ncclSum,
                                     s.comm, nh_stream(c)),
                   ncclSuccess);
    NH_EXPECT_NCCL(
        c, ncclAllGather(s.shard.data, odd.out.data, SHARD_COUNT, ncclInt64, s.comm, nh_stream(c)),
        ncclSuccess);
    NH_TRY(verify_shard(c, s.shard, s.expected));
    NH_TRY(nh_verify(c, "truncated output", nh_slice(odd.out, 0, kept), s.expected, nh_stream(c)));
    NH_TRY(nh_verify(c, "the tail that truncation drops", nh_slice(odd.out, kept, tail),
                     nh_poison(), nh_stream(c)));
    nh_note(c, "truncating %zu elements loses the last %zu", odd.out.count, tail);
    return NH_OK;
}

static nh_status refill(nh_case *c, setting *s)
{
    s->expected = nh_reduction_of(++s->whole.round, ncclSum, nh_rank_count(c));
    NH_TRY(nh_fill(c, s->whole.in, nh_input_of(s->whole.round, nh_rank(c)), nh_stream(c)));
    NH_TRY(nh_fill(c, s->shard, nh_poison(), nh_stream(c)));
    return nh_fill(c, s->whole.out, nh_poison(), nh_stream(c));
}

static nh_status issue(nh_case *c, const setting *s, bool direct)
{
    if (direct)
        NH_NCCL(c, ncclAllReduce(SUM_ARGUMENTS(s->whole), s->comm, nh_stream(c)));
    else
        NH_NCCL(c, nh_decomposed_all_reduce(s->whole.in, s->shard, s->whole.out, ncclSum, s->comm,
                                            nh_stream(c)));
    return NH_OK;
}

static nh_status verify_route(nh_case *c, const setting *s, bool direct)
{
    if (!direct)
        NH_TRY(verify_shard(c, s->shard, s->expected));
    return nh_verify(c, direct ? "AllReduce output" : "AllGather output", s->whole.out, s->expected,
                     nh_stream(c));
}

static const char *mode_name(bool direct)
{
    return direct ? "direct" : "decomposed";
}

/* A negative cycle is a warm-up. */
static nh_status time_sample(nh_case *c, setting *s, bool direct, int cycle)
{
    double duration_us;
    nh_arrival arrival;
    NH_TRY(refill(c, s));
    NH_TRY(nh_timer_start(c, s->comm, nh_stream(c)));
    NH_TRY(issue(c, s, direct));
    NH_TRY(nh_timer_stop(c, NULL));
    NH_TRY(nh_timer_read(c, &duration_us));
    NH_TRY(nh_timer_arrival(c, s->comm, &arrival));
    nh_status status = verify_route(c, s, direct);
    if (cycle >= 0 && status != NH_CANCELLED)
        NH_TRY(NH_RECORD(c, "timings", NH_INT("size_bytes", nh_array_bytes(s->whole.in)),
                         NH_TEXT("mode", mode_name(direct)), NH_INT("cycle", cycle),
                         NH_REAL("duration_us", duration_us), NH_INT("correct", status == NH_OK),
                         NH_REAL("entry_us", arrival.entry_us),
                         NH_REAL("clock_error_us", arrival.error_us)));
    return status;
}

static nh_status allocate(nh_case *c, setting *s, size_t count)
{
    NH_TRY(nh_alloc(c, ncclFloat32, count, &s->whole.in));
    NH_TRY(nh_alloc(c, ncclFloat32, count, &s->whole.out));
    NH_TRY(nh_alloc(c, ncclFloat32, count / (size_t)nh_rank_count(c), &s->shard));
    return nh_barrier(c);
}

static nh_status time_size(nh_case *c, setting *s, size_t count)
{
    NH_TRY(allocate(c, s, count));
    /* The modes take turns to go first, so that neither always follows the other. */
    for (int cycle = -nh_warmups(c); cycle < nh_cycles(c); cycle++) {
        NH_TRY(time_sample(c, s, cycle % 2 == 0, cycle));
        NH_TRY(time_sample(c, s, cycle % 2 != 0, cycle));
    }
    NH_TRY(nh_free(c, s->whole.in));
    NH_TRY(nh_free(c, s->whole.out));
    return nh_free(c, s->shard);
}

static nh_status timing(nh_case *c)
{
    setting s = {0};
    NH_TRY(nh_comm_create(c, &s.comm));
    for (size_t i = 0; i < nh_size_count(c); i++) {
        size_t count = divisible_count(c, nh_size_bytes(c, i));
        size_t earlier = 0;
        while (divisible_count(c, nh_size_bytes(c, earlier)) != count)
            earlier++;
        if (earlier == i) /* two sizes can round to one */
            NH_TRY(time_size(c, &s, count));
    }
    return NH_OK;
}

static nh_status count_kernels(nh_case *c, setting *s, bool direct)
{
    const nh_kernel_count *kernels;
    size_t count;
    for (int i = 0; i < TRACE_WARMUPS; i++) {
        NH_TRY(refill(c, s));
        NH_TRY(issue(c, s, direct));
        NH_TRY(verify_route(c, s, direct));
    }
    NH_TRY(refill(c, s));
    NH_TRY(nh_trace_begin(c, mode_name(direct), nh_stream(c)));
    for (int i = 0; i < TRACE_ITERATIONS; i++)
        NH_TRY(issue(c, s, direct));
    NH_TRY(nh_trace_end(c, nh_stream(c), &kernels, &count));
    NH_TRY(verify_route(c, s, direct));

    uint64_t expected = TRACE_ITERATIONS * (direct ? 1U : 2U);
    uint64_t launches = 0;
    for (size_t i = 0; i < count; i++)
        launches += strstr(kernels[i].name, "nccl") ? kernels[i].launches : 0;
    for (size_t i = 0; i < count; i++)
        if (strstr(kernels[i].name, "nccl"))
            NH_TRY(NH_RECORD(
                c, "kernels", NH_TEXT("mode", mode_name(direct)), NH_INT("nvtx_instances", 1),
                NH_INT("kernel_instances", kernels[i].launches),
                NH_INT("total_time_ns", kernels[i].total_ns),
                NH_TEXT("kernel_name", kernels[i].name), NH_INT("correct", launches == expected)));
    NH_ASSERT(c, launches == expected,
              "%d %s iterations launched %" PRIu64 " NCCL kernels, expected %" PRIu64,
              TRACE_ITERATIONS, mode_name(direct), launches, expected);
    nh_note(c, "%s: %" PRIu64 " kernels on each rank", mode_name(direct), launches);
    return nh_barrier(c);
}

static nh_status attribute_kernels(nh_case *c)
{
    setting s = {0};
    NH_TRY(nh_comm_create(c, &s.comm));
    NH_TRY(allocate(c, &s, divisible_count(c, nh_quick(c) ? QUICK_TRACE_BYTES : TRACE_BYTES)));
    NH_TRY(count_kernels(c, &s, true));
    return count_kernels(c, &s, false);
}

static void record_contract(nh_case *c, bool correct)
{
    NH_RECORD(c, "contracts", NH_TEXT("name", nh_name(c)), NH_INT("correct", correct),
              NH_TEXT("detail", nh_detail(c)));
}

#define CONTRACT(name_, run_, min_ranks_, checks_)                                                 \
    {                                                                                              \
        .name = (name_), .run = (run_), .min_ranks = (min_ranks_), .checks = (checks_),            \
        .record = record_contract                                                                  \
    }

static const nh_case_def cases[] = {
    CONTRACT("exact-sum-equivalence", exact_sum, 1,
             "AllReduce and ReduceScatter + AllGather both equal the int64 formula"),
    CONTRACT("wrong-shard-order-rejected", wrong_shard_order, 2,
             "shards in the wrong order do not pass for the sum"),
    CONTRACT("wrong-reduction-op-rejected", wrong_reduction_op, 2,
             "a maximum does not pass for the sum"),
    CONTRACT("padding-and-trim-equivalence", padding_and_trim, 2,
             "padding with zeros and trimming gives the sum"),
    CONTRACT("nondivisible-without-padding-rejected", nondivisible, 2,
             "the helper refuses a count that the ranks do not divide; NCCL would lose the tail"),
    {.name = "timing",
     .run = timing,
     .timeout_s = LONG_TIMEOUT_S,
     .checks = "times both routes from 1 KiB to 256 MiB, with every result verified"},
    {.name = "kernels",
     .run = attribute_kernels,
     .min_ranks = 2,
     .flags = NH_CASE_ISOLATED,
     .timeout_s = LONG_TIMEOUT_S,
     .checks = "CUPTI sees one NCCL kernel for each AllReduce, and two for the other route"},
};

const nh_suite_def nh_decomposition_suite = NH_SUITE("decomposition", cases);
