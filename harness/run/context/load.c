/* One rank's part in a trial of bandwidth, among the ranks of one host or two. It makes one
 * communicator, and verifies every call. */
#include "base/hash.h"
#include "base/memory.h"
#include "base/stats.h"
#include "formats/nccl_log.h"
#include "nccl/collectives.h"
#include "run/context/context.h"
#include "traffic/collective.h"

#include <string.h>

#define TIMED_CALLS 5
/* A payload doubles until a call takes this long, which on an H100 is at 2 GiB. */
#define LEAST_CALL_S 0.008
/* On a real cluster, AlltoAll across a boundary kept up to 88% of its rate at 256 MiB, and about
 * half at 4 GiB. So between hosts it gets one call of this many times that payload. */
#define CONGESTING_FACTOR 16
#define FIRST_BYTES ((size_t)32 << 10)
#define MOST_BYTES ((int64_t)8 << 30)
#define NO_PARTNER (-1)

typedef struct {
    call call;
    nh_array arenas[2];
    size_t most_bytes;
    const cudaEvent_t *events;
    bool exchanges; /* in place of the call's collective */
    int partner;
    int others; /* ranks on the other host */
    nh_trial_figures figures;
} load;

static void send_reading(nh_case *c, const char *pci, bool after)
{
    nh_reading reading = {.sockets = NH_UNKNOWN, .gpudirect = NH_UNKNOWN};
    nh_hardware_source source = nh_hardware_source_open();
    nh_hardware_read(&source, pci, getenv("NCCL_IB_HCA"), &reading.hardware);
    NH_AUTO(nh_nccl_log) log = {0};
    nh_error error;
    if (after && nh_nccl_log_read(&log, c->log_path, &error) &&
        nh_nccl_log_find(&log, NH_LOG_CHANNEL_NETWORK, NULL)) {
        reading.sockets = nh_nccl_log_find(&log, NH_LOG_CHANNEL_NETWORK, "Socket") != NULL;
        reading.gpudirect = nh_nccl_log_find(&log, NH_LOG_GPU_DIRECT, "on") != NULL;
    }
    nh_context_send(c, NH_MSG_READING, &reading, sizeof(reading), NULL, 0);
}

static nh_status exchange(nh_case *c, const load *l)
{
    const call *k = &l->call;
    NH_NCCL(c, ncclGroupStart());
    NH_NCCL(c, ncclSend(k->send.data, k->count, k->type, l->partner, k->comm, k->stream));
    NH_NCCL(c, ncclRecv(k->recv.data, k->count, k->type, l->partner, k->comm, k->stream));
    NH_NCCL(c, ncclGroupEnd());
    return NH_OK;
}

static nh_status queue_call(nh_case *c, load *l, const cudaEvent_t *pair)
{
    call *k = &l->call;
    NH_TRY(call_fill(c, k));
    if (l->exchanges && l->partner == NO_PARTNER)
        return NH_OK;
    NH_CUDA(c, cudaEventRecord(pair[0], k->stream));
    NH_TRY(l->exchanges
               ? exchange(c, l)
               : nh_check_nccl(c, k->kind->function, k->issue(k, k->send.data, k->recv.data),
                               ncclSuccess, false));
    NH_CUDA(c, cudaEventRecord(pair[1], k->stream));
    nh_array output;
    nh_pattern expected = call_output(k, &output);
    return nh_queue_comparison(
        c, output, l->exchanges ? nh_input_for(k->round, NH_OP_NONE, l->partner) : expected,
        k->stream);
}

/* `bytes` is the larger buffer's size. The times leave out the first call, which connects, and
 * waits for the last rank. A rank without a partner gets 0. */
static nh_status time_calls(nh_case *c, load *l, size_t bytes, size_t count, double *median_s)
{
    call *k = &l->call;
    k->count = 1;
    k->count = NH_MAX(bytes / k->element_size / call_span(k) / 4 * 4, 1);
    for (int i = 0; i < 2; i++) {
        if (l->arenas[i].count >= call_span(k))
            continue;
        if (l->arenas[i].data)
            NH_TRY(nh_free(c, l->arenas[i]));
        NH_TRY(nh_alloc(c, k->type, call_span(k), &l->arenas[i]));
    }
    NH_TRY(nh_checkpoint(c)); /* cudaFree would wait for a peer's kernel on a shared GPU */
    call_place(k, l->arenas[0].data, l->arenas[1].data);
    for (size_t i = 0; i <= count; i++)
        NH_TRY(queue_call(c, l, &l->events[2 * i]));
    uint64_t wrong;
    NH_TRY(nh_take_wrong_count(c, k->stream, &wrong));
    l->figures.wrong_elements += wrong;
    double times_s[TIMED_CALLS] = {0};
    for (size_t i = 0; i < count && (!l->exchanges || l->partner != NO_PARTNER); i++) {
        float time_ms;
        NH_CUDA(c, cudaEventElapsedTime(&time_ms, l->events[2 * i + 2], l->events[2 * i + 3]));
        times_s[i] = (double)time_ms / 1e3;
    }
    *median_s = nh_median(times_s, count);
    return NH_OK;
}

static nh_status choose(nh_case *c, load *l, collective_id id)
{
    l->call.kind = &collectives[id];
    return call_choose(c, &l->call, ncclFloat32, ncclSum);
}

static nh_status find_size(nh_case *c, load *l, size_t *bytes)
{
    for (*bytes = FIRST_BYTES; 2 * *bytes <= l->most_bytes;) {
        double time_s;
        NH_TRY(time_calls(c, l, *bytes, 1, &time_s));
        int64_t least_ns = time_s > 0 ? (int64_t)(time_s * 1e9) : INT64_MAX;
        NH_TRY(nh_minimum(c, &least_ns));
        /* No size is slower for each byte than a smaller one, so this step cannot overshoot. */
        size_t before = *bytes;
        for (double at_s = (double)least_ns / 1e9;
             at_s < LEAST_CALL_S && 2 * *bytes <= l->most_bytes; *bytes *= 2)
            at_s *= 2;
        if (*bytes == before)
            break;
    }
    return NH_OK;
}

static nh_status measure(nh_case *c, load *l, size_t bytes, size_t count, double *rate_GBs)
{
    const call *k = &l->call;
    double time_s;
    NH_TRY(time_calls(c, l, bytes, count, &time_s));
    double on_bus = nh_on_bus(k->kind, (double)(call_span(k) * k->element_size), k->ranks);
    *rate_GBs = NH_MAX(*rate_GBs, time_s > 0 ? on_bus / time_s / 1e9 : 0);
    return NH_OK;
}

static nh_status measure_collective(nh_case *c, load *l, collective_id id, double *rate_GBs)
{
    size_t bytes;
    NH_TRY(choose(c, l, id));
    NH_TRY(find_size(c, l, &bytes));
    if (id == ALL_TO_ALL && l->others && !c->job->options.quick)
        return measure(c, l, NH_MIN(bytes * CONGESTING_FACTOR, l->most_bytes), 1, rate_GBs);
    return measure(c, l, bytes, TIMED_CALLS, rate_GBs);
}

static nh_status find_partner(nh_case *c, load *l, nh_load_figures *figures)
{
    const call *k = &l->call;
    const char *host = c->assignment.host;
    uint64_t own = nh_hash(NH_HASH_START, host, strlen(host));
    NH_AUTO_FREE uint64_t *hosts = nh_calloc((size_t)k->ranks, sizeof(own));
    NH_TRY(nh_allgather(c, &own, sizeof(own), hosts));
    for (int rank = 0; rank < k->rank; rank++)
        figures->lane += hosts[rank] == own;
    l->partner = NO_PARTNER;
    for (int rank = 0; rank < k->ranks; rank++)
        if (hosts[rank] != own && l->others++ == figures->lane)
            l->partner = rank;
    return NH_OK;
}

/* Between hosts, each GPU exchanges with the one in its place, so that all rails are loaded both
 * ways at once. Within a host its rate is its best with up to three others. */
static nh_status measure_lane(nh_case *c, load *l, nh_load_figures *figures)
{
    const call *k = &l->call;
    l->exchanges = true;
    NH_TRY(choose(c, l, SEND_RECV));
    size_t bytes = 0;
    for (int turn = 0; turn < (l->others || k->ranks == 2 ? 1 : 3); turn++) {
        int partner = (2 * turn + 1 + k->ranks - k->rank) % k->ranks;
        if (!l->others)
            l->partner = partner == k->rank ? NO_PARTNER : partner;
        if (!bytes)
            NH_TRY(find_size(c, l, &bytes));
        NH_TRY(measure(c, l, bytes, TIMED_CALLS, &figures->lane_GBs));
    }
    return NH_OK;
}

/* One size for each of NCCL's protocols. */
static nh_status try_collectives(nh_case *c, load *l)
{
    static const size_t sizes_bytes[] = {4, 32 << 10, 512 << 10};
    double time_s;
    for (collective_id id = 0; id < COLLECTIVE_COUNT; id++) {
        NH_TRY(choose(c, l, id));
        for (size_t i = 0; i < NH_COUNT(sizes_bytes); i++)
            NH_TRY(time_calls(c, l, sizes_bytes[i], 0, &time_s));
    }
    return NH_OK;
}

nh_status nh_load_run(nh_case *c)
{
    load l = {0};
    nh_load_figures figures = {0};
    char pci[32];
    int64_t spare;
    NH_CUDA(c, cudaDeviceGetPCIBusId(pci, sizeof(pci), c->assignment.device));
    send_reading(c, pci, false);
    NH_TRY(nh_events_create(c, (size_t)2 * (TIMED_CALLS + 1), &l.events));
    NH_TRY(call_open(c, collectives, &l.call));
    NH_TRY(spare_bytes(c, &spare));
    if (spare < MOST_BYTES / 512)
        return nh_skip(c, "the GPU has too little free memory");
    l.most_bytes = (size_t)NH_MIN(spare / 2, MOST_BYTES);
    NH_TRY(try_collectives(c, &l));
    if (l.call.ranks > 1) {
        NH_TRY(find_partner(c, &l, &figures));
        NH_TRY(measure_collective(c, &l, ALL_REDUCE, &figures.ring_GBs));
        NH_TRY(measure_collective(c, &l, ALL_TO_ALL, &figures.all_to_all_GBs));
        NH_TRY(measure_lane(c, &l, &figures));
    }
    send_reading(c, pci, true);
    nh_context_send(c, NH_MSG_TRIAL_FIGURES, &l.figures, sizeof(l.figures), NULL, 0);
    nh_context_send(c, NH_MSG_LOAD_FIGURES, &figures, sizeof(figures), NULL, 0);
    return NH_OK;
}
