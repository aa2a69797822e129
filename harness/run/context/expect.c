/* The run's --expect-net and the like, judged on the ranks' logs. */
#include "audit/expectations.h"
#include "base/memory.h"
#include "run/context/path.h"

#include <stdlib.h>

#define FORCED_BYTES ((size_t)1 << 20)
#define LARGE_BYTES ((size_t)64 << 20)

static void add_judgement(nh_text *text, const nh_judgement *judgement)
{
    nh_text_printf(text, "%s: %s", judgement->option, nh_text_str(&judgement->reason));
    if (judgement->proof)
        nh_text_printf(text, " (%s:%lld)", judgement->proof->file,
                       (long long)judgement->proof->line);
}

/* Each rank judges its own log, since the logs need not be on one file system. Any rank can show a
 * wrong network, and one with a channel to another node the right one. Rank 0 shows the rest. */
static nh_status settle(nh_case *c, const nh_judgement *judgement, bool of_network)
{
    NH_AUTO(nh_text) text = {0};
    add_judgement(&text, judgement);
    bool met = judgement->outcome == NH_EXPECTATION_MET && (of_network || nh_rank(c) == 0);
    int64_t unmet = !met;
    nh_status status = of_network && judgement->outcome == NH_EXPECTATION_CONTRARY
                           ? nh_fail(c, "%s", text.data)
                           : nh_minimum(c, &unmet);
    if (status == NH_OK && nh_rank(c) == 0 && unmet)
        status = nh_fail_blameless(c, "%s", text.data);
    else if (status == NH_OK)
        nh_note(c, "%s is met", judgement->option);
    return status == NH_OK ? nh_barrier(c) : status;
}

/* NCCL may refuse it, which then shows as a lack of proof. */
static nh_status try_all_reduce(nh_case *c, ncclComm_t comm, size_t size_bytes)
{
    nh_array data;
    NH_TRY(nh_alloc(c, ncclFloat32, size_bytes / sizeof(float), &data));
    NH_TRY(nh_fill(c, data, nh_input_of(1, nh_rank(c)), nh_stream(c)));
    NH_TRY(nh_checkpoint(c));
    ncclResult_t result =
        ncclAllReduce(data.data, data.data, data.count, data.type, ncclSum, comm, nh_stream(c));
    if (result != ncclInvalidUsage) {
        NH_TRY(nh_check_nccl(c, "ncclAllReduce", result, ncclSuccess, false));
        NH_TRY(nh_verify(c, "AllReduce output", data, nh_reduction_of(1, ncclSum, nh_rank_count(c)),
                         nh_stream(c)));
    }
    return nh_free(c, data);
}

/* NCCL's cost model passes over working offload at small sizes, and among 4 GPUs at any. So it is
 * forced, or given a large size where the user has limited NCCL_ALGO. */
static nh_status exercise_offload(nh_case *c, bool nvls)
{
    const nh_nccl_log *log = &c->path->log;
    nh_offload_state state = nvls ? nh_nccl_log_nvls(log, NULL) : nh_nccl_log_collnet(log, NULL);
    bool idle = state == NH_OFFLOAD_READY;
    NH_TRY(nh_broadcast(c, &idle, sizeof(idle), 0));
    if (!idle)
        return NH_OK;
    bool forces = !getenv("NCCL_ALGO");
    if (forces)
        setenv("NCCL_ALGO", nvls ? "NVLS,NVLSTree" : "CollNetDirect,CollNetChain", 1);
    ncclComm_t comm;
    nh_status status = nh_comm_create(c, &comm);
    if (forces)
        unsetenv("NCCL_ALGO");
    NH_TRY(status);
    NH_TRY(try_all_reduce(c, comm, forces ? FORCED_BYTES : LARGE_BYTES));
    nh_note(c, "no size chose %s, so it was %s", nvls ? "NVLS" : "CollNet",
            forces ? "forced" : "tried at 64 MiB");
    const nh_path *path;
    return nh_path_read(c, &path);
}

nh_status nh_path_check_expectations(nh_case *c, bool *any)
{
    const nh_expectations *expected = &c->job->options.expect;
    *any = nh_expectations_any(expected);
    const nh_path *path;
    NH_TRY(nh_path_read(c, &path));
    const nh_expectations each[] = {{.nets = expected->nets},
                                    {.algos = expected->algos},
                                    {.nvls = expected->nvls},
                                    {.collnet = expected->collnet},
                                    {.gpudirect = expected->gpudirect}};
    for (size_t i = 0; i < NH_COUNT(each); i++) {
        NH_AUTO(nh_judgements) judgements = {0};
        if (each[i].nvls || each[i].collnet)
            NH_TRY(exercise_offload(c, each[i].nvls));
        nh_expectations_judge(&each[i], &c->path->log, &judgements);
        for (size_t j = 0; j < judgements.count; j++)
            NH_TRY(settle(c, &judgements.items[j], each[i].nets.count || each[i].gpudirect));
    }
    return NH_OK;
}
