/* Which algorithm really runs: where none may offload, where one is forced, and by default. */
#include "offload.h"
#include "suites.h"

#include <stdio.h>
#include <string.h>

#define SMALLEST_BYTES 8

typedef struct {
    char algorithm[96];
    char protocol[96];
} choice;

/* On all ranks: rank 0's choices since the last look at the log. */
static nh_status read_choice(nh_case *c, const nh_path **path, choice *chosen)
{
    NH_TRY(nh_path_read(c, path));
    *chosen = (choice){0};
    snprintf(chosen->algorithm, sizeof(chosen->algorithm), "%s", (*path)->algorithm);
    snprintf(chosen->protocol, sizeof(chosen->protocol), "%s", (*path)->protocol);
    return nh_broadcast(c, chosen, sizeof(*chosen), 0);
}

nh_status offload_control(nh_case *c)
{
    traffic t;
    const nh_path *path;
    choice chosen;
    bool one_host;
    bool sockets;
    NH_TRY(traffic_open_over_network(c, traffic_large_bytes(c), &t, &one_host));
    /* Where NVLink stays on, NCCL up to 2.21 makes NVLS buffers at init, needed or not. */
    NH_TRY(nh_path_read(c, &path));
    bool nvls_at_init = !one_host && path->nvls_connected;
    NH_TRY(traffic_measure(c, &t));
    NH_TRY(read_choice(c, &path, &chosen));
    NH_TRY(traffic_went_through(c, path, "Socket", one_host, &sockets));
    bool nvls_in_use = path->nvls_connected && !nvls_at_init;
    bool as_forced =
        !nh_release_has(c, NH_TRAIT_LOGS_ALGORITHMS) ||
        (strcmp(chosen.algorithm, "Ring") == 0 && strcmp(chosen.protocol, "Simple") == 0);
    bool correct = sockets && as_forced && !path->collnet_connector && !nvls_in_use;
    NH_TRY(NH_RECORD(c, "control_paths", NH_TEXT("config", nh_variant_name(c)),
                     NH_INT("replicate", nh_launch(c)), NH_INT("socket_connector", sockets),
                     NH_INT("collnet_connector", path->collnet_connector),
                     NH_INT("nvls_connected", nvls_in_use), NH_INT("correct", correct)));
    if (!correct)
        return nh_fail_blameless(c,
                                 "only Ring and Simple over Socket may appear, but the log shows "
                                 "algorithm '%s', protocol '%s', channels through '%s'%s%s",
                                 chosen.algorithm, chosen.protocol, path->channel_network,
                                 path->collnet_connector ? ", a CollNet connector" : "",
                                 nvls_in_use ? ", NVLS buffers" : "");
    return NH_OK;
}

typedef struct {
    ncclResult_t code;
    size_t wrong;
    choice chosen;
} attempt;

static nh_status attempt_all_reduce(nh_case *c, traffic *t, attempt *a)
{
    const nh_path *path;
    NH_TRY(traffic_issue(c, t, MIB, false, &a->code));
    /* If only some ranks were refused, the others would wait for them for ever. */
    int64_t all_refused = a->code != ncclSuccess;
    int64_t none_refused = a->code == ncclSuccess;
    NH_TRY(nh_minimum(c, &all_refused));
    NH_TRY(nh_minimum(c, &none_refused));
    if (!all_refused && !none_refused) {
        NH_TRY(nh_check_nccl(c, "ncclAllReduce", a->code, ncclSuccess, false));
        return nh_barrier(c);
    }
    a->wrong = 0;
    if (a->code == ncclSuccess)
        NH_TRY(traffic_count_wrong(c, t, &a->wrong));
    return read_choice(c, &path, &a->chosen);
}

nh_status offload_forced(nh_case *c)
{
    const char *name = nh_variant_name(c);
    algorithm asked = (algorithm)algorithm_named(name);
    traffic t;
    machine m;
    attempt a = {0};
    NH_TRY(traffic_open(c, MIB, &t));
    NH_TRY(survey(c, &m));
    NH_TRY(attempt_all_reduce(c, &t, &a));

    int expected_code;
    forced_outcome predicted = predict_forced(&m, asked, &expected_code);
    const char *unmet = algorithm_unmet(&m, asked);
    int ran = algorithm_named(a.chosen.algorithm);
    forced_outcome outcome = a.code != ncclSuccess ? REFUSED
                             : ran == (int)asked   ? RAN_AS_ASKED
                                                   : FELL_BACK;
    bool as_predicted = outcome == predicted && (int)a.code == expected_code &&
                        (outcome != FELL_BACK || ran == RING || ran == TREE);
    NH_TRY(NH_RECORD(
        c, "forced", NH_TEXT("requested", name), NH_INT("returncode", a.code),
        NH_INT("observed_algorithm_id", ran), NH_TEXT("observed_algorithm", a.chosen.algorithm),
        NH_INT("fallback", outcome == FELL_BACK), NH_INT("wrong", a.wrong),
        NH_TEXT("outcome", forced_outcome_names[outcome]),
        NH_TEXT("predicted", forced_outcome_names[predicted]),
        NH_TEXT("shut_gate", unmet ? unmet : ""), NH_INT("correct", as_predicted && !a.wrong)));
    NH_ASSERT(c, !a.wrong, "AllReduce by %s: %zu elements wrong", a.chosen.algorithm, a.wrong);
    if (!as_predicted)
        return nh_fail_blameless(
            c, "observed '%s' (%s, algorithm '%s'), but predicted '%s' (%s), since %s",
            forced_outcome_names[outcome], nh_result_name(a.code), a.chosen.algorithm,
            forced_outcome_names[predicted], nh_result_name((ncclResult_t)expected_code),
            unmet ? unmet : "every precondition holds");
    nh_note(c, "%s%s%s%s%s", forced_outcome_names[outcome], outcome == FELL_BACK ? " to " : "",
            outcome == FELL_BACK ? a.chosen.algorithm : "", unmet ? ", since " : "",
            unmet ? unmet : "");
    return NH_OK;
}

/* Ring is timed only to stand beside an offload algorithm. */
static nh_status skip_if_blocked(nh_case *c, const machine *m, algorithm asked)
{
    const char *unmet = algorithm_unmet(m, asked);
    if (unmet)
        return nh_skip(c, "HARDWARE_BLOCKED: %s", unmet);
    for (algorithm other = COLLNET_DIRECT; other < ALGORITHM_COUNT; other++)
        if (!algorithm_unmet(m, other))
            return NH_OK;
    return nh_skip(c, "HARDWARE_BLOCKED: no offload algorithm can run, to be timed against Ring");
}

nh_status offload_speed(nh_case *c)
{
    const char *name = nh_variant_name(c);
    traffic t;
    machine m;
    const nh_path *path;
    choice chosen;
    NH_TRY(traffic_open(c, traffic_large_bytes(c), &t));
    NH_TRY(survey(c, &m));
    NH_TRY(skip_if_blocked(c, &m, (algorithm)algorithm_named(name)));
    /* Before any row is made, or a fallback's times would stand under the wrong name. */
    NH_TRY(traffic_run(c, &t, traffic_large_bytes(c)));
    NH_TRY(read_choice(c, &path, &chosen));
    if (strcmp(chosen.algorithm, name) != 0)
        return nh_fail_blameless(c, "every precondition of %s holds, but NCCL ran '%s'", name,
                                 chosen.algorithm);
    return traffic_measure(c, &t);
}

static nh_status record_choices(nh_case *c, traffic *t, collective_id id, size_t most_bytes,
                                int *calls)
{
    t->call.kind = &collectives[id];
    for (size_t size = SMALLEST_BYTES; size <= most_bytes; size *= 2) {
        ncclResult_t code;
        const nh_path *path;
        NH_TRY(traffic_issue(c, t, size, false, &code));
        if (code == ncclInvalidUsage) { /* as for ReduceScatter under NCCL_ALGO=Tree */
            nh_note(c, "NCCL refuses %s under these settings", collectives[id].function);
            nh_warn(c, "NCCL refuses %s under this run's settings", collectives[id].function);
            return NH_OK;
        }
        NH_TRY(nh_check_nccl(c, collectives[id].function, code, ncclSuccess, false));
        NH_TRY(traffic_verify(c, t));
        ++*calls;
        if (nh_rank(c) != 0)
            continue;
        NH_TRY(nh_path_read(c, &path));
        if (*path->algorithm)
            NH_TRY(NH_RECORD(c, "algorithms", NH_TEXT("collective", t->call.kind->name),
                             NH_INT("size_bytes", size), NH_TEXT("algorithm", path->algorithm),
                             NH_TEXT("protocol", path->protocol),
                             NH_TEXT("network", path->network)));
    }
    return NH_OK;
}

static size_t largest_timed_bytes(const nh_case *c, int64_t spare)
{
    size_t most = (size_t)nh_sweep(c)->max_bytes;
    for (size_t i = 0; i < nh_size_count(c); i++)
        most = nh_size_bytes(c, i) > most ? nh_size_bytes(c, i) : most;
    while (most > MIB && (int64_t)most > spare / 2)
        most /= 2;
    return most < MIB ? MIB : most;
}

nh_status offload_path(nh_case *c)
{
    traffic t;
    int64_t spare;
    bool expects;
    int calls = 0;
    const nh_path *path;
    NH_TRY(spare_bytes(c, &spare));
    size_t most_bytes = largest_timed_bytes(c, spare);
    NH_TRY(traffic_open(c, most_bytes, &t));
    NH_TRY(record_choices(c, &t, ALL_REDUCE, most_bytes, &calls));
    NH_TRY(nh_path_check_expectations(c, &expects));
    if (nh_rank_count(c) == 1 && !expects)
        return nh_skip(c, "with one rank NCCL takes no path");
    for (collective_id id = REDUCE_SCATTER; id <= REDUCE; id++)
        NH_TRY(record_choices(c, &t, id, most_bytes, &calls));
    if (!calls)
        return nh_fail_blameless(
            c, "NCCL refused every collective, so it took no path. Check NCCL_ALGO and NCCL_PROTO");

    NH_TRY(nh_path_read(c, &path));
    int64_t no_sockets = !strstr(path->channel_network, "Socket");
    NH_TRY(nh_minimum(c, &no_sockets));
    if (!no_sockets && !nh_shares_gpu(c))
        nh_warn(c, "the ranks talk over TCP sockets (NCCL's network is Socket), and not over RDMA. "
                   "--expect-net makes that a failure");
    nh_note(c, "network %s%s", path->network, no_sockets ? "" : ": THE RANKS TALK OVER SOCKETS");
    return NH_OK;
}
