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

void nh_faults_free(nh_faults *faults)
{
    for (size_t i = 0; i < faults->count; i++) {
        nh_fault *fault = &faults->items[i];
        nh_rank_set_free(&fault->ranks);
        nh_rank_set_free(&fault->victim_ranks);
        nh_strings_free(&fault->hosts);
        nh_strings_free(&fault->cases);
        nh_text_free(&fault->evidence);
        free(fault->gpus);
    }
    free(faults->items);
    *faults = (nh_faults){0};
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
        {"cluster", "suspect NCCL, the driver or a common setting; try another NCCL with --nccl"},
        {"job", "correct the program or its settings"},
    };
    for (size_t i = 0; i < NH_COUNT(actions); i++)
        if (nh_fault_is_of(fault, actions[i][0]))
            return actions[i][1];
    return "drain nothing on this evidence; repeat the run";
}

void nh_text_add_fault_place(nh_text *text, const nh_fault *fault)
{
    nh_text_add_ranks(text, &fault->ranks);
    if (!fault->hosts.count)
        return;
    for (size_t i = 0; i < NH_MIN(fault->hosts.count, HOSTS_LISTED); i++)
        nh_text_printf(text, "%s%s", i ? ", " : " (", fault->hosts.items[i]);
    if (fault->hosts.count > HOSTS_LISTED)
        nh_text_printf(text, " and %zu more", fault->hosts.count - HOSTS_LISTED);
    if (fault->ranks.count == 1 && fault->gpus && *fault->gpus->uuid)
        nh_text_printf(text, ", GPU %" PRId64, fault->gpus->device);
    nh_text_add(text, ")");
}
