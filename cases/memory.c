/* Device memory: what buffer lifetimes cost, what NCCL holds, and whether it gives it back. */
#include "suites.h"
#include "sum.h"

#include <inttypes.h>
#include <stdlib.h>

#define PAYLOAD_BYTES (256 * MIB)
#define QUICK_PAYLOAD_BYTES (32 * MIB)
/* The driver hands out memory in these steps. */
#define GRANULE ((int64_t)(2 * MIB))
#define ATTEMPTS 3
#define LIFETIMES 4
#define REPEATS 8

/* The case's own books beside the device's. */
typedef struct {
    int64_t held;
    int64_t device;
} usage;

typedef struct {
    ncclComm_t comm;
    size_t count;
    unsigned round;
    usage baseline;
    usage steady; /* these are above the baseline */
    usage peak;
    usage after_init;
} meter;

typedef struct {
    /* Gives in `excess_bytes` by how much the device's count is off, beyond what rounding explains.
     */
    nh_status (*attempt)(nh_case *c, meter *m, int64_t *excess_bytes);
    const char *complaint;
} experiment;

static nh_status read_usage(nh_case *c, usage *now)
{
    size_t free_bytes;
    size_t total_bytes;
    NH_CUDA(c, cudaMemGetInfo(&free_bytes, &total_bytes));
    *now =
        (usage){.held = (int64_t)nh_held_bytes(c), .device = (int64_t)(total_bytes - free_bytes)};
    return NH_OK;
}

/* Memory that a peer has mapped is only free once the peer has let go too. */
static nh_status take_baseline(nh_case *c, meter *m)
{
    m->peak = (usage){0};
    NH_TRY(nh_barrier(c));
    return read_usage(c, &m->baseline);
}

static nh_status take_reading(nh_case *c, meter *m)
{
    usage now;
    NH_TRY(read_usage(c, &now));
    m->steady =
        (usage){.held = now.held - m->baseline.held, .device = now.device - m->baseline.device};
    m->peak.held = m->steady.held > m->peak.held ? m->steady.held : m->peak.held;
    m->peak.device = m->steady.device > m->peak.device ? m->steady.device : m->peak.device;
    return NH_OK;
}

static int64_t beyond(int64_t value, int64_t least, int64_t most)
{
    return value > most ? value - most : value < least ? value - least : 0;
}

/* Another process on the GPU moves cudaMemGetInfo too, but not by the same amount in the same
 * direction every time. So one agreement passes, a steady disagreement fails, and an unsteady
 * one proves nothing. All ranks repeat while any disagrees, since an attempt is collective. */
static nh_status conduct(nh_case *c, const experiment *e, meter *m)
{
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    meter agreed = {0};
    bool settled = false;
    int64_t all_settled = 0;
    for (int attempt = 0; attempt < ATTEMPTS && !all_settled; attempt++) {
        int64_t excess_bytes;
        NH_TRY(e->attempt(c, m, &excess_bytes));
        least = excess_bytes < least ? excess_bytes : least;
        most = excess_bytes > most ? excess_bytes : most;
        if (!excess_bytes) {
            settled = true;
            agreed = *m;
        }
        all_settled = settled;
        NH_TRY(nh_minimum(c, &all_settled));
    }
    if (settled) {
        *m = agreed;
        return NH_OK;
    }
    if ((least > 0) == (most > 0) && most - least <= 2 * GRANULE + llabs(least) / 4)
        return nh_fail(c,
                       "%s: off by %" PRId64 " to %" PRId64
                       " bytes more than rounding explains, in each of %d attempts",
                       e->complaint, least, most, ATTEMPTS);
    return nh_skip(c, "free memory on rank %d's GPU moves by itself: another process is using it",
                   nh_rank(c));
}

static nh_status record(nh_case *c, nh_status status, const char *mode, const meter *m,
                        usage steady, usage peak)
{
    if (status == NH_OK || status == NH_FAILED)
        NH_TRY(NH_RECORD(
            c, "memory", NH_TEXT("mode", mode), NH_INT("payload_bytes", m->count * sizeof(float)),
            NH_INT("baseline_bytes", m->baseline.held), NH_INT("steady_delta_bytes", steady.held),
            NH_INT("peak_delta_bytes", peak.held), NH_INT("correct", status == NH_OK),
            NH_INT("device_steady_bytes", steady.device),
            NH_INT("device_peak_bytes", peak.device)));
    return status;
}

/* NCCL's memory is not in the case's books, so the device's count stands for both. */
static nh_status record_nccl(nh_case *c, nh_status status, const char *mode, const meter *m,
                             usage steady, usage peak)
{
    return record(c, status, mode, m, (usage){steady.device, steady.device},
                  (usage){peak.device, peak.device});
}

static nh_status begin(nh_case *c, size_t payload_bytes, meter *m)
{
    *m = (meter){.count = divisible_count(c, payload_bytes)};
    return nh_shares_gpu(c) ? nh_skip(c, "ranks that share a GPU cannot tell their memory apart")
                            : NH_OK;
}

typedef enum { FULL, SHARD, NAIVE, OPTIMIZED } lifetime;

static nh_status allocate(nh_case *c, meter *m, size_t count, nh_array *array)
{
    NH_TRY(nh_alloc(c, ncclFloat32, count, array));
    return take_reading(c, m);
}

/* Leaves in `result` the only array that is still held. */
static nh_status reduce_with(nh_case *c, meter *m, lifetime how, nh_array *result)
{
    cudaStream_t stream = nh_stream(c);
    nh_pattern expected = nh_reduction_of(++m->round, ncclSum, nh_rank_count(c));
    nh_array in;
    nh_array shard;
    NH_TRY(allocate(c, m, m->count, &in));
    NH_TRY(nh_fill(c, in, nh_input_of(m->round, nh_rank(c)), stream));
    if (how == FULL) {
        *result = in;
        NH_NCCL(c, ncclAllReduce(in.data, in.data, in.count, in.type, ncclSum, m->comm, stream));
        return nh_verify(c, "in-place AllReduce", in, expected, stream);
    }
    NH_TRY(allocate(c, m, m->count / (size_t)nh_rank_count(c), &shard));
    NH_NCCL(c, ncclReduceScatter(in.data, shard.data, shard.count, shard.type, ncclSum, m->comm,
                                 stream));
    NH_TRY(verify_shard(c, shard, expected));
    if (how != NAIVE)
        NH_TRY(nh_free(c, in));
    *result = shard;
    if (how == SHARD)
        return NH_OK;
    NH_TRY(allocate(c, m, m->count, result));
    NH_NCCL(c, ncclAllGather(shard.data, result->data, shard.count, shard.type, m->comm, stream));
    NH_TRY(nh_verify(c, "AllGather output", *result, expected, stream));
    if (how == NAIVE)
        NH_TRY(nh_free(c, in));
    return nh_free(c, shard);
}

static nh_status attempt_lifetime(nh_case *c, meter *m, int64_t *excess_bytes)
{
    static const int64_t arrays_at_peak[] = {[FULL] = 1, [SHARD] = 2, [NAIVE] = 3, [OPTIMIZED] = 2};
    lifetime how = *(const lifetime *)nh_param(c);
    nh_array result;
    NH_TRY(take_baseline(c, m));
    NH_TRY(reduce_with(c, m, how, &result));
    NH_TRY(take_reading(c, m));
    /* Each array is rounded up, and a small one may fit into a granule already in use. */
    *excess_bytes = beyond(m->steady.device, m->steady.held - GRANULE, m->steady.held + GRANULE);
    if (!*excess_bytes)
        *excess_bytes = beyond(m->peak.device, m->peak.held - GRANULE,
                               m->peak.held + arrays_at_peak[how] * GRANULE);
    return nh_free(c, result);
}

static nh_status buffer_lifetime(nh_case *c)
{
    static const experiment e = {attempt_lifetime,
                                 "cudaMemGetInfo disagrees with the bytes allocated"};
    meter m;
    int64_t ignored;
    NH_TRY(begin(c, nh_quick(c) ? QUICK_PAYLOAD_BYTES : PAYLOAD_BYTES, &m));
    NH_TRY(nh_comm_create(c, &m.comm));
    NH_TRY(attempt_lifetime(c, &m, &ignored)); /* NCCL allocates on the first use of an algorithm */
    nh_status status = conduct(c, &e, &m);
    return record(c, status, nh_name(c), &m, m.steady, m.peak);
}

static nh_status use_comm(nh_case *c, meter *m)
{
    nh_array result;
    meter scratch = *m;
    NH_TRY(reduce_with(c, &scratch, FULL, &result));
    m->round = scratch.round;
    return nh_free(c, result);
}

static nh_status destroy_comm(nh_case *c, meter *m)
{
    NH_TRY(nh_barrier(c));
    nh_comm_disown(c, m->comm);
    NH_NCCL(c, ncclCommDestroy(m->comm));
    return nh_checkpoint(c); /* among thousands of ranks, one lifetime can take a minute */
}

static nh_status live_once(nh_case *c, meter *m)
{
    NH_TRY(nh_comm_create(c, &m->comm));
    NH_TRY(use_comm(c, m));
    NH_TRY(take_reading(c, m));
    return destroy_comm(c, m);
}

static nh_status attempt_footprint(nh_case *c, meter *m, int64_t *excess_bytes)
{
    NH_TRY(take_baseline(c, m));
    NH_TRY(nh_comm_create(c, &m->comm));
    NH_TRY(take_reading(c, m));
    m->after_init = m->steady;
    NH_TRY(use_comm(c, m));
    NH_TRY(take_reading(c, m));
    int64_t warm_bytes = m->steady.device;
    for (int i = 0; i < REPEATS; i++)
        NH_TRY(use_comm(c, m));
    NH_TRY(take_reading(c, m));
    *excess_bytes = beyond(m->steady.device, warm_bytes - GRANULE, warm_bytes + GRANULE);
    return destroy_comm(c, m);
}

/* A first lifetime takes what NCCL keeps for the whole process, such as its kernels. */
static nh_status measure_nccl(nh_case *c, const experiment *e, meter *m)
{
    NH_TRY(begin(c, nh_quick(c) ? MIB : 16 * MIB, m));
    NH_TRY(live_once(c, m));
    return conduct(c, e, m);
}

static nh_status footprint(nh_case *c)
{
    static const experiment e = {attempt_footprint,
                                 "NCCL's memory keeps changing after the warm-up"};
    meter m;
    nh_status status = measure_nccl(c, &e, &m);
    record_nccl(c, status, "nccl-after-init", &m, m.after_init, m.after_init);
    return record_nccl(c, status, "nccl-after-warmup", &m, m.steady, m.peak);
}

static nh_status attempt_leak(nh_case *c, meter *m, int64_t *excess_bytes)
{
    NH_TRY(take_baseline(c, m));
    for (int i = 0; i < LIFETIMES; i++)
        NH_TRY(live_once(c, m));
    NH_TRY(take_reading(c, m));
    *excess_bytes = beyond(m->steady.device, -GRANULE, GRANULE);
    return NH_OK;
}

static nh_status leak(nh_case *c)
{
    static const experiment e = {attempt_leak, "destroyed communicators leak device memory"};
    meter m;
    nh_status status = measure_nccl(c, &e, &m);
    return record_nccl(c, status, "nccl-after-destroy", &m, m.steady, m.peak);
}

#define LIFETIME(name_, how, checks_)                                                              \
    {                                                                                              \
        .name = (name_), .run = buffer_lifetime, .param = &(const lifetime){how},                  \
        .checks = (checks_), .timeout_s = LONG_TIMEOUT_S                                           \
    }

static const nh_case_def cases[] = {
    LIFETIME("allreduce-full", FULL,
             "steady and peak bytes of an in-place AllReduce, against cudaMemGetInfo"),
    LIFETIME("reduce-scatter-shard", SHARD,
             "steady and peak bytes of a ReduceScatter that keeps only its shard"),
    LIFETIME("rs-ag-naive-lifetime", NAIVE,
             "steady and peak bytes of ReduceScatter + AllGather, with the input kept to the end"),
    LIFETIME(
        "rs-ag-optimized-lifetime", OPTIMIZED,
        "steady and peak bytes of ReduceScatter + AllGather, with the input freed between them"),
    {.name = "nccl-footprint",
     .run = footprint,
     .timeout_s = LONG_TIMEOUT_S,
     .checks =
         "what a communicator holds after init and after warm-up, and that it then stays level"},
    {.name = "communicator-leak",
     .run = leak,
     .timeout_s = LONG_TIMEOUT_S,
     .checks = "repeated communicator lifetimes give their memory back"},
};

const nh_suite_def nh_memory_suite = NH_SUITE("memory", cases);
