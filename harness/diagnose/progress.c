#include "diagnose/progress.h"

#include "base/memory.h"
#include "diagnose/log_faults.h"
#include "diagnose/progress_read.h"

#include <inttypes.h>

/* A job that was killed while it ran has open kernels too, but they had not stood still. */
#define STALLED_S 2.0

typedef struct {
    const nh_rank_progress *ranks;
    const nh_rank_progress *end;
    double stalled_s; /* the longest of any rank that waits */
    nh_faults *faults;
} stuck_comm;

static bool waits(const nh_rank_progress *rank)
{
    return rank->inside || rank->wait_count;
}

static int rank_to_progress(const void *rank, const void *progress)
{
    return NH_COMPARE(*(const int *)rank, ((const nh_rank_progress *)progress)->rank);
}

static const nh_rank_progress *peer_of(const stuck_comm *c, const nh_network_wait *wait)
{
    return bsearch(&wait->peer, c->ranks, (size_t)(c->end - c->ranks), sizeof(*c->ranks),
                   rank_to_progress);
}

static void blame(nh_fault *fault, const nh_rank_progress *rank)
{
    nh_rank_set_add(&fault->ranks, rank->job_rank);
    nh_hosts_add(&fault->hosts, rank->host);
}

static bool blame_each(const stuck_comm *c, bool (*is_culprit)(const nh_rank_progress *),
                       const char *cause, const char *evidence, const char *action)
{
    nh_fault *fault = NULL;
    for (const nh_rank_progress *rank = c->ranks; rank < c->end; rank++) {
        if (!is_culprit(rank))
            continue;
        if (!fault) {
            fault = nh_faults_add(c->faults, "unknown", cause);
            fault->action = action;
            nh_text_add(&fault->evidence, evidence);
        }
        blame(fault, rank);
    }
    return fault;
}

static bool has_died(const nh_rank_progress *rank)
{
    return !rank->alive && (waits(rank) || rank->queued) && rank->stalled_s < STALLED_S / 2;
}

/* One that is inside another communicator's kernel waits there. */
static bool never_started(const nh_rank_progress *rank)
{
    return rank->queued && !rank->process_inside;
}

static bool has_wait(const nh_rank_progress *rank, nh_network_wait like)
{
    for (const nh_network_wait *w = rank->waits; w < rank->waits + rank->wait_count; w++)
        if (w->kind == like.kind && w->peer == like.peer && w->channel == like.channel)
            return true;
    return false;
}

/* Data that one end has sent, and that the other still waits for. */
static bool find_link(const stuck_comm *c)
{
    const nh_rank_progress *ends[2] = {0};
    bool in_all[2] = {true, true};
    for (const nh_rank_progress *rank = c->ranks; rank < c->end; rank++) {
        for (const nh_network_wait *w = rank->waits; w < rank->waits + rank->wait_count; w++) {
            const nh_rank_progress *peer = w->kind == NH_WAIT_IN_FLIGHT ? peer_of(c, w) : NULL;
            if (!peer ||
                !has_wait(peer, (nh_network_wait){NH_WAIT_FOR_DATA, rank->rank, w->channel}))
                continue;
            ends[0] = ends[0] ? ends[0] : rank;
            ends[1] = ends[1] ? ends[1] : peer;
            for (int i = 0; i < 2; i++)
                in_all[i] &= strcmp(ends[i]->host, rank->host) == 0 ||
                             strcmp(ends[i]->host, peer->host) == 0;
        }
    }
    if (!ends[0])
        return false;
    nh_fault *fault = nh_faults_add(c->faults,
                                    in_all[0] && in_all[1]   ? "link"
                                    : in_all[0] || in_all[1] ? "nic"
                                                             : "unknown",
                                    "hang");
    fault->action = "check the adapters' ports and the path between them; `nccl-harness check` on "
                    "these hosts confirms it";
    nh_text_printf(&fault->evidence, "data that rank %d sent to rank %d is still in the network%s",
                   ends[0]->job_rank, ends[1]->job_rank,
                   in_all[0] && in_all[1] ? "" : ", and so is data between other hosts");
    for (int i = 0; i < 2; i++)
        if (in_all[i])
            blame(fault, ends[i]);
    return true;
}

/* A host that others wait for, and whose own GPUs hold it up: no send of its waits for a peer, and
 * either its data has arrived or it waits for none. */
static bool find_stuck_host(const stuck_comm *c)
{
    NH_AUTO(nh_strings) starved = {0};
    NH_AUTO(nh_strings) unread = {0};
    NH_AUTO(nh_strings) blocked = {0};
    NH_AUTO(nh_strings) awaited = {0};
    NH_AUTO(nh_strings) stuck = {0};
    for (const nh_rank_progress *rank = c->ranks; rank < c->end; rank++) {
        for (const nh_network_wait *w = rank->waits; w < rank->waits + rank->wait_count; w++) {
            const nh_rank_progress *peer = peer_of(c, w);
            nh_hosts_add(w->kind == NH_WAIT_FOR_DATA     ? &starved
                         : w->kind == NH_WAIT_TO_BE_READ ? &unread
                                                         : &blocked,
                         rank->host);
            if (peer && w->kind != NH_WAIT_TO_BE_READ)
                nh_hosts_add(&awaited, peer->host);
        }
    }
    for (size_t i = 0; i < awaited.count; i++) {
        const char *host = awaited.items[i];
        if (!nh_hosts_have(&blocked, host) &&
            (nh_hosts_have(&unread, host) || !nh_hosts_have(&starved, host)))
            nh_hosts_add(&stuck, host);
    }
    if (stuck.count != 1)
        return false;
    nh_fault *fault = nh_faults_add(c->faults, "unknown", "hang");
    fault->action = "read this host's dmesg for Xid lines, and run `nccl-harness check` on it";
    nh_hosts_add(&fault->hosts, stuck.items[0]);
    nh_text_printf(
        &fault->evidence,
        "the network steps of other hosts wait for %s, whose own steps wait only for its GPUs",
        stuck.items[0]);
    return true;
}

static bool find_unknown(const stuck_comm *c)
{
    nh_fault *fault = nh_faults_add(c->faults, "unknown", "hang");
    fault->action = "read each host's dmesg for Xid lines, and run `nccl-harness check`; if the "
                    "ranks use several communicators at once, give them one order";
    nh_text_add(&fault->evidence,
                "no kernel is missing, and no network step shows whom the others wait for");
    return true;
}

static bool find_died(const stuck_comm *c)
{
    return blame_each(c, has_died, "process-died",
                      "this process ended or was stopped in the middle of an operation",
                      "read its last lines and its host's dmesg");
}

static bool find_never_started(const stuck_comm *c)
{
    return blame_each(
        c, never_started, "hang",
        "this rank made the call, but its kernel never started: its stream or its GPU is stuck in "
        "earlier work",
        "attach cuda-gdb to see which kernel runs there, and read the host's dmesg for Xid lines");
}

/* False unless some rank waits, and every live one that does has stood still. */
static bool is_stuck(stuck_comm *c)
{
    for (const nh_rank_progress *rank = c->ranks; rank < c->end; rank++) {
        if (waits(rank) && rank->alive && rank->stalled_s < STALLED_S)
            return false;
        c->stalled_s = waits(rank) ? NH_MAX(c->stalled_s, rank->stalled_s) : c->stalled_s;
    }
    return c->stalled_s >= STALLED_S;
}

static void add_victims(const stuck_comm *c, nh_fault *fault)
{
    nh_text_printf(&fault->evidence, "; communicator %016" PRIx64 " has stood still for %.0f s",
                   c->ranks->comm, c->stalled_s);
    for (const nh_rank_progress *rank = c->ranks; fault->hosts.count && rank < c->end; rank++)
        if (waits(rank) && !(fault->ranks.count ? nh_rank_set_has(&fault->ranks, rank->job_rank)
                                                : nh_hosts_have(&fault->hosts, rank->host)))
            nh_rank_set_add(&fault->victim_ranks, rank->job_rank);
}

bool nh_progress_diagnose(const nh_journal_set *journals, nh_faults *faults, nh_strings *notes,
                          nh_error *error)
{
    static bool (*const searches[])(const stuck_comm *) = {find_died, find_never_started, find_link,
                                                           find_stuck_host, find_unknown};
    NH_AUTO(nh_job_progress) job = {0};
    if (!nh_job_progress_read(journals, &job, error))
        return false;
    for (size_t s = 0; s < NH_COUNT(searches); s++) {
        for (size_t first = 0, end = 0; first < job.count; first = end) {
            while (end < job.count && job.ranks[end].comm == job.ranks[first].comm)
                end++;
            stuck_comm c = {.ranks = job.ranks + first, .end = job.ranks + end, .faults = faults};
            if (is_stuck(&c) && searches[s](&c)) {
                add_victims(&c, &faults->items[faults->count - 1]);
                return true;
            }
        }
    }
    nh_strings_add(notes, job.file_count ? "no kernel of NCCL's has stood still for 2 s, so the "
                                           "ranks were busy or waiting elsewhere"
                                         : "to see whether each kernel started and ended, add "
                                           "--device-progress to exec (NCCL 2.24 or later)");
    return true;
}
