#include "report/path_sections.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/number.h"
#include "reduce/path_figures.h"
#include "report/sections.h"

#include <inttypes.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): `row` is declared here */
#define EACH_ROW(row, rows)                                                                        \
    for (const nh_row *row = (rows)->items; (row) < (rows)->items + (rows)->count; (row)++)
/* NOLINTEND(bugprone-macro-parentheses) */

static void add_plugins(const nh_summary *summary, nh_document *document)
{
    static const char *const steps[] = {"library_opened", "net_v8_accepted", "devices_usable",
                                        "correct"};
    const nh_rows *rows = &summary->tables[NH_TABLE_PLUGIN_RUNTIME];
    if (!rows->count)
        return;
    nh_document_add(document, NH_BLOCK_HEADING, "Net plugins");
    nh_strings *cells = nh_document_table(
        document, "llllll", "plugin,opened,ABI accepted,devices usable,correct,network used");
    EACH_ROW(row, rows)
    {
        nh_strings_add(cells, nh_row_text(row, "case"));
        for (size_t i = 0; i < NH_COUNT(steps); i++)
            nh_strings_add(cells, nh_row_int(row, steps[i]) ? "yes" : "no");
        nh_strings_add(cells, nh_row_int(row, "internal_socket_fallback")
                                  ? "Socket"
                                  : nh_row_text(row, "network"));
    }
}

static void add_forced(const nh_summary *summary, nh_document *document)
{
    static const char *const columns[] = {"requested", "observed_algorithm", "outcome", "predicted",
                                          "shut_gate"};
    const nh_rows *rows = &summary->tables[NH_TABLE_FORCED_ALGORITHM_FALLBACK];
    if (!rows->count)
        return;
    nh_document_add(document, NH_BLOCK_HEADING, "Forced algorithms");
    nh_strings *cells =
        nh_document_table(document, "lllll", "asked for,ran,outcome,predicted,shut gate");
    EACH_ROW(row, rows)
    for (size_t i = 0; i < NH_COUNT(columns); i++)
        nh_strings_add(cells, nh_row_has(row, columns[i]) ? nh_row_text(row, columns[i]) : "-");
}

static void add_ratio(const nh_summary *summary, const nh_row *row, nh_strings *cells)
{
    const nh_row *ring = nh_ring_beside(summary, row);
    if (!ring || ring == row)
        nh_strings_add(cells, "-");
    else if (NH_MAX(nh_row_real(row, "cv_percent"), nh_row_real(ring, "cv_percent")) >
             NH_STABLE_CV_PERCENT)
        nh_strings_add(cells, "unstable");
    else
        nh_strings_printf(cells, "%.3fx", nh_row_real(row, "time_over_ring"));
}

static void add_medians(const nh_summary *summary, nh_table table, const char *heading,
                        nh_document *document)
{
    const nh_rows *rows = &summary->tables[table];
    bool beside_ring = table == NH_TABLE_OFFLOAD_SPEED;
    if (!rows->count)
        return;
    nh_document_add(document, NH_BLOCK_HEADING, "%s%s", heading, nh_summary_caveat(summary));
    nh_strings *cells =
        beside_ring
            ? nh_document_table(document, "lrrrrr",
                                "algorithm,size,samples,median us,busbw GB/s,time over Ring")
            : nh_document_table(document, "lrrrr", "setting,size,samples,median us,busbw GB/s");
    nh_text size = {0};
    EACH_ROW(row, rows)
    {
        nh_text_clear(&size);
        nh_text_add_size(&size, nh_row_int(row, "size_bytes"));
        nh_strings_add(cells, nh_row_text(row, "config"));
        nh_strings_add(cells, size.data);
        nh_strings_printf(cells, "%" PRId64, nh_row_int(row, "samples"));
        nh_strings_printf(cells, "%.2f", nh_row_real(row, "median_time_us"));
        nh_strings_printf(cells, "%.3f", nh_row_real(row, "median_busbw_GBs"));
        if (beside_ring)
            add_ratio(summary, row, cells);
    }
    nh_text_free(&size);
}

static void add_bad_trials(const nh_summary *summary, nh_document *document)
{
    nh_strings *cells = NULL;
    EACH_ROW(row, &summary->tables[NH_TABLE_PAIR_TRIALS])
    {
        if (strcmp(nh_row_text(row, "result"), "ok") == 0)
            continue;
        if (!cells) {
            nh_document_add(document, NH_BLOCK_HEADING, "Trials that went badly%s",
                            nh_summary_caveat(summary));
            cells = nh_document_table(document, "rlllr", "round,host,with,result,median us");
        }
        nh_strings_printf(cells, "%" PRId64, nh_row_int(row, "round"));
        nh_strings_add(cells, nh_row_text(row, "host"));
        nh_strings_add(cells, nh_row_has(row, "peer") ? nh_row_text(row, "peer") : "(alone)");
        nh_strings_add(cells, nh_row_text(row, "result"));
        nh_strings_printf(cells, nh_row_real(row, "median_us") > 0 ? "%.1f" : "-",
                          nh_row_real(row, "median_us"));
    }
}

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
static void list_hosts(const nh_summary *summary, bool bad, nh_text *list)
{
    const nh_rows *rows = &summary->tables[NH_TABLE_PAIR_VERDICTS];
    EACH_ROW(row, rows)
    {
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

void nh_sections_path(const nh_summary *summary, nh_document *document)
{
    add_plugins(summary, document);
    add_forced(summary, document);
    add_medians(summary, NH_TABLE_OFFLOAD_SPEED, "Offload against Ring", document);
    add_medians(summary, NH_TABLE_NEGATIVE_CONTROL_SUMMARY, "Negative controls over sockets",
                document);
    add_bad_trials(summary, document);
    nh_text bad = {0};
    list_hosts(summary, true, &bad);
    if (bad.length)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "Hosts to exclude (bad_hosts.txt): %s",
                        bad.data);
    nh_text_free(&bad);
}

bool nh_report_write_host_lists(const nh_summary *summary, const char *directory, nh_error *error)
{
    bool ok = true;
    for (int bad = 0; ok && bad < 2 && summary->tables[NH_TABLE_PAIR_VERDICTS].count; bad++) {
        nh_text list = {0};
        list_hosts(summary, bad, &list);
        nh_text_separate(&list, "\n");
        ok = nh_replace_file(directory, bad ? "bad_hosts.txt" : "good_hosts.txt", &list, error);
        nh_text_free(&list);
    }
    return ok;
}
