#include "report/terminal.h"

#include "base/memory.h"
#include "report/nccl_tests.h"
#include "report/sections.h"
#include "table/launch.h"

#include <stdio.h>

#define BAR_WIDTH 20

static bool bar_is_drawn;

/* Under mpirun the output is a pipe, and the process may be killed at any moment. */
static void emit(nh_text *text)
{
    fputs(nh_text_str(text), stdout);
    fflush(stdout);
    nh_text_free(text);
}

static void add_line(nh_text *out, const char *prefix, const char *text)
{
    nh_text_add(out, prefix);
    nh_text_add_clean(out, text);
    nh_text_add(out, "\n");
}

void nh_print_warning(const char *warning)
{
    nh_text out = {0};
    add_line(&out, "warning: ", warning);
    emit(&out);
}

void nh_print_warnings(const nh_summary *summary)
{
    for (size_t i = 0; i < summary->warnings.count; i++)
        nh_print_warning(summary->warnings.items[i]);
}

void nh_print_sweep_lines(const nh_run_plan *plan, const nh_row_index *row_index,
                          const char *case_name, int64_t *next)
{
    nh_sweep_view view;
    nh_text out = {0};
    if (!*nh_launch_label(case_name) && nh_sweep_open(plan, row_index, case_name, &view))
        nh_sweep_text_lines(&view, next, &out);
    if (out.length && bar_is_drawn)
        nh_progress_clear();
    emit(&out);
}

static void print_sweep_end(const nh_summary *summary, const nh_case_result *result, int64_t next)
{
    nh_sweep_view view;
    nh_text out = {0};
    nh_print_sweep_lines(summary->plan, summary->row_index, result->name, &next);
    if (next && nh_sweep_open(summary->plan, summary->row_index, result->name, &view))
        nh_sweep_text_footer(&view, result, &out);
    emit(&out);
}

void nh_print_case(const nh_summary *summary, const nh_case_result *result,
                   int64_t sweep_lines_printed)
{
    print_sweep_end(summary, result, sweep_lines_printed);
    nh_text out = {0};
    nh_text_add_upper(&out, nh_outcome_name(result->status));
    nh_text_printf(&out, "%*s", 8 - (int)out.length, "");
    nh_text_add_clean(&out, result->name);
    if (result->duration_s > 0)
        nh_text_printf(&out, "%*s %6.2f s", out.length < 60 ? 60 - (int)out.length : 0, "",
                       result->duration_s);
    if (result->culprits.count) {
        nh_text_add(&out, "  ");
        nh_text_add_ranks(&out, &result->culprits);
    }
    nh_text_add(&out, "\n");
    if (result->status != NH_OUTCOME_PASS && result->detail.length)
        add_line(&out, "        ", result->detail.data);
    if (result->repeat.length)
        add_line(&out, "        repeat: ", result->repeat.data);
    emit(&out);
}

void nh_print_ending(const nh_summary *summary, const char *directory)
{
    nh_text out = {0};
    NH_AUTO(nh_document) figures = {0};
    bool launches = nh_summary_has_launches(summary);
    if (!launches)
        nh_sections_figures(summary, &figures);
    nh_sections_faults_and_hosts(summary, &figures);
    if (launches)
        nh_sections_launches(summary, &figures);
    else
        nh_sections_overview(summary, &figures);
    nh_sections_declared(summary, NH_TABLE_FINDING, &figures);
    nh_sections_comparisons(summary, true, &figures);
    nh_document_to_terminal(&figures, &out);
    nh_text_add(&out, "\n");
    for (size_t i = 0; i < summary->problems.count; i++)
        add_line(&out, "problem: ", summary->problems.items[i]);
    if (directory)
        add_line(&out, "Reports are in ", directory);
    nh_text_add_verdict(&out, summary);
    nh_text_add(&out, "\n");
    emit(&out);
}

void nh_progress_draw(size_t done, size_t total, const char *case_name, double elapsed_s)
{
    nh_text out = {0};
    nh_text_add(&out, "\r[");
    for (size_t i = 0; i < BAR_WIDTH; i++)
        nh_text_add(&out, i < done * BAR_WIDTH / total ? "#" : "-");
    nh_text_printf(&out, "] %zu/%zu %.40s %.0f s\033[K", done, total, case_name, elapsed_s);
    bar_is_drawn = true;
    emit(&out);
}

void nh_progress_clear(void)
{
    fputs("\r\033[K", stdout);
    bar_is_drawn = false;
}
