/* What the readings and NCCL's log say against each GPU, its NVLinks and its adapters. */
#include "hardware/survey.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define WARNINGS_LISTED 20

typedef struct {
    const nh_survey *ranks;
    const nh_cluster *c;
    nh_cluster_findings *out;
    nh_faults found;
    size_t warning_count;
} judge;

static void warn(judge *j, const nh_cluster_host *host, const char *what)
{
    if (j->warning_count++ < WARNINGS_LISTED)
        nh_strings_printf(&j->out->warnings, "%s: %s", host->name, what);
}

static nh_fault *add_fault(judge *j, const char *part, const char *cause)
{
    nh_fault *fault = nh_faults_add(&j->found, part, cause);
    fault->confirmed = true;
    return fault;
}

bool nh_text_add_rises(nh_text *text, const nh_survey *rank, const char *part)
{
    bool fatal = false;
    bool same_nics = strcmp(rank->first.nics, rank->last.nics) == 0;
    for (size_t i = 0; i < NH_COUNTER_COUNT; i++) {
        const nh_counter_kind *kind = &nh_counter_kinds[i];
        int64_t rise = rank->last.counters[i] - rank->first.counters[i];
        if (rank->first.counters[i] < 0 || rise <= 0 || (part && strcmp(kind->part, part) != 0) ||
            (!kind->field && !same_nics))
            continue;
        nh_text_separate(text, "; ");
        nh_text_printf(text, "%s rose by %" PRId64,
                       kind->field ? kind->name : strchr(kind->name, '/') + 1, rise);
        fatal |= kind->fatal;
    }
    return fatal;
}

static void add_width(nh_text *text, const nh_pcie_link *link)
{
    if (link->width >= link->max_width)
        return;
    nh_text_separate(text, "; ");
    nh_text_printf(text, "PCIe x%.0f of x%.0f", link->width, link->max_width);
}

/* It backs a fault of speed on that rank, where there is one. GPUs that share an adapter each see
 * it, and get one fault. */
static void report(judge *j, const nh_cluster_host *host, int rank, const char *part,
                   const char *cause, const char *device, const nh_text *evidence)
{
    nh_faults *lists[] = {&j->out->faults, &j->found};
    for (size_t l = 0; evidence->length && l < NH_COUNT(lists); l++) {
        for (size_t i = 0; i < lists[l]->count; i++) {
            nh_fault *fault = &lists[l]->items[i];
            bool same_device = *device && nh_strings_has(&fault->devices, device) &&
                               nh_strings_has(&fault->hosts, host->name);
            if (!nh_fault_is_of(fault, part) ||
                !(same_device || nh_rank_set_has(&fault->ranks, rank)))
                continue;
            nh_rank_set_add(&fault->ranks, rank);
            if (!strstr(fault->evidence.data, evidence->data))
                nh_text_printf(&fault->evidence, "; %s", evidence->data);
            return;
        }
    }
    if (evidence->length && cause) {
        nh_fault *fault = add_fault(j, part, cause);
        nh_rank_set_add(&fault->ranks, rank);
        nh_strings_add(&fault->hosts, host->name);
        nh_strings_split(&fault->devices, device, ',');
        nh_text_add(&fault->evidence, evidence->data);
    } else if (evidence->length) {
        NH_AUTO(nh_text) line = {0};
        nh_text_printf(&line, "%s of rank %d: %s", *device ? device : part, rank, evidence->data);
        warn(j, host, line.data);
    }
}

/* `usual` has the most that any GPU of its kind has in its place. */
static void judge_rank(judge *j, const nh_cluster_host *host, int rank, const nh_hardware *usual)
{
    const nh_survey *s = &j->ranks[rank];
    const nh_hardware *h = &s->last;
    NH_AUTO(nh_text) text = {0};
    bool fatal = nh_text_add_rises(&text, s, "gpu");
    add_width(&text, &h->pcie);
    report(j, host, rank, "gpu", fatal ? "counters" : NULL, "", &text);

    nh_text_clear(&text);
    fatal = nh_text_add_rises(&text, s, "nvlink");
    bool lacks = h->switch_links >= 0 && h->nvlinks >= 0 && h->nvlinks < usual->nvlinks;
    if (lacks)
        nh_text_printf(&text, "%s%" PRId64 " of %" PRId64 " NVLinks are active",
                       text.length ? "; " : "", h->nvlinks, usual->nvlinks);
    report(j, host, rank, "nvlink", lacks ? "port-down" : fatal ? "counters" : NULL, "", &text);

    nh_text_clear(&text);
    fatal = nh_text_add_rises(&text, s, "nic");
    add_width(&text, &h->nic_pcie);
    if (h->nic_count && h->nic_Gbs < usual->nic_Gbs)
        nh_text_printf(&text, "%s%.4g Gb/s, where other hosts have %.4g", text.length ? "; " : "",
                       h->nic_Gbs, usual->nic_Gbs);
    bool down = *h->down_nic && (!h->nics_share_switch || h->nic_count < usual->nic_count) &&
                usual->nics_share_switch;
    if (down)
        nh_text_printf(&text, "%sthe port of %s is down", text.length ? "; " : "", h->down_nic);
    report(j, host, rank, "nic",
           down    ? "port-down"
           : fatal ? "counters"
                   : NULL,
           down ? h->down_nic : h->nics, &text);
}

static void judge_kind(judge *j, int kind)
{
    const nh_cluster *c = j->c;
    NH_AUTO_FREE nh_hardware *usual = nh_calloc((size_t)c->hosts[kind].gpu_count, sizeof(*usual));
    int64_t switch_nvlinks = 0;
    for (int judging = 0; judging < 2; judging++) {
        for (const nh_cluster_host *host = c->hosts; host < c->hosts + c->host_count; host++) {
            nh_hardware *place = usual;
            NH_EACH_RANK (rank, &host->ranks) {
                const nh_hardware *h = &j->ranks[rank].first;
                nh_hardware *u = place++;
                if (host->kind != kind)
                    break;
                if (!j->ranks[rank].read)
                    continue;
                switch_nvlinks = NH_MAX(switch_nvlinks, h->switch_links > 0 ? h->nvlinks : 0);
                u->nvlinks = switch_nvlinks; /* without a switch, GPUs differ by design */
                if (h->nics_share_switch && h->nic_Gbs > u->nic_Gbs) {
                    u->nic_Gbs = h->nic_Gbs;
                    u->nic_count = h->nic_count;
                    u->nics_share_switch = true;
                }
                if (judging)
                    judge_rank(j, host, rank, u);
            }
        }
    }
}

/* NCCL rightly does without GPUDirect for a GPU that is far from every adapter. */
static bool has_wrong_path(const judge *j, const nh_cluster_host *host, bool sockets)
{
    bool wrong = false;
    NH_EACH_RANK (rank, &host->ranks) {
        const nh_survey *s = &j->ranks[rank];
        if (!sockets && (s->gpudirect == 1 || s->sockets == 1))
            return false;
        wrong |= sockets ? s->sockets == 1 && s->first.nic_count
                         : s->gpudirect == 0 && s->first.nics_share_switch;
    }
    return wrong;
}

static void judge_path(judge *j, bool sockets)
{
    int count = 0;
    for (int host = 0; host < j->c->host_count; host++)
        count += has_wrong_path(j, &j->c->hosts[host], sockets);
    bool common = 2 * count > j->c->host_count;
    for (const nh_cluster_host *host = j->c->hosts; host < j->c->hosts + j->c->host_count; host++) {
        if (!has_wrong_path(j, host, sockets))
            continue;
        nh_fault *fault =
            add_fault(j, common ? "cluster" : "node", sockets ? "sockets" : "no-gpudirect");
        nh_text_add(&fault->evidence,
                    sockets
                        ? "NCCL's channels between hosts go via Socket, beside active RDMA adapters"
                        : "NCCL's channels between hosts go through host memory, without GDRDMA");
        if (common) {
            nh_text_printf(&fault->evidence, ", on %d of %d hosts", count, j->c->host_count);
            return;
        }
        nh_rank_set_add_all(&fault->ranks, &host->ranks);
        nh_strings_add(&fault->hosts, host->name);
    }
}

static void warn_of_other_kinds(judge *j)
{
    const nh_cluster *c = j->c;
    NH_AUTO_FREE int *counts = nh_calloc((size_t)c->host_count, sizeof(int));
    int most = 0;
    for (int host = 0; host < c->host_count; host++)
        if (++counts[c->hosts[host].kind] > counts[most])
            most = c->hosts[host].kind;
    const nh_cluster_host *usual = &c->hosts[most];
    for (const nh_cluster_host *host = c->hosts; host < c->hosts + c->host_count; host++) {
        if (host->kind == most)
            continue;
        NH_AUTO(nh_text) line = {0};
        nh_text_printf(&line, "it has %d x %s in this job, and %d of the hosts have %d x %s",
                       host->gpu_count, j->ranks[nh_rank_set_next(&host->ranks, 0)].gpu,
                       counts[most], usual->gpu_count,
                       j->ranks[nh_rank_set_next(&usual->ranks, 0)].gpu);
        warn(j, host, line.data);
    }
}

void nh_survey_judge(const nh_survey *ranks, const nh_cluster *c, nh_cluster_findings *out)
{
    judge j = {.ranks = ranks, .c = c, .out = out};
    judge_path(&j, true);
    judge_path(&j, false);
    warn_of_other_kinds(&j);
    for (int host = 0; host < c->host_count; host++)
        if (c->hosts[host].kind == host)
            judge_kind(&j, host);
    if (j.warning_count > WARNINGS_LISTED)
        nh_strings_printf(&out->warnings, "%zu more warnings about hardware are left out",
                          j.warning_count - WARNINGS_LISTED);
    for (size_t i = 0; i < out->faults.count; i++)
        *NH_APPEND(j.found.items, j.found.count) = out->faults.items[i];
    free(out->faults.items);
    out->faults = j.found;
}
