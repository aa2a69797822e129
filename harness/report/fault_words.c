/* Faults as a sentence, for a command's last line. */
#include "report/faults.h"

#include "base/memory.h"

#include <string.h>

static const char *const subjects[][2] = {
    {"gpu", "a GPU"},
    {"nic", "a NIC"},
    {"node", "a node"},
    {"nvlink", "an NVLink"},
    {"link", "a link"},
    {"rail", "a rail"},
    {"boundary", "the network between groups of hosts"},
    {"cluster", "the whole cluster"},
};

static const char *const predicates[][2] = {
    {"wrong-data", "gave wrong data"},
    {"hang", "hung"},
    {"crash", "crashed"},
    {"slow", "is slow"},
    {"unsteady", "is unsteady"},
    {"failed-check", "failed a check"},
    {"incomplete", "left incomplete results"},
    {"counters", "has rising error counters"},
    {"sockets", "uses sockets in place of RDMA"},
    {"no-gpudirect", "lacks GPUDirect RDMA"},
    {"port-down", "has a port that went down"},
    {"gpu-error", "had a hardware error"},
    {"gpu-memory", "ran out of GPU memory"},
    {"host-memory", "ran out of host memory"},
    {"memlock", "could not lock enough memory"},
    {"shm", "ran out of shared memory"},
    {"open-files", "ran out of file descriptors"},
    {"cancelled", "was cancelled"},
};

/* These need no subject. */
static const char *const sentences[][2] = {
    {"mismatch", "ranks made calls that do not match"},
    {"never-arrived", "a call that other ranks wait in was never made"},
    {"process-died", "a process died"},
    {"launch", "the processes were launched as separate jobs"},
    {"fabric-manager", "NVLS could not be set up, which points to Fabric Manager"},
    {"imex", "NVLink between hosts could not be set up"},
    {"ib-protection", "an adapter was refused access to memory"},
    {"roce-route", "the RoCE address or route is wrong"},
    {"interface", "the network interface is wrong"},
    {"driver", "the driver is missing or does not fit"},
    {"duplicate-gpu", "two ranks use one GPU"},
    {"gpu-binding", "the GPU binding hides GPUs from NCCL"},
    {"settings", "NCCL refused a setting"},
    {"peer-unreachable", "a peer stopped answering"},
};

static const char *look_up(const char *const (*table)[2], size_t count, const char *key,
                           const char *otherwise)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(table[i][0], key) == 0)
            return table[i][1];
    return otherwise;
}

#define LOOK_UP(table, key, otherwise) look_up(table, NH_COUNT(table), key, otherwise)

void nh_text_add_faults_in_words(nh_text *text, const nh_faults *faults)
{
    const nh_fault *fault = faults->items;
    const char *sentence = LOOK_UP(sentences, fault->cause, NULL);
    const char *subject = LOOK_UP(subjects, fault->part, NULL);
    const char *case_name = fault->cases.count ? fault->cases.items[0] : NULL;
    NH_AUTO(nh_text) words = {0};
    if (sentence)
        nh_text_add(&words, sentence);
    else
        nh_text_printf(&words, "%s %s",
                       subject     ? subject
                       : case_name ? case_name
                                   : "the job",
                       LOOK_UP(predicates, fault->cause, "had an error"));
    if (fault->ranks.count || fault->hosts.count) {
        nh_text_add(&words, nh_fault_is_of(fault, "link") ? " between " : " on ");
        nh_text_add_fault_place(&words, fault);
    } else if (nh_fault_is_of(fault, "unknown")) {
        nh_text_add(&words, ", and the part at fault is unknown");
    }
    if (sentence && case_name)
        nh_text_printf(&words, ", in %s", case_name);
    if (faults->count > 1)
        nh_text_printf(&words, " (and %zu more fault%s)", faults->count - 1,
                       faults->count > 2 ? "s" : "");
    nh_text_add_clean(text, words.data);
}

void nh_text_add_failure_line(nh_text *text, const nh_faults *faults)
{
    if (!faults->count)
        return;
    nh_text_add(text, "\nFAIL: ");
    nh_text_add_faults_in_words(text, faults);
    nh_text_add(text, "\n");
}
