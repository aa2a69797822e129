#include "base/exit_code.h"
#include "run/context/serve.h"
#include "run/supervisor/supervisor.h"

int nh_main(int argc, char **argv, const nh_suite_def *const *suites, size_t suite_count)
{
    if (nh_options_help(&nh_run_syntax, argc - 1, argv + 1))
        return NH_EXIT_PASS;
    nh_job job;
    nh_error error;
    bool usable = nh_job_create(argc, argv, suites, suite_count, &job, &error);
    if (usable)
        nh_serve_if_worker(&job);
    int exit_code = nh_supervise(&job, usable ? NULL : error.message);
    nh_job_free(&job);
    return exit_code;
}
