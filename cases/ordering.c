/* Ranks that disagree on their calls. The last rank is the one that deviates, and a case passes
 * when its fault is caught and classified as expected. */
#include "suites.h"
#include "sum.h"

#include <stdio.h>
#include <string.h>

#define WATCHDOG_S 3.0
#define QUICK_WATCHDOG_S 1.0
/* Init is call 0 on a communicator, and the warm-up makes two more. */
#define SEQUENCE_UNDER_TEST 3

typedef enum {
    ORDERED,
    FUNCTION,
    COUNT,
    TYPE,
    OPERATOR,
    ROOT,
    GROUP_ORDER,
    COMM_ORDER,
    SKIP
} fault;

typedef struct {
    const char *name;
    const char *field; /* that the finding must name */
    fault fault;
    bool guard;
} scenario;

typedef struct {
    fault fault;
    bool deviant;
    int rank_count;
    ncclComm_t comms[2];
    cudaStream_t stream;
    sum sums[2];
} trial;

/* What a rank saw. */
typedef struct {
    nh_watch_result result;
    ncclResult_t code;
    size_t wrong;
} rank_result;

static ncclResult_t all_reduce(const trial *t, int which, int comm)
{
    return ncclAllReduce(SUM_ARGUMENTS(t->sums[which]), t->comms[comm], t->stream);
}

static ncclResult_t broadcast(const trial *t, int which, int root)
{
    const sum *s = &t->sums[which];
    return ncclBroadcast(s->in.data, s->out.data, s->in.count, s->in.type, root, t->comms[0],
                         t->stream);
}

static ncclResult_t group_of_two(const trial *t, bool reversed)
{
    ncclResult_t results[] = {ncclGroupStart(), ncclSuccess, ncclSuccess, ncclSuccess};
    if (results[0] != ncclSuccess)
        return results[0];
    results[1] = reversed ? broadcast(t, 1, 0) : all_reduce(t, 0, 0);
    results[2] = reversed ? all_reduce(t, 0, 0) : broadcast(t, 1, 0);
    results[3] = ncclGroupEnd();
    size_t first_error = 0;
    while (first_error < 3 && results[first_error] == ncclSuccess)
        first_error++;
    return results[first_error];
}

static ncclResult_t call_under_test(const void *argument)
{
    const trial *t = argument;
    const sum *s = &t->sums[0];
    fault own = t->deviant ? t->fault : ORDERED;
    if (t->fault == ROOT)
        return broadcast(t, 0, t->deviant ? t->rank_count - 1 : 0);
    if (t->fault == GROUP_ORDER)
        return group_of_two(t, t->deviant);
    if (own == FUNCTION) /* not as the root, so the others can never get this rank's input */
        return broadcast(t, 0, 0);
    if (own == SKIP)
        return ncclSuccess;
    return ncclAllReduce(s->in.data, s->out.data, s->in.count - (own == COUNT),
                         own == TYPE ? ncclInt32 : s->in.type, own == OPERATOR ? ncclMax : ncclSum,
                         t->comms[own == COMM_ORDER], t->stream);
}

static nh_status verify_broadcast(nh_case *c, const sum *s)
{
    return nh_verify(c, "Broadcast output", s->out, nh_input_of(s->round, 0), nh_stream(c));
}

static nh_status prepare_buffers(nh_case *c, trial *t, unsigned first_round)
{
    for (unsigned i = 0; i < 2; i++)
        NH_TRY(sum_prepare(c, first_round + i, &t->sums[i]));
    return NH_OK;
}

/* Both functions at the size under test: NCCL connects each algorithm on its first use, and
 * would block on the host there. */
static nh_status warm_up(nh_case *c, trial *t)
{
    const scenario *s = nh_param(c);
    *t = (trial){.fault = s->fault,
                 .deviant = nh_rank(c) == nh_rank_count(c) - 1,
                 .rank_count = nh_rank_count(c),
                 .stream = nh_stream(c)};
    NH_TRY(nh_comm_create(c, &t->comms[0]));
    if (s->fault == COMM_ORDER) {
        NH_TRY(nh_comm_create(c, &t->comms[1]));
        NH_TRY(sum_run(c, 1, t->comms[1]));
    }
    NH_TRY(prepare_buffers(c, t, 2));
    NH_TRY(nh_check_nccl(c, "ncclAllReduce", all_reduce(t, 0, 0), ncclSuccess, false));
    NH_TRY(sum_verify(c, &t->sums[0], t->stream));
    NH_TRY(nh_check_nccl(c, "ncclBroadcast", broadcast(t, 1, 0), ncclSuccess, false));
    NH_TRY(verify_broadcast(c, &t->sums[1]));
    return prepare_buffers(c, t, 4);
}

static nh_status record(nh_case *c, nh_status status, rank_result seen, double start_us,
                        const char *outcome, const char *signature)
{
    const scenario *s = nh_param(c);
    if (status == NH_CANCELLED)
        return status;
    const char *expectation = s->fault == ORDERED ? "success"
                              : s->guard          ? "fingerprint"
                              : s->fault == SKIP  ? "timeout"
                                                  : "runtime-failure";
    NH_TRY(NH_RECORD(c, "ordering", NH_TEXT("label", nh_name(c)), NH_TEXT("worker_case", s->name),
                     NH_TEXT("guard", s->guard ? "on" : "off"), NH_TEXT("expectation", expectation),
                     NH_INT("returncode", seen.code),
                     NH_INT("external_timeout", seen.result == NH_WATCH_BLOCKED),
                     NH_REAL("duration_s", (double)(int64_t)(nh_host_us() - start_us) / 1e6),
                     NH_TEXT("outcome", outcome), NH_TEXT("signature", signature),
                     NH_INT("accepted", status == NH_OK)));
    nh_note(c, "%s%s%s", outcome, *signature ? ": " : "", signature);
    return status;
}

/* A call, then a group, on buffers of their own. */
static nh_status run_in_order(nh_case *c, trial *t, ncclResult_t *code)
{
    NH_TRY(prepare_buffers(c, t, 6));
    NH_TRY(nh_check_nccl(c, "ncclAllReduce", *code = all_reduce(t, 0, 0), ncclSuccess, true));
    NH_TRY(sum_verify(c, &t->sums[0], t->stream));
    NH_TRY(prepare_buffers(c, t, 8));
    NH_TRY(nh_check_nccl(c, "group of ncclAllReduce and ncclBroadcast",
                         *code = group_of_two(t, false), ncclSuccess, true));
    NH_TRY(sum_verify(c, &t->sums[0], t->stream));
    NH_TRY(verify_broadcast(c, &t->sums[1]));
    NH_TRY(nh_diagnose(c));
    NH_ASSERT(c, !nh_last_finding(c), "the journals differ after ordered calls: %s",
              nh_last_finding(c)->text);
    return NH_OK;
}

static nh_status ordered(nh_case *c)
{
    const scenario *s = nh_param(c);
    trial t;
    NH_TRY(warm_up(c, &t));
    nh_guard(c, s->guard);
    double start_us = nh_host_us();
    rank_result seen = {0};
    nh_status status = run_in_order(c, &t, &seen.code);
    return record(c, status, seen, start_us, status == NH_OK ? "success" : "failure", "");
}

static nh_status check_finding(nh_case *c, const trial *t)
{
    const scenario *s = nh_param(c);
    const nh_finding *finding = nh_last_finding(c);
    NH_ASSERT(c, finding, "the ranks' calls were found to agree");
    NH_ASSERT(c,
              strcmp(finding->field, s->field) == 0 && finding->sequence == SEQUENCE_UNDER_TEST &&
                  finding->side_count == 2 && finding->side == t->deviant,
              "expected '%s' at sequence %d with rank %d alone on its side, but found: %s",
              s->field, SEQUENCE_UNDER_TEST, t->rank_count - 1, finding->text);
    return NH_OK;
}

static nh_status check_rejection(nh_case *c, trial *t, ncclResult_t code,
                                 char signature[static 512])
{
    if (nh_last_finding(c))
        snprintf(signature, 512, "%s", nh_last_finding(c)->text);
    if (!(t->deviant && t->fault == SKIP)) {
        NH_TRY(nh_check_nccl(c, "the guarded call", code, ncclInvalidUsage, true));
        NH_TRY(check_finding(c, t));
    }
    NH_TRY(nh_broadcast(c, signature, 512, 0)); /* where the guard sees that a rank has gone on */
    /* NCCL never saw the calls, so nothing ran and the communicator is as good as before. */
    for (unsigned i = 0; i < 2; i++)
        NH_TRY(sum_verify_untouched(c, &t->sums[i]));
    return run_in_order(c, t, &code);
}

static nh_status guarded(nh_case *c)
{
    trial t;
    NH_TRY(warm_up(c, &t));
    nh_guard(c, true);
    double start_us = nh_host_us();
    rank_result seen = {.code = call_under_test(&t)};
    bool rejected = nh_last_finding(c) || (t.deviant && t.fault == SKIP);
    char signature[512] = "";
    nh_status status = check_rejection(c, &t, seen.code, signature);
    return record(c, status, seen, start_us, rejected ? "fingerprint-rejected" : "undetected",
                  signature);
}

typedef struct {
    const char *outcome;
    int counts[NH_WATCH_BLOCKED + 1];
    int wrong;
} result_counts;

static nh_status count_results(nh_case *c, const trial *t, rank_result seen, result_counts *all)
{
    unsigned char own = (unsigned char)(seen.result << 1 | (seen.wrong > 0));
    unsigned char each[t->rank_count];
    NH_TRY(nh_gather(c, &own, 1, each));
    *all = (result_counts){0};
    for (int rank = 0; nh_rank(c) == 0 && rank < t->rank_count - (t->fault == SKIP); rank++) {
        all->counts[each[rank] >> 1]++;
        all->wrong += each[rank] & 1;
    }
    NH_TRY(nh_broadcast(c, all, sizeof(*all), 0));
    bool hung = all->counts[NH_WATCH_HUNG] || all->counts[NH_WATCH_BLOCKED];
    all->outcome = all->wrong                                ? "wrong-data"
                   : all->counts[NH_WATCH_ERROR]             ? "nccl-error"
                   : hung && all->counts[NH_WATCH_COMPLETED] ? "partial-return-then-watchdog"
                   : hung                                    ? "watchdog-timeout"
                                                             : "undetected";
    nh_note(c, "ranks that hung: %d, got an error: %d, completed: %d, of those with wrong data: %d",
            all->counts[NH_WATCH_HUNG] + all->counts[NH_WATCH_BLOCKED], all->counts[NH_WATCH_ERROR],
            all->counts[NH_WATCH_COMPLETED], all->wrong);
    return NH_OK;
}

static nh_status check_outcome(nh_case *c, const trial *t, rank_result seen,
                               const result_counts *all)
{
    if (t->fault == SKIP && !t->deviant)
        NH_ASSERT(
            c, seen.result == NH_WATCH_HUNG || seen.result == NH_WATCH_BLOCKED,
            "an AllReduce that rank %d skipped ended with %s instead of reaching the watchdog",
            t->rank_count - 1, nh_result_name(seen.code));
    NH_ASSERT(c, strcmp(all->outcome, "undetected") != 0,
              "differing calls completed on every rank, with no wrong data");
    return check_finding(c, t);
}

static nh_status unguarded(nh_case *c)
{
    trial t;
    NH_TRY(warm_up(c, &t));
    double start_us = nh_host_us();
    rank_result seen = {0};
    NH_TRY(nh_watch(c, call_under_test, &t, sizeof(t), t.stream,
                    nh_quick(c) ? QUICK_WATCHDOG_S : WATCHDOG_S, &seen.result, &seen.code));
    if (seen.result == NH_WATCH_COMPLETED && !(t.deviant && t.fault == SKIP)) {
        unsigned round = t.sums[0].round;
        nh_pattern asked =
            t.deviant ? nh_input_of(round, 0) : nh_reduction_of(round, ncclSum, t.rank_count);
        NH_TRY(nh_count_wrong(c, t.sums[0].out, asked, t.stream, &seen.wrong));
    }
    result_counts all;
    NH_TRY(count_results(c, &t, seen, &all));
    NH_TRY(nh_diagnose(c));
    nh_status status = check_outcome(c, &t, seen, &all);
    return record(c, status, seen, start_us, all.outcome,
                  nh_last_finding(c) ? nh_last_finding(c)->text : "");
}

#define SCENARIO(...) (&(const scenario){__VA_ARGS__})
#define GUARDED(name_, scenario_, fault_, field_, what)                                            \
    {                                                                                              \
        .name = "guard-" name_, .run = guarded, .min_ranks = 2,                                    \
        .checks = "the guard rejects " what,                                                       \
        .param =                                                                                   \
            SCENARIO(.name = (scenario_), .fault = (fault_), .field = (field_), .guard = true)     \
    }

static const nh_case_def cases[] = {
    {.name = "ordered-guard-off",
     .run = ordered,
     .checks = "ordered calls succeed without the guard",
     .param = SCENARIO(.name = "ordered")},
    {.name = "ordered-guard-on",
     .run = ordered,
     .checks = "ordered calls and groups pass the guard",
     .param = SCENARIO(.name = "ordered", .guard = true)},
    GUARDED("function", "function_mismatch", FUNCTION, "function", "a differing function"),
    GUARDED("count", "count_mismatch", COUNT, "count", "a differing count"),
    GUARDED("type", "type_mismatch", TYPE, "type", "a differing type"),
    GUARDED("operator", "operator_mismatch", OPERATOR, "operator", "a differing operator"),
    GUARDED("root", "root_mismatch", ROOT, "root", "a differing root"),
    GUARDED("group-order", "group_order", GROUP_ORDER, "order", "a different order within a group"),
    GUARDED("communicator-order", "communicator_order", COMM_ORDER, "communicator",
            "a different order across two communicators"),
    GUARDED("absent-rank", "rank_skip", SKIP, "absent", "a call that one rank never makes"),
    {.name = "unguarded-function",
     .run = unguarded,
     .min_ranks = 2,
     .flags = NH_CASE_ISOLATED,
     .checks =
         "a differing function ends in a hang, an error or wrong data, and the journal finds it",
     .param = SCENARIO(.name = "function_mismatch", .fault = FUNCTION, .field = "function")},
    {.name = "unguarded-skipped-rank",
     .run = unguarded,
     .min_ranks = 2,
     .flags = NH_CASE_ISOLATED,
     .checks = "a skipped call reaches the watchdog, and the journal names the rank",
     .param = SCENARIO(.name = "rank_skip", .fault = SKIP, .field = "absent")},
};

const nh_suite_def nh_ordering_suite = NH_SUITE("ordering", cases);
