#include "report/sections.h"

#include "base/memory.h"
#include "base/number.h"
#include "report/comparison.h"
#include "report/faults.h"
#include "report/report.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static bool is_simulated(const nh_summary *summary)
{
    return strcmp(summary->backend, "sim") == 0;
}

void nh_text_add_verdict(nh_text *text, const nh_summary *summary)
{
    static const struct {
        nh_outcome status;
        const char *word;
    } counts[] = {
        {NH_OUTCOME_FAIL, "failed"},     {NH_OUTCOME_TIMEOUT, "timed out"},
        {NH_OUTCOME_CRASH, "crashed"},   {NH_OUTCOME_SKIP, "skipped"},
        {NH_OUTCOME_NOT_RUN, "not run"},
    };
    nh_text_add_upper(text, summary->verdict);
    nh_text_printf(text, ": %zu passed", nh_summary_count(summary, NH_OUTCOME_PASS));
    for (size_t i = 0; i < NH_COUNT(counts); i++)
        if (nh_summary_count(summary, counts[i].status))
            nh_text_printf(text, ", %zu %s", nh_summary_count(summary, counts[i].status),
                           counts[i].word);
    for (size_t i = 0; i < summary->comparison_count; i++)
        nh_text_printf(text, "%s%s", i ? ", " : "; comparison ", summary->comparisons[i].verdict);
    nh_text_printf(text, "; %d rank%s%s%s (exit %d)", summary->rank_count,
                   summary->rank_count == 1 ? "" : "s", is_simulated(summary) ? ", SIMULATED" : "",
                   summary->plan->shared_gpu ? ", shared GPU" : "", summary->exit_code);
}

static void add_fastest(const nh_summary *summary, nh_document *document)
{
    nh_document_add(document, NH_BLOCK_HEADING, "The fastest variant at each size%s",
                    nh_summary_caveat(summary));
    nh_strings *cells =
        nh_document_table(document, "llrlrl", "case,form,size,fastest,time,the next is");
    NH_AUTO(nh_text) text = {0};
    for (const nh_fastest *f = summary->fastest; f < summary->fastest + summary->fastest_count;
         f++) {
        nh_strings_add(cells, f->key.case_name);
        nh_strings_add(cells, f->key.form);
        nh_text_clear(&text);
        nh_text_add_size(&text, f->key.size_bytes);
        nh_strings_add(cells, text.data);
        nh_strings_add(cells, f->variant ? f->variant : "no clear winner");
        nh_strings_printf(cells, f->variant ? "%.2f us" : "-", f->time_us);
        nh_text_clear(&text);
        if (f->variant)
            nh_text_add_change(&text, f->next_ratio);
        nh_strings_add(cells, f->variant ? text.data : "-");
    }
}

void nh_sections_comparisons(const nh_summary *summary, nh_document *document)
{
    if (summary->fastest_count)
        add_fastest(summary, document);
    for (size_t i = 0; i < summary->comparison_count; i++) {
        NH_AUTO(nh_text) verdict = {0};
        nh_text_add_comparison(&verdict, &summary->comparisons[i]);
        nh_sections_comparison(&summary->comparisons[i], false, document);
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "%s", verdict.data);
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

void nh_sections_paths_and_hosts(const nh_summary *summary, nh_document *document)
{
    nh_sections_declared(summary, NH_TABLE_FINDING, document);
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
    nh_sections_faults(&summary->faults, document);
    add_cases(summary, document, "Failures", NH_OUTCOME_FAIL);
    for (size_t i = 0; i < summary->case_count; i++)
        if (summary->cases[i].repeat.length)
            nh_document_add(document, NH_BLOCK_PARAGRAPH, "Repeat with: %s",
                            summary->cases[i].repeat.data);
    nh_sections_comparisons(summary, document);
    nh_sections_paths_and_hosts(summary, document);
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
