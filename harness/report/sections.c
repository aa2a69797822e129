#include "report/sections.h"

#include "base/memory.h"
#include "base/number.h"

#include <inttypes.h>
#include <string.h>

static bool is_simulated(const nh_summary *summary)
{
    return strcmp(summary->backend, "sim") == 0;
}

void nh_text_add_upper(nh_text *text, const char *word)
{
    for (; *word; word++)
        nh_text_printf(text, "%c", *word >= 'a' && *word <= 'z' ? *word - 'a' + 'A' : *word);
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
    nh_text_printf(text, "; %d rank%s%s%s (exit %d)", summary->rank_count,
                   summary->rank_count == 1 ? "" : "s", is_simulated(summary) ? ", SIMULATED" : "",
                   summary->plan->shared_gpu ? ", shared GPU" : "", summary->exit_code);
}

static const char *timing_caveat(const nh_summary *summary)
{
    return summary->meaningful     ? ""
           : is_simulated(summary) ? " (simulated: not GPU figures)"
                                   : " (shared GPU: timings are not meaningful)";
}

static void add_stats(nh_strings *cells, double median, double p95, double cv_percent)
{
    nh_strings_printf(cells, "%.3f", median);
    nh_strings_printf(cells, "%.3f", p95);
    nh_strings_printf(cells, "%.2f%%", cv_percent);
}

static void add_interval(nh_strings *cells, const char *name, const nh_stats *stats)
{
    nh_strings_add(cells, name);
    nh_strings_printf(cells, "%zu", stats->count);
    add_stats(cells, stats->median, stats->p95, stats->cv_percent);
}

static void add_completion(const nh_summary *summary, nh_document *document)
{
    const nh_completion *completion = &summary->completion;
    if (!completion->host_us.count)
        return;
    nh_document_add(document, NH_BLOCK_HEADING, "GroupEnd against device completion%s",
                    timing_caveat(summary));
    nh_strings *cells = nh_document_table(document, "lrrrr", "interval,cycles,median us,P95 us,CV");
    add_interval(cells, "host: GroupStart to GroupEnd", &completion->host_us);
    add_interval(cells, "device: between CUDA events", &completion->device_us);
    nh_document_add(document, NH_BLOCK_PARAGRAPH,
                    "%s: the end event was ready straight after GroupEnd in %" PRId64
                    "/%zu samples.",
                    completion->variant, completion->ready_count,
                    completion->host_us.count * (size_t)summary->rank_count);
    if (completion->host_us.median > 0)
        nh_document_add(document, NH_BLOCK_PARAGRAPH,
                        "Device over host, by medians: %.2fx (descriptive; no baseline).",
                        completion->device_us.median / completion->host_us.median);
}

/* One sample has a CV of zero and shows nothing about stability. */
static bool is_stable(const nh_row *row)
{
    return nh_row_int(row, "cycles") > 1 && nh_row_real(row, "cv_percent") <= NH_STABLE_CV_PERCENT;
}

static void add_timings(const nh_summary *summary, nh_document *document)
{
    const nh_rows *rows = &summary->tables[NH_TABLE_TIMING_SUMMARY];
    if (!rows->count)
        return;
    nh_document_add(document, NH_BLOCK_HEADING, "AllReduce against ReduceScatter + AllGather%s",
                    timing_caveat(summary));
    nh_strings *cells = nh_document_table(
        document, "rlrrrrrr", "size,mode,cycles,median us,P95 us,CV,payload GB/s,RS+AG / AR");
    nh_text size = {0};
    bool direct_is_stable = false;
    for (const nh_row *row = rows->items; row < rows->items + rows->count; row++) {
        if (strcmp(nh_row_text(row, "mode"), "direct") == 0)
            direct_is_stable = is_stable(row);
        nh_text_clear(&size);
        nh_text_add_size(&size, nh_row_int(row, "size_bytes"));
        nh_strings_add(cells, size.data);
        nh_strings_add(cells, nh_row_text(row, "mode"));
        nh_strings_printf(cells, "%" PRId64, nh_row_int(row, "cycles"));
        add_stats(cells, nh_row_real(row, "median_us"), nh_row_real(row, "p95_us"),
                  nh_row_real(row, "cv_percent"));
        nh_strings_printf(cells, "%.3f", nh_row_real(row, "payload_GBs"));
        if (!nh_row_has(row, "decomposed_over_direct"))
            nh_strings_add(cells, "-");
        else if (direct_is_stable && is_stable(row))
            nh_strings_printf(cells, "%.3fx", nh_row_real(row, "decomposed_over_direct"));
        else
            nh_strings_add(cells, "unstable");
    }
    nh_text_free(&size);
    nh_document_add(
        document, NH_BLOCK_PARAGRAPH,
        "A cycle is its slowest rank. A ratio needs a CV of at most %.0f%% on both sides.",
        NH_STABLE_CV_PERCENT);
}

static void add_memory(const nh_summary *summary, nh_document *document)
{
    const nh_rows *rows = &summary->tables[NH_TABLE_MEMORY_SUMMARY];
    if (!rows->count)
        return;
    nh_document_add(document, NH_BLOCK_HEADING, "Device memory on the rank with most%s",
                    is_simulated(summary) ? " (simulated)" : "");
    nh_strings *cells = nh_document_table(document, "lrr", "mode,steady MiB,peak MiB");
    for (const nh_row *row = rows->items; row < rows->items + rows->count; row++) {
        nh_strings_add(cells, nh_row_text(row, "mode"));
        nh_strings_printf(cells, "%.1f", nh_row_real(row, "steady_MiB_max_rank"));
        nh_strings_printf(cells, "%.1f", nh_row_real(row, "peak_MiB_max_rank"));
    }
}

void nh_sections_figures(const nh_summary *summary, nh_document *document)
{
    add_completion(summary, document);
    add_timings(summary, document);
    add_memory(summary, document);
}

static void add_ordering(const nh_summary *summary, nh_document *document)
{
    const nh_rows *rows = &summary->tables[NH_TABLE_FAILURE_SUMMARY];
    if (!rows->count)
        return;
    nh_document_add(document, NH_BLOCK_HEADING, "Ordering faults");
    nh_strings *cells =
        nh_document_table(document, "llrrll", "case,guard,return,seconds,outcome,result");
    for (const nh_row *row = rows->items; row < rows->items + rows->count; row++) {
        nh_strings_add(cells, nh_row_text(row, "label"));
        nh_strings_add(cells, nh_row_text(row, "guard"));
        nh_strings_printf(cells, "%" PRId64, nh_row_int(row, "returncode"));
        nh_strings_printf(cells, "%.3f", nh_row_real(row, "duration_s"));
        nh_strings_add(cells, nh_row_text(row, "outcome"));
        nh_strings_add(cells, nh_row_is_correct(row) ? "as expected" : "NOT AS EXPECTED");
    }
}

static void add_kernels(const nh_summary *summary, nh_document *document)
{
    const nh_rows *rows = &summary->tables[NH_TABLE_KERNEL_SUMMARY];
    if (!rows->count)
        return;
    nh_document_add(document, NH_BLOCK_HEADING, "NCCL kernels%s", timing_caveat(summary));
    nh_strings *cells = nh_document_table(document, "lrrl", "mode,launches,average us,kernel");
    for (const nh_row *row = rows->items; row < rows->items + rows->count; row++) {
        nh_strings_add(cells, nh_row_text(row, "mode"));
        nh_strings_printf(cells, "%" PRId64, nh_row_int(row, "kernel_instances"));
        nh_strings_printf(cells, "%.3f", nh_row_real(row, "average_ns") / 1e3);
        nh_strings_add(cells, nh_row_text(row, "kernel_name"));
    }
    nh_document_add(document, NH_BLOCK_PARAGRAPH,
                    "A kernel's name does not tell the algorithm or the protocol.");
}

static void add_sweeps(const nh_summary *summary, nh_document *document)
{
    static const char *const texts[] = {"type", "redop", "placement"};
    static const char *const figures[] = {"time_us", "algbw_GBs", "busbw_GBs"};
    const nh_rows *rows = &summary->tables[NH_TABLE_SWEEP_SUMMARY];
    nh_strings *cells = NULL;
    nh_text size = {0};
    for (const nh_row *row = rows->items; row < rows->items + rows->count; row++) {
        if (!cells || strcmp(nh_row_text(row, "case"), nh_row_text(row - 1, "case")) != 0) {
            nh_document_add(document, NH_BLOCK_HEADING, "%s, %s%s", nh_row_text(row, "case"),
                            nh_row_text(row, "timing"), timing_caveat(summary));
            cells = nh_document_table(
                document, "rrlllrrrr",
                "size,root,type,operator,placement,time us,algbw GB/s,busbw GB/s,wrong");
        }
        nh_text_clear(&size);
        nh_text_add_size(&size, nh_row_int(row, "size_bytes"));
        nh_strings_add(cells, size.data);
        nh_strings_printf(cells, nh_row_int(row, "root") < 0 ? "-" : "%" PRId64,
                          nh_row_int(row, "root"));
        for (size_t i = 0; i < NH_COUNT(texts); i++)
            nh_strings_add(cells, nh_row_text(row, texts[i]));
        for (size_t i = 0; i < NH_COUNT(figures); i++)
            nh_strings_printf(cells, "%.2f", nh_row_real(row, figures[i]));
        nh_strings_printf(cells, nh_row_has(row, "wrong") ? "%" PRId64 : "unchecked",
                          nh_row_int(row, "wrong"));
    }
    nh_text_free(&size);
}

static void add_cases(const nh_summary *summary, nh_document *document, const char *heading,
                      nh_outcome lowest)
{
    nh_strings *cells = NULL;
    nh_text text = {0};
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
    nh_text_free(&text);
}

void nh_sections_all(const nh_summary *summary, nh_document *document)
{
    nh_text verdict = {0};
    nh_text_add_verdict(&verdict, summary);
    nh_document_add(document, NH_BLOCK_TITLE, "nccl-harness %s", verdict.data);
    nh_text_free(&verdict);
    if (is_simulated(summary))
        nh_document_add(document, NH_BLOCK_PARAGRAPH,
                        "This run used the simulator. It tests the "
                        "harness, and says nothing about NCCL or any GPU.");
    for (size_t i = 0; i < summary->problems.count; i++)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "Problem: %s", summary->problems.items[i]);
    for (size_t i = 0; i < summary->warnings.count; i++)
        nh_document_add(document, NH_BLOCK_PARAGRAPH, "Warning: %s", summary->warnings.items[i]);
    add_cases(summary, document, "Failures", NH_OUTCOME_FAIL);
    for (size_t i = 0; i < summary->case_count; i++)
        if (summary->cases[i].repeat.length)
            nh_document_add(document, NH_BLOCK_PARAGRAPH, "Repeat with: %s",
                            summary->cases[i].repeat.data);
    nh_sections_figures(summary, document);
    add_sweeps(summary, document);
    add_ordering(summary, document);
    add_kernels(summary, document);
    add_cases(summary, document, "All cases", NH_OUTCOME_PASS);
}
