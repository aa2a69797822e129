/* The targets that go through a whole command, from its files to its reports. */
#include "fuzz.h"

#include "base/exit_code.h"
#include "base/files.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "journal/ring.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The form of the output does not change the verdict. */
static void in_both_forms(nh_command command, const char *words)
{
    nh_text with_json = {0};
    nh_text_printf(&with_json, "%s --json", words);
    CHECK(fuzz_command(command, words) == fuzz_json_command(command, with_json.data));
    nh_text_free(&with_json);
}

static bool has_no_planted_tag(const nh_text *html)
{
    return !strstr(html->data, "<planted");
}

/* Returns how many files there are. */
static size_t check_files(const char *pattern, bool (*is_proper)(const nh_text *))
{
    glob_t found = {0};
    nh_text content = {0};
    nh_error error;
    glob(pattern, 0, NULL, &found);
    size_t count = found.gl_pathc;
    for (size_t i = 0; i < count; i++)
        CHECK(nh_read_text_file(found.gl_pathv[i], SIZE_MAX, &content, &error) &&
              is_proper(&content));
    nh_text_free(&content);
    globfree(&found);
    return count;
}

/* A run directory, run/, which may hold a baseline. */
void fuzz_reduce(const nh_text *input)
{
    fuzz_clear();
    fuzz_each_file(input, fuzz_write);
    bool reported = fuzz_command(nh_command_reduce, "run --out reports") != NH_EXIT_USAGE;
    CHECK(check_files("reports/*.json", fuzz_is_json) || !reported);
    CHECK(check_files("reports/junit.xml", fuzz_is_xml) || !reported);
    CHECK(check_files("reports/report.html", has_no_planted_tag) || !reported);
    fuzz_json_command(nh_command_compare, "run run --json");
    fuzz_json_command(nh_command_analyze, "run --json");
}

/* Text or JSON of nccl-tests. */
void fuzz_analyze(const nh_text *input)
{
    fuzz_write("in", input);
    fuzz_write("again", input);
    in_both_forms(nh_command_analyze, "in --all");
    in_both_forms(nh_command_compare, "in again");
}

void fuzz_audit(const nh_text *input)
{
    fuzz_write("in", input);
    in_both_forms(nh_command_audit,
                  "in --expect-net IB --expect-algo Ring --expect-nvls --expect-collnet");
}

/* metrics.csv, traffic.csv and contract.json. */
void fuzz_ncu(const nh_text *input)
{
    fuzz_clear();
    fuzz_each_file(input, fuzz_write);
    fuzz_json_command(nh_command_ncu, "--input metrics.csv --output -");
    fuzz_json_command(
        nh_command_ncu,
        "--input metrics.csv --traffic traffic.csv --contract contract.json --output -");
}

void fuzz_nsys(const nh_text *input)
{
    fuzz_write("in", input);
    in_both_forms(nh_command_nsys, "in in");
    fuzz_command(nh_command_nsys, "in --csv --range step");
}

/* A journal is mostly zeros, so it comes as lines of an offset and the 32-bit numbers from there
 * on. An offset alone is where the file ends. */
static void write_journal(const char *path, const nh_text *content)
{
    fuzz_write(path, &(nh_text){0});
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    char *image = nh_calloc(sizeof(nh_ring), 1);
    size_t size = sizeof(nh_ring);
    nh_strings lines = {0};
    nh_strings_split(&lines, content->data, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        char *at;
        size_t offset = strtoul(lines.items[i], &at, 10) % sizeof(nh_ring);
        size = *at ? size : offset;
        for (; *at == ' ' && offset + 4 <= sizeof(nh_ring); offset += 4)
            memcpy(image + offset, &(uint32_t){(uint32_t)strtoll(at + 1, &at, 10)}, 4);
    }
    CHECK(nh_write_all(fd, image, size) && close(fd) == 0);
    nh_strings_free(&lines);
    free(image);
}

/* Journals in run/. */
void fuzz_diagnose(const nh_text *input)
{
    fuzz_clear();
    fuzz_each_file(input, write_journal);
    in_both_forms(nh_command_diagnose, "run --wait 0");
}
