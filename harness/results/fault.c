#include "results/fault.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define HOSTS_LISTED 4

nh_fault *nh_faults_add(nh_faults *faults, const char *part, const char *cause)
{
    nh_fault *fault = NH_APPEND(faults->items, faults->count);
    NH_COPY_TEXT(fault->part, part);
    NH_COPY_TEXT(fault->cause, cause);
    return fault;
}

void nh_faults_take(nh_faults *faults, nh_fault *fault)
{
    *NH_APPEND(faults->items, faults->count) = *fault;
    *fault = (nh_fault){0};
}

void nh_fault_free(nh_fault *fault)
{
    nh_rank_set_free(&fault->ranks);
    nh_rank_set_free(&fault->victim_ranks);
    nh_strings_free(&fault->hosts);
    nh_strings_free(&fault->devices);
    nh_strings_free(&fault->groups);
    nh_strings_free(&fault->cases);
    nh_strings_free(&fault->victim_hosts);
    nh_strings_free(&fault->lines);
    nh_text_free(&fault->evidence);
    free(fault->gpus);
    *fault = (nh_fault){0};
}

void nh_faults_free(nh_faults *faults)
{
    for (size_t i = 0; i < faults->count; i++)
        nh_fault_free(&faults->items[i]);
    free(faults->items);
    *faults = (nh_faults){0};
}

void nh_groups_add(nh_strings *groups, nh_strings *hosts)
{
    NH_AUTO(nh_text) list = {0};
    nh_strings_sort_numbered(hosts);
    for (size_t i = 0; i < hosts->count; i++)
        nh_text_printf(&list, "%s%s", i ? "," : "", hosts->items[i]);
    nh_strings_add(groups, nh_text_str(&list));
}

void nh_fault_place(nh_fault *fault, const nh_device *devices, int rank_count)
{
    nh_device *gpu = fault->gpus = nh_calloc((size_t)fault->ranks.count, sizeof(nh_device));
    NH_EACH_RANK (rank, &fault->ranks) {
        *gpu = rank < rank_count ? devices[rank] : *gpu;
        if (*gpu->host && !nh_strings_has(&fault->hosts, gpu->host))
            nh_strings_add(&fault->hosts, gpu->host);
        gpu++;
    }
}

bool nh_fault_is_of(const nh_fault *fault, const char *part)
{
    return strcmp(fault->part, part) == 0;
}

bool nh_fault_is_hardware(const nh_fault *fault)
{
    return !nh_fault_is_of(fault, "job") && !nh_fault_is_of(fault, "cluster") &&
           !nh_fault_is_of(fault, "unknown");
}

const char *nh_fault_action(const nh_fault *fault)
{
    static const char *const actions[][2] = {
        {"gpu", "drain the host, and test or replace this GPU"},
        {"nvlink", "drain the host, and check the NVLink or PCIe path between these GPUs"},
        {"nic", "drain the host, and check this GPU's network adapter and its cable"},
        {"node", "drain the host, and read its kernel log"},
        {"link", "check the cables and switch ports between these hosts"},
        {"rail", "check this rail's switches, and what its adapters have in common"},
        {"boundary", "check the uplinks and the routing between these groups; drain no host"},
        {"cluster", "suspect NCCL, the driver or a common setting; try another NCCL with --nccl"},
        {"job", "correct the program or its settings"},
    };
    static const char *const remedies[][2] = {
        {"sockets", "give NCCL its RDMA libraries and devices, and check NCCL_NET and NCCL_IB_*"},
        {"no-gpudirect", "load nvidia-peermem or enable DMA-BUF, and check NCCL_NET_GDR_LEVEL"},
    };
    if (fault->action)
        return fault->action;
    for (size_t i = 0; i < NH_COUNT(remedies); i++)
        if (strcmp(fault->cause, remedies[i][0]) == 0)
            return remedies[i][1];
    if (nh_fault_is_of(fault, "cluster") && strcmp(fault->cause, "slow") == 0)
        return "check what all hosts share: settings, firmware, PCIe ACS and the switches";
    for (size_t i = 0; i < NH_COUNT(actions); i++)
        if (nh_fault_is_of(fault, actions[i][0]))
            return actions[i][1];
    return "drain nothing on this evidence; repeat the run";
}

void nh_text_add_fault_place(nh_text *text, const nh_fault *fault)
{
    bool ranked = fault->ranks.count > 0;
    if (ranked)
        nh_text_add_ranks(text, &fault->ranks);
    if (!fault->hosts.count)
        return;
    for (size_t i = 0; i < NH_MIN(fault->hosts.count, HOSTS_LISTED); i++)
        nh_text_printf(text, "%s%s", i ? ", " : ranked ? " (" : "", fault->hosts.items[i]);
    if (fault->hosts.count > HOSTS_LISTED)
        nh_text_printf(text, " and %zu more", fault->hosts.count - HOSTS_LISTED);
    if (fault->ranks.count == 1 && fault->gpus && *fault->gpus->uuid)
        nh_text_printf(text, ", GPU %" PRId64, fault->gpus->device);
    for (size_t i = 0; i < fault->devices.count; i++)
        nh_text_printf(text, ", %s", fault->devices.items[i]);
    nh_text_add(text, ranked ? ")" : "");
}
