#include "report/audit.h"

#include "base/memory.h"
#include "base/number.h"
#include "report/document.h"

#include <inttypes.h>
#include <string.h>

enum { WARNINGS_SHOWN = 20, SHOWN_BYTES = 120 };

/* "12: Using network IB", after the file's name if there are several. The prefix is left out. */
static void add_proof(nh_text *text, const nh_nccl_log *log, const nh_log_proof *proof)
{
    const char *info = strstr(proof->text, "NCCL INFO ");
    const char *warning = strstr(proof->text, "NCCL WARN ");
    const char *shown = info ? info + strlen("NCCL INFO ") : warning ? warning : proof->text;
    if (log->files.count > 1)
        nh_text_printf(text, "%s:", proof->file);
    else
        nh_text_add(text, "line ");
    nh_text_printf(text, "%" PRId64 ": %.*s%s", proof->line, SHOWN_BYTES, shown,
                   strlen(shown) > SHOWN_BYTES ? "..." : "");
}

static void add_proof_cell(nh_strings *cells, const nh_nccl_log *log, const nh_log_proof *proof)
{
    NH_AUTO(nh_text) text = {0};
    if (proof)
        add_proof(&text, log, proof);
    nh_strings_add(cells, proof ? text.data : "no line tells");
}

static void add_proof_paragraph(nh_document *page, const nh_nccl_log *log,
                                const nh_log_proof *proof)
{
    if (!proof)
        return;
    NH_AUTO(nh_text) text = {0};
    add_proof(&text, log, proof);
    nh_document_add(page, NH_BLOCK_PARAGRAPH, "| %s", text.data);
}

static void add_title(nh_document *page, const nh_nccl_log *log)
{
    NH_AUTO(nh_rank_set) everyone = {0};
    for (size_t i = 0; i < log->process_count; i++)
        nh_rank_set_add(&everyone, (int)i);
    NH_AUTO(nh_text) who = {0};
    nh_text_add_processes(&who, log, &everyone);
    if (log->ranks)
        nh_text_printf(&who, ", in a job of %d rank%s", log->ranks, log->ranks > 1 ? "s" : "");
    nh_document_add(page, NH_BLOCK_TITLE, "NCCL log of %s", who.data);
}

static void add_fact_rows(nh_strings *cells, const nh_nccl_log *log, nh_log_kind kind)
{
    NH_AUTO(nh_strings) values = {0};
    nh_nccl_log_values(log, kind, &values);
    for (size_t i = 0; i < values.count; i++) {
        const nh_log_fact *fact = nh_nccl_log_find(log, kind, values.items[i]);
        nh_strings_add(cells, nh_audit_kind_name(kind));
        if (kind == NH_LOG_NET_SYMBOL || kind == NH_LOG_COLLNET_SYMBOL)
            nh_strings_printf(cells, "%s (ABI %" PRId64 ")", fact->value, fact->number);
        else
            nh_strings_add(cells, *fact->value ? fact->value : "present");
        add_proof_cell(cells, log, &fact->proof);
    }
}

static void add_state_row(nh_strings *cells, const nh_nccl_log *log, const char *name,
                          const char *state, const nh_log_proof *proof)
{
    nh_strings_add(cells, name);
    nh_strings_add(cells, state);
    add_proof_cell(cells, log, proof);
}

static void add_path(nh_document *page, const nh_nccl_log *log)
{
    nh_strings *cells = nh_document_table(page, "lll", "what,value,proof");
    for (nh_log_kind kind = 0; kind < NH_LOG_KIND_COUNT; kind++)
        if (nh_audit_kind_name(kind) && kind != NH_LOG_SETTING)
            add_fact_rows(cells, log, kind);
    const nh_log_proof *proof;
    const char *state = nh_plugin_state_name(nh_nccl_log_plugin(log, &proof));
    add_state_row(cells, log, "plugin", state, proof);
    state = nh_offload_state_name(nh_nccl_log_nvls(log, &proof));
    add_state_row(cells, log, "NVLS", state, proof);
    state = nh_offload_state_name(nh_nccl_log_collnet(log, &proof));
    add_state_row(cells, log, "CollNet", state, proof);
}

static void add_choices(nh_document *page, const nh_nccl_log *log)
{
    nh_document_add(page, NH_BLOCK_HEADING, "Algorithms");
    if (!log->choice_count) {
        nh_document_add(page, NH_BLOCK_PARAGRAPH,
                        "No algorithm was logged. That needs NCCL 2.20 or later, rank 0's log, and "
                        "TUNING in NCCL_DEBUG_SUBSYS.");
        return;
    }
    nh_strings *cells =
        nh_document_table(page, "llllrl", "function,sizes,algorithm,protocol,calls,proof");
    size_t count;
    NH_AUTO_FREE nh_log_choice *choices = nh_audit_choices(log, &count);
    for (const nh_log_choice *c = choices; c < choices + count; c++) {
        NH_AUTO(nh_text) sizes = {0};
        nh_text_add_size(&sizes, c->min_bytes);
        if (c->max_bytes > c->min_bytes) {
            nh_text_add(&sizes, " to ");
            nh_text_add_size(&sizes, c->max_bytes);
        }
        nh_strings_add(cells, c->function ? c->function : "not logged");
        nh_strings_add(cells, sizes.data);
        nh_strings_add(cells, c->algorithm);
        nh_strings_add(cells, c->protocol);
        nh_strings_printf(cells, "%" PRId64, c->calls);
        add_proof_cell(cells, log, &c->proof);
    }
}

static void add_warnings(nh_document *page, const nh_nccl_log *log)
{
    const nh_log_facts *warnings = &log->facts[NH_LOG_WARNING];
    if (warnings->count)
        nh_document_add(page, NH_BLOCK_HEADING, "Warnings");
    int64_t unlisted = warnings->dropped;
    for (size_t i = 0; i < warnings->count; i++) {
        const nh_log_fact *warning = warnings->items[i];
        if (i >= WARNINGS_SHOWN) {
            unlisted += warning->lines;
            continue;
        }
        NH_AUTO(nh_text) who = {0};
        nh_text_add_processes(&who, log, &warning->processes);
        nh_document_add(page, NH_BLOCK_PARAGRAPH, "%" PRId64 " from %s", warning->lines, who.data);
        add_proof_paragraph(page, log, &warning->proof);
    }
    if (unlisted)
        nh_document_add(page, NH_BLOCK_PARAGRAPH, "%" PRId64 " more; see --json", unlisted);
}

static void add_findings(nh_document *page, const nh_audit *audit)
{
    nh_document_add(page, NH_BLOCK_HEADING, "Findings");
    if (!audit->findings.count)
        nh_document_add(page, NH_BLOCK_PARAGRAPH, "None.");
    for (size_t i = 0; i < audit->findings.count; i++) {
        const nh_log_finding *finding = &audit->findings.items[i];
        NH_AUTO(nh_text) text = {0};
        if (finding->processes.count)
            nh_text_add_processes(&text, &audit->log, &finding->processes);
        nh_text_separate(&text, ": ");
        nh_text_add(&text, nh_text_str(&finding->message));
        nh_document_add(page, NH_BLOCK_PARAGRAPH, "%s", text.data);
        add_proof_paragraph(page, &audit->log, finding->proof);
    }
}

static void add_judgements(nh_document *page, const nh_audit *audit)
{
    if (audit->judgements.count)
        nh_document_add(page, NH_BLOCK_HEADING, "Expectations");
    for (size_t i = 0; i < audit->judgements.count; i++) {
        const nh_judgement *j = &audit->judgements.items[i];
        nh_document_add(page, NH_BLOCK_PARAGRAPH, "%s %s: %s%s",
                        j->outcome == NH_EXPECTATION_MET ? "PASS" : "FAIL", j->option,
                        j->outcome == NH_EXPECTATION_UNPROVEN ? "unproven: " : "",
                        nh_text_str(&j->reason));
        add_proof_paragraph(page, &audit->log, j->proof);
    }
}

void nh_audit_to_text(const nh_audit *audit, nh_text *out)
{
    NH_AUTO(nh_document) page = {0};
    add_title(&page, &audit->log);
    add_path(&page, &audit->log);
    add_choices(&page, &audit->log);
    add_warnings(&page, &audit->log);
    add_findings(&page, audit);
    add_judgements(&page, audit);
    nh_document_to_terminal(&page, out);
}
