#include "hardware/hardware.h"

#include "base/memory.h"
#include "base/number.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define MOST_NVLINKS 36
#define ANSWER_BYTES 4096
/* What NCCL gets of an adapter's signalling rate. */
#define NIC_EFFICIENCY 0.96
/* Of the slashes in /sys/devices/pci0000:16/0000:16:01.0/0000:17:00.0/, which ends in a switch. */
#define DEPTH_OF_A_SWITCH 6

const nh_counter_kind nh_counter_kinds[NH_COUNTER_COUNT] = {
    {"uncorrected ECC errors", "gpu", true, 4},
    {"failed row remappings", "gpu", true, 145},
    {"PCIe replays", "gpu", false, 94},
    {"NVLink replays", "nvlink", true, 161},
    {"NVLink recoveries", "nvlink", true, 162},
    {"NVLink CRC errors", "nvlink", false, 163},
    {"NVLink receive errors", "nvlink", true, 208},
    {"NVLink integrity errors", "nvlink", true, 211},
    {"NVLink recovery events", "nvlink", true, 215},
    {"NVLink effective errors", "nvlink", true, 219},
    {"NVLink symbol errors", "nvlink", true, 221},
    {"counters/link_downed", "nic", true, 0},
    {"counters/local_link_integrity_errors", "nic", true, 0},
    {"counters/excessive_buffer_overrun_errors", "nic", true, 0},
    {"counters/symbol_error", "nic", false, 0},
    {"counters/port_rcv_errors", "nic", false, 0},
    {"counters/link_error_recovery", "nic", false, 0},
    {"counters/port_xmit_discards", "nic", false, 0},
    /* These may be a peer's doing. */
    {"hw_counters/rnr_nak_retry_err", "nic", false, 0},
    {"hw_counters/local_ack_timeout_err", "nic", false, 0},
    {"hw_counters/roce_slow_restart", "nic", false, 0},
};

static void add_known(int64_t *sum, int64_t value)
{
    if (value >= 0)
        *sum = NH_MAX(*sum, 0) + value;
}

static int64_t read_field(const nh_nvml *nvml, void *device, unsigned id, unsigned link)
{
    nh_nvml_field field = {.id = id, .scope = link};
    if (nvml->fields(device, 1, &field) || field.result)
        return NH_UNKNOWN;
    return field.type == 0                      ? (int64_t)field.value.real
           : field.type == 1 || field.type == 5 ? (int64_t)field.value.plain
           : field.type == 6                    ? (int64_t)field.value.narrow
                                                : (int64_t)(field.value.wide & INT64_MAX);
}

static void read_nvml(const nh_nvml *nvml, const char *pci, nh_hardware *h)
{
    void *device;
    if (!nvml->init || !nvml->find || !nvml->fields || !nvml->link_state || nvml->init() ||
        nvml->find(pci, &device))
        return;
    h->switch_links = read_field(nvml, device, NH_NVML_SWITCH_LINKS, 0);
    h->nvlink_MBs = read_field(nvml, device, NH_NVML_LINK_SPEED_COMMON, 0);
    for (unsigned link = 0; link < MOST_NVLINKS; link++) {
        int active = 0;
        bool exists = nvml->link_state(device, link, &active) == 0;
        add_known(&h->nvlinks, exists ? active == 1 : NH_UNKNOWN);
        if (exists && active == 1 && h->nvlink_MBs <= 0)
            h->nvlink_MBs = read_field(nvml, device, NH_NVML_LINK_SPEED, link);
        for (size_t i = 0; i < NH_COUNTER_COUNT; i++) {
            const nh_counter_kind *kind = &nh_counter_kinds[i];
            if (kind->field && (strcmp(kind->part, "nvlink") == 0 ? exists : !link))
                add_known(&h->counters[i], read_field(nvml, device, kind->field, link));
        }
    }
}

NH_PRINTF(4, 5)
static bool ask(const nh_hardware_source *source, nh_sysfs_request request, char *answer,
                const char *format, ...)
{
    NH_AUTO(nh_text) path = {0};
    va_list args;
    va_start(args, format);
    nh_text_vprintf(&path, format, args);
    va_end(args);
    *answer = 0;
    return source->sysfs(request, path.data, answer, ANSWER_BYTES);
}

/* The number that a file starts with, as in "400 Gb/sec (4X NDR)" and "4: ACTIVE". */
static double read_number(const nh_hardware_source *source, const char *folder, const char *name)
{
    char text[ANSWER_BYTES];
    double value;
    return ask(source, NH_SYSFS_READ, text, "%s/%s", folder, name) &&
                   nh_parse_real_bytes(text, strspn(text, "0123456789."), &value)
               ? value
               : NH_UNKNOWN;
}

/* A device without a link, as in a virtual machine, has a width of 0 or 255. */
static nh_pcie_link read_pcie(const nh_hardware_source *source, const char *folder)
{
    nh_pcie_link link = {read_number(source, folder, "current_link_width"),
                         read_number(source, folder, "max_link_width"),
                         read_number(source, folder, "max_link_speed")};
    if (link.width < 1 || link.max_width < 1 || link.max_width > 32)
        link.width = link.max_width = NH_UNKNOWN;
    return link;
}

double nh_pcie_GBs(const nh_pcie_link *link)
{
    return link->max_width > 0 && link->max_GTs > 0 ? link->max_width * link->max_GTs * 3 / 32 : 0;
}

/* A list of prefixes, or after '=' of names, which a leading '^' excludes. */
static bool is_wanted(const char *name, const char *wanted)
{
    bool excludes = wanted && *wanted == '^';
    wanted = wanted ? wanted + excludes : "";
    bool exact = *wanted == '=';
    NH_AUTO(nh_strings) list = {0};
    nh_strings_split(&list, wanted + exact, ',');
    for (size_t i = 0; i < list.count; i++) {
        size_t length = strcspn(list.items[i], ":");
        if (strncmp(name, list.items[i], length) == 0 && (!exact || !name[length]))
            return !excludes;
    }
    return excludes || !list.count;
}

typedef struct {
    const char *name;
    char port[128];
    int depth; /* of the folders that it shares with the GPU */
    bool active;
    double rate_Gbs;
} adapter;

static adapter read_adapter(const nh_hardware_source *source, const char *name, const char *gpu)
{
    adapter a = {.name = name};
    char path[ANSWER_BYTES];
    ask(source, NH_SYSFS_RESOLVE, path, "class/infiniband/%s/device", name);
    for (size_t i = 0; path[i] && path[i] == gpu[i]; i++)
        a.depth += path[i] == '/';
    snprintf(a.port, sizeof(a.port), "class/infiniband/%.64s/ports/1", name);
    a.active = read_number(source, a.port, "state") == 4;
    a.rate_Gbs = read_number(source, a.port, "rate");
    return a;
}

static void take_adapter(const nh_hardware_source *source, const adapter *a, nh_hardware *h)
{
    char folder[128];
    size_t used = strlen(h->nics);
    snprintf(h->nics + used, sizeof(h->nics) - used, "%s%s", used ? "," : "", a->name);
    snprintf(folder, sizeof(folder), "class/infiniband/%.64s/device", a->name);
    nh_pcie_link link = read_pcie(source, folder);
    if (!h->nic_count++ || link.max_width - link.width > h->nic_pcie.max_width - h->nic_pcie.width)
        h->nic_pcie = link;
    if (a->rate_Gbs > 0) {
        h->nic_Gbs = fmax(h->nic_Gbs, 0) + a->rate_Gbs;
        h->nic_GBs += fmin(NIC_EFFICIENCY * a->rate_Gbs / 8,
                           nh_pcie_GBs(&link) > 0 ? nh_pcie_GBs(&link) : INFINITY);
    }
    for (size_t i = 0; i < NH_COUNTER_COUNT; i++)
        if (!nh_counter_kinds[i].field)
            add_known(
                &h->counters[i],
                (int64_t)fmin(read_number(source, a->port, nh_counter_kinds[i].name), 0x1p55));
}

/* The nearest active ones, and of those the fastest: a slower one beside them is for management. */
static void read_adapters(const nh_hardware_source *source, const char *gpu_folder,
                          const char *wanted, nh_hardware *h)
{
    char text[ANSWER_BYTES];
    NH_AUTO(nh_strings) names = {0};
    ask(source, NH_SYSFS_LIST, text, "class/infiniband");
    nh_strings_split(&names, text, ',');
    ask(source, NH_SYSFS_RESOLVE, text, "%s", gpu_folder);
    NH_AUTO_FREE adapter *all = nh_calloc(names.count, sizeof(adapter));
    size_t count = 0;
    adapter best = {.rate_Gbs = NH_UNKNOWN};
    for (size_t i = 0; i < names.count; i++) {
        if (!is_wanted(names.items[i], wanted))
            continue;
        adapter a = all[count++] = read_adapter(source, names.items[i], text);
        if (a.active &&
            (a.depth > best.depth || (a.depth == best.depth && a.rate_Gbs > best.rate_Gbs)))
            best = a;
    }
    h->nics_share_switch = best.depth >= DEPTH_OF_A_SWITCH;
    for (const adapter *a = all; a < all + count; a++) {
        if (a->active && a->depth == best.depth && a->rate_Gbs >= best.rate_Gbs)
            take_adapter(source, a, h);
        else if (!a->active && a->depth >= NH_MAX(best.depth, DEPTH_OF_A_SWITCH))
            NH_COPY_TEXT(h->down_nic, a->name);
    }
}

void nh_hardware_read(const nh_hardware_source *source, const char *pci, const char *wanted,
                      nh_hardware *h)
{
    *h = (nh_hardware){.nvlinks = NH_UNKNOWN,
                       .nvlink_MBs = NH_UNKNOWN,
                       .switch_links = NH_UNKNOWN,
                       .nic_Gbs = NH_UNKNOWN,
                       .nic_pcie = {NH_UNKNOWN, NH_UNKNOWN, NH_UNKNOWN}};
    for (size_t i = 0; i < NH_COUNTER_COUNT; i++)
        h->counters[i] = NH_UNKNOWN;
    char folder[64];
    snprintf(folder, sizeof(folder), "bus/pci/devices/%.32s", pci);
    for (char *letter = folder; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    h->pcie = read_pcie(source, folder);
    read_nvml(&source->nvml, pci, h);
    read_adapters(source, folder, wanted, h);
}
