#include "analyze/sentence.h"

#include "base/memory.h"
#include "base/number.h"

#include <stdlib.h>
#include <string.h>

#define SIZES_LISTED 4

nh_sentence nh_sentence_about(nh_analysis *analysis, size_t index)
{
    return (nh_sentence){.analysis = analysis,
                         .index = index,
                         .source = nh_launch_analysed(analysis, index),
                         .table = &analysis->tables[index]};
}

void nh_text_add_table_name(nh_text *text, const nh_analysis *analysis, size_t table)
{
    const char *program = nh_launch_analysed(analysis, table)->program;
    if (analysis->run_directory)
        nh_text_add(text, nh_launch_analysed(analysis, table)->case_name);
    else if (analysis->table_count == 1)
        nh_text_add(text, *program ? program : "nccl-tests");
    else
        nh_text_printf(text, *program ? "Table %zu, %s" : "Table %zu%s", table + 1, program);
}

void nh_sentence_end(nh_sentence *w, const char *format, ...)
{
    NH_AUTO(nh_text) finding = {0};
    if (w->analysis->table_count > 1) {
        nh_text_add_table_name(&finding, w->analysis, w->index);
        nh_text_add(&finding, ": ");
    }
    nh_text_add(&finding, nh_text_str(&w->line));
    va_list args;
    va_start(args, format);
    nh_text_vprintf(&finding, format, args);
    va_end(args);
    nh_strings_add(&w->analysis->findings, finding.data);
    nh_text_free(&w->line);
}

static int compare_sizes(const void *a, const void *b)
{
    return NH_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

void nh_sentence_add_sizes(nh_sentence *w, int64_t *sizes, size_t count)
{
    nh_text *text = &w->line;
    nh_sort(sizes, count, sizeof(*sizes), compare_sizes);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (!distinct || sizes[i] != sizes[distinct - 1])
            sizes[distinct++] = sizes[i];
    for (size_t i = 0; distinct <= SIZES_LISTED && i < distinct; i++) {
        nh_text_add(text, i ? ", " : " at ");
        nh_text_add_size(text, sizes[i]);
    }
    if (distinct > SIZES_LISTED) {
        nh_text_printf(text, " at %zu sizes from ", distinct);
        nh_text_add_size(text, sizes[0]);
        nh_text_add(text, " to ");
        nh_text_add_size(text, sizes[distinct - 1]);
    }
    free(sizes);
}

bool nh_sentence_covers(const nh_sentence *w, size_t row)
{
    return nh_analysis_selects(w->analysis, w->table->rows[row].size_bytes);
}

static const char *host_of(const nh_sentence *w, int process)
{
    if (!w->source->devices || (size_t)process >= w->source->device_count)
        return "";
    return w->source->devices[process].host;
}

void nh_sentence_add_processes(nh_sentence *w, const nh_rank_set *processes)
{
    const char *host = host_of(w, nh_rank_set_next(processes, 0));
    NH_EACH_RANK (p, processes)
        host = strcmp(host, host_of(w, p)) == 0 ? host : "";
    static const char *const nouns[2][2] = {{"Process ", "Processes "}, {"Rank ", "Ranks "}};
    nh_text_add(&w->line, nouns[w->analysis->run_directory][processes->count > 1]);
    nh_text_add_ranges(&w->line, processes);
    if (*host)
        nh_text_printf(&w->line, " (%s)", host);
}
