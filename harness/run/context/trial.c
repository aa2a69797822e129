/* One rank's part in a trial: many calls, each with new data and each verified. Trials run in
 * workers, which are killed if a call never returns. */
#include "base/memory.h"
#include "base/stats.h"
#include "kernels/formula.h"
#include "run/context/context.h"
#include "traffic/collective.h"

#include <string.h>

#define WARMUPS 3
#define TIMED_CALLS 41
/* A fault that shows on one call in ten, and for one root of two, escapes these once in 170 trials.
 */
#define UNTIMED_CALLS 100
#define CALLS_PER_CHECKPOINT 20
#define MOST_UNTIMED_BYTES ((size_t)64 << 20)
#define GUARD_BYTES ((size_t)256)

typedef struct {
    nh_trial_order order;
    call call;
    nh_array arenas[2];
    const cudaEvent_t *events;
    nh_trial_figures figures;
} trial;

static nh_status choose(nh_case *c, trial *t, size_t index)
{
    static const collective_id ids[] = {
        [NH_FN_ALL_REDUCE] = ALL_REDUCE, [NH_FN_REDUCE_SCATTER] = REDUCE_SCATTER,
        [NH_FN_ALL_GATHER] = ALL_GATHER, [NH_FN_BROADCAST] = BROADCAST,
        [NH_FN_REDUCE] = REDUCE,         [NH_FN_ALL_TO_ALL] = ALL_TO_ALL,
        [NH_FN_GATHER] = GATHER,         [NH_FN_SCATTER] = SCATTER,
        [NH_FN_SEND] = SEND_RECV};
    call *k = &t->call;
    const __typeof__(*t->order.traffic.calls) *like = &t->order.traffic.calls[index];
    /* NCCL has known defects in scaling a lone rank's data. */
    ncclRedOp_t op = k->ranks == 1   ? ncclSum
                     : like->op >= 0 ? (ncclRedOp_t)like->op
                                     : NH_OP_PREMULTIPLIED_SUM;
    k->kind = &collectives[ids[like->function]];
    NH_TRY(call_choose(c, k, nh_element_size(like->type) ? (ncclDataType_t)like->type : ncclUint8,
                       op));
    k->count =
        t->order.timed ? like->count : NH_MIN(like->count, MOST_UNTIMED_BYTES / k->element_size);
    for (int i = 0; i < 2; i++) {
        if (t->arenas[i].data)
            NH_TRY(nh_free(c, t->arenas[i]));
        NH_TRY(nh_alloc(c, k->type, call_span(k) + GUARD_BYTES / k->element_size, &t->arenas[i]));
    }
    return NH_OK;
}

static nh_status make_call(nh_case *c, trial *t, int number)
{
    call *k = &t->call;
    uint64_t choice = t->order.timed ? 0 : nh_mix64((uint64_t)number + 1);
    k->in_place = k->kind->in_place && choice & 1;
    k->root = (int)(choice / 2 % (uint64_t)k->ranks);
    call_place(k, t->arenas[0].data, t->arenas[1].data);
    nh_array guard = nh_slice(t->arenas[1], k->in_place ? call_span(k) : k->recv.count,
                              GUARD_BYTES / k->element_size);
    nh_pattern guard_pattern = nh_input_for(0, NH_OP_NONE, k->rank);
    NH_TRY(nh_fill(c, guard, guard_pattern, k->stream));
    NH_TRY(call_fill(c, k));
    const cudaEvent_t *pair =
        t->events && number >= WARMUPS ? &t->events[2 * (number - WARMUPS)] : NULL;
    if (pair)
        NH_CUDA(c, cudaEventRecord(pair[0], k->stream));
    NH_TRY(nh_check_nccl(c, k->kind->function, k->issue(k, k->send.data, k->recv.data), ncclSuccess,
                         false));
    if (pair)
        NH_CUDA(c, cudaEventRecord(pair[1], k->stream));
    nh_array output;
    nh_pattern expected = call_output(k, &output);
    NH_TRY(nh_queue_comparison(c, output, expected, k->stream));
    NH_TRY(nh_queue_comparison(c, guard, guard_pattern, k->stream));
    if (!k->in_place && !t->order.timed)
        NH_TRY(nh_queue_comparison(c, k->send, call_input(k), k->stream));
    if (pair) /* or a queue of work would hide a host that stalls */
        NH_CUDA(c, cudaEventSynchronize(pair[1]));
    return NH_OK;
}

static nh_status take_times(nh_case *c, const trial *t, nh_trial_times *times)
{
    double times_us[TIMED_CALLS];
    double total_us = 0;
    for (size_t i = 0; i < TIMED_CALLS; i++) {
        float time_ms;
        NH_CUDA(c, cudaEventElapsedTime(&time_ms, t->events[2 * i], t->events[2 * i + 1]));
        times_us[i] = (double)time_ms * 1e3;
        total_us += times_us[i];
        times->worst_us = NH_MAX(times->worst_us, times_us[i]);
    }
    times->mean_us = (total_us - times->worst_us) / (TIMED_CALLS - 1);
    times->median_us = nh_median(times_us, TIMED_CALLS);
    return NH_OK;
}

static nh_status repeat_call(nh_case *c, trial *t, size_t index)
{
    call *k = &t->call;
    NH_TRY(choose(c, t, index));
    int calls = t->order.timed ? WARMUPS + TIMED_CALLS : UNTIMED_CALLS;
    for (int number = 0; number < calls; number++) {
        NH_TRY(make_call(c, t, number));
        if ((number + 1) % CALLS_PER_CHECKPOINT && number + 1 < calls)
            continue;
        uint64_t wrong;
        NH_TRY(nh_take_wrong_count(c, k->stream, &wrong));
        t->figures.wrong_elements += wrong;
        NH_TRY(nh_checkpoint(c));
    }
    return t->events ? take_times(c, t, &t->figures.times[index]) : NH_OK;
}

nh_status nh_trial_run(nh_case *c)
{
    trial t = {0};
    uint64_t of_self_test;
    memcpy(&t.order, c->carried, sizeof(t.order));
    NH_TRY(nh_take_wrong_count(c, nh_stream(c), &of_self_test));
    if (t.order.is_load)
        return nh_load_run(c);
    if (t.order.timed)
        NH_TRY(nh_events_create(c, (size_t)2 * TIMED_CALLS, &t.events));
    NH_TRY(call_open(c, collectives, &t.call));
    for (size_t i = 0; i < t.order.traffic.count; i++)
        NH_TRY(repeat_call(c, &t, i));
    nh_context_send(c, NH_MSG_TRIAL_FIGURES, &t.figures, sizeof(t.figures), NULL, 0);
    return NH_OK;
}
