#include "report/report.h"

#include "base/memory.h"
#include "report/charts.h"
#include "report/matrix.h"
#include "report/sections.h"

#include <string.h>

/* These bound the page's size, whatever the run's. summary.md leaves nothing out. */
#define TEXT_BYTES 1500
#define TABLE_ROWS 300
#define TALL_ROWS 60 /* a table with more scrolls by itself */
#define ROWS_IN_ALL 1500
#define PARAGRAPHS_IN_A_ROW 30

typedef struct {
    nh_text *out;
    size_t rows_left;
} page;

static void add_element(nh_text *out, const char *tag, const char *class_name, const char *text)
{
    nh_text_printf(out, *class_name ? "<%s class=\"%s\">" : "<%s%s>", tag, class_name);
    NH_AUTO(nh_text) shown = {0};
    size_t length = strnlen(text, TEXT_BYTES);
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    nh_text_append(&shown, text, length);
    nh_text_add(&shown, text[length] ? " ..." : "");
    nh_text_add_xml(out, shown.data);
    nh_text_printf(out, "</%s>", tag);
}

static bool starts_with_any(const char *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(text, words[i], strlen(words[i])) == 0)
            return true;
    return false;
}

static const char *tone_of(const char *text)
{
    static const char *const bad[] = {"FAIL",       "TIMEOUT", "CRASH",   "NOT",
                                      "REGRESSED",  "MISSING", "Problem", "newly failing",
                                      "INCOMPLETE", "at fault"};
    static const char *const doubtful[] = {"SKIP", "inconclusive", "INCONCLUSIVE", "Warning"};
    static const char *const good[] = {"PASS", "improved", "IMPROVED", "UNCHANGED"};
    return starts_with_any(text, bad, NH_COUNT(bad))             ? "bad"
           : starts_with_any(text, doubtful, NH_COUNT(doubtful)) ? "doubt"
           : starts_with_any(text, good, NH_COUNT(good))         ? "good"
                                                                 : "";
}

static void add_table(page *p, const nh_block *block)
{
    size_t columns = strlen(block->align);
    size_t rows = block->cells.count / columns - 1;
    size_t shown = NH_MIN(rows, NH_MIN(TABLE_ROWS, p->rows_left));
    p->rows_left -= shown;
    nh_text_printf(p->out, "<div class=\"scroll%s\"><table>\n", shown > TALL_ROWS ? " tall" : "");
    for (size_t i = 0; i < (shown + 1) * columns; i++) {
        const char *text = block->cells.items[i];
        nh_text_add(p->out, i % columns ? "" : "<tr>");
        add_element(p->out, i < columns ? "th" : "td",
                    block->align[i % columns] == 'r' ? "r"
                    : strlen(text) > 48              ? "long"
                                                     : tone_of(text),
                    text);
        nh_text_add(p->out, (i + 1) % columns ? "" : "</tr>\n");
    }
    nh_text_add(p->out, "</table></div>\n");
    if (shown < rows)
        nh_text_printf(p->out, "<p>%zu more rows are in the other reports.</p>\n", rows - shown);
}

void nh_page_add(nh_text *out, nh_document *document, bool folded)
{
    page p = {.out = out, .rows_left = ROWS_IN_ALL};
    size_t paragraphs = 0;
    for (size_t i = 0; i < document->count; i++) {
        const nh_block *block = &document->blocks[i];
        const char *text = block->cells.items[0];
        paragraphs = block->kind == NH_BLOCK_PARAGRAPH ? paragraphs + 1 : 0;
        if (block->kind == NH_BLOCK_TABLE) {
            add_table(&p, block);
        } else if (block->kind != NH_BLOCK_PARAGRAPH && !p.rows_left) {
            nh_text_add(out, "<p>The further tables are in summary.md.</p>");
            break;
        } else if (block->kind != NH_BLOCK_PARAGRAPH) {
            nh_text_add(out, !folded ? "" : i ? "</details>\n<details>" : "<details>");
            add_element(out, folded ? "summary" : "h2", "", text);
        } else if (paragraphs <= PARAGRAPHS_IN_A_ROW) {
            add_element(out, "p", tone_of(text), text);
        } else if (paragraphs == PARAGRAPHS_IN_A_ROW + 1) {
            nh_text_add(out, "<p>More like these are in summary.md.</p>");
        }
    }
    nh_text_add(out, folded && document->count ? "</details>\n" : "\n");
    nh_document_free(document);
}

static void add_banner(const nh_summary *summary, const char *verdict, nh_text *out)
{
    static const char *const facts[][2] = {{"nccl_version", "NCCL "},
                                           {"cuda_runtime_version", "CUDA "},
                                           {"harness_version", "nccl-harness "},
                                           {"timestamp_utc", ""}};
    bool doubt = false;
    for (size_t i = 0; i < summary->comparison_count; i++)
        doubt |= strcmp(summary->comparisons[i].verdict, "inconclusive") == 0;
    nh_text_printf(out, "<header class=\"%s\">",
                   summary->exit_code ? "bad"
                   : doubt            ? "doubt"
                                      : "good");
    add_element(out, "h1", "", verdict);
    NH_AUTO(nh_text) line = {0};
    for (size_t i = 0; i < NH_COUNT(facts); i++) {
        const char *value = nh_manifest_get(summary->plan->manifest, facts[i][0]);
        if (value && (i || summary->variant_count == 1)) /* each variant has its own NCCL */
            nh_text_printf(&line, "%s%s%s", line.length ? ", " : "", facts[i][1], value);
    }
    add_element(out, "p", "", nh_text_str(&line));
    nh_text_add(out, "</header>\n");
}

void nh_page_begin(const char *title, nh_text *out)
{
    nh_text_add(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                     "<meta http-equiv=\"Content-Security-Policy\" "
                     "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                     "<title>nccl-harness ");
    nh_text_add_xml(out, title);
    nh_text_printf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n", nh_html_style);
}

void nh_summary_to_html(const nh_summary *summary, nh_text *out)
{
    NH_AUTO(nh_text) verdict = {0};
    nh_text_add_verdict(&verdict, summary);
    nh_page_begin(verdict.data, out);
    add_banner(summary, verdict.data, out);

    nh_document document = {0};
    nh_sections_findings(summary, &document);
    nh_page_add(out, &document, false);
    nh_matrix_of_summary_to_html(summary, out);
    nh_sections_declared(summary, NH_TABLE_FINDING | NH_TABLE_LONG, &document);
    if (document.count)
        nh_page_add(out, &document, false);
    nh_charts_of_times(summary, out);
    nh_chart_of_memory(summary, out);
    nh_text_add(out, "<h2>Tables</h2>\n");
    nh_sections_cases(summary, &document);
    nh_page_add(out, &document, true);
    nh_sections_tables(summary, &document);
    nh_page_add(out, &document, true);
    nh_text_add(out, "</body>\n</html>\n");
}
