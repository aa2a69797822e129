#include "formats/nccl_tests.h"

#include "formats/nccl_tests_table.h"

#include <string.h>

#define TITLE_LINES 3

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

static bool read_form(nh_input *input, const nh_series_watcher *watcher, nh_run *run,
                      nh_error *error)
{
    const char *start;
    run->stray = !nh_input_peek(input, 1, &start);
    if (run->stray)
        return nh_error_set(error, "%s is empty", nh_input_name(input));
    run->json = find_json(input);
    return (run->json ? nh_tests_read_json : nh_tests_read_text)(input, watcher, run, error);
}

bool nh_tests_read(const char *path, const nh_series_watcher *watcher, nh_run *run, nh_error *error)
{
    nh_input *input = nh_input_open(path, error);
    if (!input)
        return false;
    bool ok = read_form(input, watcher, run, error);
    if (ok)
        nh_tests_finish_run(run);
    return nh_input_close(input, error) && ok;
}
