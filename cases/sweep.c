/* Timing over a range of sizes, with nccl-tests' sizes, buffers and clock. The reducer makes the
 * table and the JSON from the rows. */
#include "collective.h"
#include "suites.h"
#include "sweep_set_up.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define UNCHECKED (-1)
#define SWEEP_FIELDS 13 /* that every row has */
#define BURST_CALLS 4
#define ROOMY_BYTES (64 * MIB)

typedef struct {
    const nh_sweep_options *options;
    call call;
    char *buffers[2];
    size_t max_bytes;          /* what timed calls walk through */
    size_t room_bytes;         /* what the buffers hold */
    const cudaEvent_t *events; /* NULL without -I */
    double *issued_us;         /* of the first iteration; with -I, of each */
    const char *op_name;
    int64_t line;
    int64_t cycle;
    double issue_us; /* the host's time in issuing the timed calls */
    bool connected;
    bool wrong;
    int64_t empty_lines; /* whose size rounds down to no element */

    /* Successive calls walk through the buffers, so that small sizes do not run from the cache. */
    size_t span_bytes;
    size_t shift;
} sweep;

static size_t next_size(const nh_sweep_options *o, size_t size)
{
    if (o->step_factor == 1)
        return size + (size_t)o->step_bytes;
    return size ? size * (size_t)o->step_factor : 1;
}

/* A share of a split or gathered buffer is a multiple of 16 bytes. */
static void set_size(sweep *s, size_t size_bytes, bool in_place)
{
    call *k = &s->call;
    k->count = size_bytes / k->element_size;
    if (k->kind->splits || k->kind->gathers)
        k->count = k->count / (size_t)k->ranks & ~(16 / k->element_size - 1);
    k->in_place = in_place;
    size_t late = (size_t)s->options->unalign * k->element_size;
    call_place(k, s->buffers[0] + late, s->buffers[1] + late);
    s->span_bytes = call_span(k) * k->element_size;
    s->shift = 0;
}

static inline nh_status issue(nh_case *c, sweep *s)
{
    const call *k = &s->call;
    size_t shift = s->shift;
    s->shift = shift + 2 * s->span_bytes <= s->max_bytes ? shift + s->span_bytes : 0;
    ncclResult_t result =
        k->issue(k, (const char *)k->send.data + shift, (char *)k->recv.data + shift);
    return result == ncclSuccess ? NH_OK
                                 : nh_check_nccl(c, k->kind->function, result, ncclSuccess, false);
}

static inline nh_status issue_iteration(nh_case *c, sweep *s)
{
    if (s->options->aggregated == 1)
        return issue(c, s);
    NH_NCCL(c, ncclGroupStart());
    for (int64_t i = 0; i < s->options->aggregated; i++)
        NH_TRY(issue(c, s));
    NH_NCCL(c, ncclGroupEnd());
    return NH_OK;
}

/* A rank enters an iteration when its call has returned. */
static inline void mark_issued(sweep *s, int64_t iteration)
{
    if (s->events || iteration == 0)
        s->issued_us[iteration] = nh_host_us();
}

/* Neighbouring iterations share an event. */
static nh_status issue_all(nh_case *c, sweep *s)
{
    for (int64_t i = 0; i < s->options->iterations; i++) {
        if (s->events)
            NH_CUDA(c, cudaEventRecord(s->events[i], s->call.stream));
        NH_TRY(issue_iteration(c, s));
        mark_issued(s, i);
    }
    if (s->events)
        NH_CUDA(c, cudaEventRecord(s->events[s->options->iterations], s->call.stream));
    return NH_OK;
}

/* Groups start together, since they share the network. */
static nh_status align(nh_case *c, const sweep *s)
{
    if (s->call.job_ranks)
        NH_TRY(nh_barrier(c));
    return nh_align(c, s->call.comm, s->call.stream);
}

static nh_status time_back_to_back(nh_case *c, sweep *s, double *total_us)
{
    NH_TRY(align(c, s));
    double start_us = nh_host_us();
    NH_TRY(issue_all(c, s));
    s->issue_us = nh_host_us() - start_us;
    NH_TRY(nh_spin(c, s->call.stream));
    *total_us = nh_host_us() - start_us;
    return NH_OK;
}

static nh_status time_one_at_a_time(nh_case *c, sweep *s, double *total_us)
{
    cudaStream_t stream = s->call.stream;
    *total_us = 0;
    for (int64_t i = 0; i < s->options->iterations; i++) {
        if (i == 0 || s->options->blocking != 2)
            NH_TRY(align(c, s));
        double start_us = nh_host_us();
        if (s->events)
            NH_CUDA(c, cudaEventRecord(s->events[2 * i], stream));
        NH_TRY(issue_iteration(c, s));
        if (s->events)
            NH_CUDA(c, cudaEventRecord(s->events[2 * i + 1], stream));
        mark_issued(s, i);
        NH_TRY(nh_spin(c, stream));
        *total_us += nh_host_us() - start_us;
    }
    s->issue_us = *total_us; /* as in nccl-tests, the waits count */
    return NH_OK;
}

static nh_status time_graph(nh_case *c, sweep *s, double *total_us)
{
    cudaGraphExec_t graph;
    NH_TRY(nh_graph_begin(c, s->call.stream));
    NH_TRY(issue_all(c, s));
    NH_TRY(nh_graph_end(c, &graph));
    NH_TRY(align(c, s));
    double start_us = nh_host_us();
    for (int64_t i = 0; i < s->options->graph_launches; i++) {
        NH_CUDA(c, cudaGraphLaunch(graph, s->call.stream));
        mark_issued(s, i);
    }
    s->issue_us = nh_host_us() - start_us;
    NH_TRY(nh_spin(c, s->call.stream));
    *total_us = (nh_host_us() - start_us) / (double)s->options->graph_launches;
    return NH_OK;
}

static nh_status issue_for_check(nh_case *c, sweep *s)
{
    s->shift = 0;
    if (!s->options->graph_launches)
        return issue(c, s);
    cudaGraphExec_t graph;
    NH_TRY(nh_graph_begin(c, s->call.stream));
    NH_TRY(issue(c, s));
    NH_TRY(nh_graph_end(c, &graph));
    NH_CUDA(c, cudaGraphLaunch(graph, s->call.stream));
    return NH_OK;
}

/* Wrong data fails the case, but the sweep goes on, so that the table shows at which sizes. */
static nh_status check_output(nh_case *c, sweep *s, call *k, const char *how, int64_t *wrong)
{
    nh_array output;
    nh_pattern expected = call_output(k, &output);
    size_t count;
    NH_TRY(call_excuse_tail(c, k, &output, expected));
    NH_TRY(nh_count_wrong(c, output, expected, k->stream, &count));
    *wrong = *wrong > 0 ? *wrong : (int64_t)count;
    if (!count || s->wrong)
        return NH_OK;
    char what[160];
    snprintf(what, sizeof(what), "%s %s of %zu bytes, %s%s", k->kind->function, s->op_name,
             s->span_bytes, k->in_place ? "in place" : "out of place", how);
    s->wrong = true;
    return call_verify(c, k, what, output, expected) == NH_CANCELLED ? NH_CANCELLED : NH_OK;
}

/* Calls with nothing between them, as in the timed loop, each with data and buffers of its own.
 * Where there is room for one alone, it is made twice, unless that would change its input. */
static nh_status check_burst(nh_case *c, sweep *s, int64_t *wrong)
{
    size_t count =
        s->room_bytes / s->span_bytes < BURST_CALLS ? s->room_bytes / s->span_bytes : BURST_CALLS;
    size_t late = (size_t)s->options->unalign * s->call.element_size;
    call burst[BURST_CALLS];
    for (size_t i = 0; i < count; i++) {
        burst[i] = s->call;
        call_place(&burst[i], s->buffers[0] + late + i * s->span_bytes,
                   s->buffers[1] + late + i * s->span_bytes);
        NH_TRY(call_fill(c, &burst[i]));
        s->call.round = burst[i].round;
    }
    for (size_t i = 0; i < (count == 1 && !s->call.in_place ? 2 : count); i++) {
        const call *k = &burst[i % count];
        NH_TRY(nh_check_nccl(c, k->kind->function, k->issue(k, k->send.data, k->recv.data),
                             ncclSuccess, false));
    }
    for (size_t i = 0; i < count; i++) {
        burst[i].tail_noted = s->call.tail_noted;
        NH_TRY(check_output(c, s, &burst[i], ", in a back-to-back burst", wrong));
        s->call.tail_noted = burst[i].tail_noted;
    }
    return NH_OK;
}

static nh_status check(nh_case *c, sweep *s, int64_t *wrong)
{
    call *k = &s->call;
    *wrong = UNCHECKED;
    if (!s->options->checks || (k->in_place && !k->kind->in_place))
        return NH_OK;
    for (int64_t i = 0; i < s->options->checks; i++) {
        NH_TRY(call_fill(c, k));
        NH_TRY(issue_for_check(c, s));
        NH_TRY(check_output(c, s, k, "", wrong));
    }
    return s->span_bytes ? check_burst(c, s, wrong) : NH_OK;
}

static const char *placement_of(const sweep *s)
{
    return s->call.in_place ? "in-place" : "out-of-place";
}

static nh_status record_iteration(nh_case *c, const sweep *s, int64_t i)
{
    const nh_sweep_options *o = s->options;
    const cudaEvent_t *pair = &s->events[o->blocking ? 2 * i : i];
    bool aligned = i == 0 || (o->blocking && o->blocking != 2);
    float duration_ms;
    nh_arrival arrival;
    NH_CUDA(c, cudaEventElapsedTime(&duration_ms, pair[0], pair[1]));
    NH_TRY(nh_arrival_of(c, s->issued_us[i], aligned ? NULL : pair[0], &arrival));
    const nh_field fields[] = {
        NH_INT("line", s->line),
        NH_TEXT("placement", placement_of(s)),
        NH_INT("iteration", i),
        NH_INT("size_bytes", s->span_bytes),
        NH_REAL("duration_us", (double)duration_ms * 1e3 / (double)o->aggregated),
        NH_REAL("entry_us", arrival.entry_us),
        NH_REAL("clock_error_us", arrival.error_us),
        NH_REAL("idle_us", arrival.idle_us)};
    return nh_record(c, "iterations", fields, sizeof(fields) / sizeof(fields[0]) - aligned);
}

static nh_status record(nh_case *c, const sweep *s, double time_us, int64_t wrong)
{
    const nh_sweep_options *o = s->options;
    const call *k = &s->call;
    for (int64_t i = 0; s->events && i < o->iterations; i++)
        NH_TRY(record_iteration(c, s, i));
    nh_arrival arrival;
    NH_TRY(nh_arrival_of(c, s->issued_us[0], NULL, &arrival));
    nh_field fields[SWEEP_FIELDS + 3] = {
        NH_INT("line", s->line),
        NH_TEXT("placement", placement_of(s)),
        NH_TEXT("timing", nh_timing_mode(o->graph_launches, o->blocking)),
        NH_INT("size_bytes", s->span_bytes),
        NH_INT("count", k->count),
        NH_TEXT("type", nh_type_name(k->type)),
        NH_TEXT("redop", s->op_name),
        NH_INT("root", k->kind->rooted ? k->root : -1),
        NH_INT("cycle", s->cycle),
        NH_REAL("time_us", time_us),
        NH_REAL("entry_us", arrival.entry_us),
        NH_REAL("clock_error_us", arrival.error_us),
        NH_INT("correct", wrong <= 0)};
    size_t count = SWEEP_FIELDS;
    if (wrong != UNCHECKED)
        fields[count++] = (nh_field)NH_INT("wrong", wrong);
    if (o->cpu_time && nh_rank(c) == 0)
        fields[count++] =
            (nh_field)NH_REAL("cpu_us", s->issue_us / (double)(o->iterations * o->aggregated));
    if (o->timestamps)
        fields[count++] = (nh_field)NH_INT("ended_s", time(NULL));
    return nh_record(c, "sweep", fields, count);
}

/* NCCL connects the ranks in a communicator's first call. */
static nh_status issue_untimed(nh_case *c, sweep *s)
{
    if (s->connected || !s->span_bytes)
        return issue(c, s);
    s->connected = true;
    double start_us = nh_host_us();
    NH_TRY(issue(c, s));
    NH_TRY(nh_spin(c, s->call.stream));
    return record_start_up(c, "first call", start_us);
}

/* As in nccl-tests. The call also lets NCCL connect an algorithm that it has not used yet. */
static nh_status warm_up(nh_case *c, sweep *s)
{
    if (s->options->checks)
        NH_TRY(call_fill(c, &s->call));
    NH_TRY(issue_untimed(c, s));
    s->shift = 0;
    return nh_spin(c, s->call.stream);
}

static nh_status measure_line(nh_case *c, sweep *s, size_t size_bytes)
{
    const nh_sweep_options *o = s->options;
    for (int in_place = 0; in_place < 2; in_place++) {
        double total_us;
        int64_t wrong;
        set_size(s, size_bytes, in_place);
        NH_TRY(warm_up(c, s));
        NH_TRY((o->graph_launches ? time_graph
                : o->blocking     ? time_one_at_a_time
                                  : time_back_to_back)(c, s, &total_us));
        NH_TRY(nh_clock_sync(c, s->call.job_ranks ? NULL : s->call.comm, s->call.stream));
        NH_TRY(check(c, s, &wrong));
        NH_TRY(record(c, s, total_us / (double)(o->iterations * o->aggregated), wrong));
    }
    s->line++;
    s->empty_lines += !s->span_bytes;
    return nh_checkpoint(c);
}

static nh_status sweep_sizes(nh_case *c, sweep *s)
{
    const nh_sweep_options *o = s->options;
    for (size_t size = (size_t)o->min_bytes; size <= s->max_bytes; size = size ? 2 * size : 1) {
        set_size(s, size, false);
        for (int64_t i = 0; i < o->warmups; i++)
            NH_TRY(issue_untimed(c, s));
        NH_TRY(nh_spin(c, s->call.stream));
    }
    for (s->cycle = 0; s->cycle < o->cycles || !o->cycles; s->cycle++)
        for (size_t size = (size_t)o->min_bytes; size <= s->max_bytes; size = next_size(o, size))
            NH_TRY(measure_line(c, s, size));
    return NH_OK;
}

static bool is_chosen(int64_t choice, int candidate)
{
    return choice == NH_SWEEP_ALL || choice == candidate;
}

/* nccl-tests shows an operator for SendRecv too, and dashboards key on it. */
static nh_status sweep_type(nh_case *c, sweep *s, ncclDataType_t type)
{
    call *k = &s->call;
    bool has_op = k->kind->reduces || k->kind->shows_operator;
    for (int op = 0; op < (has_op ? OP_COUNT : 1); op++) {
        if (has_op && !is_chosen(s->options->op, op))
            continue;
        NH_TRY(call_choose(c, k, type, (ncclRedOp_t)op));
        if (call_expects_refusal(c, k))
            continue;
        s->op_name = nh_op_name(has_op ? (ncclRedOp_t)op : NH_OP_NONE);
        for (k->root = 0; k->root < (k->kind->rooted ? k->ranks : 1); k->root++)
            if (!k->kind->rooted || is_chosen(s->options->root, k->root))
                NH_TRY(sweep_sizes(c, s));
    }
    return NH_OK;
}

static nh_status sweep_types(nh_case *c, sweep *s, int type_count)
{
    s->issued_us = calloc(s->events ? (size_t)s->options->iterations : 1, sizeof(double));
    NH_ASSERT(c, s->issued_us, "no host memory for the times of the iterations");
    nh_status status = NH_OK;
    for (int type = 0; status == NH_OK && type < type_count; type++)
        if (is_chosen(s->options->type, type))
            status = sweep_type(c, s, (ncclDataType_t)type);
    free(s->issued_us);
    if (status == NH_OK && !s->line && s->call.refusal_noted)
        return nh_skip(c, "nothing could be timed");
    if (status == NH_OK && s->empty_lines == s->line)
        return nh_skip(c,
                       "the sweep moved 0 bytes: every size rounds down to no element. Raise -e");
    if (status == NH_OK && s->empty_lines)
        nh_note(c, "%" PRId64 " of %" PRId64 " lines moved 0 bytes", s->empty_lines, s->line);
    return status == NH_OK && s->wrong ? NH_FAILED : status;
}

/* Two buffers must fit: results are checked against a formula, not against a third. */
static nh_status plan_sizes(nh_case *c, sweep *s)
{
    const nh_sweep_options *o = s->options;
    int64_t spare;
    NH_TRY(spare_bytes(c, &spare));
    int64_t fitting = spare / 2 - o->unalign * (int64_t)sizeof(double);
    if (o->min_bytes > fitting)
        return nh_skip(c,
                       "no size fits: device memory has room for two buffers of %" PRId64 " bytes",
                       fitting > 0 ? fitting : 0);
    s->max_bytes = (size_t)(o->max_bytes < fitting ? o->max_bytes : fitting);

    size_t size = (size_t)o->min_bytes;
    while (size <= s->max_bytes && o->max_bytes > fitting)
        size = next_size(o, size);
    char list[512] = "";
    int used = 0;
    for (int listed = 0; o->max_bytes > fitting && size <= (size_t)o->max_bytes && listed <= 16;
         listed++, size = next_size(o, size))
        used += listed < 16 ? snprintf(list + used, sizeof(list) - (size_t)used, " %zu", size)
                            : snprintf(list + used, sizeof(list) - (size_t)used,
                                       " and so on to %" PRId64, o->max_bytes);
    size_t most_for_bursts =
        s->max_bytes < ROOMY_BYTES / BURST_CALLS ? BURST_CALLS * s->max_bytes : 2 * s->max_bytes;
    s->room_bytes =
        o->checks && (int64_t)most_for_bursts <= fitting ? most_for_bursts : s->max_bytes;
    return used ? nh_skip_part(c, "sizes skipped for lack of device memory:%s", list) : NH_OK;
}

static nh_status sweep_on(nh_case *c, call opened, free_memory *memory)
{
    const nh_sweep_options *o = nh_sweep(c);
    sweep s = {.options = o, .call = opened};
    const char *no_fp8 = NULL;
    if (opened.kind == &collectives[HYPERCUBE] && opened.ranks & (opened.ranks - 1))
        return nh_skip(c, "a hypercube needs a power of two of ranks, and there are %d",
                       opened.ranks);
    if (o->type == NH_SWEEP_ALL || o->type >= FIRST_FP8_TYPE)
        NH_TRY(why_no_fp8(c, s.call.kind->reduces, &no_fp8));
    if (no_fp8 && o->type != NH_SWEEP_ALL)
        return nh_skip(c, "%s", no_fp8);
    if (no_fp8)
        NH_TRY(nh_skip_part(c, "types skipped: %s", no_fp8));
    if (!o->checks) {
        nh_note(c, "no data was checked (-c 0)");
        nh_warn(c, "with -c 0 a sweep checks no data, so a pass says only that the calls ended");
    }

    NH_TRY(plan_sizes(c, &s));
    for (int i = 0; i < 2; i++)
        NH_TRY(nh_alloc_for(c, s.call.comm,
                            s.room_bytes + (size_t)o->unalign * sizeof(double) + !s.max_bytes,
                            (nh_registration)o->registration, (void **)&s.buffers[i]));
    if (o->per_iteration)
        NH_TRY(nh_events_create(c, (size_t)(o->blocking ? 2 * o->iterations : o->iterations + 1),
                                &s.events));
    NH_TRY(note_free_memory(c, &memory->with_buffers));
    NH_TRY(nh_barrier(c));
    return sweep_types(c, &s, no_fp8 ? FIRST_FP8_TYPE : TYPE_COUNT);
}

static nh_status run_sweep(nh_case *c)
{
    call k = call_on_all_ranks(c, nh_param(c));
    free_memory memory;
    int *job_ranks = calloc((size_t)k.ranks, sizeof(int));
    NH_ASSERT(c, job_ranks, "no host memory for the ranks of a group");
    k.spread = nh_sweep(c)->spread;
    nh_status status = open_group(c, &k, job_ranks, &memory);
    status = status == NH_OK ? sweep_on(c, k, &memory) : status;
    free(job_ranks);
    return status == NH_OK ? record_memory(c, &memory) : status;
}

#define SWEEP_WITH(flags_, when, id, name_, program, ...)                                          \
    {.name = (name_),                                                                              \
     .run = run_sweep,                                                                             \
     .param = &collectives[id],                                                                    \
     .flags = NH_CASE_ON_REQUEST | NH_CASE_SWEEPS | (flags_),                                      \
     .timeout_s = LONG_TIMEOUT_S,                                                                  \
     .checks = "times a range of sizes as nccl-tests' " program " does; " when},
#define SWEEP(...) SWEEP_WITH(0, "on request", __VA_ARGS__)
#define PATTERN(...) SWEEP_WITH(NH_CASE_BY_NAME, "only if named", __VA_ARGS__)

static const nh_case_def cases[] = {NH_COLLECTIVES(SWEEP) NH_SWEEP_PATTERNS(PATTERN)};

const nh_suite_def nh_sweep_suite = NH_SUITE("sweep", cases);
