/* The ceilings of each kind of host. */
#include "hardware/survey.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Of an NVLink's signalling rate: 20.6 of 26.562 GB/s on Hopper, by NCCL's own figure. */
#define NVLINK_EFFICIENCY 0.776

static void read_nvlinks(const nh_survey *ranks, nh_cluster_host *host)
{
    NH_EACH_RANK (rank, &host->ranks) {
        const nh_hardware *h = &ranks[rank].first;
        if (!ranks[rank].read || h->switch_links <= 0 || h->nvlinks <= 0 || h->nvlink_MBs <= 0)
            continue;
        double rate_GBs = NVLINK_EFFICIENCY * (double)(h->nvlinks * h->nvlink_MBs) / 1e3;
        if (rate_GBs > host->nvlink_GBs) {
            host->nvlink_GBs = rate_GBs;
            snprintf(host->nvlink_words, sizeof(host->nvlink_words), "%d NVLinks", (int)h->nvlinks);
        }
    }
}

/* GPUs with the same nearest adapters share them, each through its own PCIe link. */
static void read_network(const nh_survey *ranks, nh_cluster_host *host)
{
    double lanes_GBs[2] = {INFINITY, 0};
    double count = 0;
    double total_Gbs = 0;
    NH_EACH_RANK (rank, &host->ranks) {
        const nh_hardware *h = &ranks[rank].first;
        int sharers = 0;
        NH_EACH_RANK (other, &host->ranks)
            sharers += strcmp(ranks[other].first.nics, h->nics) == 0;
        double lane_GBs = h->nics_share_switch ? h->nic_GBs / sharers : 0;
        if (nh_pcie_GBs(&h->pcie) > 0)
            lane_GBs = fmin(lane_GBs, nh_pcie_GBs(&h->pcie));
        if (lane_GBs > 0) {
            count += (double)h->nic_count / sharers;
            total_Gbs += h->nic_Gbs / sharers;
        }
        host->network_GBs += lane_GBs;
        lanes_GBs[0] = fmin(lanes_GBs[0], lane_GBs);
        lanes_GBs[1] = fmax(lanes_GBs[1], lane_GBs);
        nh_strings_add(&host->nics, h->nics);
    }
    host->lane_GBs = lanes_GBs[0] == lanes_GBs[1] ? lanes_GBs[0] : 0;
    if (count > 0)
        snprintf(host->network_words, sizeof(host->network_words), "%.0f x %.4g Gb/s", count,
                 total_Gbs / count);
}

static const char *model_of(const nh_survey *ranks, const nh_cluster_host *host)
{
    return ranks[nh_rank_set_next(&host->ranks, 0)].gpu;
}

static int by_rates(const void *a, const void *b)
{
    const nh_cluster_host *x = *(const nh_cluster_host *const *)a;
    const nh_cluster_host *y = *(const nh_cluster_host *const *)b;
    return x->network_GBs != y->network_GBs ? NH_COMPARE(x->network_GBs, y->network_GBs)
                                            : NH_COMPARE(x->nvlink_GBs, y->nvlink_GBs);
}

void nh_survey_design(const nh_survey *ranks, nh_cluster *c)
{
    NH_AUTO_FREE nh_cluster_host **alike = nh_calloc((size_t)c->host_count, sizeof(void *));
    for (nh_cluster_host *host = c->hosts; host < c->hosts + c->host_count; host++) {
        nh_strings_free(&host->nics);
        host->nvlink_GBs = host->network_GBs = 0;
        host->kind = -1;
        read_nvlinks(ranks, host);
        read_network(ranks, host);
    }
    for (int first = 0; first < c->host_count; first++) {
        const nh_cluster_host *like = &c->hosts[first];
        size_t count = 0;
        for (int i = first; i < c->host_count && (count || like->kind < 0); i++) {
            nh_cluster_host *host = &c->hosts[i];
            if (host->gpu_count == like->gpu_count &&
                strcmp(model_of(ranks, host), model_of(ranks, like)) == 0) {
                host->kind = first;
                alike[count++] = host;
            }
        }
        if (!count)
            continue;
        nh_sort((void *)alike, count, sizeof(void *), by_rates);
        nh_cluster_host design = *alike[count / 2];
        for (size_t i = 0; i < count; i++) {
            alike[i]->nvlink_GBs = design.nvlink_GBs;
            alike[i]->network_GBs = design.network_GBs;
            alike[i]->lane_GBs = design.lane_GBs;
            memcpy(alike[i]->nvlink_words, design.nvlink_words, sizeof(design.nvlink_words));
            memcpy(alike[i]->network_words, design.network_words, sizeof(design.network_words));
        }
    }
}
