#include "report/sections.h"

#include "base/memory.h"
#include "base/number.h"
#include "reduce/overview.h"
#include "report/comparison.h"
#include "report/faults.h"
#include "report/report.h"
#include "table/launch.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_simulated(const nh_summary *summary)
{
    return strcmp(summary->backend, "sim") == 0;
}

bool nh_summary_has_launches(const nh_summary *summary)
{
    bool found = false;
    for (size_t i = 0; i < summary->case_count; i++)
        found |= *nh_launch_label(summary->cases[i].name) != '\0';
    return found;
}

void nh_sections_comparisons(const nh_summary *summary, bool brief, nh_document *document)
{
    for (const nh_comparison *c = summary->comparisons;
         c < summary->comparisons + summary->comparison_count; c++) {
        NH_AUTO(nh_text) verdict = {0};
        nh_text_add_comparison(&verdict, c);
        nh_sections_comparison(
            c, brief && c->sets[NH_BASELINE] != summary->baseline ? NH_NO_CELLS : NH_NOTABLE_CELLS,
            document);
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "%s", verdict.data);
    }
}

void nh_sections_overview(const nh_summary *summary, nh_document *document)
{
    NH_AUTO(nh_overview) overview = nh_overview_of(summary);
    NH_AUTO(nh_text) line = {0};
    if (!overview.hosts.count && !overview.headline_count)
        return;
    nh_document_add(document, NH_BLOCK_HEADING, "Hosts and bandwidth%s",
                    nh_summary_caveat(summary));
    nh_text_add_fault_place(&line, &(nh_fault){.hosts = overview.hosts});
    if (overview.hosts.count)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "%d x %s on %zu host%s: %s",
                        summary->rank_count, overview.gpu.length ? overview.gpu.data : "GPU",
                        overview.hosts.count, overview.hosts.count == 1 ? "" : "s", line.data);
    for (const nh_headline *h = overview.headlines;
         h < overview.headlines + overview.headline_count; h++) {
        nh_text_clear(&line);
        nh_text_printf(&line, "%s%s%s: %.4g GB/s", h->name, *h->variant ? " in " : "", h->variant,
                       h->busbw_GBs);
        if (h->size_bytes) {
            nh_text_add(&line, " at ");
            nh_text_add_size(&line, h->size_bytes);
        }
        if (!isnan(h->expected_GBs))
            nh_text_printf(&line, ", of an expected %.4g", h->expected_GBs);
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "%s", line.data);
    }
}

static void add_cases(const nh_summary *summary, nh_document *document, const char *heading,
                      nh_outcome lowest)
{
    nh_strings *cells = NULL;
    NH_AUTO(nh_text) text = {0};
    for (size_t i = 0; i < summary->case_count; i++) {
        const nh_case_result *result = &summary->cases[i];
        if (result->status < lowest)
            continue;
        if (!cells) {
            nh_document_add(document, NH_BLOCK_HEADING, "%s", heading);
            cells = nh_document_table(document, "llll", "case,status,culprit ranks,detail");
        }
        nh_strings_add(cells, result->name);
        nh_text_add_upper(&text, nh_outcome_name(result->status));
        nh_strings_add(cells, text.data);
        nh_text_clear(&text);
        nh_text_add_ranges(&text, &result->culprits);
        nh_strings_add(cells, text.data);
        nh_text_clear(&text);
        nh_strings_add(cells, nh_text_str(&result->detail));
    }
}

void nh_sections_figures(const nh_summary *summary, nh_document *document)
{
    nh_sections_completion(summary, document);
    nh_sections_declared(summary, 0, document);
    nh_sections_measurements(summary, document);
}

void nh_sections_tables(const nh_summary *summary, nh_document *document)
{
    nh_sections_figures(summary, document);
    nh_sections_declared(summary, NH_TABLE_LONG, document);
    nh_sections_sweeps(summary, document);
}

void nh_sections_faults_and_hosts(const nh_summary *summary, nh_document *document)
{
    nh_sections_faults(&summary->faults, document);
    NH_AUTO(nh_text) bad = {0};
    nh_text_add_hosts(&bad, summary, true);
    if (bad.length)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "Hosts to exclude (bad_hosts.txt): %s",
                        bad.data);
}

void nh_sections_findings(const nh_summary *summary, nh_document *document)
{
    if (is_simulated(summary))
        nh_document_add(document, NH_BLOCK_PARAGRAPH,
                        "This run used the simulator. It tests the "
                        "harness, and says nothing about NCCL or any GPU.");
    for (size_t i = 0; i < summary->problems.count; i++)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "Problem: %s", summary->problems.items[i]);
    for (size_t i = 0; i < summary->warnings.count; i++)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "Warning: %s", summary->warnings.items[i]);
    nh_sections_faults_and_hosts(summary, document);
    nh_sections_overview(summary, document);
    add_cases(summary, document, "Failures", NH_OUTCOME_FAIL);
    for (size_t i = 0; i < summary->case_count; i++)
        if (summary->cases[i].repeat.length)
            nh_document_add(document, NH_BLOCK_PARAGRAPH, "Repeat with: %s",
                            summary->cases[i].repeat.data);
    nh_sections_comparisons(summary, false, document);
    if (nh_summary_has_launches(summary))
        nh_sections_launches(summary, document);
    nh_sections_declared(summary, NH_TABLE_FINDING, document);
}

static void add_set_up(const nh_summary *summary, nh_document *document)
{
    static const char *const shown[] = {"command",   "*_version", "*_library",
                                        "variant.*", "baseline",  "env.*"};
    const nh_manifest *manifest = summary->plan->manifest;
    nh_strings *cells = NULL;
    for (size_t i = 0; i < manifest->keys.count; i++) {
        size_t at = 0;
        while (at < NH_COUNT(shown) && fnmatch(shown[at], manifest->keys.items[i], 0) != 0)
            at++;
        if (at == NH_COUNT(shown))
            continue;
        if (!cells) {
            nh_document_add(document, NH_BLOCK_HEADING, "Versions and settings");
            cells = nh_document_table(document, "ll", "key,value");
        }
        nh_strings_add(cells, manifest->keys.items[i]);
        nh_strings_add(cells, manifest->values.items[i]);
    }
}

void nh_sections_cases(const nh_summary *summary, nh_document *document)
{
    add_cases(summary, document, "All cases", NH_OUTCOME_PASS);
    add_set_up(summary, document);
}

void nh_sections_all(const nh_summary *summary, nh_document *document)
{
    NH_AUTO(nh_text) verdict = {0};
    nh_text_add_verdict(&verdict, summary);
    nh_document_add(document, NH_BLOCK_TITLE, "nccl-harness %s", verdict.data);
    nh_sections_findings(summary, document);
    nh_sections_declared(summary, NH_TABLE_FINDING | NH_TABLE_LONG, document);
    nh_sections_tables(summary, document);
    nh_sections_cases(summary, document);
}
