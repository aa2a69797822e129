#include "report/report.h"

#include "base/files.h"
#include "base/memory.h"

#include <string.h>
#include <unistd.h>

#define EVIDENCE_BYTES 160

static bool has_verdict(const nh_row *row, const char *verdict)
{
    return strcmp(nh_row_text(row, "verdict"), verdict) == 0;
}

static const nh_rows *verdicts_of(const nh_summary *summary)
{
    const nh_rows *checked = &summary->tables[nh_built_in("check_nodes")->index];
    const nh_rows *paired = &summary->tables[nh_built_in("pair_verdicts")->index];
    return paired->count ? paired : checked;
}

static void add_once(nh_strings *hosts, const char *host)
{
    if (!nh_strings_has(hosts, host))
        nh_strings_add(hosts, host);
}

/* Under --variant a host has several verdicts: it is bad if any says so, and good if all do. */
void nh_text_add_hosts(nh_text *list, const nh_summary *summary, bool bad)
{
    const nh_rows *rows = verdicts_of(summary);
    NH_AUTO(nh_strings) hosts = {
        0}; /* the bad ones, and for the good list all that are done with */
    for (size_t i = 0; i < rows->count; i++) {
        const nh_row *row = &rows->items[i];
        if (bad ? has_verdict(row, "node") || has_verdict(row, "link")
                : !has_verdict(row, "passed"))
            add_once(&hosts, nh_row_text(row, "host"));
    }
    for (size_t i = 0; i < summary->faults.count; i++) {
        const nh_fault *fault = &summary->faults.items[i];
        for (size_t h = 0; (!bad || nh_fault_is_hardware(fault)) && h < fault->hosts.count; h++)
            add_once(&hosts, fault->hosts.items[h]);
    }
    size_t first = bad ? 0 : hosts.count;
    for (size_t i = 0; !bad && i < rows->count; i++)
        add_once(&hosts, nh_row_text(&rows->items[i], "host"));
    for (size_t i = first; i < hosts.count; i++) {
        nh_text_separate(list, ",");
        nh_text_add(list, hosts.items[i]);
    }
}

static bool write_list(const nh_summary *summary, const char *directory, bool bad, nh_error *error)
{
    NH_AUTO(nh_text) list = {0};
    nh_text_add_hosts(&list, summary, bad);
    nh_text_separate(&list, "\n");
    return nh_replace_file(directory, bad ? "bad_hosts.txt" : "good_hosts.txt", &list, error);
}

/* A line for each bad host, from its first fault. */
static bool write_reasons(const nh_summary *summary, const char *directory, nh_error *error)
{
    NH_AUTO(nh_text) lines = {0};
    NH_AUTO(nh_strings) done = {0};
    for (size_t i = 0; i < summary->faults.count; i++) {
        const nh_fault *fault = &summary->faults.items[i];
        for (size_t h = 0; nh_fault_is_hardware(fault) && h < fault->hosts.count; h++) {
            if (nh_strings_has(&done, fault->hosts.items[h]))
                continue;
            nh_strings_add(&done, fault->hosts.items[h]);
            NH_AUTO(nh_text) reason = {0};
            nh_text_printf(&reason, "nccl-harness: %s, %s", fault->part, fault->cause);
            if (fault->devices.count)
                nh_text_printf(&reason, ", %s", fault->devices.items[0]);
            else if (fault->ranks.count == 1 && fault->gpus && *fault->gpus->pci)
                nh_text_printf(&reason, ", GPU at %s", fault->gpus->pci);
            else if (nh_fault_is_of(fault, "link") && fault->hosts.count == 2)
                nh_text_printf(&reason, ", with %s", fault->hosts.items[!h]);
            nh_text_printf(&reason, ": %.*s", EVIDENCE_BYTES, nh_text_str(&fault->evidence));
            nh_text_add_clean(&lines, fault->hosts.items[h]);
            nh_text_add(&lines, "\t");
            nh_text_add_clean(&lines, reason.data);
            nh_text_add(&lines, "\n");
        }
    }
    NH_AUTO_FREE char *path = nh_path_join(directory, "drain_reasons.txt");
    return (!lines.length && access(path, F_OK) != 0) ||
           nh_replace_file(directory, "drain_reasons.txt", &lines, error);
}

bool nh_report_write_host_lists(const nh_summary *summary, const char *directory, nh_error *error)
{
    return write_list(summary, directory, true, error) &&
           write_reasons(summary, directory, error) &&
           (!verdicts_of(summary)->count || write_list(summary, directory, false, error));
}
