#include "formats/nccl_tests.h"

#include "base/memory.h"
#include "formats/nccl_tests_forms.h"
#include "nccl/collectives.h"
#include "nccl/release.h"

#include <math.h>
#include <nccl_harness/sweep.h>
#include <stdlib.h>
#include <string.h>

#define TITLE_LINES 3

nh_tests_table *nh_tests_add_table(nh_tests_file *file)
{
    nh_tests_table *table = NH_APPEND(file->tables, file->table_count);
    table->collective = "";
    return table;
}

nh_tests_row nh_tests_blank_row(void)
{
    const nh_tests_figures none = {.time_us = NAN,
                                   .algbw_GBs = NAN,
                                   .busbw_GBs = NAN,
                                   .wrong = -1,
                                   .min_us = NAN,
                                   .max_us = NAN,
                                   .avg_us = NAN,
                                   .p99_us = NAN,
                                   .cv_percent = NAN};
    return (nh_tests_row){.size_bytes = -1, .root = -1, .figures = {none, none}};
}

void nh_tests_set_program(nh_tests_table *table, const char *path)
{
    static const char *const others[][2] = {{"hypercube_perf", "hypercube"},
                                            {"alltoallv_perf", "all-to-all-v"}};
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    NH_TESTS_COPY(table->program, name, strcspn(name, " \t"));
    /* Builds add suffixes such as _mpi. */
    for (const nh_collective *each = nh_collectives; each->name; each++)
        if (strncmp(name, each->program, strlen(each->program)) == 0)
            table->collective = each->name;
    for (size_t i = 0; i < NH_COUNT(others); i++)
        if (strncmp(name, others[i][0], strlen(others[i][0])) == 0)
            table->collective = others[i][1];
}

void nh_tests_set_nccl_version(nh_tests_table *table, int64_t code)
{
    nh_text release = {0};
    if (code > 0 && code < 1000000) {
        nh_text_add_release(&release, (int)code);
        NH_TESTS_COPY(table->nccl_version, release.data, release.length);
    }
    nh_text_free(&release);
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

static bool same_call(const nh_tests_row *a, const nh_tests_row *b)
{
    return a->root == b->root && strcmp(a->type, b->type) == 0 && strcmp(a->redop, b->redop) == 0;
}

/* Within the rows of one call a cycle begins where the size falls, or with each row if the size
 * never changes. */
static void number_cycles(nh_tests_row *rows, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        bool one_size = true;
        for (end = first + 1; end < count && same_call(&rows[first], &rows[end]); end++)
            one_size &= rows[end].size_bytes == rows[first].size_bytes;
        for (size_t i = first + 1; i < end; i++)
            rows[i].cycle =
                rows[i - 1].cycle + (one_size || rows[i].size_bytes < rows[i - 1].size_bytes);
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

void nh_tests_finish_table(nh_tests_table *table, nh_tests_mode mode)
{
    if (!*table->timing)
        snprintf(table->timing, sizeof(table->timing), "%s%s", mode_name(mode),
                 mode.cpu_time ? "+cpu-time" : "");
    /* nccl-tests itself can be run over the simulator. */
    for (size_t i = 0; i < table->device_count; i++)
        table->simulated |= strcmp(table->devices[i].gpu, "Simulated GPU") == 0;
    if (!table->row_count)
        nh_tests_explain(&table->cut, "the table has no rows");
    number_cycles(table->rows, table->row_count);
}

static const char blanks[] = " \t\r\n";

static bool opens_object(const char *text, const char *first_key)
{
    text += strspn(text, blanks);
    if (*text != '{')
        return false;
    text += 1 + strspn(text + 1, blanks);
    return !*text || strncmp(text, first_key, strlen(first_key)) == 0;
}

/* Takes any title that stands above the JSON. */
static bool find_json(nh_input *input)
{
    const char *start;
    nh_input_peek(input, 4096, &start);
    if (opens_object(start, "\""))
        return true;
    const char *at = start;
    for (int lines = 1; lines <= TITLE_LINES && (at = strchr(at, '\n')); lines++) {
        if (!opens_object(++at, "\"version\""))
            continue;
        for (nh_line title; lines > 0 && nh_input_line(input, &title);)
            lines--;
        return true;
    }
    return false;
}

static bool read_form(nh_input *input, const nh_tests_watcher *watcher, nh_tests_file *file,
                      nh_error *error)
{
    const char *start;
    if (!nh_input_peek(input, 1, &start))
        return nh_error_set(error, "%s is empty", nh_input_name(input));
    file->json = find_json(input);
    return (file->json ? nh_tests_read_json : nh_tests_read_text)(input, watcher, file, error);
}

bool nh_tests_read(const char *path, const nh_tests_watcher *watcher, nh_tests_file *file,
                   nh_error *error)
{
    nh_input *input = nh_input_open(path, error);
    if (!input)
        return false;
    bool ok = read_form(input, watcher, file, error);
    return nh_input_close(input, error) && ok;
}

void nh_tests_file_free(nh_tests_file *file)
{
    for (size_t i = 0; i < file->table_count; i++) {
        nh_tests_table *table = &file->tables[i];
        free(table->devices);
        free(table->rows);
        nh_text_free(&table->cut);
        nh_text_free(&table->failure);
        nh_text_free(&table->note);
    }
    free(file->tables);
    *file = (nh_tests_file){0};
}
