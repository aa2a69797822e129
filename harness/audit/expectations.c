#include "audit/expectations.h"

#include "base/memory.h"
#include "base/number.h"
#include "nccl/release.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *function; /* or NULL for all */
    const char *algorithm;
} wanted_choice;

static bool parse_algo(const char *text, wanted_choice *wanted)
{
    static const char *const functions[] = {"AllReduce", "AllGather", "ReduceScatter", "Broadcast",
                                            "Reduce"};
    const char *colon = strchr(text, ':');
    *wanted = (wanted_choice){.algorithm = nh_nccl_algorithm(colon ? colon + 1 : text)};
    for (size_t i = 0; colon && i < NH_COUNT(functions); i++)
        if (strlen(functions[i]) == (size_t)(colon - text) &&
            strncasecmp(text, functions[i], strlen(functions[i])) == 0)
            wanted->function = functions[i];
    return wanted->algorithm && (!colon || wanted->function);
}

bool nh_expectations_any(const nh_expectations *expected)
{
    return expected->nets.count || expected->algos.count || expected->nvls || expected->collnet ||
           expected->gpudirect;
}

bool nh_expectations_check(const nh_expectations *expected, nh_error *error)
{
    wanted_choice wanted;
    for (size_t i = 0; i < expected->algos.count; i++)
        if (!parse_algo(expected->algos.items[i], &wanted))
            return nh_error_set(
                error,
                "--expect-algo takes Ring, Tree, CollNetDirect, CollNetChain, NVLS, "
                "NVLSTree or PAT, alone or as in AllReduce:Tree, not '%s'",
                expected->algos.items[i]);
    return true;
}

NH_PRINTF(4, 5)
static void decide(nh_judgement *j, nh_expectation_outcome outcome, const nh_log_proof *proof,
                   const char *format, ...)
{
    j->outcome = outcome;
    j->proof = proof;
    va_list args;
    va_start(args, format);
    nh_text_vprintf(&j->reason, format, args);
    va_end(args);
}

static void contradict(nh_judgement *j, const nh_nccl_log *log, const nh_log_fact *fact,
                       const char *what, const char *name)
{
    decide(j, NH_EXPECTATION_CONTRARY, &fact->proof, "%s%s for ", what, name);
    nh_text_add_processes(&j->reason, log, &fact->processes);
}

/* HPC-X's plugin calls InfiniBand IBext, or IBext_vN after the ABI that NCCL took. */
static bool is_network(const char *logged, const char *wanted)
{
    bool hpcx = strcmp(logged, "IBext") == 0 || fnmatch("IBext_v[0-9]*", logged, 0) == 0;
    return strcasecmp(logged, wanted) == 0 ||
           (hpcx && (strcasecmp(wanted, "IB") == 0 || strcasecmp(wanted, "IBext") == 0));
}

static const nh_log_fact *other_than(const nh_nccl_log *log, nh_log_kind kind, const char *name)
{
    for (size_t i = 0; i < log->facts[kind].count; i++)
        if (!is_network(log->facts[kind].items[i]->value, name))
            return log->facts[kind].items[i];
    return NULL;
}

static void judge_net(nh_judgement *j, const nh_nccl_log *log, const char *name)
{
    const nh_log_fact *other = other_than(log, NH_LOG_NETWORK, name);
    const nh_log_fact *other_channel = other_than(log, NH_LOG_CHANNEL_NETWORK, name);
    const nh_log_fact *chosen = nh_nccl_log_find(log, NH_LOG_NETWORK, NULL);
    const nh_log_fact *channel = nh_nccl_log_find(log, NH_LOG_CHANNEL_NETWORK, NULL);
    const nh_log_proof *collnet;
    if (other)
        contradict(j, log, other, "the network is ", other->value);
    else if (other_channel)
        contradict(j, log, other_channel, "channels go via ", other_channel->value);
    else if ((chosen || channel) && log->networkless_files.count)
        decide(j, NH_EXPECTATION_UNPROVEN, NULL, "no line of %s names a network",
               log->networkless_files.items[0]);
    else if (channel)
        decide(j, NH_EXPECTATION_MET, &channel->proof, "every network channel goes via %s",
               channel->value);
    else if (chosen && nh_nccl_log_collnet(log, &collnet) == NH_OFFLOAD_USED)
        decide(j, NH_EXPECTATION_MET, collnet, "collectives ran over the CollNet side of %s",
               chosen->value);
    else if (chosen)
        decide(j, NH_EXPECTATION_UNPROVEN, &chosen->proof,
               "NCCL chose %s, but no channel goes via it%s", chosen->value,
               log->nodes == 1 ? ": the job is on one node, where NCCL_P2P_DISABLE=1 with "
                                 "NCCL_SHM_DISABLE=1 would force the network"
                               : "");
    else
        decide(j, NH_EXPECTATION_UNPROVEN, NULL,
               "no line names a network (that needs NCCL_DEBUG=INFO and the INIT subsystem)");
}

static void lack_choices(nh_judgement *j, const nh_nccl_log *log, const nh_log_proof *proof)
{
    const nh_log_fact *version = nh_nccl_log_find(log, NH_LOG_VERSION, NULL);
    const nh_log_fact *refused = nh_nccl_log_find(log, NH_LOG_REFUSED, NULL);
    if (refused)
        decide(j, NH_EXPECTATION_CONTRARY, &refused->proof,
               "NCCL found no algorithm for a collective, and none ran");
    else if (version && !nh_version_has((int)version->number, NH_TRAIT_LOGS_ALGORITHMS))
        decide(j, NH_EXPECTATION_UNPROVEN, proof,
               "NCCL %s does not log the algorithms it chooses; 2.20 is the first to",
               version->value);
    else
        decide(j, NH_EXPECTATION_UNPROVEN, proof,
               "no line gives a collective's algorithm (that needs rank 0's log, with TUNING in "
               "NCCL_DEBUG_SUBSYS)");
}

static void judge_algo(nh_judgement *j, const nh_nccl_log *log, const char *text)
{
    wanted_choice wanted;
    parse_algo(text, &wanted);
    const nh_log_choice *first = NULL;
    const nh_log_choice *nameless = NULL;
    for (const nh_log_choice *c = log->choices; c != log->choices + log->choice_count; c++) {
        bool same = wanted.algorithm && strcmp(c->algorithm, wanted.algorithm) == 0;
        if (wanted.function && !c->function) {
            nameless = nameless || same ? nameless : c;
        } else if (wanted.function && strcmp(c->function, wanted.function) != 0) {
            continue;
        } else if (!same) {
            decide(j, NH_EXPECTATION_CONTRARY, &c->proof, "%s of ",
                   c->function ? c->function : "a collective");
            nh_text_add_size(&j->reason, c->min_bytes);
            nh_text_printf(&j->reason, " used %s", c->algorithm);
            return;
        } else if (!first) {
            first = c;
        }
    }
    if (first && !nameless)
        decide(j, NH_EXPECTATION_MET, &first->proof, "every logged %s used %s",
               wanted.function ? wanted.function : "collective", wanted.algorithm);
    else if (log->choice_count)
        decide(j, NH_EXPECTATION_UNPROVEN, nameless ? &nameless->proof : NULL,
               "no line says which algorithm %s used%s", wanted.function,
               nh_nccl_log_find(log, NH_LOG_FUNCTION, NULL) && !nameless
                   ? ""
                   : " (before 2.23, the lines do not name the function)");
    else
        lack_choices(j, log, NULL);
}

static void judge_offload(nh_judgement *j, const nh_nccl_log *log, const char *name,
                          nh_offload_state state, const nh_log_proof *proof)
{
    if (state == NH_OFFLOAD_USED) {
        decide(j, NH_EXPECTATION_MET, proof, "a collective used %s", name);
    } else if (state == NH_OFFLOAD_ABSENT) {
        decide(j, NH_EXPECTATION_CONTRARY, proof, "%s was not set up", name);
    } else if (log->choice_count) {
        decide(j, NH_EXPECTATION_CONTRARY, &log->choices[0].proof, "no collective chose %s", name);
    } else {
        if (state == NH_OFFLOAD_READY)
            nh_text_printf(&j->reason, "%s was set up, but ", name);
        lack_choices(j, log, proof);
    }
}

static void judge_nvls(nh_judgement *j, const nh_nccl_log *log)
{
    const nh_log_fact *failed = nh_nccl_log_find(log, NH_LOG_NVLS_FAILED, NULL);
    const nh_log_fact *lacking = nh_nccl_log_find(log, NH_LOG_MULTICAST, "not available");
    const nh_log_fact *one_head = nh_nccl_log_find(log, NH_LOG_NVLS_HEADS, "1");
    const nh_log_fact *version = nh_nccl_log_find(log, NH_LOG_VERSION, NULL);
    const nh_log_proof *proof;
    nh_offload_state state = nh_nccl_log_nvls(log, &proof);
    if (failed)
        contradict(j, log, failed, "NVLS could not be set up", "");
    else if (lacking)
        contradict(j, log, lacking, "NVLink multicast is not available", "");
    else if (state == NH_OFFLOAD_READY && one_head && log->nodes > 1 && version &&
             nh_version_has((int)version->number, NH_TRAIT_NVLS_NEEDS_TWO_NICS))
        contradict(j, log, one_head, "NVLS between nodes needs two NICs, and NCCL found one", "");
    else
        judge_offload(j, log, "NVLS", state, proof);
}

static void judge_collnet(nh_judgement *j, const nh_nccl_log *log)
{
    const nh_log_fact *failed = nh_nccl_log_find(log, NH_LOG_COLLNET_FAILED, NULL);
    const nh_log_proof *proof;
    nh_offload_state state = nh_nccl_log_collnet(log, &proof);
    if (failed)
        contradict(j, log, failed, "CollNet could not be set up", "");
    else
        judge_offload(j, log, "CollNet", state, proof);
}

static void judge_gpudirect(nh_judgement *j, const nh_nccl_log *log)
{
    const nh_log_fact *off = nh_nccl_log_find(log, NH_LOG_GPU_DIRECT, "off");
    const nh_log_fact *on = nh_nccl_log_find(log, NH_LOG_GPU_DIRECT, "on");
    if (off)
        contradict(j, log, off, "network channels go without GPUDirect RDMA", "");
    else if (on)
        decide(j, NH_EXPECTATION_MET, &on->proof, "every network channel uses GPUDirect RDMA");
    else
        decide(j, NH_EXPECTATION_UNPROVEN, NULL, "no line shows a network channel");
}

static nh_judgement *add(nh_judgements *judgements, const char *option, const char *value)
{
    nh_judgement *j = NH_APPEND(judgements->items, judgements->count);
    snprintf(j->option, sizeof(j->option), "--expect-%s%s%s", option, value ? " " : "",
             value ? value : "");
    return j;
}

bool nh_expectations_judge(const nh_expectations *expected, const nh_nccl_log *log,
                           nh_judgements *judgements)
{
    *judgements = (nh_judgements){0};
    for (size_t i = 0; i < expected->nets.count; i++)
        judge_net(add(judgements, "net", expected->nets.items[i]), log, expected->nets.items[i]);
    for (size_t i = 0; i < expected->algos.count; i++)
        judge_algo(add(judgements, "algo", expected->algos.items[i]), log,
                   expected->algos.items[i]);
    if (expected->nvls)
        judge_nvls(add(judgements, "nvls", NULL), log);
    if (expected->collnet)
        judge_collnet(add(judgements, "collnet", NULL), log);
    if (expected->gpudirect)
        judge_gpudirect(add(judgements, "gpudirect", NULL), log);
    bool met = true;
    for (nh_judgement *j = judgements->items; j < judgements->items + judgements->count; j++) {
        /* It may be the log of the very rank that fell back. */
        if (j->outcome == NH_EXPECTATION_MET && log->silent_files.count) {
            nh_text_clear(&j->reason);
            decide(j, NH_EXPECTATION_UNPROVEN, NULL, "%s holds no line from NCCL",
                   log->silent_files.items[0]);
        }
        met = met && j->outcome == NH_EXPECTATION_MET;
    }
    return met;
}

void nh_judgements_free(nh_judgements *judgements)
{
    for (size_t i = 0; i < judgements->count; i++)
        nh_text_free(&judgements->items[i].reason);
    free(judgements->items);
    *judgements = (nh_judgements){0};
}

const char *nh_expectation_outcome_name(nh_expectation_outcome outcome)
{
    static const char *const names[] = {"met", "unproven", "contrary"};
    return names[outcome];
}
