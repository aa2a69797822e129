#include "report/report.h"

#include "base/files.h"
#include "base/memory.h"

#include <string.h>

static bool has_verdict(const nh_row *row, const char *verdict)
{
    return strcmp(nh_row_text(row, "verdict"), verdict) == 0;
}

static void add_once(nh_strings *hosts, const char *host)
{
    if (!nh_strings_has(hosts, host))
        nh_strings_add(hosts, host);
}

/* Under --variant a host has several verdicts: it is bad if any says so, and good if all do. */
void nh_text_add_hosts(nh_text *list, const nh_summary *summary, bool bad)
{
    const nh_rows *rows = &summary->tables[nh_built_in("pair_verdicts")->index];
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

bool nh_report_write_host_lists(const nh_summary *summary, const char *directory, nh_error *error)
{
    return write_list(summary, directory, true, error) &&
           (!summary->tables[nh_built_in("pair_verdicts")->index].count ||
            write_list(summary, directory, false, error));
}
