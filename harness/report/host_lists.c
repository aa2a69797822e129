#include "report/report.h"

#include "base/files.h"
#include "base/memory.h"

#include <string.h>

static bool is_bad(const nh_row *verdict)
{
    return strcmp(nh_row_text(verdict, "verdict"), "node") == 0 ||
           strcmp(nh_row_text(verdict, "verdict"), "link") == 0;
}

static bool has_passed(const nh_row *verdict)
{
    return strcmp(nh_row_text(verdict, "verdict"), "passed") == 0;
}

/* Under --variant a host has several verdicts: it is bad if any says so, and good if all do. */
void nh_text_add_hosts(nh_text *list, const nh_summary *summary, bool bad)
{
    const nh_rows *rows = &summary->tables[nh_built_in("pair_verdicts")->index];
    for (const nh_row *row = rows->items; row < rows->items + rows->count; row++) {
        if (strcmp(nh_row_text(row, "launch"), nh_row_text(rows->items, "launch")) != 0)
            break;
        bool listed = bad ? is_bad(row) : has_passed(row);
        for (const nh_row *other = row + 1;
             nh_row_has(row, "launch") && other < rows->items + rows->count; other++)
            if (strcmp(nh_row_text(other, "host"), nh_row_text(row, "host")) == 0)
                listed = bad ? listed || is_bad(other) : listed && has_passed(other);
        if (listed) {
            nh_text_separate(list, ",");
            nh_text_add(list, nh_row_text(row, "host"));
        }
    }
}

bool nh_report_write_host_lists(const nh_summary *summary, const char *directory, nh_error *error)
{
    bool ok = true;
    for (int bad = 0; ok && bad < 2 && summary->tables[nh_built_in("pair_verdicts")->index].count;
         bad++) {
        NH_AUTO(nh_text) list = {0};
        nh_text_add_hosts(&list, summary, bad);
        nh_text_separate(&list, "\n");
        ok = nh_replace_file(directory, bad ? "bad_hosts.txt" : "good_hosts.txt", &list, error);
    }
    return ok;
}
