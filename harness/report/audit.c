#include "report/audit.h"

#include "base/memory.h"

#include <string.h>

const char *nh_audit_kind_name(nh_log_kind kind)
{
    static const char *const names[NH_LOG_KIND_COUNT] = {
        [NH_LOG_VERSION] = "version",
        [NH_LOG_SETTING] = "setting",
        [NH_LOG_LAYOUT] = "communicator",
        [NH_LOG_NET_SYMBOL] = "net-plugin",
        [NH_LOG_COLLNET_SYMBOL] = "collnet-plugin",
        [NH_LOG_NETWORK] = "network",
        [NH_LOG_TRANSPORT] = "transport",
        [NH_LOG_GPU_DIRECT] = "gpudirect-rdma",
        [NH_LOG_IB_DEVICES] = "ib-devices",
        [NH_LOG_NVSWITCH] = "nvswitch",
        [NH_LOG_MULTICAST] = "multicast",
    };
    return names[kind];
}

static int compare_names(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int by_function_and_size(const void *a, const void *b)
{
    const nh_log_choice *x = a;
    const nh_log_choice *y = b;
    int order = compare_names(x->function, y->function);
    order = order ? order : NH_COMPARE(x->min_bytes, y->min_bytes);
    order = order ? order : strcmp(x->algorithm, y->algorithm);
    return order ? order : strcmp(x->protocol, y->protocol);
}

nh_log_choice *nh_audit_choices(const nh_nccl_log *log, size_t *count)
{
    nh_log_choice *choices = nh_calloc(log->choice_count, sizeof(*choices));
    for (size_t i = 0; i < log->choice_count; i++)
        choices[i] = log->choices[i];
    nh_sort(choices, log->choice_count, sizeof(*choices), by_function_and_size);
    *count = 0;
    for (const nh_log_choice *next = choices; next < choices + log->choice_count; next++) {
        nh_log_choice *last = *count ? &choices[*count - 1] : NULL;
        if (last && last->function == next->function && last->algorithm == next->algorithm &&
            last->protocol == next->protocol) {
            last->max_bytes = next->max_bytes;
            last->calls += next->calls;
        } else {
            choices[(*count)++] = *next;
        }
    }
    return choices;
}
