#include "run/entry/entry.h"

#include "base/exit_code.h"
#include "base/memory.h"
#include "base/program.h"
#include "run/job.h"

#include <stdio.h>
#include <string.h>

static bool print_help(int argc, char **argv)
{
    static const nh_option list = {.name = "list",
                                   .help = "show the cases and what each checks, and run none"};
    NH_AUTO(nh_text) usage = {0};
    nh_text_printf(&usage,
                   "mpirun -np N %s [PATTERN...] [OPTION...]\n\n"
                   "Runs this program's cases, one rank for each GPU. A pattern is a suite, a\n"
                   "suite/case with wildcards, or 'all'.",
                   nh_run_command());
    nh_syntax run = nh_run_syntax;
    run.usage = "As for `nccl-harness run`:";
    nh_syntax own = {
        .usage = usage.data, .options = &list, .option_count = 1, .continuation = &run};
    return nh_options_help(&own, argc - 1, argv + 1);
}

static void print_cases(const nh_job *job)
{
    size_t width = 0;
    for (size_t i = 0; i < job->case_count; i++)
        width = NH_MAX(width, strlen(job->cases[i].name));
    NH_AUTO(nh_text) out = {0};
    for (const nh_job_case *item = job->cases; item < job->cases + job->case_count; item++) {
        nh_text_printf(&out, "%-*s", item->def.checks ? (int)width + 2 : 0, item->name);
        if (item->def.checks)
            nh_text_add_clean(&out, item->def.checks);
        if (item->def.min_ranks > 1)
            nh_text_printf(&out, " (from %d ranks)", item->def.min_ranks);
        nh_text_add(&out, "\n");
    }
    fputs(nh_text_str(&out), stdout);
}

/* `words` has room for one more. */
static int list(int count, char **words, const nh_suite_def *const *suites, size_t suite_count)
{
    nh_job job;
    nh_error error;
    bool ok = nh_job_create(count, words, suites, suite_count, &job, &error);
    if (!job.options.patterns.count) { /* also show the cases that run only on request */
        nh_job_free(&job);
        memmove(words + 2, words + 1, (size_t)(count - 1) * sizeof(char *));
        words[1] = "all";
        ok = nh_job_create(count + 1, words, suites, suite_count, &job, &error);
    }
    if (ok)
        print_cases(&job);
    else
        nh_complain("%s", error.message);
    nh_job_free(&job);
    return ok ? NH_EXIT_PASS : NH_EXIT_USAGE;
}

bool nh_describe(int argc, char **argv, const nh_suite_def *const *suites, size_t suite_count,
                 int *exit_code)
{
    *exit_code = NH_EXIT_PASS;
    if (print_help(argc, argv))
        return true;
    NH_AUTO_FREE char **others = nh_calloc((size_t)argc + 1, sizeof(char *));
    int count = 0;
    for (int i = 0; i < argc; i++)
        if (i == 0 || strcmp(argv[i], "--list") != 0)
            others[count++] = argv[i];
    if (count < argc)
        *exit_code = list(count, others, suites, suite_count);
    return count < argc;
}
