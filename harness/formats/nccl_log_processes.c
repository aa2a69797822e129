#include "formats/nccl_log_processes.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* A damaged name seldom recurs, and a process that logs at INFO level soon has many lines. */
enum { STRAY_LINES = 2, ESTABLISHED_LINES = 6 };

static int *slot_of(const nh_log_roster *roster, const char *host, size_t length, int pid)
{
    uint64_t hash = nh_hash(nh_hash(NH_HASH_START, &pid, sizeof(pid)), host, length);
    for (size_t i = (size_t)(hash >> 16);; i++) {
        int *slot = &roster->slots[i & (roster->slot_count - 1)];
        if (!*slot)
            return slot;
        const nh_log_process *known = &roster->log->processes[*slot - 1];
        if (known->pid == pid && strncmp(known->host, host, length) == 0 && !known->host[length])
            return slot;
    }
}

static void make_room(nh_log_roster *roster)
{
    const nh_nccl_log *log = roster->log;
    if (2 * (log->process_count - roster->first) < roster->slot_count)
        return;
    free(roster->slots);
    roster->slot_count = NH_MAX(16, 2 * roster->slot_count);
    roster->slots = nh_calloc(roster->slot_count, sizeof(int));
    for (size_t i = roster->first; i < log->process_count; i++) {
        const nh_log_process *process = &log->processes[i];
        *slot_of(roster, process->host, strlen(process->host), process->pid) = (int)i + 1;
    }
}

int nh_log_roster_count(nh_log_roster *roster, const char *word, size_t length, int pid)
{
    nh_nccl_log *log = roster->log;
    make_room(roster);
    int *slot = slot_of(roster, word, length, pid);
    for (size_t skipped = 1; !*slot && skipped < length; skipped++) {
        int *shorter = slot_of(roster, word + skipped, length - skipped, pid);
        if (*shorter && log->processes[*shorter - 1].lines > STRAY_LINES)
            slot = shorter;
    }
    if (!*slot && log->process_count == NH_MAX_RANKS)
        return -1;
    if (!*slot) {
        nh_text host = {0};
        nh_text_append(&host, word, length);
        *NH_APPEND(log->processes, log->process_count) =
            (nh_log_process){.host = host.data, .pid = pid};
        *slot = (int)log->process_count;
    }
    log->processes[*slot - 1].lines++;
    return *slot - 1;
}

typedef struct {
    int pid;
    int index;
} pid_entry;

static int by_pid(const void *a, const void *b)
{
    return NH_COMPARE(((const pid_entry *)a)->pid, ((const pid_entry *)b)->pid);
}

/* Among processes of one pid, a stray belongs to the established one, or to none (-1) if there
 * are several. Returns whether there was a stray. */
static bool find_owners(const nh_nccl_log *log, const pid_entry *group, size_t count, int *owners)
{
    int established = 0;
    int owner = -1;
    for (size_t i = 0; i < count; i++)
        if (log->processes[group[i].index].lines >= ESTABLISHED_LINES)
            owner = established++ ? -1 : group[i].index;
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        bool stray = established && log->processes[group[i].index].lines <= STRAY_LINES;
        owners[group[i].index] = stray ? owner : group[i].index;
        found = found || stray;
    }
    return found;
}

static void renumber(nh_rank_set *set, size_t first, const int *numbers)
{
    nh_rank_set renumbered = {0};
    NH_EACH_RANK (index, set) {
        int number = (size_t)index < first ? index : numbers[index];
        if (number >= 0)
            nh_rank_set_add(&renumbered, number);
    }
    nh_rank_set_free(set);
    *set = renumbered;
}

static void remove_strays(nh_nccl_log *log, size_t first, const int *owners)
{
    size_t count = log->process_count;
    NH_AUTO_FREE int *numbers = nh_calloc(count, sizeof(int));
    log->process_count = first;
    for (size_t i = first; i < count; i++) {
        if (owners[i] == (int)i) {
            numbers[i] = (int)log->process_count;
            log->processes[log->process_count++] = log->processes[i];
        } else {
            free(log->processes[i].host);
            nh_rank_set_free(&log->processes[i].ranks);
        }
    }
    for (size_t i = first; i < count; i++)
        numbers[i] = owners[i] < 0 ? -1 : numbers[owners[i]];
    for (size_t kind = 0; kind < NH_LOG_KIND_COUNT; kind++)
        for (size_t i = 0; i < log->facts[kind].count; i++)
            renumber(&log->facts[kind].items[i]->processes, first, numbers);
}

void nh_log_roster_finish(nh_log_roster *roster)
{
    nh_nccl_log *log = roster->log;
    size_t count = log->process_count - roster->first;
    NH_AUTO_FREE pid_entry *entries = nh_calloc(count, sizeof(*entries));
    for (size_t i = 0; i < count; i++)
        entries[i] = (pid_entry){log->processes[roster->first + i].pid, (int)(roster->first + i)};
    nh_sort(entries, count, sizeof(*entries), by_pid);
    NH_AUTO_FREE int *owners = nh_calloc(log->process_count, sizeof(int));
    bool strays = false;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && entries[end].pid == entries[start].pid)
            end++;
        strays = find_owners(log, entries + start, end - start, owners) || strays;
    }
    if (strays)
        remove_strays(log, roster->first, owners);
    free(roster->slots);
}
