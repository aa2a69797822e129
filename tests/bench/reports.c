/* The CPU time of what rank 0 does at the end of a run, beside that of reading the run. */
#include "base/files.h"
#include "compare/regression_check.h"
#include "formats/run_directory.h"
#include "report/report.h"

#include <stdio.h>
#include <time.h>

static double lap_ms(void)
{
    static clock_t last;
    clock_t before = last;
    last = clock();
    return (double)(last - before) * 1e3 / CLOCKS_PER_SEC;
}

int main(int argc, char **argv)
{
    nh_run_data run = {0};
    nh_error error = {"usage: bench_reports RUN-DIRECTORY OUT"};
    if (argc != 3 || !nh_make_directories(argv[2], &error) ||
        !nh_run_data_load(argv[1], &run, &error)) {
        nh_complain("%s", error.message);
        return 2;
    }
    printf("read the run       %8.1f ms\n", lap_ms());
    nh_summary summary;
    nh_summarise(&run, &summary);
    printf("verdict, comparing %8.1f ms\n", lap_ms());
    nh_text html = {0};
    nh_summary_to_html(&summary, &html);
    printf("report.html        %8.1f ms, %zu KiB\n", lap_ms(), html.length >> 10);
    bool written = nh_report_write_all(&summary, argv[2], false, &error);
    printf("every file         %8.1f ms\n", lap_ms());
    nh_text_free(&html);
    nh_summary_free(&summary);
    nh_run_data_free(&run);
    return written ? 0 : 2;
}
