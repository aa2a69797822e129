/* How long a kernel takes under --sim-model. docs/simulator.md gives the model. */
#include "base/hash.h"
#include "sim/cuda/fabric.h"
#include "sim/nccl/comm.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#define NVLINK_BYTES_PER_S (NH_SIM_NVLINKS * NH_SIM_NVLINK_MBS * 1e6 * 0.77)
#define NIC_BYTES_PER_S (NH_SIM_NIC_GBITS * 1e9 / 8 * 0.95)
#define LATENCY_S 1e-5
#define NOISE 0.006
/* What traffic other than AlltoAll keeps across a slow uplink, as on a real cluster. */
#define ACROSS_SLOW_UPLINK 0.95

typedef const nh_sim_participant end;

static bool is_at(const nh_injection *fault, end *at)
{
    return (fault->rank < 0 || fault->rank == at->job_rank) &&
           (fault->host < 0 || fault->host == at->host_number);
}

static bool strikes(const nh_injection *fault, end *a, end *b)
{
    bool remote = a->host != b->host;
    int64_t leaves = nh_sim_setting(NH_SIM_ENV_LEAVES, 1);
    switch (fault->kind) {
    case NH_INJECT_SLOW_NVLINK:
        return !remote && is_at(fault, a);
    case NH_INJECT_SLOW_NIC:
        return remote && is_at(fault, a);
    case NH_INJECT_SLOW_LINK:
        return remote && is_at(fault, a) && (fault->peer < 0 || fault->peer == b->host_number);
    case NH_INJECT_SLOW_RAIL:
        return remote && a->gpu == fault->place;
    case NH_INJECT_SLOW_UPLINK:
        return a->host_number % leaves == fault->place && b->host_number % leaves != fault->place;
    default:
        return false;
    }
}

static double rate_between(end *a, end *b, bool all_to_all)
{
    double share = 1;
    double uplink = 1;
    const nh_injection *fault;
    for (size_t i = 0; (fault = nh_sim_fault_at(i)); i++) {
        if (!strikes(fault, a, b) && !strikes(fault, b, a))
            continue;
        double left = (double)fault->value / 100;
        if (fault->kind == NH_INJECT_SLOW_UPLINK)
            uplink = fmin(uplink, all_to_all ? left : fmax(left, ACROSS_SLOW_UPLINK));
        else
            share = fmin(share, left);
    }
    return (a->host == b->host ? NVLINK_BYTES_PER_S : NIC_BYTES_PER_S) * share * uplink;
}

/* A ring's channels get equal parts, so its slowest wire sets the pace of all. */
static double collective_s(const nh_task *task)
{
    ncclComm_t comm = task->comm;
    end *all = comm->segment.participants;
    int local = 0;
    double slowest[2] = {INFINITY, INFINITY};
    for (end *a = all; a < all + comm->size; a++) {
        local += a->host == all->host;
        for (end *b = all; b < a; b++)
            slowest[a->host != b->host] =
                fmin(slowest[a->host != b->host], rate_between(a, b, false));
    }
    double n = comm->size;
    double bytes = (double)(task->shape.count * nh_type_size(task->shape.type));
    bool all_reduce = task->shape.function == NH_TASK_ALL_REDUCE;
    const char *algorithm = getenv("NCCL_ALGO");
    if (all_reduce && comm->size == 2 * local && (!algorithm || strcasecmp(algorithm, "Ring") != 0))
        slowest[1] *= 2 * (n - 1) / n; /* a tree on two hosts */
    bytes *= all_reduce ? 2 * (n - 1) / n : task->shape.function <= NH_TASK_ALL_GATHER ? n - 1 : 1;
    return bytes / fmin(slowest[0], local * slowest[1]);
}

void nh_model_spend(const nh_task *tasks, size_t count)
{
    static _Atomic uint64_t draws;
    if (!nh_sim_has(NH_SIM_FABRIC_MODEL))
        return;
    ncclComm_t comm = tasks->comm;
    end *own = &comm->segment.participants[comm->rank];
    double duration_s = LATENCY_S;
    double wires_s[4] = {0}; /* NVLink and the adapter, each way */
    for (const nh_task *task = tasks; task < tasks + count; task++) {
        if (!nh_task_is_transfer(task)) {
            duration_s += collective_s(task);
            continue;
        }
        end *peer = &comm->segment.participants[task->shape.root];
        if (peer != own)
            wires_s[2 * (peer->host != own->host) + (task->shape.function == NH_TASK_SEND)] +=
                (double)(task->shape.count * nh_type_size(task->shape.type)) /
                rate_between(own, peer, count > 2);
    }
    duration_s += fmax(fmax(wires_s[0], wires_s[1]), fmax(wires_s[2], wires_s[3]));
    uint64_t seed[] = {atomic_fetch_add(&draws, 1), (uint64_t)own->job_rank};
    double draw = (double)(nh_hash(NH_HASH_START, seed, sizeof(seed)) % 1000) / 1000;
    nh_sim_spend(duration_s * (1 + NOISE * draw));
}
