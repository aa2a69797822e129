#include "pairs_trial.h"

#include "suites.h"

#define WARMUPS 3
#define ITERATIONS 21
#define WATCHDOG_S 90.0
#define ROUND 1

typedef struct {
    role role;
    nh_array in;
    nh_array out;
    cudaStream_t stream;
} work;

/* Not on the stack: a stuck thread outlives the function that started it. */
static double times_us[ITERATIONS];

size_t trial_bytes(const nh_case *c)
{
    return nh_quick(c) ? MIB / 4 : 128 * MIB;
}

/* Every call here can block for ever, so all of it runs under the watchdog. */
static ncclResult_t time_all_reduce(const void *argument)
{
    const work *w = argument;
    ncclComm_t comm;
    ncclResult_t code = ncclCommInitRank(&comm, w->role.rank_count, w->role.id, w->role.rank);
    for (int i = -WARMUPS; code == ncclSuccess && i < ITERATIONS; i++) {
        double start_us = nh_host_us();
        code = ncclAllReduce(w->in.data, w->out.data, w->in.count, w->in.type, ncclSum, comm,
                             w->stream);
        if (code == ncclSuccess && cudaStreamSynchronize(w->stream) != cudaSuccess)
            code = ncclUnhandledCudaError;
        if (i >= 0)
            times_us[i] = nh_host_us() - start_us;
    }
    return code == ncclSuccess ? ncclCommDestroy(comm) : code;
}

nh_status trial_run(nh_case *c, const role *r, outcome *o)
{
    work w = {.role = *r, .stream = nh_stream(c)};
    NH_TRY(nh_alloc(c, ncclFloat32, trial_bytes(c) / sizeof(float), &w.in));
    NH_TRY(nh_alloc(c, ncclFloat32, w.in.count, &w.out));
    NH_TRY(nh_fill(c, w.in, nh_input_of(ROUND, r->rank), w.stream));
    NH_TRY(nh_wait(c, w.stream));
    NH_TRY(nh_barrier(c));
    *o = (outcome){.result = TRIAL_OK};
    if (r->trial < 0)
        return NH_OK;

    nh_watch_result seen;
    ncclResult_t code;
    NH_TRY(nh_watch(c, time_all_reduce, &w, sizeof(w), w.stream, WATCHDOG_S, &seen, &code));
    if (seen != NH_WATCH_COMPLETED) {
        o->result = seen == NH_WATCH_ERROR ? TRIAL_ERROR : TRIAL_HUNG;
        return NH_OK;
    }
    size_t wrong;
    NH_TRY(
        nh_count_wrong(c, w.out, nh_reduction_of(ROUND, ncclSum, r->rank_count), w.stream, &wrong));
    sort_times(times_us, ITERATIONS);
    *o = (outcome){.result = wrong ? TRIAL_WRONG : TRIAL_OK,
                   .median_us = times_us[ITERATIONS / 2],
                   .worst_us = times_us[ITERATIONS - 1]};
    return NH_OK;
}
