/* The wording of NCCL's messages, from 2.4 to 2.32. Each pattern asks for what follows a name too,
 * so that a line cut short gives no fact rather than a wrong one. */
#include "formats/nccl_log_record.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

enum { VALUE_BYTES = 512 };

static void note_count(const nh_log_record *record, nh_log_kind kind, int count)
{
    char value[NH_LOG_NAME_BYTES];
    snprintf(value, sizeof(value), "%d", count);
    nh_log_note(record, kind, value, count);
}

static bool read_version(const nh_log_record *record)
{
    const char *text = strstr(record->message, "NCCL version ");
    int major, minor, patch;
    if (!text || sscanf(text, "NCCL version %3d.%3d.%3d", &major, &minor, &patch) != 3 ||
        !strstr(text, "+cuda"))
        return false;
    char value[NH_LOG_NAME_BYTES];
    snprintf(value, sizeof(value), "%d.%d.%d", major, minor, patch);
    nh_log_note(record, NH_LOG_VERSION, value, major * 10000 + minor * 100 + patch);
    return true;
}

static bool read_setting(const nh_log_record *record)
{
    static const char middle[] = " set by environment to ";
    const char *at = nh_log_after(record->message, "NCCL_") ? strchr(record->message, ' ') : NULL;
    const char *text = at ? nh_log_after(at, middle) : NULL;
    if (!text || record->torn)
        return false;
    size_t length = strlen(text);
    bool numeric = length > 1 && strspn(text, "-0123456789") == length - 1;
    length -= numeric && text[length - 1] == '.';
    char value[VALUE_BYTES];
    snprintf(value, sizeof(value), "%.*s=%.*s", (int)(at - record->message), record->message,
             (int)length, text);
    nh_log_note(record, NH_LOG_SETTING, value, 0);
    return true;
}

static void note_rank(const nh_log_record *record, int rank, int ranks)
{
    record->log->ranks = NH_MAX(record->log->ranks, ranks);
    nh_log_process *process = nh_log_process_of(record);
    if (!process || ranks < process->rank_count)
        return;
    if (ranks > process->rank_count)
        nh_rank_set_free(&process->ranks);
    process->rank_count = ranks;
    nh_rank_set_add(&process->ranks, rank);
}

static void note_layout(const nh_log_record *record, int ranks, int nodes, int local)
{
    char value[NH_LOG_NAME_BYTES];
    snprintf(value, sizeof(value), "%d rank%s on %d node%s, %d here", ranks, ranks > 1 ? "s" : "",
             nodes, nodes > 1 ? "s" : "", local);
    nh_log_note(record, NH_LOG_LAYOUT, value, nodes);
    record->log->nodes = NH_MAX(record->log->nodes, nodes);
    record->log->ranks_per_node = NH_MAX(record->log->ranks_per_node, local);
}

static bool read_communicator(const nh_log_record *record)
{
    const char *text = strstr(record->message, "comm 0x");
    int rank, ranks, nodes, local, end = 0;
    if (!text ||
        sscanf(text, "comm %*s rank %9d n%*1[rR]anks %9d%*1[ ]%n", &rank, &ranks, &end) != 2 ||
        !end || rank < 0 || rank >= ranks || ranks > NH_MAX_RANKS)
        return false;
    note_rank(record, rank, ranks);
    text += end;
    if (sscanf(text, "nNodes %9d localRanks %9d", &nodes, &local) == 2 && nodes > 0 &&
        strstr(text, " localRank "))
        note_layout(record, ranks, nodes, local);
    else if (strstr(text, "- Init START"))
        nh_log_mark(record, NH_LOG_INIT_START);
    else if (strstr(text, "- Init COMPLETE"))
        nh_log_mark(record, NH_LOG_INIT_COMPLETE);
    return true;
}

static bool read_network(const nh_log_record *record)
{
    const char *text = nh_log_after(record->message, "Using network ");
    if (!text)
        return false;
    /* In a container runtime's JSON, the line goes on with an escaped line end. */
    char name[NH_LOG_NAME_BYTES];
    snprintf(name, sizeof(name), "%.*s", (int)strcspn(text, "\\\""), text);
    /* Those characters come from the tail of another line. A fallback counts even so. */
    if (*name && !record->torn && !strpbrk(name, "/[]>:"))
        nh_log_note(record, NH_LOG_NETWORK, name, 0);
    else if (nh_log_after(name, "Socket"))
        nh_log_note(record, NH_LOG_NETWORK, "Socket", 0);
    return true;
}

static bool read_ib_devices(const nh_log_record *record)
{
    const char *list = nh_log_after(record->message, "NET/IB : Using ");
    if (nh_log_after(record->message, "NET/IB : No device found"))
        note_count(record, NH_LOG_IB_DEVICES, 0);
    else if (list && strstr(list, "OOB ")) {
        int count = 0;
        bool in_order = !record->torn; /* else two lines ran into each other */
        for (const char *at = list; (at = strchr(at, '[')); at++)
            if (at[1] >= '0' && at[1] <= '9')
                in_order &= strtol(at + 1, NULL, 10) == count++;
        if (in_order)
            note_count(record, NH_LOG_IB_DEVICES, count);
    }
    return list != NULL;
}

static bool read_remote_channel(const nh_log_record *record, const char *via)
{
    char kind[NH_LOG_NAME_BYTES], name[NH_LOG_NAME_BYTES], device[2],
        transport[2 * NH_LOG_NAME_BYTES];
    if (sscanf(via, "%7[COLNET]/%127[^]/:>[]/%1[0-9]", kind, name, device) != 3) {
        if (!nh_log_after(via, "NET/Socket"))
            return false;
        name[strlen("Socket")] = '\0';
    }
    snprintf(transport, sizeof(transport), "%s/%s", kind, name);
    if (strcmp(kind, "COLLNET") == 0) {
        nh_log_mark(record, NH_LOG_COLLNET_CONNECTOR);
    } else if (strcmp(kind, "NET") == 0) {
        nh_log_note(record, NH_LOG_CHANNEL_NETWORK, name, 0);
        if (!record->torn)
            nh_log_note(record, NH_LOG_GPU_DIRECT, strstr(via, "/GDRDMA") ? "on" : "off", 0);
    } else {
        return false;
    }
    nh_log_note(record, NH_LOG_TRANSPORT, transport, 0);
    return true;
}

static bool read_channel(const nh_log_record *record)
{
    const char *via = strstr(record->message, "] via ");
    if (!via)
        return false;
    via += strlen("] via ");
    if (nh_log_after(via, "P2P/"))
        nh_log_note(record, NH_LOG_TRANSPORT, "P2P", 0);
    else if (nh_log_after(via, "SHM/") || nh_log_after(via, "direct shared memory"))
        nh_log_note(record, NH_LOG_TRANSPORT, "SHM", 0);
    else
        return read_remote_channel(record, via);
    return true;
}

static bool read_channel_counts(const nh_log_record *record)
{
    const char *end = strstr(record->message, " nvls channels");
    if (!end)
        return false;
    while (end > record->message && end[-1] != ' ')
        end--;
    int count;
    if (sscanf(end, "%9d nvls", &count) == 1 && strstr(record->message, " coll channels, "))
        note_count(record, NH_LOG_NVLS_CHANNELS, count);
    return true;
}

static bool read_topology(const nh_log_record *record)
{
    bool is_switch = record->message[0] == '+' && strstr(record->message, "] - NVS/");
    if (is_switch)
        nh_log_mark(record, NH_LOG_NVSWITCH);
    int heads;
    int end = 0;
    if (*record->message == 'P' &&
        sscanf(record->message, "Pattern 5, crossNic %*9d, nChannels %9d,%n", &heads, &end) == 1 &&
        end)
        note_count(record, NH_LOG_NVLS_HEADS, heads);
    return is_switch || end;
}

static bool read_fixed_wording(const nh_log_record *record)
{
    static const struct {
        const char *start;
        const char *value;
        nh_log_kind kind;
        int number;
    } wordings[] = {
        {"=== System : ", "", NH_LOG_TOPOLOGY, 0},
        {"NVLS multicast support is available", "available", NH_LOG_MULTICAST, 1},
        {"NVLS multicast support is not available", "not available", NH_LOG_MULTICAST, 0},
        {"NVLS comm 0x", "", NH_LOG_NVLS_BUFFERS, 0},
        {"Failed to bind NVLink SHARP", "", NH_LOG_NVLS_FAILED, 0},
        {"Connected Collnet Chains", "", NH_LOG_COLLNET_CONNECTOR, 0},
        {"Connected collnet + chain", "", NH_LOG_COLLNET_CONNECTOR, 0},
        {"Cannot initialize CollNet", "", NH_LOG_COLLNET_FAILED, 0},
        {"CollNet currently only supports up to", "", NH_LOG_COLLNET_DISABLED, 0},
    };
    for (size_t i = 0; i < NH_COUNT(wordings); i++)
        if (*record->message == *wordings[i].start &&
            nh_log_after(record->message, wordings[i].start))
            return nh_log_note(record, wordings[i].kind, wordings[i].value, wordings[i].number);
    if (nh_log_after(record->message, "Communicator has ") &&
        strstr(record->message, "disabling CollNet"))
        nh_log_mark(record, NH_LOG_COLLNET_DISABLED);
    return false;
}

static void read_warning(const nh_log_record *record)
{
    const char *text = record->message;
    nh_log_note(record, NH_LOG_WARNING, text, 0);
    if (nh_log_after(text, "Cuda failure") &&
        memmem(record->source, strcspn(record->source, ":"), "nvls.cc", strlen("nvls.cc")))
        nh_log_mark(record, NH_LOG_NVLS_FAILED);
    /* From 2.31: "No algorithm/protocol nor symKernelId available". */
    const char *refusal = strstr(text, "o algorithm/protocol ");
    const char *rest = refusal ? strstr(refusal, " available") : NULL;
    char function[NH_LOG_NAME_BYTES] = "";
    if (rest) {
        sscanf(rest, " available for function %127s", function);
        nh_log_note(record, NH_LOG_REFUSED, function, 0);
    }
}

void nh_log_read_message(const nh_log_record *record)
{
    static bool (*const readers[])(const nh_log_record *) = {
        nh_log_read_choice,  read_channel,       read_fixed_wording, read_communicator,
        read_network,        nh_log_read_plugin, read_setting,       read_ib_devices,
        read_channel_counts, read_topology,      read_version};
    if (record->source)
        read_warning(record);
    for (size_t i = 0; i < NH_COUNT(readers) && !readers[i](record); i++) {
    }
}

bool nh_log_read_fragment(const nh_log_record *record)
{
    return read_version(record) || read_channel(record) || nh_log_read_choice(record);
}
