#include "offload.h"
#include "suites.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SMALL_BYTES 4096
#define CYCLES 5

nh_status traffic_open(nh_case *c, size_t most_bytes, traffic *t)
{
    NH_TRY(call_open(c, &collectives[ALL_REDUCE], &t->call));
    for (int i = 0; i < 2; i++)
        NH_TRY(nh_alloc(c, ncclFloat32, most_bytes / sizeof(float), &t->arenas[i]));
    return NH_OK;
}

static nh_status on_one_host(nh_case *c, bool *one)
{
    char first[128];
    snprintf(first, sizeof(first), "%s", nh_host(c));
    NH_TRY(nh_broadcast(c, first, sizeof(first), 0));
    int64_t same = strcmp(first, nh_host(c)) == 0;
    NH_TRY(nh_minimum(c, &same));
    *one = same;
    return NH_OK;
}

/* A rail-only fabric has no route between the NICs of one host, so they are made to talk only
 * where there is no other host. The process is fresh, and NCCL has not yet read its settings. */
nh_status traffic_open_over_network(nh_case *c, size_t most_bytes, traffic *t, bool *one_host)
{
    NH_TRY(on_one_host(c, one_host));
    if (*one_host) {
        setenv("NCCL_P2P_DISABLE", "1", 1);
        setenv("NCCL_SHM_DISABLE", "1", 1);
    } else {
        setenv("NCCL_MNNVL_ENABLE", "0", 1);
    }
    return traffic_open(c, most_bytes, t);
}

nh_status traffic_went_through(nh_case *c, const nh_path *path, const char *network, bool one_host,
                               bool *went)
{
    int64_t nowhere = !*path->channel_network;
    NH_TRY(nh_minimum(c, &nowhere));
    *went = *path->channel_network ? strcmp(path->channel_network, network) == 0
                                   : !one_host && !nowhere;
    return NH_OK;
}

nh_status traffic_issue(nh_case *c, traffic *t, size_t size_bytes, bool in_place,
                        ncclResult_t *code)
{
    call *k = &t->call;
    NH_TRY(call_choose(c, k, ncclFloat32, ncclSum));
    k->count =
        size_bytes / sizeof(float) / (k->kind->splits || k->kind->gathers ? (size_t)k->ranks : 1);
    k->in_place = in_place;
    call_place(k, t->arenas[0].data, t->arenas[1].data);
    NH_TRY(call_fill(c, k));
    /* The call may connect, which blocks on the host where a peer's failure cannot end it. */
    NH_TRY(nh_checkpoint(c));
    *code = k->issue(k, k->send.data, k->recv.data);
    return NH_OK;
}

nh_status traffic_count_wrong(nh_case *c, const traffic *t, size_t *wrong)
{
    nh_array output;
    nh_pattern expected = call_output(&t->call, &output);
    return nh_count_wrong(c, output, expected, nh_stream(c), wrong);
}

nh_status traffic_verify(nh_case *c, const traffic *t)
{
    char what[64];
    snprintf(what, sizeof(what), "%s output", t->call.kind->function);
    nh_array output;
    nh_pattern expected = call_output(&t->call, &output);
    return nh_verify(c, what, output, expected, nh_stream(c));
}

static nh_status issue_or_fail(nh_case *c, traffic *t, size_t size_bytes, bool in_place)
{
    ncclResult_t code;
    NH_TRY(traffic_issue(c, t, size_bytes, in_place, &code));
    return nh_check_nccl(c, t->call.kind->function, code, ncclSuccess, false);
}

nh_status traffic_run(nh_case *c, traffic *t, size_t size_bytes)
{
    NH_TRY(issue_or_fail(c, t, size_bytes, false));
    return traffic_verify(c, t);
}

size_t traffic_large_bytes(const nh_case *c)
{
    return nh_quick(c) ? MIB : 64 * MIB;
}

/* Back to back by the host's clock, as nccl-tests does it. */
static nh_status time_calls(nh_case *c, const call *k, int calls, double *time_us)
{
    NH_TRY(nh_align(c, k->comm, k->stream));
    double start_us = nh_host_us();
    for (int i = 0; i < calls; i++)
        NH_TRY(nh_check_nccl(c, "AllReduce", k->issue(k, k->send.data, k->recv.data), ncclSuccess,
                             false));
    NH_TRY(nh_spin(c, k->stream));
    *time_us = (nh_host_us() - start_us) / calls;
    return NH_OK;
}

static nh_status measure_once(nh_case *c, traffic *t, int cycle, size_t size_bytes)
{
    size_t wrong[2];
    for (int in_place = 1; in_place >= 0; in_place--) { /* also the warm-up */
        NH_TRY(issue_or_fail(c, t, size_bytes, in_place));
        NH_TRY(traffic_count_wrong(c, t, &wrong[in_place]));
    }
    double time_us;
    NH_TRY(time_calls(c, &t->call, nh_quick(c) ? 2 : 10, &time_us));
    NH_TRY(NH_RECORD(c, "offload_timings", NH_TEXT("config", nh_variant_name(c)),
                     NH_INT("replicate", nh_launch(c)), NH_INT("cycle", cycle),
                     NH_INT("size_bytes", size_bytes), NH_REAL("time_us", time_us),
                     NH_INT("wrong", wrong[0]), NH_INT("in_place_wrong", wrong[1]),
                     NH_INT("correct", !wrong[0] && !wrong[1])));
    NH_ASSERT(c, !wrong[0] && !wrong[1],
              "AllReduce of %zu bytes: %zu elements wrong out of place, and %zu in place",
              size_bytes, wrong[0], wrong[1]);
    return NH_OK;
}

nh_status traffic_measure(nh_case *c, traffic *t)
{
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        NH_TRY(measure_once(c, t, cycle, SMALL_BYTES));
        NH_TRY(measure_once(c, t, cycle, traffic_large_bytes(c)));
    }
    return NH_OK;
}
