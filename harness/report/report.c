#include "report/report.h"

#include "base/files.h"
#include "base/memory.h"
#include "formats/legacy_run.h"
#include "report/nccl_tests.h"
#include "report/sections.h"
#include "table/csv_write.h"

#include <string.h>
#include <unistd.h>

static bool save(const char *directory, const char *name, nh_text *content, nh_error *error)
{
    bool ok = nh_replace_file(directory, name, content, error);
    nh_text_free(content);
    return ok;
}

/* A table without rows gets no file, but an old file is emptied: its figures no longer hold. */
static bool write_table(const nh_summary *summary, const nh_table *table, const char *directory,
                        nh_error *error)
{
    NH_AUTO(nh_text) name = {0};
    nh_text_printf(&name, "%s.csv", table->def.name);
    NH_AUTO_FREE char *path = nh_path_join(directory, name.data);
    bool ok = true;
    if (summary->tables[table->index].count || access(path, F_OK) == 0) {
        nh_text csv = {0};
        nh_csv_add_table(&csv, table, &summary->tables[table->index]);
        ok = save(directory, name.data, &csv, error);
    }
    return ok;
}

static bool write_pages(const nh_summary *summary, const char *directory, nh_error *error)
{
    NH_AUTO(nh_document) document = {0};
    nh_sections_all(summary, &document);
    nh_text markdown = {0};
    nh_text html = {0};
    nh_document_to_markdown(&document, &markdown);
    nh_summary_to_html(summary, &html);
    bool ok = save(directory, "summary.md", &markdown, error);
    return save(directory, "report.html", &html, error) && ok;
}

static bool save_sweep(const char *directory, const char *case_name, const char *extension,
                       nh_text *content, nh_error *error)
{
    NH_AUTO(nh_text) name = {0};
    nh_text_printf(&name, "%s.%s", case_name, extension);
    for (char *slash; (slash = strchr(name.data, '/'));)
        *slash = '_';
    return save(directory, name.data, content, error);
}

/* sweep_<collective>[@launch].txt and .json, as nccl-tests would have written them. */
static bool write_sweep(const nh_summary *summary, const nh_case_result *result,
                        const char *directory, nh_error *error)
{
    nh_sweep_view view;
    if (!nh_sweep_open(summary->plan, summary->row_index, result->name, &view))
        return true;
    int64_t lines = 0;
    nh_text content = {0};
    nh_sweep_text_lines(&view, &lines, &content);
    nh_sweep_text_footer(&view, result, &content);
    if (!save_sweep(directory, result->name, "txt", &content, error))
        return false;
    nh_sweep_to_json(&view, result, &content);
    return save_sweep(directory, result->name, "json", &content, error);
}

bool nh_report_write_json(const nh_summary *summary, const char *directory, nh_error *error)
{
    nh_text json = {0};
    nh_summary_to_json(summary, &json);
    nh_text metrics = {0};
    nh_summary_to_metrics(summary, &metrics);
    /* A pass is not true until everything else is written. */
    bool ok = summary->exit_code || save(directory, "metrics.prom", &metrics, error);
    ok = ok && save(directory, "summary.json", &json, error);
    ok = ok && (!summary->exit_code || save(directory, "metrics.prom", &metrics, error));
    nh_text_free(&json);
    nh_text_free(&metrics);
    return ok;
}

/* After a signal the job may be killed at any moment, so what matters most comes first. Only a pass
 * has to wait: it is not true until everything is written. */
bool nh_report_write_all(const nh_summary *summary, const char *directory, bool keep_inputs,
                         nh_error *error)
{
    if (summary->exit_code && !nh_report_write_json(summary, directory, error))
        return false;
    nh_text junit = {0};
    nh_summary_to_junit(summary, &junit);
    if (!save(directory, "junit.xml", &junit, error) || !write_pages(summary, directory, error) ||
        !nh_report_write_host_lists(summary, directory, error))
        return false;
    const nh_table *table;
    for (size_t i = 0; (table = nh_table_at(summary->table_set, i)); i++) {
        bool kept = table->per_rank || table == nh_built_in("baseline") ||
                    (keep_inputs && nh_legacy_reads(table));
        if (!kept && !write_table(summary, table, directory, error))
            return false;
    }
    for (size_t i = 0; i < summary->case_count; i++)
        if (!write_sweep(summary, &summary->cases[i], directory, error))
            return false;
    return summary->exit_code || nh_report_write_json(summary, directory, error);
}
