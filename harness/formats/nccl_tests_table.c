#include "formats/nccl_tests_table.h"

#include "base/memory.h"
#include "nccl/collectives.h"
#include "nccl/release.h"

#include <nccl_harness/sweep.h>
#include <string.h>

nh_tests_row nh_tests_blank_row(void)
{
    return (nh_tests_row){
        .size_bytes = -1, .call.root = -1, .figures = {nh_no_figures, nh_no_figures}};
}

nh_series *nh_tests_add_series(nh_run *run, const nh_tests_row *row, int placement)
{
    nh_series *series = nh_run_add_series(run, (nh_series_key){.size_bytes = row->size_bytes},
                                          (int)run->launch_count);
    series->call = row->call;
    series->placement = placement;
    series->figures = row->figures[placement];
    return series;
}

void nh_tests_set_program(nh_launch_info *table, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    NH_TESTS_COPY(table->program, name, strcspn(name, " \t"));
    /* Builds add suffixes such as _mpi. */
    for (const nh_collective *each = nh_collectives; each->name; each++)
        if (strncmp(name, each->program, strlen(each->program)) == 0)
            table->collective = each->name;
}

void nh_tests_set_nccl_version(nh_launch_info *table, int64_t code)
{
    NH_AUTO(nh_text) release = {0};
    if (code > 0 && code < 1000000) {
        nh_text_add_release(&release, (int)code);
        NH_TESTS_COPY(table->nccl_version, release.data, release.length);
    }
}

void nh_tests_explain(nh_text *reason, const char *format, ...)
{
    if (reason->length)
        return;
    va_list args;
    va_start(args, format);
    nh_text_vprintf(reason, format, args);
    va_end(args);
}

static bool same_call(const nh_timed_call *a, const nh_timed_call *b)
{
    return a->root == b->root && strcmp(a->type, b->type) == 0 && strcmp(a->redop, b->redop) == 0;
}

/* Within the rows of one call a cycle begins where the size falls, or with each row if the size
 * never changes. */
static void number_cycles(nh_series *all, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        bool one_size = true;
        for (end = first + 1; end < count && same_call(&all[first].call, &all[end].call); end++)
            one_size &= all[end].key.size_bytes == all[first].key.size_bytes;
        for (size_t i = first + 1; i < end; i++)
            all[i].call.cycle = all[i - 1].call.cycle +
                                (all[i].placement == NH_OUT_OF_PLACE &&
                                 (one_size || all[i].key.size_bytes < all[i - 1].key.size_bytes));
    }
}

static const char *mode_name(nh_tests_mode mode)
{
    if (!mode.graph && (mode.blocking < 0 || mode.blocking > 3))
        return "blocking";
    if (!mode.graph && mode.blocking == 1) /* unlike ours, that includes the barrier */
        return "one-at-a-time-with-barrier";
    return mode.known || mode.graph || mode.blocking ? nh_timing_mode(mode.graph, mode.blocking)
                                                     : "";
}

void nh_tests_finish_table(nh_run *run, nh_tests_mode mode)
{
    nh_launch_info *table = &run->launches[run->launch_count - 1];
    if (!*table->timing)
        NH_COPY_TEXT(table->timing, mode_name(mode));
    size_t length = strlen(table->timing);
    if (mode.cpu_time)
        snprintf(table->timing + length, sizeof(table->timing) - length, "+cpu-time");
    /* nccl-tests itself can be run over the simulator. */
    for (size_t i = 0; i < table->device_count; i++)
        table->simulated |= strcmp(table->devices[i].gpu, "Simulated GPU") == 0;
    if (!table->series_count)
        nh_tests_explain(&table->cut, "the table has no rows");
    bool moved = false;
    for (size_t i = 0; i < table->series_count; i += NH_PLACEMENTS) {
        const nh_series *line = &run->series[table->first_series + i];
        bool timed = false;
        for (int placement = 0; placement < NH_PLACEMENTS; placement++)
            timed |= line[placement].figures.time_us > 0 || line[placement].figures.avg_us > 0;
        moved |= line->key.size_bytes > 0;
        if (line->key.size_bytes > 0 && !timed)
            nh_tests_explain(&table->cut, "the row of %lld bytes has no time",
                             (long long)line->key.size_bytes);
    }
    if (!moved)
        nh_tests_explain(&table->cut, "no row moved any bytes");
    number_cycles(run->series + table->first_series, table->series_count);
}
