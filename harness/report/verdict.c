/* A run's last line: what is wrong and where, or how its times compare. */
#include "report/sections.h"

#include "base/exit_code.h"
#include "base/memory.h"
#include "report/comparison.h"
#include "report/faults.h"

#include <string.h>

static const char *name_of(const nh_summary *summary, const nh_run_set *set)
{
    return set == summary->baseline     ? "the baseline"
           : summary->variant_count > 1 ? set->name
                                        : "this run";
}

static const nh_comparison *first_regression(const nh_summary *summary)
{
    for (size_t i = 0; i < summary->comparison_count; i++)
        if (summary->comparisons[i].exit_code == NH_EXIT_REGRESSION)
            return &summary->comparisons[i];
    return NULL;
}

static void add_regression(nh_text *text, const nh_summary *summary, const nh_comparison *c)
{
    nh_text_add_regression(text, c);
    if (summary->variant_count > 1)
        nh_text_printf(text, " in %s", c->sets[NH_NEW]->name);
    nh_text_printf(text, ", against %s", name_of(summary, c->sets[NH_BASELINE]));
}

static void add_what_is_wrong(nh_text *text, const nh_summary *summary)
{
    const nh_case_result *worst = NULL;
    for (size_t i = 0; i < summary->case_count; i++)
        if (summary->cases[i].status > (worst ? worst->status : NH_OUTCOME_SKIP))
            worst = &summary->cases[i];
    const nh_comparison *regression = first_regression(summary);
    if (summary->exit_code == NH_EXIT_REGRESSION && regression)
        add_regression(text, summary, regression);
    else if (summary->faults.count)
        nh_text_add_faults_in_words(text, &summary->faults);
    else if (summary->problems.count)
        nh_text_add(text, summary->problems.items[0]);
    else if (summary->exit_code == NH_EXIT_SKIPPED)
        nh_text_add(text, "nothing was proved");
    else if (worst)
        nh_text_printf(text, "%s %s", worst->name,
                       worst->status >= NH_OUTCOME_FAIL ? "failed" : "did not run to its end");
}

static bool are_alike(const nh_comparison *a, const nh_comparison *b)
{
    return a->sets[NH_BASELINE] == b->sets[NH_BASELINE] && strcmp(a->verdict, b->verdict) == 0;
}

static void add_speeds(nh_text *text, const nh_summary *summary)
{
    const nh_comparison *end = summary->comparisons + summary->comparison_count;
    for (const nh_comparison *first = summary->comparisons, *c = first; first < end; first = c) {
        bool unclear = strcmp(first->verdict, "inconclusive") == 0;
        nh_text_add(text, unclear ? "; too noisy to tell whether " : "; ");
        for (; c < end && are_alike(c, first); c++)
            nh_text_printf(text, "%s%s", c == first ? "" : " and ",
                           name_of(summary, c->sets[NH_NEW]));
        nh_text_printf(text, " %s %s %s", c - first > 1 ? "are" : "is",
                       strcmp(first->verdict, "improved") == 0 ? "faster than" : "as fast as",
                       name_of(summary, first->sets[NH_BASELINE]));
    }
}

static bool compares_speeds(const nh_summary *summary)
{
    bool all = !summary->exit_code;
    for (const nh_comparison *c = summary->comparisons;
         c < summary->comparisons + summary->comparison_count; c++)
        all &= !c->exit_code && c->verdict_counts[NH_CELL_NEW] < c->cell_count;
    return all;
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
    NH_AUTO(nh_text) line = {0};
    if (summary->exit_code)
        add_what_is_wrong(&line, summary);
    nh_text_separate(&line, "; ");
    nh_text_printf(&line, "%zu passed", nh_summary_count(summary, NH_OUTCOME_PASS));
    for (size_t i = 0; i < NH_COUNT(counts); i++)
        if (nh_summary_count(summary, counts[i].status))
            nh_text_printf(&line, ", %zu %s", nh_summary_count(summary, counts[i].status),
                           counts[i].word);
    if (compares_speeds(summary))
        add_speeds(&line, summary);
    nh_text_add_upper(text, summary->verdict);
    nh_text_add(text, ": ");
    nh_text_add_clean(text, line.data);
    nh_text_printf(text, "; %d rank%s%s%s (exit %d)", summary->rank_count,
                   summary->rank_count == 1 ? "" : "s",
                   strcmp(summary->backend, "sim") == 0 ? ", SIMULATED" : "",
                   summary->plan->shared_gpu ? ", shared GPU" : "", summary->exit_code);
}
