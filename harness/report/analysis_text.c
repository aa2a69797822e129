#include "report/analysis.h"

#include "analyze/figures.h"
#include "analyze/nodes.h"
#include "analyze/sentence.h"
#include "base/memory.h"
#include "base/number.h"
#include "report/document.h"
#include "report/faults.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define SPIKERS_LISTED 8

typedef struct {
    const nh_analysis *analysis;
    const nh_launch_info *source;
    const nh_table_analysis *table;
    nh_document *document;
    bool labelled; /* rows of one size need telling apart */
    bool focused;  /* the longer sections show the landmark sizes only */
    const nh_row_analysis *row;
    const nh_timed_call *call;
    nh_strings *cells; /* NULL until the section has a line */
    const struct section *section;
} page;

typedef struct section {
    const char *heading;
    const char *align;   /* with the size and the label */
    const char *headers; /* without them */
    const char *if_empty;
    bool lengthy;
    void (*add)(page *p);
} section;

static bool is_landmark(int64_t size)
{
    static const int64_t landmarks[] = {
        0, 8, NH_KIB, 128 * NH_KIB, 8 * NH_MIB, 128 * NH_MIB, NH_GIB, 32 * NH_GIB};
    for (size_t i = 0; i < NH_COUNT(landmarks); i++)
        if (size == landmarks[i])
            return true;
    return false;
}

static void add_label(const page *p)
{
    NH_AUTO(nh_text) label = {0};
    nh_text_printf(&label, "%s%s %s", p->row->mode, p->call->type, p->call->redop);
    if (p->call->root >= 0)
        nh_text_printf(&label, " root %" PRId64, p->call->root);
    if (p->table->rows[p->table->row_count - 1].call.cycle || p->call->cycle)
        nh_text_printf(&label, " cycle %" PRId64, p->call->cycle);
    nh_strings_add(p->cells, p->labelled ? nh_trim(label.data) : "");
}

static void begin_line(page *p)
{
    if (!p->cells) {
        p->cells = nh_document_table(p->document, p->section->align, "size (B)");
        nh_strings_add(p->cells, p->labelled ? "row" : "");
        nh_strings_split(p->cells, p->section->headers, ',');
    }
    nh_strings_printf(p->cells, "%" PRId64, p->row->size_bytes);
    add_label(p);
}

static void add_figure(const page *p, double value, int decimals, const char *unit)
{
    if (isfinite(value))
        nh_strings_printf(p->cells, "%.*f%s", decimals, value, unit);
    else
        nh_strings_add(p->cells, "-");
}

static void add_ranges(const page *p, nh_rank_set *set)
{
    NH_AUTO(nh_text) ranges = {0};
    nh_text_add_ranges(&ranges, set);
    nh_strings_add(p->cells, set->count ? ranges.data : "-");
}

static void add_result(page *p)
{
    const nh_figures *f = &p->row->figures;
    if (isnan(f->time_us))
        return;
    begin_line(p);
    add_figure(p, f->time_us, 2, "");
    add_figure(p, f->algbw_GBs, 2, "");
    add_figure(p, f->busbw_GBs, 2, "");
    add_figure(p, f->wrong < 0 ? NAN : (double)f->wrong, 0, "");
}

static void add_iterations(page *p)
{
    const nh_figures *f = &p->row->figures;
    if (isnan(f->max_us))
        return;
    begin_line(p);
    const double times[] = {f->avg_us, f->min_us, f->max_us, f->p99_us};
    for (size_t i = 0; i < NH_COUNT(times); i++)
        add_figure(p, times[i], 1, "");
    add_figure(p, f->cv_percent, 1, "%");
    add_figure(p, nh_peak_ratio(p->row), 1, "x");
    nh_strings_add(p->cells, nh_is_unsteady(p->row) ? "***" : "");
}

static void add_stragglers(page *p)
{
    const nh_row_analysis *row = p->row;
    const nh_time_stats *each = row->processes;
    if (!row->process_count)
        return;
    begin_line(p);
    double spread_us = each[row->slowest].avg_us - each[row->fastest].avg_us;
    nh_strings_printf(p->cells, "%d (%.1f)", row->fastest, each[row->fastest].avg_us);
    nh_strings_printf(p->cells, "%d (%.1f)", row->slowest, each[row->slowest].avg_us);
    add_figure(p, spread_us, 1, "");
    add_figure(p, spread_us / each[row->fastest].avg_us * 100, 1, "%");
    nh_strings_printf(p->cells, row->iteration_count ? "%d (%.1f%%)" : "-", row->noisiest,
                      each[row->noisiest].cv_percent);
    nh_strings_printf(p->cells, row->iteration_count ? "%d (%.1f)" : "-", row->worst,
                      each[row->worst].max_us);
    for (int kind = 0; kind < NH_SUSPECT_KINDS; kind++) {
        NH_AUTO(nh_rank_set) named = {0};
        for (size_t i = 0; i < row->suspects[kind].count; i++)
            nh_rank_set_add(&named, row->suspects[kind].items[i].process);
        add_ranges(p, &named);
    }
}

static void add_spikes(page *p)
{
    for (size_t i = 0; i < p->row->spike_count; i++) {
        nh_spike *spike = &p->row->spikes[i];
        size_t count = (size_t)spike->processes.count;
        begin_line(p);
        add_figure(p, p->row->figures.avg_us, 1, "");
        add_figure(p, p->row->figures.cv_percent, 1, "%");
        nh_strings_printf(p->cells, "%zu", spike->iteration);
        add_figure(p, spike->max_us, 1, "");
        nh_strings_printf(p->cells, "%zu/%zu", count, p->row->process_count);
        if (count == p->row->process_count)
            nh_strings_add(p->cells, "system-wide");
        else if (count == 1)
            nh_strings_printf(p->cells, "straggler: %s %d", nh_analysis_noun(p->analysis),
                              nh_rank_set_next(&spike->processes, 0));
        else
            add_ranges(p, count <= SPIKERS_LISTED ? &spike->processes : &(nh_rank_set){0});
    }
}

static void add_first_iteration(page *p)
{
    if (p->row->iteration_count < 2)
        return;
    begin_line(p);
    add_figure(p, p->row->first_us, 1, "");
    add_figure(p, p->row->after_first.avg_us, 1, "");
    add_figure(p, nh_first_ratio(p->row), 1, "x");
    add_figure(p, p->row->all.cv_percent, 1, "%");
    add_figure(p, p->row->after_first.cv_percent, 1, "%");
    nh_strings_add(p->cells, nh_first_ratio(p->row) > NH_FLAGGED_RATIO ? "***" : "");
}

static void add_nodes(page *p)
{
    for (size_t n = 0; n < p->table->node_count; n++) {
        const nh_node *node = &p->table->nodes[n];
        nh_node_figures f = nh_node_figures_of(node, p->row);
        if (f.noisiest < 0)
            continue;
        NH_AUTO(nh_rank_set) members = {0};
        for (size_t i = 0; i < node->process_count; i++)
            nh_rank_set_add(&members, node->processes[i]);
        begin_line(p);
        nh_strings_add(p->cells, node->name);
        add_ranges(p, &members);
        add_figure(p, f.avg_us, 1, "");
        nh_strings_printf(p->cells, "%.1f-%.1f", f.least_avg_us, f.most_avg_us);
        add_figure(p, f.max_us, 1, "");
        nh_strings_printf(p->cells, p->row->iteration_count ? "%d (%.1f%%)" : "-", f.noisiest,
                          p->row->processes[f.noisiest].cv_percent);
    }
}

#define NO_ITERATIONS "No per-iteration data; -I 1 records it."
#define NO_PROCESSES "No per-process data; JSON from several processes with -I 1 has it."

static const section sections[] = {
    {"Results", "rlrrrr", "time (us),algbw (GB/s),busbw (GB/s),wrong", "None.", false, add_result},
    {"Iterations, by their slowest process (us)", "rlrrrrrrl", "avg,min,max,p99,CV,max/avg,flag",
     NO_ITERATIONS, false, add_iterations},
    {"Stragglers (us)", "rlrrrrrrll",
     "fastest (avg),slowest (avg),spread,of fastest,noisiest (CV),longest iteration,late,slow",
     NO_PROCESSES, true, add_stragglers},
    {"Spikes (us)", "rlrrrrrl", "avg,CV,iteration,max,spiked,who", NULL, false, add_spikes},
    {"First iteration (us)", "rlrrrrrl", "first,others' avg,ratio,CV with,CV without,flag",
     "No time for each iteration; JSON with -I 1 has them.", false, add_first_iteration},
    {"Nodes (us)", "rlllrrrr", "node,members,avg,range of avgs,max,noisiest (CV)", NO_PROCESSES,
     true, add_nodes},
};

static void add_section(page *p, const section *s)
{
    bool focused = s->lengthy && p->focused && p->table->process_count;
    nh_document_add(p->document, NH_BLOCK_HEADING, "%s%s", s->heading,
                    focused ? ", at a few sizes; --sizes chooses others" : "");
    p->section = s;
    p->cells = NULL;
    for (size_t r = 0; r < p->table->row_count; r++) {
        p->row = &p->table->rows[r];
        p->call = &p->row->call;
        if (nh_analysis_selects(p->analysis, p->row->size_bytes) &&
            (!focused || is_landmark(p->row->size_bytes)))
            s->add(p);
    }
    if (!p->cells && (s->if_empty || !p->table->process_count))
        nh_document_add(p->document, NH_BLOCK_PARAGRAPH, "%s",
                        s->if_empty ? s->if_empty : NO_PROCESSES);
    else if (!p->cells)
        nh_document_add(p->document, NH_BLOCK_PARAGRAPH, "No iteration above %g times the mean.",
                        p->analysis->options.threshold);
}

static void add_fact(const page *p, const char *name, const char *value)
{
    if (*value)
        nh_document_add(p->document, NH_BLOCK_PARAGRAPH, "%s: %s", name, value);
}

static void add_count(const page *p, const char *name, int64_t value)
{
    if (value)
        nh_document_add(p->document, NH_BLOCK_PARAGRAPH, "%s: %" PRId64, name, value);
}

static void add_overview(const page *p)
{
    const nh_launch_info *t = p->source;
    int placement = p->analysis->options.placement;
    add_fact(p, "SIMULATED", t->simulated ? "these are not GPU figures" : "");
    add_fact(p, "Shared GPU", t->shared_gpu ? "timings are not meaningful" : "");
    add_fact(p, p->analysis->source.json ? "JSON version" : "Version", t->version);
    add_fact(p, "NCCL", t->nccl_version);
    add_fact(p, "GPU", t->device_count ? t->devices[0].gpu : "");
    add_count(p, "Ranks", t->rank_count);
    add_count(p, "Processes with times", (int64_t)p->table->process_count);
    nh_document_add(p->document, NH_BLOCK_PARAGRAPH, "Rows: %zu", p->table->row_count);
    add_count(p, "Iterations", t->iterations);
    add_count(p, "Calls in each", t->aggregated);
    add_count(p, "Left out of the statistics", t->skipped_iterations);
    add_fact(p, "Timing", t->timing);
    add_fact(p, "Placement", placement ? "in-place" : "out-of-place");
    if (p->analysis->run_directory)
        return;
    size_t failed = p->source->inconsistent[placement];
    size_t checked = p->source->checked[placement];
    nh_document_add(p->document, NH_BLOCK_PARAGRAPH,
                    failed    ? "Consistency: FAIL (%zu/%zu)"
                    : checked ? "Consistency: PASS"
                              : "Consistency: N/A (no per-process data)",
                    failed, checked);
}

static page page_for(const nh_analysis *analysis, size_t index, nh_document *document)
{
    page p = {.analysis = analysis,
              .source = nh_launch_analysed(analysis, index),
              .table = &analysis->tables[index],
              .document = document};
    const nh_row_analysis *rows = p.table->rows;
    size_t landmarks = 0;
    for (size_t r = 0; r < p.table->row_count; r++) {
        landmarks += is_landmark(rows[r].size_bytes);
        p.labelled |= *p.table->rows[r].mode || rows[r].call.cycle ||
                      rows[r].call.root != rows->call.root ||
                      strcmp(rows[r].call.type, rows->call.type) != 0 ||
                      strcmp(rows[r].call.redop, rows->call.redop) != 0;
    }
    p.focused = !analysis->options.size_count && landmarks && landmarks < p.table->row_count;
    return p;
}

void nh_analysis_to_text(const nh_analysis *analysis, nh_analysis_sections chosen, nh_text *out)
{
    const bool wanted[NH_COUNT(sections)] = {chosen.results,         chosen.results,
                                             chosen.stragglers,      chosen.spikes,
                                             chosen.first_iteration, chosen.nodes};
    NH_AUTO(nh_document) document = {0};
    for (size_t t = 0; t < analysis->table_count; t++) {
        NH_AUTO(nh_text) name = {0};
        nh_text_add_table_name(&name, analysis, t);
        nh_document_add(&document, NH_BLOCK_TITLE, "%s", name.data);
        page p = page_for(analysis, t, &document);
        add_overview(&p);
        for (size_t i = 0; p.table->row_count && i < NH_COUNT(sections); i++)
            if (wanted[i])
                add_section(&p, &sections[i]);
    }
    nh_document_add(&document, NH_BLOCK_HEADING, "Findings");
    for (size_t i = 0; i < analysis->findings.count; i++)
        nh_document_add(&document, NH_BLOCK_PARAGRAPH, "%s", analysis->findings.items[i]);
    nh_document_to_terminal(&document, out);
    nh_text_add_failure_line(out, &analysis->faults);
}
